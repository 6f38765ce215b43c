//! Threads while they run C code, and threads that C code started.
//!
//! C code runs in the [safe](super::safepoint) state, so it holds up no collection. It has a floating-point mode of
//! its own, so that whatever it does to that leaves Java's arithmetic alone.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{Relaxed, Release};

use super::{Env, lifecycle, safepoint};
use crate::arch::{self, FloatMode};
use crate::launch::faults;
use crate::{Result, Thrown, fatal, os};

thread_local! {
    /// A new thread inherits its creator's pointer to an `Env`, so only this tells whether it has one of its own.
    static OWN_ENV: Cell<Option<&'static Env>> = const { Cell::new(None) };
}

impl Env {
    /// Any thread may call this.
    pub fn try_current() -> Option<&'static Env> {
        OWN_ENV.get()
    }

    /// Becomes the current thread's, which may use the stack down to `stack_limit`.
    pub(super) fn take_over(&'static self, stack_limit: usize) {
        OWN_ENV.set(Some(self));
        arch::set_current_env(self);
        faults::unblock();
        // A new thread inherits its creator's mode, which a library that was preloaded may have set.
        FloatMode::JAVA.exchange();
        self.c_float_mode.set(FloatMode::JAVA);
        self.signal_stack.install();
        self.shared.usage.begin();
        self.stack_limit.set(stack_limit);
        self.poll();
    }

    pub(super) fn give_up(&self) {
        self.pending.take();
        self.become_safe();
        OWN_ENV.set(None);
        self.signal_stack.uninstall();
        lifecycle::release(self.peer());
    }

    #[inline]
    fn enter_c(&self) {
        self.shared.is_in_c.store(true, Release);
        if self.c_float_mode.get() != FloatMode::JAVA {
            self.c_float_mode.get().exchange();
        }
    }

    #[inline]
    fn leave_c(&self) {
        self.c_float_mode.set(FloatMode::JAVA.exchange());
        self.shared.is_in_c.store(false, Release);
    }

    pub fn is_in_c(&self) -> bool {
        self.shared.is_in_c.load(Relaxed)
    }

    /// Serves a call from C code, on a thread that is attached.
    #[inline]
    pub fn called_from_c<R>(&self, body: impl FnOnce() -> R) -> R {
        self.leave_c();
        if self.critical_regions.get() == 0 {
            self.become_running();
        }
        let result = self.handles.scoped(body);
        self.enter_c();
        if self.critical_regions.get() == 0 {
            self.become_safe();
        }
        result
    }

    /// Runs C code, which may call back.
    pub fn calling_c<R>(&self, call: impl FnOnce() -> R + Send) -> R {
        self.enter_c();
        self.become_safe();
        let result = call();
        self.leave_c();
        self.become_running();
        self.critical_regions.set(0);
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
        self.critical_regions.set(self.critical_regions.get() + 1);
    }

    pub fn end_critical_region(&self) {
        self.critical_regions.set(self.critical_regions.get().saturating_sub(1));
    }

    pub fn has_java_frames(&self) -> bool {
        self.top().frame_pointer != 0
    }
}

/// Gives an `Env` to the current thread, which has none, and has `attach` give it a `Thread`.
pub fn adopt(attach: impl FnOnce(&Env) -> Result<()>) -> Option<&'static Env> {
    let stack = os::current_stack().ok()?;
    let (env, mode) = (lifecycle::acquire(), FloatMode::JAVA.exchange());
    env.take_over(stack.start + lifecycle::RESERVED_STACK.min(stack.len() / 2));
    if env.handles.scoped(|| attach(env)).is_err() {
        env.unbind();
        env.give_up();
        mode.exchange();
        return None;
    }
    env.c_float_mode.set(mode);
    env.enter_c();
    env.become_safe();
    Some(env)
}

/// Ends the `Thread` of one that was [adopted](adopt). `prepare` may leave it an uncaught exception.
pub fn abandon(env: &Env, prepare: impl FnOnce() -> Option<Thrown>) {
    env.leave_c();
    let mode = env.c_float_mode.get();
    // A library's exit handler may be waiting for this thread to end.
    if !safepoint::is_stopped_for_good() {
        env.become_running();
        env.handles.scoped(|| env.detach(prepare()));
        env.give_up();
    }
    mode.exchange();
}

/// The current thread's `Env`. If need be it is adopted as a daemon, until it ends.
pub fn current_or_adopted() -> &'static Env {
    extern "C" fn end(_: *mut c_void) {
        Env::try_current().inspect(|env| abandon(env, || None));
    }
    static AT_END: LazyLock<os::ThreadEndHook> = LazyLock::new(|| os::ThreadEndHook::new(end));
    Env::try_current().unwrap_or_else(|| {
        AT_END.arm();
        adopt(|env| env.attach(lifecycle::main_group(), None, true)).unwrap_or_else(|| fatal("cannot attach a thread"))
    })
}
