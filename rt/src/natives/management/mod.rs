//! `java.lang.management`, and what `jdk.management` and the JMX agent add to it.

mod diagnostics;
mod memory;
pub mod notifications;
mod system;
mod thread_dump;
mod threads;
mod vm;

use super::Table;
use crate::interpreter::Native;

const TABLES: &[Table] =
    &[vm::find, memory::find, notifications::find, threads::find, thread_dump::find, system::find, diagnostics::find];

pub fn find(class: &str, name: &str, descriptor: &str) -> Option<Native> {
    TABLES.iter().find_map(|table| table(class, name, descriptor))
}
