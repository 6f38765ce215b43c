//! Shared libraries, and the linker of `java.lang.foreign`.

mod downcalls;
mod libraries;
mod storage;
mod upcalls;

pub use downcalls::downcall;

use crate::natives::{Native, Table};

const TABLES: &[Table] = &[libraries::find, downcalls::find, upcalls::find];

pub fn find(class: &str, name: &str, descriptor: &str) -> Option<Native> {
    TABLES.iter().find_map(|table| table(class, name, descriptor))
}
