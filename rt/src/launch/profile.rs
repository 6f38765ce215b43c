//! Gathers and writes the [profile](jaot_abi::profile) of an instrumented executable, or of what the
//! run-time compiler has observed in any other.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs, process};

use jaot_abi::calls::MethodId;
use jaot_abi::profile::{DEFAULT_PATH, HEADER, OTHER_RECEIVERS, Probe, VARIABLE};

use crate::class::{Class, Method, MethodExt, Source};
use crate::interpreter::{self, Observation};
use crate::object::Record;
use crate::object::probes::{self, Reading};
use crate::os::machine;
use crate::program::{image, run};

pub fn is_gathered() -> bool {
    !image::probes().is_empty() || env::var_os(VARIABLE).is_some() && !run::takes_snapshot()
}

/// Writes the profile so far, when a signal has asked the process to stop: it may be killed before it gets to exit.
pub fn write_early() {
    // What goes into a pipe cannot be replaced at exit.
    if is_gathered() && !is_stream(&destination()) {
        write();
    }
}

pub fn write() {
    // A signal may come while the process exits.
    static TURN: Mutex<()> = Mutex::new(());
    if machine::is_privileged() {
        // Its starter could have it overwrite any file, by the variable or by a link in the current folder.
        return eprintln!("jaot: a set-user-id or otherwise privileged process writes no profile");
    }
    let (_turn, path) = (TURN.lock(), destination());
    if image::probes().is_empty() && Observation::all().is_empty() && path.is_file() {
        // The variable may be left over from a training run, whose profile is worth more than an empty one.
        return;
    }
    if let Err(error) = replace(&path, &text()) {
        eprintln!("jaot: cannot write the profile to {} ({error}): set {VARIABLE} to a writable file", path.display());
    }
}

fn destination() -> PathBuf {
    env::var_os(VARIABLE).unwrap_or(DEFAULT_PATH.into()).into()
}

fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| !it.is_file())
}

/// Changes a file in one step, so that a process that is killed meanwhile leaves the old profile and not half of one.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    if is_stream(path) {
        return fs::write(path, text);
    }
    // A symbolic link stays one.
    let file = path.canonicalize().unwrap_or_else(|_| path.into());
    let draft = file.with_added_extension(format!("{}.draft", process::id()));
    let Err(error) = fs::write(&draft, text).and_then(|()| fs::rename(&draft, &file)) else { return Ok(()) };
    _ = fs::remove_file(&draft);
    match error.kind() {
        // The file alone may be writable, as one that is mounted into a container is.
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem | ErrorKind::ResourceBusy => fs::write(file, text),
        _ => Err(error),
    }
}

fn text() -> String {
    let mut methods = BTreeMap::<u64, String>::new();
    for method in interpreter::interpreted_methods() {
        methods.insert(method.id().to_bits(), "interpreted\n".to_owned());
    }
    let probed = image::probes().iter().map(|site| {
        (Method::from_id(MethodId::new(site.class, site.method)), site.probe, site.bci, probes::read(site), 1)
    });
    for (method, probe, bci, reading, weight) in probed.chain(Observation::all().into_iter().flat_map(observed)) {
        for (count, class) in counts(reading).into_iter().filter(|&(count, _)| count != 0) {
            let lines = methods.entry(method.id().to_bits()).or_default();
            let class = class.map_or(String::new(), |class| format!("\t{class}"));
            _ = writeln!(lines, "{}\t{bci}\t{}{class}", probe.keyword(), count * weight);
        }
    }
    let mut text = format!("{HEADER}\n");
    for (id, lines) in methods {
        let method = Method::from_id(MethodId::from_bits(id));
        let (class, info) = (method.class.name(), method.info());
        let length = info.code.as_ref().map_or(0, |code| code.bytecode.len());
        if [class, &info.name, &info.descriptor].into_iter().all(is_field) {
            _ = write!(text, "method\t{class}\t{}\t{}\t{length}\n{lines}", info.name, info.descriptor);
        }
    }
    text
}

fn is_field(text: &str) -> bool {
    !text.contains(['\t', '\n', '\r'])
}

/// An observation lasts only a moment. So the counts of a method that was found hot come with a weight, which makes them
/// what a long run would have given.
fn observed(observation: &'static Observation) -> impl Iterator<Item = (Method, Probe, u16, Reading, u64)> {
    const HOT_COUNT: u64 = 100_000;
    let (method, peak) = (observation.body.method, observation.calls().max(observation.rounds()).max(1));
    let is_hot = observation.attempts.get() > 0 || observation.has_hot_loop();
    let weight = if is_hot { HOT_COUNT.div_ceil(peak) } else { 1 };
    let places = [(Probe::Entry, 0)].into_iter().chain(observation.places());
    let counts = places.map(|(probe, bci)| (probe, bci, Reading::Count(observation.count(probe, bci))));
    let receivers = observation.all_receivers().map(|(bci, seen)| (Probe::Receiver, bci, Reading::Receivers(seen)));
    let readings = counts.chain(receivers).filter(move |_| is_carried(method.class));
    readings.map(move |(probe, bci, reading)| (method, probe, bci, reading, weight))
}

/// Whether a build could know the class.
fn is_carried(class: Class) -> bool {
    class.source() != Source::Defined
}

fn counts(reading: Reading) -> Vec<(u64, Option<&'static str>)> {
    let receivers = match reading {
        Reading::Count(count) => return vec![(count, None)],
        Reading::Receivers(receivers) => receivers,
    };
    let name = |class: Class| Some(class.name()).filter(|name| is_carried(class) && is_field(name));
    let rows = receivers.rows().map(|(class, count)| (count, name(Record::at(class).class())));
    rows.chain([(receivers.others, None)]).map(|(count, name)| (count, name.or(Some(OTHER_RECEIVERS)))).collect()
}
