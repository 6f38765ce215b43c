//! Throwing from Rust.

use crate::object::Object;
use crate::Env;

/// Proof that the thread has a pending exception. Dropping it drops the exception.
#[derive(Debug)]
pub struct Thrown(());

pub type Result<T> = std::result::Result<T, Thrown>;

impl Env {
    /// Throws a new exception of a JDK class, made by its constructor that takes a message.
    pub fn throw(&self, _class: &str, _message: impl AsRef<str>) -> Thrown { unimplemented!() }
    /// Throws a new exception that has no message.
    pub fn throw_plain(&self, _class: &str) -> Thrown { unimplemented!() }
    pub fn throw_null_pointer(&self) -> Thrown { unimplemented!() }
    pub fn throw_object(&self, _exception: Object) -> Thrown { unimplemented!() }
    /// Takes the pending exception. Do so before running more Java code, which may replace it.
    pub fn catch(&self, _: Thrown) -> Object { unimplemented!() }
}
