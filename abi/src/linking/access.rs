//! Access control (JVMS 5.4.4). Modules, and loading a nest's host, are the caller's affair.

use jaot_classfile::Access;

use super::Class;

pub fn same_runtime_package<C: Class>(one: C, other: C) -> bool {
    one.has_same_loader(other) && one.file().package() == other.file().package()
}

/// Whether one class may name another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Always,
    Never,
    /// If the first one's module reads the other's, and that exports the package to it.
    IfExported,
}

pub fn visibility<C: Class>(from: C, class: C) -> Visibility {
    if same_runtime_package(from, class) {
        Visibility::Always
    } else if class.file().access.contains(Access::PUBLIC) {
        Visibility::IfExported
    } else {
        Visibility::Never
    }
}

/// Whether the class that `member` claims as its nest's host agrees. If it does not, `member` is its own host.
pub fn is_nest_host_of<C: Class>(host: C, member: C) -> bool {
    same_runtime_package(host, member) && host.file().nest_members().contains(&&*member.file().name)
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
