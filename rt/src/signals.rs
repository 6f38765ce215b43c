//! Passing signals on to `jdk.internal.misc.Signal`.

use std::ffi::c_int;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use crate::platform::{futex_wait, futex_wake, keeping_errno};
use crate::thread::{dump, lifecycle};
use crate::{Env, crash, method};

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
    ARRIVED.fetch_add(1, SeqCst);
    keeping_errno(|| futex_wake(&ARRIVED, i32::MAX));
}

extern "C" fn disregard(_: c_int) {}

fn address(handler: extern "C" fn(c_int)) -> libc::sighandler_t {
    handler as libc::sighandler_t
}

/// Returns the handler that the signal had, and gives it `new` if there is one.
fn exchange(signal: c_int, new: Option<libc::sighandler_t>) -> Option<libc::sighandler_t> {
    // SAFETY: zeros are a valid `sigaction`, and our handlers are async-signal-safe.
    unsafe {
        let mut old: libc::sigaction = std::mem::zeroed();
        let new = new.map(|handler| libc::sigaction { sa_sigaction: handler, sa_flags: libc::SA_RESTART, ..old });
        let new = new.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
        (libc::sigaction(signal, new, &mut old) == 0).then_some(old.sa_sigaction)
    }
}

/// Makes failed writes errors rather than signals. Unlike ignoring them, a handler is not passed on to child processes.
pub fn prepare() {
    for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
        exchange(signal, Some(address(disregard)));
    }
    crash::prepare();
}

/// From now on SIGQUIT prints every thread's stack. The JDK must have booted.
pub fn offer_thread_dumps() {
    exchange(libc::SIGQUIT, Some(address(note)));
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
        libc::SIGHUP | libc::SIGINT | libc::SIGTERM if exchange(signal, None) == Some(libc::SIG_IGN) => {
            return libc::SIG_IGN as i64;
        }
        _ if signal as usize >= PENDING.len() => return REFUSED,
        _ => {}
    }
    match exchange(signal, Some(if handler == IN_JAVA { address(note) } else { handler as libc::sighandler_t })) {
        Some(old) if old == address(note) => IN_JAVA,
        old => old.map_or(REFUSED, |old| old as i64),
    }
}

/// Starts the dispatching thread when the first signal comes, which in most runs is never.
pub fn serve() -> ! {
    while ARRIVED.load(SeqCst) == 0 {
        futex_wait(&ARRIVED, 0, None);
    }
    lifecycle::spawn_bare(dispatch);
    loop {
        std::thread::park();
    }
}

fn dispatch(env: &Env) {
    if env.attach(lifecycle::system_group(), Some("Signal Dispatcher"), true).is_err() {
        crate::fatal("cannot start the thread that dispatches signals");
    }
    loop {
        let seen = ARRIVED.load(SeqCst);
        for (signal, pending) in PENDING.iter().enumerate() {
            for _ in 0..pending.swap(0, SeqCst) {
                env.scope(|| dispatch_one(env, signal as c_int));
            }
        }
        env.blocking(|| futex_wait(&ARRIVED, seen, None));
    }
}

fn dispatch_one(env: &Env, signal: c_int) {
    if signal == libc::SIGQUIT {
        dump::print_all(env);
    } else if method!("jdk/internal/misc/Signal", "dispatch", "(I)V").call::<()>(env, (signal,)).is_err() {
        eprintln!("jaot: an exception was thrown while dispatching signal {signal}");
    }
}
