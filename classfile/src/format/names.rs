//! Names (JVMS 4.2), and the class names inside descriptors.

use super::version::JAVA_7;
use crate::error::require;
use crate::{FieldType, MethodType, Result};

fn is_unqualified(name: &str) -> bool {
    !name.is_empty() && !name.bytes().any(|byte| matches!(byte, b'.' | b';' | b'[' | b'/'))
}

/// The name in a `CONSTANT_Class`.
pub fn check_class(name: &str) -> Result<()> {
    if name.starts_with('[') { check_type(FieldType::parse(name)?) } else { check_binary_name(name) }
}

fn check_binary_name(name: &str) -> Result<()> {
    require(name.split('/').all(is_unqualified), format_args!("illegal class name \"{name}\""))
}

fn check_type(ty: FieldType) -> Result<()> {
    let class = ty.descriptor().trim_start_matches('[').strip_prefix('L').and_then(|rest| rest.strip_suffix(';'));
    class.map_or(Ok(()), check_binary_name)
}

/// The name and descriptor of a field, a local variable or a record component.
pub fn check_field(name: &str, descriptor: &str) -> Result<()> {
    check_field_name(name)?;
    check_type(FieldType::parse(descriptor)?)
}

pub fn check_field_name(name: &str) -> Result<()> {
    require(is_unqualified(name), format_args!("illegal field name \"{name}\""))
}

pub fn check_method_type(descriptor: &str) -> Result<MethodType<'_>> {
    let method = MethodType::parse(descriptor)?;
    method.parameters().chain(method.result).try_for_each(check_type).map(|()| method)
}

pub fn check_method(name: &str, descriptor: &str, major_version: u16) -> Result<()> {
    let method = check_method_type(descriptor)?;
    let is_legal = match name {
        "<init>" => method.result.is_none(),
        "<clinit>" => descriptor == "()V" || major_version < JAVA_7 && method.result.is_none(),
        _ => is_unqualified(name) && !name.contains(['<', '>']),
    };
    require(is_legal, format_args!("illegal method name \"{name}\" with descriptor {descriptor}"))
}
