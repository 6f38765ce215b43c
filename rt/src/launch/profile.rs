//! Gathers and writes the [profile](jaot_abi::profile) of an instrumented executable.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs, process};

use jaot_abi::calls::MethodId;
use jaot_abi::profile::{DEFAULT_PATH, HEADER, OTHER_RECEIVERS, ProbeSite, Receivers, VARIABLE};

use crate::class::{Method, MethodExt};
use crate::interpreter;
use crate::object::Record;
use crate::object::probes::{self, Reading};
use crate::os::machine;
use crate::program::image;

pub fn is_gathered() -> bool {
    !image::probes().is_empty()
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
    for site in image::probes() {
        for (count, class) in counts(site).into_iter().filter(|&(count, _)| count != 0) {
            let lines = methods.entry(MethodId::new(site.class, site.method).to_bits()).or_default();
            let class = class.map_or(String::new(), |class| format!("\t{class}"));
            _ = writeln!(lines, "{}\t{}\t{count}{class}", site.probe.keyword(), site.bci);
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

fn counts(site: &'static ProbeSite) -> Vec<(u64, Option<&'static str>)> {
    let Receivers { classes, counts, others } = match probes::read(site) {
        Reading::Count(count) => return vec![(count, None)],
        Reading::Receivers(receivers) => receivers,
    };
    let name = |class| (class != 0).then(|| Record::at(class).class().name()).filter(|name| is_field(name));
    let rows = counts.into_iter().zip(classes).chain([(others, 0)]);
    rows.map(|(count, class)| (count, name(class).or(Some(OTHER_RECEIVERS)))).collect()
}
