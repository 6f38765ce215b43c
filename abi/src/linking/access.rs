//! Access control (JVMS 5.4.4). Modules and nests need class loading, so the caller answers for those.

use jaot_classfile::Access;

use super::Class;

pub fn same_runtime_package<C: Class>(one: C, other: C) -> bool {
    one.has_same_loader(other) && one.file().package() == other.file().package()
}

/// `is_exported` tells whether the module of `from` reads that of `class`, and is exported its package.
pub fn is_class_visible<C: Class>(from: C, class: C, is_exported: impl FnOnce() -> bool) -> bool {
    same_runtime_package(from, class) || class.file().access.contains(Access::PUBLIC) && is_exported()
}

/// Whether `from` may use a member of `owner` that it reached through a reference naming the class `named`.
pub fn is_member_accessible<C: Class>(
    from: C,
    named: C,
    owner: C,
    access: Access,
    are_nestmates: impl FnOnce() -> bool,
) -> bool {
    if access.contains(Access::PUBLIC) || from == owner {
        true
    } else if access.contains(Access::PRIVATE) {
        are_nestmates()
    } else if same_runtime_package(from, owner) {
        true
    } else {
        let is_related = || access.contains(Access::STATIC) || from.is_subclass_of(named) || named.is_subclass_of(from);
        access.contains(Access::PROTECTED) && from.is_subclass_of(owner) && is_related()
    }
}
