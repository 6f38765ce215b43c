//! Class loaders (JVMS 5.3).

use jaot_classfile::FieldType;

use super::Class;
use crate::object::Object;
use crate::{Env, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loader(u32);

impl Loader {
    pub const BOOT: Self = Self(0);
    pub const PLATFORM: Self = Self(1);
    pub const APPLICATION: Self = Self(2);

    /// The loader that a `ClassLoader`, or null, stands for.
    pub fn of(_: Option<Object>) -> Self { unimplemented!() }
    pub fn object(self) -> Option<Object> { unimplemented!() }
    /// Loads a class or an array class by its internal name, or throws `NoClassDefFoundError`.
    pub fn load(self, _: &Env, _name: &str) -> Result<Class> { unimplemented!() }
    /// The class that a descriptor names; `None` is `void`.
    pub fn load_type(self, _: &Env, _: Option<FieldType>) -> Result<Class> { unimplemented!() }
}

impl Class {
    pub fn loader(self) -> Loader { unimplemented!() }
}

/// A class of the JDK, whichever built-in loader it belongs to. This runs no Java code.
pub fn library_class(_name: &str) -> Option<Class> { unimplemented!() }

/// A class or an array class of the JDK that the runtime cannot do without.
pub fn required(_name: &str) -> Class { unimplemented!() }
