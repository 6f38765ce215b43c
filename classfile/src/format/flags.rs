//! Which access flags go together (JVMS 4.1, 4.5, 4.6).

use super::version::{JAVA_5, JAVA_6, JAVA_8, JAVA_9, JAVA_17};
use crate::error::require;
use crate::{Access, ClassFile, Member, Result};

const VISIBILITY: Access = Access::PUBLIC.union(Access::PROTECTED).union(Access::PRIVATE);

/// `flags` if the version is at least `since`; before that, those bits are ignored.
fn since(since: u16, version: u16, flags: Access) -> Access {
    if version >= since { flags } else { Access::empty() }
}

fn has_one_visibility(access: Access) -> bool {
    (access & VISIBILITY).bits().count_ones() <= 1
}

/// The flags of a class, or of a row of `InnerClasses`.
pub fn check_class(access: Access, version: u16) -> Result<()> {
    let is_legal = if access.contains(Access::INTERFACE) {
        (access.contains(Access::ABSTRACT) || version < JAVA_6)
            && !access.intersects(Access::FINAL | since(JAVA_5, version, Access::SUPER | Access::ENUM))
    } else {
        !access.contains(Access::ABSTRACT | Access::FINAL)
            && !access.intersects(since(JAVA_5, version, Access::ANNOTATION))
    };
    let is_module = access.intersects(since(JAVA_9, version, Access::MODULE));
    require(is_legal && !is_module, format_args!("illegal class modifiers {:#x}", access.bits()))
}

pub fn check_field(class: &ClassFile, field: &Member) -> Result<()> {
    let access = field.access;
    let is_legal = if class.is_interface() {
        let forbidden = Access::VOLATILE | Access::TRANSIENT | since(JAVA_5, class.major_version, Access::ENUM);
        access.contains(Access::PUBLIC | Access::STATIC | Access::FINAL) && !access.intersects(forbidden)
    } else {
        !access.contains(Access::FINAL | Access::VOLATILE)
    };
    require(
        is_legal && has_one_visibility(access),
        format_args!("illegal modifiers {:#x} of field {}", access.bits(), field.name),
    )
}

pub fn check_method(class: &ClassFile, method: &Member) -> Result<()> {
    let (access, version) = (method.access, class.major_version);
    let mut forbidden = Access::empty();
    if method.name == "<init>" {
        forbidden |= Access::STATIC | Access::FINAL | Access::SYNCHRONIZED | Access::NATIVE | Access::ABSTRACT;
        forbidden |= since(JAVA_5, version, Access::BRIDGE);
    }
    if access.contains(Access::ABSTRACT) {
        let strict = if version < JAVA_17 { Access::STRICT } else { Access::empty() };
        forbidden |= Access::PRIVATE | Access::STATIC | Access::FINAL | Access::NATIVE;
        forbidden |= since(JAVA_5, version, Access::SYNCHRONIZED | strict);
    }
    let suits_class = if !class.is_interface() || method.name == "<clinit>" {
        has_one_visibility(access)
    } else if version >= JAVA_8 {
        forbidden |= Access::PROTECTED | Access::FINAL | Access::SYNCHRONIZED | Access::NATIVE;
        access.contains(Access::PUBLIC) != access.contains(Access::PRIVATE)
    } else {
        forbidden |= since(JAVA_5, version, Access::PROTECTED);
        access.contains(Access::PUBLIC | Access::ABSTRACT)
    };
    let is_legal = suits_class && !access.intersects(forbidden);
    require(is_legal, format_args!("illegal modifiers {:#x} of method {}", access.bits(), method.name))
}
