//! Turning the faults that Java code may cause into exceptions, and saying where Java code was at any other.

use std::io::Write;

use jaot_abi::memory::HEAP;
use jaot_abi::options::Text;

use crate::arch::{self, Link};
use crate::class::MethodExt;
use crate::class::throw::backtrace::MAX_DEPTH;
use crate::diagnostics::failures;
use crate::diagnostics::threads::dump;
use crate::interpreter::logical_frames;
use crate::os::faults::{self, BadAccess, Fault};
use crate::program::{options, sites};
use crate::thread::foreign;
use crate::{Env, os};

pub fn recover(fault: &mut Fault) -> bool {
    match fault.access {
        Some(BadAccess::Forbidden(_)) => arch::fail_null_check(fault),
        // The runtime cannot do without its own file.
        Some(BadAccess::MissingPage(address)) if address >= HEAP.end && !os::is_in_executable(address) => {
            arch::abandon_attempt(fault) || foreign::skip_missing_page(fault)
        }
        _ => false,
    }
}

/// Each line is written as soon as it is known, since the next may be the end.
pub fn report(signal: &str, fault: &Fault) {
    let (path, mut file) = failures::open_error_file().unzip();
    let mut say = |line: String| {
        file.iter_mut().flatten().for_each(|file| _ = writeln!(file, "{line}"));
        eprintln!("{line}");
    };
    let address = match fault.access {
        Some(BadAccess::Forbidden(address) | BadAccess::MissingPage(address)) => format!(" at address {address:#x}"),
        None => String::new(),
    };
    let place = arch::interrupted_at(fault);
    say(format!("jaot: the process crashed with SIG{signal}{address}"));
    say(format!("  in {}", os::describe_code(place.return_address)));
    foreign::interrupted_by(fault).inspect(|env| describe_stack(env, place, &mut say));
    match path.zip(file) {
        Some((path, Ok(_))) => eprintln!("This report is also in {path}"),
        Some((path, Err(error))) => eprintln!("This report cannot be written to {path}: {error}"),
        None => {}
    }
    if options::get().monitoring.last(Text::OnError).is_some() {
        faults::lift_deadline();
        failures::run_commands(Text::OnError);
    }
}

fn describe_stack(env: &Env, place: Link, mut say: impl FnMut(String)) {
    // Compiled code has no table for the place of a fault, so the first frame that is known is its caller's.
    let innermost = if sites::is_code(place.return_address) { Link::of_frame(place.frame_pointer) } else { env.top() };
    if env.attached_carrier().is_some() {
        say(format!("Java stack of thread {}:", dump::title(env.thread())));
    }
    for frame in logical_frames(innermost).filter(|frame| !frame.method.is_hidden()).take(MAX_DEPTH) {
        say(format!("\tat {frame}"));
    }
}
