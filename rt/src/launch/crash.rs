//! Turning the faults that Java code may cause into exceptions, and saying where Java code was at any other.

use jaot_abi::memory::HEAP;

use crate::arch::{self, Link};
use crate::class::MethodExt;
use crate::class::throw::backtrace::MAX_DEPTH;
use crate::interpreter::logical_frames;
use crate::launch::dump;
use crate::os::faults::{BadAccess, Fault};
use crate::program::sites;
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

pub fn describe(fault: &Fault) {
    let place = arch::interrupted_at(fault);
    eprintln!("  in {}", os::describe_code(place.return_address));
    foreign::interrupted_by(fault).inspect(|env| print_stack(env, place));
}

fn print_stack(env: &Env, place: Link) {
    // Compiled code has no table for the place of a fault, so the first frame that is known is its caller's.
    let innermost = if sites::is_code(place.return_address) { Link::of_frame(place.frame_pointer) } else { env.top() };
    if env.attached_carrier().is_some() {
        eprintln!("Java stack of thread {}:", dump::title(env.thread()));
    }
    for frame in logical_frames(innermost).filter(|frame| !frame.method.is_hidden()).take(MAX_DEPTH) {
        eprintln!("\tat {frame}");
    }
}
