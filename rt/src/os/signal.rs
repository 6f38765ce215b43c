//! What signals do to this process.

use libc::{c_int, pid_t, sighandler_t, sigset_t};

use super::{Plain, Result, calls, check, check_returned};

calls! {
    /// Sends a signal to the calling thread.
    pub fn raise(signal: c_int);
    fn sigaddset(set: &mut sigset_t, signal: c_int);
}

/// What `sigaction` calls a handler: one of two constants, or a function that is async-signal-safe.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Handler(sighandler_t);

impl Handler {
    pub const DEFAULT: Self = Self(libc::SIG_DFL);
    pub const IGNORE: Self = Self(libc::SIG_IGN);

    /// # Safety
    /// `address` must be that of a handler.
    pub unsafe fn at(address: usize) -> Self {
        Self(address)
    }

    /// Unlike [`Self::IGNORE`], it interrupts a system call, and is not passed on to child processes.
    pub fn doing_nothing() -> Self {
        extern "C" fn disregard(_: c_int) {}
        Self(disregard as *const () as usize)
    }

    pub fn address(self) -> usize {
        self.0
    }

    pub fn of(signal: c_int) -> Result<Self> {
        exchange(signal, None)
    }

    /// Returns the handler that the signal had. System calls go on after this one has run.
    pub fn install(self, signal: c_int) -> Result<Self> {
        exchange(signal, Some((self, libc::SA_RESTART)))
    }
}

fn exchange(signal: c_int, new: Option<(Handler, c_int)>) -> Result<Handler> {
    let mut old = libc::sigaction::zeroed();
    let new = new.map(|(Handler(sa_sigaction), sa_flags)| libc::sigaction { sa_sigaction, sa_flags, ..old });
    // SAFETY: the pointers are to locals or null, and a `Handler` is one.
    check(unsafe { libc::sigaction(signal, new.as_ref().map_or(std::ptr::null(), std::ptr::from_ref), &mut old) })?;
    Ok(Handler(old.sa_sigaction))
}

/// For the calling thread, and those that it starts.
pub fn unblock(signals: &[c_int]) -> Result<()> {
    let mut set = sigset_t::zeroed();
    signals.iter().try_for_each(|&signal| sigaddset(&mut set, signal))?;
    // SAFETY: the call reads one set.
    check_returned(unsafe { libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, std::ptr::null_mut()) })
}

/// The signal that the JDK takes for [`interrupt`], so native libraries already leave it alone.
pub fn interruption() -> c_int {
    libc::SIGRTMAX() - 2
}

/// The kernel's number for the calling thread.
pub fn thread_id() -> pid_t {
    thread_local! {
        // SAFETY: touches no memory.
        static ID: pid_t = unsafe { libc::gettid() };
    }
    ID.with(|id| *id)
}

/// Makes the system call that a thread of this process is blocked in fail with `EINTR`.
pub fn interrupt(thread: pid_t) -> Result<()> {
    exchange(interruption(), Some((Handler::doing_nothing(), 0)))?;
    // SAFETY: touches no memory.
    check(unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), thread, interruption()) }).map(drop)
}
