//! Saying where Java code was when the runtime, compiled code or a library crashed.
//!
//! A report is a best effort from a process that is already broken: it may allocate, and it may find a stack that is
//! not fit to walk. Whatever happens to it, the process dies of the signal, so core dumps and exit statuses are as usual.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::fmt::Display;
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::Duration;

use super::{faults, signals};
use crate::class::MethodExt;
use crate::class::throw::backtrace::MAX_DEPTH;
use crate::program::image;
use crate::thread::{Link, dump, logical_frames};
use crate::{Env, arch, os};

/// How long a report may take. It could be waiting for a lock that the thread held when it crashed.
const DEADLINE_SECONDS: u32 = 5;

/// The signal of the first crash, or zero.
static CAUSE: AtomicI32 = AtomicI32::new(0);

thread_local! {
    static IS_REPORTING: Cell<bool> = const { Cell::new(false) };
}

/// Ends the process with a report, as a panic does.
pub fn abort(reason: impl Display) -> ! {
    eprintln!("{reason}");
    std::process::abort()
}

/// # Safety
/// The arguments are those of the signal's handler.
pub unsafe fn report(signal: c_int, info: &libc::siginfo_t, context: *const c_void) {
    if IS_REPORTING.replace(true) {
        return give_up();
    }
    if CAUSE.compare_exchange(0, signal, Ordering::SeqCst, Ordering::SeqCst).is_err() {
        // Threads often crash together. The first ends the process, once its report is whole.
        loop {
            std::thread::sleep(Duration::MAX);
        }
    }
    // SAFETY: `give_up` is fit to be a handler, the context is the kernel's, and a fault has an address.
    let (place, address) = unsafe {
        libc::signal(libc::SIGALRM, give_up as *const () as usize);
        libc::alarm(DEADLINE_SECONDS);
        (arch::interrupted_at(context), info.si_addr())
    };
    let is_access = matches!(signal, libc::SIGSEGV | libc::SIGBUS) && info.si_code > 0;
    let cause = if is_access { format!(" at address {address:p}") } else { String::new() };
    eprintln!("jaot: the process crashed with SIG{}{cause}", signals::name(signal));
    eprintln!("  in {}", os::describe_code(place.return_address));
    Env::try_current().inspect(|env| print_stack(env, place));
    raise_cause();
}

/// Within its own handler the signal waits until that returns, so a core dump shows the fault and not the report.
fn raise_cause() {
    let signal = CAUSE.load(Ordering::SeqCst);
    // SAFETY: neither call touches memory.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

/// Ends the process now, when the report has crashed or hung.
extern "C" fn give_up() {
    raise_cause();
    faults::unblock();
}

fn print_stack(env: &Env, place: Link) {
    // Compiled code has no table for the place of a fault, so the first frame that is known is its caller's.
    let innermost = if image::is_code(place.return_address) { Link::of_frame(place.frame_pointer) } else { env.top() };
    if env.attached_carrier().is_some() {
        eprintln!("Java stack of thread {}:", dump::title(env.thread()));
    }
    for frame in logical_frames(innermost).filter(|frame| !frame.method.is_hidden()).take(MAX_DEPTH) {
        eprintln!("\tat {frame}");
    }
}
