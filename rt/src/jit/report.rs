//! What `-XX:+PrintCompilation` prints, and the file that tells `perf` the names of new code.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::sync::LazyLock;
use std::time::Duration;

use super::compiler::Failure;
use super::queue::Ticket;
use crate::interpreter::Job;
use crate::os;
use crate::program::options;

/// `perf` looks nowhere else. Others can write in that folder, so this never opens what is there already.
static PERF_MAP: LazyLock<io::Result<File>> = LazyLock::new(|| {
    let path = format!("/tmp/perf-{}.map", std::process::id());
    _ = fs::remove_file(&path);
    File::create_new(&path).inspect_err(|error| eprintln!("jaot: cannot write {path}: {error}"))
});

fn log(line: impl Display) {
    if options::get().compiler.is_logged {
        _ = writeln!(io::stdout(), "[{:.3}s][info][jit] {line}", os::uptime().as_secs_f64());
    }
}

fn name(Job { method, lone_loop }: Job) -> String {
    let place = lone_loop.map_or(String::new(), |it| format!(" loop at {}", it.bci));
    format!("{}.{}{}{place}", method.class, method.info().name, method.info().descriptor).replace(char::is_control, "?")
}

pub fn success(ticket: Ticket, job: Job, code: Range<usize>, time: Duration) {
    log(format_args!("#{ticket} {}: {} bytes, {:.2}ms", name(job), code.len(), time.as_secs_f64() * 1e3));
    if options::get().compiler.writes_perf_map
        && let Ok(mut map) = PERF_MAP.as_ref()
    {
        _ = map.write_all(format!("{:x} {:x} {}\n", code.start, code.len(), name(job)).as_bytes());
    }
}

pub fn failure(ticket: Ticket, job: Job, failure: &Failure) {
    log(format_args!("#{ticket} {}: not compiled, because {failure}", name(job)));
}

pub fn panic(panic: impl Display) {
    log(format_args!("the compiler has {panic}"));
}

pub fn refusal(error: &io::Error) {
    log(format_args!("nothing will be compiled: {error}"));
}
