//! Shared libraries, and the linker of `java.lang.foreign`.

#[expect(unsafe_code, reason = "it calls C")]
mod downcalls;
mod libraries;
mod storage;
#[expect(unsafe_code, reason = "C calls it")]
mod upcalls;

pub use downcalls::{downcall, roles};

use crate::interpreter::Native;
use crate::natives::Table;

const TABLES: &[Table] = &[libraries::find, downcalls::find, upcalls::find];

pub fn find(class: &str, name: &str, descriptor: &str) -> Option<Native> {
    TABLES.iter().find_map(|table| table(class, name, descriptor))
}
