//! Sending the calls of a method somewhere else.
//!
//! A method keeps its entry, since tables hold that and code compares it. A stub of the runtime's jumps through a word,
//! which can be changed. An entry in the image gets a [jump](patches) in place of its first instruction.

use std::io;
use std::sync::atomic::Ordering;

use crate::arch::{self, patches, stubs};
use crate::class::{Method, MethodExt};
use crate::interpreter::Runnable;

/// Not if its built code has no entry check. Such code calls nothing, and has little to gain.
pub fn can_redirect(method: Method) -> bool {
    method.compiled_entry().is_none_or(patches::can_divert)
}

/// The code at the address must do what the method does.
pub fn redirect(method: Method, address: usize) -> io::Result<()> {
    match stubs::target_at(method.entry()) {
        Some(target) => target.store(address, Ordering::Release),
        None => patches::divert(method.entry(), address)?,
    }
    method.body().redirect(Some(address));
    Ok(())
}

/// Has calls go where they did at first.
pub fn restore(method: Method) -> io::Result<()> {
    match stubs::target_at(method.entry()) {
        Some(target) => target.store(arch::enter_address(), Ordering::Release),
        None => patches::restore(method.entry())?,
    }
    method.body().redirect(None);
    Ok(())
}
