//! Resolving symbolic references (JVMS 5.4.3), with access checks.

use super::{Class, Field, Method};
use crate::{Env, Result};

impl Class {
    /// Resolves a `CONSTANT_Class` of this class's pool.
    pub fn resolve_class(self, _: &Env, _index: u16) -> Result<Class> { unimplemented!() }
    pub fn resolve_field(self, _: &Env, _index: u16) -> Result<Field> { unimplemented!() }
    pub fn resolve_method(self, _: &Env, _index: u16) -> Result<Method> { unimplemented!() }
    /// Throws `IllegalAccessError` unless this class may name `other`.
    pub fn check_class_access(self, _: &Env, _other: Class) -> Result<()> { unimplemented!() }
    /// Finds a field of `named` and checks that `from`, if given, may use it.
    pub fn find_field(_: &Env, _from: Option<Class>, _named: Class, _name: &str, _descriptor: &str) -> Result<Field> { unimplemented!() }
    /// Finds a method of `named` and checks that `from`, if given, may use it.
    pub fn find_method(_: &Env, _from: Option<Class>, _named: Class, _name: &str, _descriptor: &str) -> Result<Method> { unimplemented!() }
    pub fn nest_host(self, _: &Env) -> Class { unimplemented!() }
}
