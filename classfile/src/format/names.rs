//! Names (JVMS 4.2), and the class names inside descriptors.

use super::version::{JAVA_5, JAVA_7};
use crate::error::require;
use crate::{ClassFile, FieldType, MethodType, Result};

/// The rules for one version of the class file format.
#[derive(Clone, Copy)]
pub struct Names {
    version: u16,
}

impl Names {
    pub fn of(class: &ClassFile) -> Self {
        Self { version: class.major_version }
    }

    /// The name in a `CONSTANT_Class`.
    pub fn check_class(self, name: &str) -> Result<()> {
        if name.starts_with('[') { self.check_type(FieldType::parse(name)?) } else { self.check_binary_name(name) }
    }

    /// The name and descriptor of a field, a local variable or a record component.
    pub fn check_field(self, name: &str, descriptor: &str) -> Result<()> {
        self.check_field_name(name)?;
        self.check_type(FieldType::parse(descriptor)?)
    }

    pub fn check_field_name(self, name: &str) -> Result<()> {
        require(self.is_unqualified(name), format_args!("illegal field name \"{name}\""))
    }

    pub fn check_method(self, name: &str, descriptor: &str) -> Result<()> {
        let method = self.check_method_type(descriptor)?;
        let is_legal = match name {
            "<init>" => method.result.is_none(),
            "<clinit>" => descriptor == "()V" || self.version < JAVA_7 && method.result.is_none(),
            _ => self.is_unqualified(name) && !name.contains(['<', '>']),
        };
        require(is_legal, format_args!("illegal method name \"{name}\" with descriptor {descriptor}"))
    }

    pub fn check_method_type(self, descriptor: &str) -> Result<MethodType<'_>> {
        let method = MethodType::parse(descriptor)?;
        method.parameters().chain(method.result).try_for_each(|ty| self.check_type(ty)).map(|()| method)
    }

    fn check_type(self, ty: FieldType) -> Result<()> {
        let class = ty.descriptor().trim_start_matches('[').strip_prefix('L').and_then(|rest| rest.strip_suffix(';'));
        class.map_or(Ok(()), |class| self.check_binary_name(class))
    }

    fn check_binary_name(self, name: &str) -> Result<()> {
        let is_legal = if self.version >= JAVA_5 {
            name.split('/').all(|part| self.is_unqualified(part))
        } else {
            is_identifier(&name.replace('/', "_")) && !name.contains("//")
        };
        require(is_legal, format_args!("illegal class name \"{name}\""))
    }

    fn is_unqualified(self, name: &str) -> bool {
        if self.version >= JAVA_5 {
            !name.is_empty() && !name.bytes().any(|byte| matches!(byte, b'.' | b';' | b'[' | b'/'))
        } else {
            is_identifier(name)
        }
    }
}

/// Before Java 5, names were those of the language. Characters outside ASCII get the benefit of the doubt.
fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0 | 0x80..))
}
