//! How the SSA form refers to classes and methods.

use std::fmt;

use jaot_abi::linking::{Class, Method};
use serde::{Deserialize, Serialize};

/// A class or an array class. Passes and code generators only compare and show it.
///
/// Whoever drives them chooses the keys. A build uses internal names, so that a function hashes alike in every build.
/// Where two loaders can use one name, the key has to tell their classes apart; those of `java.*` need nothing added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ClassId(&'static str);

impl ClassId {
    pub const OBJECT: Self = Self("java/lang/Object");
    pub const BYTE_ARRAY: Self = Self("[B");
    pub const CLASS: Self = Self("java/lang/Class");
    pub const STRING: Self = Self("java/lang/String");

    pub const fn new(key: &'static str) -> Self {
        Self(key)
    }

    pub const fn key(self) -> &'static str {
        self.0
    }
}

impl fmt::Display for ClassId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0)
    }
}

/// A class that has an id.
pub trait Identified: Class {
    fn id(self) -> ClassId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct MethodName {
    pub class: ClassId,
    pub index: u16,
    /// For people to read; the index says which overload it is.
    pub name: &'static str,
}

impl<C: Identified> From<Method<C>> for MethodName {
    fn from(method: Method<C>) -> Self {
        Self { class: method.class.id(), index: method.index, name: &method.info().name }
    }
}

impl fmt::Display for MethodName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.class.0.replace('/', "."), self.name)
    }
}
