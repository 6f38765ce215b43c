//! Threads while they run C code, and threads that C code started.
//!
//! C code runs in the [safe](crate::heap::safepoint) state, so it holds up no collection. It has a floating-point
//! mode of its own, so that whatever it does to that leaves Java's arithmetic alone.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{Relaxed, Release};

use super::lifecycle;
use crate::arch::FloatMode;
use crate::heap::safepoint;
use crate::os::faults::{self, BadAccess, Fault};
use crate::os::{self};
use crate::{Env, Result, Thrown, fatal};

thread_local! {
    /// A new thread inherits its creator's pointer to an `Env`, so only this tells whether it has one of its own.
    static OWN_ENV: Cell<Option<&'static Env>> = const { Cell::new(None) };
}

impl Env {
    /// Any thread may call this.
    ///
    /// # Safety
    /// The result is used only outside of scopes, as where C code has just called, or to open one.
    pub unsafe fn try_current() -> Option<&'static Env> {
        OWN_ENV.get()
    }

    /// Becomes the current thread's, which may use the stack down to `stack_limit`.
    pub(super) fn take_over(&'static self, stack_limit: usize) {
        OWN_ENV.set(Some(self));
        // SAFETY: the callers have acquired it for this thread.
        unsafe { self.install(stack_limit) };
        faults::unblock();
        // A new thread inherits its creator's mode, which a library that was preloaded may have set.
        FloatMode::JAVA.exchange();
        self.own.c_float_mode.set(FloatMode::JAVA);
        self.own.signal_stack.install();
        self.shared().part.usage.begin();
        self.poll();
    }

    pub(super) fn give_up(&self) {
        self.forget_exception();
        self.become_safe();
        OWN_ENV.set(None);
        self.own.signal_stack.uninstall();
        lifecycle::release(self.peer());
    }

    #[inline]
    fn enter_c(&self) {
        self.shared().is_in_c.store(true, Release);
        if self.own.c_float_mode.get() != FloatMode::JAVA {
            self.own.c_float_mode.get().exchange();
        }
    }

    #[inline]
    fn leave_c(&self) {
        self.own.c_float_mode.set(FloatMode::JAVA.exchange());
        self.shared().is_in_c.store(false, Release);
    }

    pub fn is_in_c(&self) -> bool {
        self.shared().is_in_c.load(Relaxed)
    }

    /// Serves a call from C code, on a thread that is attached.
    ///
    /// # Safety
    /// As for [`Env::scope_unchecked`].
    #[inline]
    pub unsafe fn called_from_c<R>(&self, body: impl FnOnce(&Env) -> R) -> R {
        self.leave_c();
        if self.own.critical_regions.get() == 0 {
            self.become_running();
        }
        // SAFETY: the caller's promise.
        let result = unsafe { self.scope_unchecked(body) };
        self.enter_c();
        if self.own.critical_regions.get() == 0 {
            self.become_safe();
        }
        result
    }

    /// Runs C code, which may call back.
    #[inline(always)]
    pub fn calling_c<R>(&self, call: impl FnOnce() -> R + Send) -> R {
        self.enter_c();
        self.become_safe();
        let result = call();
        self.leave_c();
        self.become_running();
        self.own.critical_regions.set(0);
        result
    }

    /// Runs C code that does not call back, and that collections wait for.
    pub fn calling_critical_c(&self, call: impl FnOnce()) {
        self.enter_c();
        call();
        self.leave_c();
    }

    /// Keeps the thread running when it goes back to C code, so that objects stay where they are.
    pub fn begin_critical_region(&self) {
        self.own.critical_regions.set(self.own.critical_regions.get() + 1);
    }

    pub fn end_critical_region(&self) {
        self.own.critical_regions.set(self.own.critical_regions.get().saturating_sub(1));
    }

    pub fn has_java_frames(&self) -> bool {
        self.top().frame_pointer != 0
    }
}

/// Gives an `Env` to the current thread, which has none, and has `attach` give it a `Thread`.
///
/// # Safety
/// As for [`Env::try_current`].
pub unsafe fn adopt(attach: impl FnOnce(&Env) -> Result<()> + Send) -> Option<&'static Env> {
    let stack = os::current_stack().ok()?;
    let (env, mode) = (lifecycle::acquire(), FloatMode::JAVA.exchange());
    env.take_over(stack.start + lifecycle::RESERVED_STACK.min(stack.len() / 2));
    if env.scope(attach).is_err() {
        env.unbind();
        env.give_up();
        mode.exchange();
        return None;
    }
    env.own.c_float_mode.set(mode);
    env.enter_c();
    env.become_safe();
    Some(env)
}

/// Ends the `Thread` of one that was [adopted](adopt). `prepare` may leave it an uncaught exception.
pub fn abandon(env: &Env, prepare: impl FnOnce(&Env) -> Option<Thrown> + Send) {
    env.leave_c();
    let mode = env.own.c_float_mode.get();
    // A library's exit handler may be waiting for this thread to end.
    if !safepoint::is_stopped_for_good() {
        env.become_running();
        env.scope(|env| env.detach(prepare(env)));
        env.give_up();
    }
    mode.exchange();
}

/// The current thread's `Env`. If need be it is adopted as a daemon, until it ends.
///
/// # Safety
/// As for [`Env::try_current`].
pub unsafe fn current_or_adopted() -> &'static Env {
    extern "C" fn end(_: *mut c_void) {
        OWN_ENV.get().inspect(|env| abandon(env, |_| None));
    }
    static AT_END: LazyLock<os::ThreadEndHook> = LazyLock::new(|| os::ThreadEndHook::new(end));
    OWN_ENV.get().unwrap_or_else(|| {
        AT_END.arm();
        // SAFETY: the caller's promise.
        unsafe { adopt(|env| env.attach(lifecycle::main_group(env), None, true)) }
            .unwrap_or_else(|| fatal("cannot attach a thread"))
    })
}

/// The thread that has faulted, if it is a Java thread.
pub fn interrupted_by(_: &Fault) -> Option<&Env> {
    OWN_ENV.get()
}

/// Lets Java code go on past an access to a page that is gone, with a [memory fault](Env::note_memory_fault) to throw.
pub fn skip_missing_page(fault: &mut Fault) -> bool {
    let is_missing = matches!(fault.access, Some(BadAccess::MissingPage(_)));
    let Some(env) = OWN_ENV.get().filter(|env| is_missing && !env.is_in_c()) else { return false };
    // SAFETY: Java code is not in a file that can be cut short, so the fault is in an operand.
    let goes_on = unsafe { env.own.detours.take(fault) };
    if goes_on {
        env.note_memory_fault();
    }
    goes_on
}
