//! Creating classes (JVMS 5.3.5).

use jaot_classfile::{ClassFile, Storage};

use super::{Class, Loader};
use crate::object::Object;
use crate::{Env, Result};

/// A class that Java code asks to define.
pub struct Definition<'a> {
    /// The name that it must have, in internal form.
    pub name: Option<&'a str>,
    pub bytes: Vec<u8>,
    pub protection_domain: Option<Object>,
    pub hidden: Option<Hidden>,
}

pub struct Hidden {
    /// The class whose nest it joins.
    pub nestmate: Option<Class>,
    pub class_data: Option<Object>,
}

impl Loader {
    pub fn define(self, _: &Env, _: Definition) -> Result<Class> { unimplemented!() }
}

impl Class {
    /// `None` is `void`.
    pub fn primitive(_: Option<Storage>) -> Class { unimplemented!() }
    pub fn primitive_array(_: Storage) -> Class { unimplemented!() }
    pub fn array_class(self) -> Class { unimplemented!() }
    pub(super) fn parse_template(self) -> ClassFile<'static> { unimplemented!() }
    pub(super) fn template_interfaces(self) -> Vec<Class> { unimplemented!() }
}
