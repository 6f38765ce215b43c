//! Core reflection. The class file is the metadata: each native reads what it is asked for, and the JDK caches it.

mod array;
mod calls;
mod class;
mod constant_pool;
mod fields;
mod members;
mod plans;

pub use calls::{CONSTRUCT, INVOKE};
pub use members::{reflect_field, reflect_method};

use super::Table;
use crate::interpreter::Native;

const TABLES: &[Table] = &[class::find, members::find, calls::find, fields::find, array::find, constant_pool::find];

pub fn find(class: &str, name: &str, descriptor: &str) -> Option<Native> {
    TABLES.iter().find_map(|table| table(class, name, descriptor))
}
