//! Code from jaot's own back end leaves most null checks to the processor.

use jaot_abi::calls::NULL_PAGE_SIZE;

use super::processor::{interrupted_at, throw_null_pointer_from};
use crate::os::faults::{BadAccess, Fault};
use crate::program::sites;

/// If the fault is such a check, this makes the thread throw `NullPointerException` from it once the handler has returned.
pub fn fail_null_check(fault: &mut Fault) -> bool {
    // Only a null check has a site one byte into an instruction.
    let site = interrupted_at(fault).return_address + 1;
    let is_null = matches!(fault.access, Some(BadAccess::Forbidden(address)) if address < NULL_PAGE_SIZE as usize);
    let is_check = is_null && sites::is_code(site) && sites::find(site).is_some();
    if is_check {
        throw_null_pointer_from(fault, site);
    }
    is_check
}
