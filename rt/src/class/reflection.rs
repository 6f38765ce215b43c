//! What core reflection, method handles and JNI all need to know of members.

use jaot_abi::linking::Class as _;
use jaot_classfile::Access;

use super::{Class, Field, Loader, Method};
use crate::object::Object;
use crate::{class, field};

pub const FIELD: &str = "java/lang/reflect/Field";
pub const METHOD: &str = "java/lang/reflect/Method";
pub const CONSTRUCTOR: &str = "java/lang/reflect/Constructor";

/// What a `java.lang.reflect.Field` stands for.
pub fn reflected_field(field: Object) -> Field {
    Field { class: field.get_class(field!(FIELD, "clazz")), index: field.get::<i32>(field!(FIELD, "slot")) as u16 }
}

/// What a `Method` or a `Constructor` stands for.
pub fn reflected_method(executable: Object) -> Method {
    let (class, slot) = if executable.class() == class!(METHOD) {
        (field!(METHOD, "clazz"), field!(METHOD, "slot"))
    } else {
        (field!(CONSTRUCTOR, "clazz"), field!(CONSTRUCTOR, "slot"))
    };
    Method { class: executable.get_class(class), index: executable.get::<i32>(slot) as u16 }
}

/// Only the JDK's own loaders are taken at their word.
pub fn is_caller_sensitive(method: Method) -> bool {
    [Loader::BOOT, Loader::PLATFORM].contains(&method.class.loader())
        && method.info().attributes.has_annotation(&method.class.file().pool, "Ljdk/internal/reflect/CallerSensitive;")
}

/// Whether not even `setAccessible` makes the field writable.
pub fn is_trusted_final(field: Field) -> bool {
    let class = field.class;
    let is_record = || class.superclass() == Some(class!("java/lang/Record")) && record_attribute(class).is_some();
    field.is(Access::FINAL) && (field.is(Access::STATIC) || class.is_hidden() || is_record())
}

/// An attribute counts only in class files of the version that introduced it (JVMS 4.7), or later.
pub fn attribute_since(major_version: u16, class: Class, name: &str) -> Option<&'static [u8]> {
    let file = class.has_file().then(|| class.file()).filter(|file| file.major_version >= major_version)?;
    file.attributes.find(&file.pool, name)
}

pub fn record_attribute(class: Class) -> Option<&'static [u8]> {
    attribute_since(60, class, "Record")
}
