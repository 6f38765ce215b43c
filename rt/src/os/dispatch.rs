//! The signals that a thread of the runtime dispatches, by the names and the rules of `jdk.internal.misc.Signal`.

use std::ffi::{c_int, c_void};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use super::signal::{self, Handler};
use super::{chaining, faults, futex_wait, futex_wake, keeping_errno};

/// What `Signal.handle0` calls a handler in Java, and a refusal.
const IN_JAVA: i64 = 2;
const REFUSED: i64 = -1;

#[rustfmt::skip]
const NAMES: &[(&str, c_int)] = {
    use libc::*;
    &[
        ("HUP", SIGHUP), ("INT", SIGINT), ("QUIT", SIGQUIT), ("ILL", SIGILL), ("TRAP", SIGTRAP), ("ABRT", SIGABRT),
        ("IOT", SIGIOT), ("BUS", SIGBUS), ("FPE", SIGFPE), ("KILL", SIGKILL), ("USR1", SIGUSR1), ("SEGV", SIGSEGV),
        ("USR2", SIGUSR2), ("PIPE", SIGPIPE), ("ALRM", SIGALRM), ("TERM", SIGTERM), ("STKFLT", SIGSTKFLT),
        ("CHLD", SIGCHLD), ("CLD", SIGCHLD), ("CONT", SIGCONT), ("STOP", SIGSTOP), ("TSTP", SIGTSTP), ("TTIN", SIGTTIN),
        ("TTOU", SIGTTOU), ("URG", SIGURG), ("XCPU", SIGXCPU), ("XFSZ", SIGXFSZ), ("VTALRM", SIGVTALRM),
        ("PROF", SIGPROF), ("WINCH", SIGWINCH), ("IO", SIGIO), ("POLL", SIGPOLL), ("PWR", SIGPWR), ("SYS", SIGSYS),
    ]
};

/// How many of each signal await dispatch, and how many have ever arrived.
static PENDING: [AtomicU32; 32] = [const { AtomicU32::new(0) }; _];
static ARRIVED: AtomicU32 = AtomicU32::new(0);

extern "C" fn note(signal: c_int) {
    PENDING[signal as usize].fetch_add(1, SeqCst);
    rouse();
}

/// Ends the wait of the thread that dispatches, as a signal does.
pub fn rouse() {
    ARRIVED.fetch_add(1, SeqCst);
    keeping_errno(|| futex_wake(&ARRIVED, i32::MAX));
}

fn noting() -> Handler {
    // SAFETY: it uses only atomics and a system call.
    unsafe { Handler::at(note as *const () as usize) }
}

/// Makes failed writes errors rather than signals, and lets in the signals that a parent may have left blocked.
pub fn prepare() {
    for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
        // SAFETY: the handler only calls another.
        unsafe { chaining::install(signal, only_pass_on) };
    }
    _ = signal::unblock(&[libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, signal::interruption()]);
    faults::prepare();
}

extern "C" fn only_pass_on(signal: c_int, info: &libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the arguments are the kernel's.
    keeping_errno(|| _ = unsafe { chaining::pass_on(signal, info, context) });
}

/// From now on SIGQUIT prints every thread's stack. The JDK must have booted.
pub fn offer_thread_dumps() {
    _ = noting().install(libc::SIGQUIT);
}

pub fn name(signal: c_int) -> &'static str {
    NAMES.iter().find(|entry| entry.1 == signal).map_or("?", |entry| entry.0)
}

pub fn number(name: &str) -> Option<c_int> {
    NAMES.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

/// `Signal.handle0`.
pub fn handle(signal: c_int, handler: i64) -> i64 {
    match signal {
        libc::SIGFPE | libc::SIGILL | libc::SIGSEGV | libc::SIGQUIT => return REFUSED,
        // What `nohup` and the like have ignored stays ignored.
        libc::SIGHUP | libc::SIGINT | libc::SIGTERM if Handler::of(signal) == Ok(Handler::IGNORE) => {
            return Handler::IGNORE.address() as i64;
        }
        _ if signal as usize >= PENDING.len() => return REFUSED,
        _ => {}
    }
    // SAFETY: the JDK passes one of the two constants, or what an earlier call returned.
    let handler = if handler == IN_JAVA { noting() } else { unsafe { Handler::at(handler as usize) } };
    match handler.install(signal) {
        Ok(old) if old == noting() => IN_JAVA,
        old => old.map_or(REFUSED, |old| old.address() as i64),
    }
}

pub fn asks_for_thread_dump(signal: c_int) -> bool {
    signal == libc::SIGQUIT
}

pub fn asks_to_stop(signal: c_int) -> bool {
    matches!(signal, libc::SIGHUP | libc::SIGINT | libc::SIGTERM)
}

/// Waits until it has been roused more often than `seen`, and gives how often. It may also return early.
pub fn await_more(seen: u32, timeout: Option<Duration>) -> u32 {
    futex_wait(&ARRIVED, seen, timeout);
    ARRIVED.load(SeqCst)
}

/// Takes the signals that await dispatch, each as often as it came.
pub fn take_pending() -> impl Iterator<Item = c_int> {
    PENDING.iter().zip(0..).flat_map(|(pending, signal)| (0..pending.swap(0, SeqCst)).map(move |_| signal))
}
