//! The parts of `jdk.internal` that belong to the VM.

mod modules;
mod properties;
mod unsafe_;
mod vm;

pub use modules::url_of_file;
pub use vm::runtime_arguments;

use super::Table;
use crate::interpreter::Native;

const TABLES: &[Table] = &[unsafe_::find, vm::find, properties::find, modules::find];

pub fn find(class: &str, name: &str, descriptor: &str) -> Option<Native> {
    TABLES.iter().find_map(|table| table(class, name, descriptor))
}
