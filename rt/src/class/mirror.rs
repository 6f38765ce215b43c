//! Mirrors: the instances of `java.lang.Class`.

use super::Class;
use crate::object::Object;
use crate::{Env, Result};

impl Class {
    pub fn of_mirror(_: Object) -> Class { unimplemented!() }
    pub fn mirror(self, _: &Env) -> Result<Object> { unimplemented!() }
    /// What `Class.getModifiers` returns.
    pub fn modifiers(self) -> u16 { unimplemented!() }
}
