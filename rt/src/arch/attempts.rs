//! Giving up a long pass over memory at its first fault.

use std::cell::Cell;
use std::ffi::c_void;

use super::processor::go_on_at;
use crate::os::faults::Fault;

thread_local! {
    /// The stack pointer of `jaot_attempt` while it runs, or else zero.
    static ATTEMPT: Cell<usize> = const { Cell::new(0) };
}

/// Runs one pass over lent memory, which only computes. `None` if the memory turns out to be part of a mapped file
/// that is no longer there.
pub fn unless_cut_short<R>(pass: impl FnOnce() -> R) -> Option<R> {
    // SAFETY: such a pass holds no lock and owns nothing.
    unsafe { attempt(pass) }
}

/// Runs `body`, unless it is [abandoned](abandon_attempt).
///
/// # Safety
/// It does no harm for `body` to stop at any access, without dropping anything.
unsafe fn attempt<F: FnOnce() -> R, R>(body: F) -> Option<R> {
    extern "C" fn run<F: FnOnce() -> R, R>(call: *mut c_void) {
        // SAFETY: `attempt` passes its own local.
        let (body, result) = unsafe { &mut *call.cast::<(Option<F>, Option<R>)>() };
        *result = body.take().map(|body| body());
    }
    let mut call = (Some(body), None::<R>);
    // SAFETY: the function takes this argument, and the routine writes one word.
    unsafe { jaot_attempt((&raw mut call).cast(), run::<F, R>, ATTEMPT.with(Cell::as_ptr)) };
    ATTEMPT.set(0);
    call.1
}

/// Makes the thread's [`attempt`] end once the signal's handler has returned. Tells whether there is one.
pub fn abandon_attempt(fault: &mut Fault) -> bool {
    if ATTEMPT.get() != 0 {
        go_on_at(fault, (&raw const jaot_attempt_end).addr(), ATTEMPT.get());
    }
    ATTEMPT.get() != 0
}

unsafe extern "C" {
    static jaot_attempt_end: u8;
    fn jaot_attempt(argument: *mut c_void, function: extern "C" fn(*mut c_void), stack_pointer: *mut usize);
}
