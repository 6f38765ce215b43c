//! `java.lang`, `java.lang.ref` and `java.lang.invoke`, apart from reflection.

mod class;
mod class_loader;
mod class_path;
mod invoke;
mod math;
mod object;
mod packages;
mod provenance;
mod reference;
mod stack_walker;
mod system;
mod thread;
mod throwable;
mod virtual_thread;

pub use class_loader::define_class;
pub use system::available_processors;

use super::Table;
use crate::interpreter::Native;

const TABLES: &[Table] = &[
    object::find,
    system::find,
    math::find,
    thread::find,
    virtual_thread::find,
    throwable::find,
    class::find,
    class_loader::find,
    class_path::find,
    reference::find,
    packages::find,
    provenance::find,
    invoke::find,
    invoke::find_access_mode,
    stack_walker::find,
];

pub fn find(class: &str, name: &str, descriptor: &str) -> Option<Native> {
    TABLES.iter().find_map(|table| table(class, name, descriptor))
}
