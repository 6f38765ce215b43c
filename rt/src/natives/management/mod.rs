//! `java.lang.management`. What the runtime does not measure, the beans report as unsupported.

mod locks;
mod memory;
mod system;
mod thread_dump;
mod threads;
mod vm;

use super::Table;
use crate::interpreter::Native;

const TABLES: &[Table] = &[vm::find, memory::find, threads::find, thread_dump::find, system::find];

pub fn find(class: &str, name: &str, descriptor: &str) -> Option<Native> {
    TABLES.iter().find_map(|table| table(class, name, descriptor))
}
