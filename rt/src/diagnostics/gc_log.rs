//! What `-Xlog:gc` and `-verbose:gc` write, in HotSpot's form.

use std::fs::{self, File};
use std::io::{self, Write};
use std::sync::Mutex;

use jaot_abi::options::{Decorators, LogForm, STANDARD_ERROR, STANDARD_OUTPUT};

use super::memory::{Collection, Collector, Pool};
use super::{Outcome, with_process_id};
use crate::os::{self, machine};
use crate::program::options;

static LOGS: Mutex<Vec<Log>> = Mutex::new(Vec::new());

struct Log {
    form: LogForm,
    output: Output,
}

enum Output {
    Standard,
    Errors,
    File(Rotating),
}

/// Opens the logs that the options ask for.
pub fn open() -> Outcome<()> {
    let monitoring = &options::get().monitoring;
    for &(ref name, form) in &monitoring.gc_logs {
        let output = match name.as_str() {
            STANDARD_OUTPUT => Output::Standard,
            STANDARD_ERROR => Output::Errors,
            pattern => {
                let start = os::format_time(os::wall_clock_nanos(), c"%Y-%m-%d_%H-%M-%S", false);
                let path = with_process_id(&pattern.replace("%t", &start).replace("%hn", &host_name()));
                let refusal = |error| format!("cannot write the log {path} ({error}): name another file in -Xlog");
                Output::File(Rotating::open(path.clone(), form).map_err(refusal)?)
            }
        };
        LOGS.lock().unwrap().push(Log { form, output });
    }
    if monitoring.verbose_gc {
        set_verbose(true);
    }
    Ok(())
}

/// Whether there is a log on standard output.
pub fn is_verbose() -> bool {
    LOGS.lock().unwrap().iter().any(|log| matches!(log.output, Output::Standard))
}

pub fn set_verbose(is_wanted: bool) {
    let mut logs = LOGS.lock().unwrap();
    match logs.iter().position(|log| matches!(log.output, Output::Standard)) {
        Some(place) if !is_wanted => _ = logs.remove(place),
        None if is_wanted => logs.push(Log { form: LogForm::PLAIN, output: Output::Standard }),
        _ => {}
    }
}

pub fn write(collection: &Collection) {
    for Log { form, output } in &mut *LOGS.lock().unwrap() {
        let text = lines(collection, *form);
        // A program does not stop for want of its log.
        _ = match output {
            Output::Standard => io::stdout().write_all(text.as_bytes()),
            Output::Errors => io::stderr().write_all(text.as_bytes()),
            Output::File(file) => file.write(&text, *form),
        };
    }
}

fn lines(collection: &Collection, form: LogForm) -> String {
    let Collection { collector, reason, report, before, after } = collection;
    let line = |tags, text| format!("{}GC({}) {text}\n", decorations(form.decorators, tags), collection.number());
    let of_space = |pool: Pool| {
        let [from, to] = [before, after].map(|all| all[pool as usize]).map(|it| [it.used >> 10, it.committed >> 10]);
        line("gc,heap", format!("{}: {}K({}K)->{}K({}K)", pool.name(), from[0], from[1], to[0], to[1]))
    };
    let sort = if *collector == Collector::Young { "Young" } else { "Full" };
    let [from, to, size] = [report.before.used, report.after.used, report.after.committed].map(|bytes| bytes >> 20);
    let pause = format!("Pause {sort} ({reason}) {from}M->{to}M({size}M) {:.3}ms", report.pause.as_secs_f64() * 1e3);
    let spaces = Pool::ALL.into_iter().filter(|pool| pool.is_heap() && form.has_spaces).map(of_space);
    spaces.chain(form.has_pauses.then(|| line("gc", pause))).collect()
}

fn decorations(decorators: Decorators, tags: &str) -> String {
    let (now, uptime) = (os::wall_clock_nanos(), os::uptime());
    let time = |is_utc| {
        let [second, zone] = [c"%Y-%m-%dT%H:%M:%S", c"%z"].map(|format| os::format_time(now, format, is_utc));
        format!("{second}.{:03}{zone}", now / 1_000_000 % 1000)
    };
    let decoration = |decorator| match decorator {
        Decorators::TIME | Decorators::UTC_TIME => time(decorator == Decorators::UTC_TIME),
        Decorators::UPTIME => format!("{:.3}s", uptime.as_secs_f64()),
        Decorators::TIME_MILLIS => format!("{}ms", now / 1_000_000),
        Decorators::UPTIME_MILLIS => format!("{}ms", uptime.as_millis()),
        Decorators::TIME_NANOS => format!("{}ns", os::monotonic_nanos()),
        Decorators::UPTIME_NANOS => format!("{}ns", uptime.as_nanos()),
        Decorators::HOST_NAME => host_name(),
        Decorators::PROCESS => std::process::id().to_string(),
        Decorators::THREAD => os::thread_of_clock(os::thread_clock()).to_string(),
        Decorators::LEVEL => "info".into(),
        _ => tags.into(),
    };
    let all: String = decorators.iter().map(|decorator| format!("[{}]", decoration(decorator))).collect();
    if all.is_empty() { all } else { all + " " }
}

fn host_name() -> String {
    String::from_utf8_lossy(&machine::host_name().unwrap_or_default()).into_owned()
}

/// A file that gives way to a new one when it is full, and when a run starts. It then gets a number after its name.
struct Rotating {
    path: String,
    file: File,
    size: usize,
    /// The number that it will get, unless it is a device or a pipe.
    next: Option<usize>,
}

impl Rotating {
    fn open(path: String, form: LogForm) -> io::Result<Self> {
        // A link such as `/dev/stdout` must stay where it is.
        let is_plain = fs::symlink_metadata(&path).map(|it| it.is_file()).ok();
        let changed = |number: &usize| fs::metadata(numbered(&path, *number, form)).and_then(|it| it.modified()).ok();
        let mut next = (0..form.file_count).min_by_key(changed).filter(|_| is_plain != Some(false));
        if let Some(number) = next.as_mut().filter(|_| is_plain.is_some()) {
            set_aside(&path, number, form)?;
        }
        let file = File::options().create(true).append(true).open(&path)?;
        if is_plain == Some(true) {
            file.set_len(0)?;
        }
        Ok(Self { file, path, size: 0, next })
    }

    fn write(&mut self, text: &str, form: LogForm) -> io::Result<()> {
        self.file.write_all(text.as_bytes())?;
        self.size += text.len();
        if let Some(number) = self.next.as_mut().filter(|_| (1..=self.size).contains(&form.file_size)) {
            self.size = 0;
            // Somebody may have deleted it.
            _ = set_aside(&self.path, number, form);
            self.file = File::options().create(true).append(true).open(&self.path)?;
        }
        Ok(())
    }
}

fn set_aside(path: &str, number: &mut usize, form: LogForm) -> io::Result<()> {
    fs::rename(path, numbered(path, *number, form))?;
    *number = (*number + 1) % form.file_count;
    Ok(())
}

fn numbered(path: &str, number: usize, form: LogForm) -> String {
    format!("{path}.{number:0width$}", width = (form.file_count - 1).to_string().len())
}
