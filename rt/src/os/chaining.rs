//! Sharing a signal with a handler that a library installed before the runtime started.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

use libc::{sigaction, siginfo_t};

use super::Plain;

type Handler = extern "C" fn(c_int, &siginfo_t, *mut c_void);

/// Null where a signal had its default action.
static EARLIER: [AtomicPtr<sigaction>; 32] = [const { AtomicPtr::new(null_mut()) }; _];

/// # Safety
/// The function is fit to be a handler.
pub unsafe fn install(signal: c_int, handler: Handler) {
    let (mut earlier, sa_flags) = (sigaction::zeroed(), libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART);
    let action = sigaction { sa_sigaction: handler as usize, sa_flags, ..earlier };
    // SAFETY: the caller's promise, and the pointers are to locals.
    unsafe { sigaction(signal, &action, &mut earlier) };
    if earlier.sa_sigaction != libc::SIG_DFL {
        EARLIER[signal as usize].store(Box::leak(Box::new(earlier)), Release);
    }
}

/// Does what the kernel would have done for the earlier handler. Returns false if that is to end the process.
///
/// # Safety
/// The arguments are those of a handler that was [installed](install).
pub unsafe fn pass_on(signal: c_int, info: &siginfo_t, context: *mut c_void) -> bool {
    let place = &EARLIER[signal as usize];
    // SAFETY: what is put there is never freed.
    let Some(earlier) = (unsafe { place.load(Acquire).as_ref() }) else { return false };
    if earlier.sa_sigaction == libc::SIG_IGN {
        // A fault cannot be ignored, since it would only happen again.
        return info.si_code <= 0;
    }
    let has = |flag| earlier.sa_flags & flag != 0;
    if has(libc::SA_RESETHAND) && place.swap(null_mut(), Acquire).is_null() {
        return false;
    }
    // SAFETY: the context is the kernel's, and the flag tells the handler's type. Returning from the signal puts the
    // mask back.
    unsafe {
        let mut mask = earlier.sa_mask;
        let blocked = &raw const (*context.cast::<libc::ucontext_t>()).uc_sigmask;
        for other in (1..=libc::SIGRTMAX()).filter(|&other| libc::sigismember(blocked, other) == 1) {
            libc::sigaddset(&mut mask, other);
        }
        if !has(libc::SA_NODEFER) {
            libc::sigaddset(&mut mask, signal);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &mask, null_mut());
        if has(libc::SA_SIGINFO) {
            std::mem::transmute::<usize, Handler>(earlier.sa_sigaction)(signal, info, context);
        } else {
            std::mem::transmute::<usize, extern "C" fn(c_int)>(earlier.sa_sigaction)(signal);
        }
    }
    true
}
