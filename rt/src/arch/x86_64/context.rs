//! The registers of a thread that has faulted, as Linux lays them out.

use crate::arch::Link;
use crate::os::faults::Fault;

/// The registers with which the thread will go on, by their `REG_` numbers.
pub(super) fn registers_in(fault: &mut Fault) -> &mut [libc::greg_t] {
    // SAFETY: the context lasts as long as the fault, through which alone it is reached.
    unsafe { &mut (*fault.context()).gregs }
}

/// The frame pointer and the instruction at which the signal arrived.
pub fn interrupted_at(fault: &Fault) -> Link {
    // SAFETY: as in `registers_in`.
    let register = |name| unsafe { (*fault.context()).gregs[name as usize] } as usize;
    Link { frame_pointer: register(libc::REG_RBP), return_address: register(libc::REG_RIP) }
}

/// Moves the thread to other code, with another stack pointer.
pub fn go_on_at(fault: &mut Fault, code: usize, stack_pointer: usize) {
    let registers = registers_in(fault);
    (registers[libc::REG_RIP as usize], registers[libc::REG_RSP as usize]) = (code as i64, stack_pointer as i64);
}
