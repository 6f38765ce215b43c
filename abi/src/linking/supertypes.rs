//! Whether a class may have the supertypes that it names (JVMS 5.3.5).

use jaot_classfile::Access;

use super::{Class, Method, same_runtime_package};

/// Each is an `IncompatibleClassChangeError`.
#[derive(Clone, Copy, Debug)]
pub enum Incompatibility<C> {
    InterfaceAsSuperclass(C),
    FinalSuperclass(C),
    ClassAsInterface(C),
    /// This supertype is sealed, and does not permit the class.
    Sealed(C),
    /// This method of the class overrides a final one.
    OverridesFinal(Method<C>),
}

/// Checks a class other than `Object`, and stops at the first fault.
///
/// Modules are the caller's to know: `shares_module` tells whether a supertype is in the class's module, and
/// `check_access` fails if the class may not name that supertype.
pub fn check_supertypes<C: Class, E>(
    class: C,
    shares_module: impl Fn(C) -> bool,
    check_access: impl Fn(C) -> Result<(), E>,
    reject: impl FnOnce(Incompatibility<C>) -> E,
) -> Result<(), E> {
    let superclass = class.superclass().expect("only Object has no superclass");
    if superclass.file().is_interface() {
        return Err(reject(Incompatibility::InterfaceAsSuperclass(superclass)));
    }
    if superclass.file().access.contains(Access::FINAL) {
        return Err(reject(Incompatibility::FinalSuperclass(superclass)));
    }
    if let Some(&other) = class.interfaces().iter().find(|interface| !interface.file().is_interface()) {
        return Err(reject(Incompatibility::ClassAsInterface(other)));
    }
    for &supertype in [superclass].iter().chain(class.interfaces()) {
        let is_permitted = supertype.file().permitted_subclasses().is_none_or(|names| {
            let is_visible = class.file().access.contains(Access::PUBLIC) || same_runtime_package(supertype, class);
            names.contains(&&*class.file().name) && is_visible && shares_module(supertype)
        });
        if !is_permitted {
            return Err(reject(Incompatibility::Sealed(supertype)));
        }
        check_access(supertype)?;
    }
    class.dispatch().overrides_final.map_or(Ok(()), |method| Err(reject(Incompatibility::OverridesFinal(method))))
}
