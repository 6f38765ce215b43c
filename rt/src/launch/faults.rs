//! What becomes of a fault. Those that Java code may cause become exceptions, any other goes to the handler that the
//! process had before the runtime's, and the rest are [crashes](crate::launch::crash).

use std::ffi::{c_int, c_void};

use jaot_abi::calls::NULL_PAGE_SIZE;
use jaot_abi::memory::HEAP;

use super::crash;
use crate::os::{self, chaining, signal};
use crate::program::{image, sites};
use crate::{Env, arch};

const FAULTS: [c_int; 5] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT];

pub fn prepare() {
    // SAFETY: the handler is written to be one.
    FAULTS.into_iter().for_each(|signal| unsafe { chaining::install(signal, handle) });
}

/// A thread may come with the signal blocked that its null checks need.
pub fn unblock() {
    _ = signal::unblock(&FAULTS);
}

extern "C" fn handle(signal: c_int, info: &libc::siginfo_t, context: *mut c_void) {
    // Only the kernel gives a positive code. Without one the signal was sent, and has no address.
    // SAFETY: the address is plain data in any case.
    let address = (info.si_code > 0).then(|| unsafe { info.si_addr() }.addr());
    // SAFETY: the context is the kernel's.
    os::keeping_errno(|| unsafe {
        let is_handled = match (signal, address) {
            (libc::SIGSEGV, Some(address)) => fail_null_check(address, context),
            (libc::SIGBUS, Some(address)) => survive_missing_page(address, context),
            _ => false,
        };
        if !is_handled && !chaining::pass_on(signal, info, context) {
            crash::report(signal, info, context);
        }
    });
}

/// Baseline code leaves its null checks to the processor.
///
/// # Safety
/// `context` is that of the fault.
unsafe fn fail_null_check(address: usize, context: *mut c_void) -> bool {
    // SAFETY: the caller's promise.
    let site = unsafe { arch::interrupted_at(context) }.return_address + 1;
    let is_check = address < NULL_PAGE_SIZE as usize && image::is_code(site) && sites::find(site).is_some();
    if is_check {
        // SAFETY: only a null check has a site one byte into an instruction.
        unsafe { arch::resume_by_throwing_at(site, context) };
    }
    is_check
}

/// A mapped file has no page to give, since it has been cut short or its disk has failed or is full.
///
/// # Safety
/// `context` is that of the fault.
unsafe fn survive_missing_page(address: usize, context: *mut c_void) -> bool {
    // The runtime cannot do without its own file.
    if address < HEAP.end || os::is_in_executable(address) {
        return false;
    }
    // SAFETY: the caller's promise.
    if unsafe { arch::abandon_attempt(context) } {
        return true;
    }
    let Some(env) = Env::try_current().filter(|env| !env.is_in_c()) else { return false };
    // SAFETY: the caller's promise.
    let goes_on = unsafe { env.detours.take(context) };
    if goes_on {
        env.note_memory_fault();
    }
    goes_on
}
