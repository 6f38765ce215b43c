//! Finding the field or method that a symbolic reference means (JVMS 5.4.3.2 to 5.4.3.4).

use jaot_classfile::Access;

use super::{Class, Field, Method};

pub fn resolve_field<C: Class>(class: C, name: &str, descriptor: &str) -> Option<Field<C>> {
    if let Some(index) = class.file().find_field(name, descriptor) {
        return Some(Field { class, index });
    }
    let mut supertypes = class.interfaces().iter().copied().chain(class.superclass());
    supertypes.find_map(|supertype| resolve_field(supertype, name, descriptor))
}

/// Resolves a method of a class or an interface. A signature-polymorphic method matches any descriptor.
pub fn resolve_method<C: Class>(class: C, name: &str, descriptor: &str) -> Option<Method<C>> {
    if name == "<init>" {
        // Constructors are not inherited.
        return class.declared_method(name, descriptor);
    }
    let declared = |owner: C| {
        let polymorphic =
            || owner.declared_methods().find(|&it| is_signature_polymorphic(it) && it.info().name == name);
        let method = owner.declared_method(name, descriptor).or_else(|| is_handle_class(owner).then(polymorphic)?)?;
        // An interface sees only the public instance methods of Object.
        let is_hidden = class.file().is_interface() && owner != class;
        (!is_hidden || method.is(Access::PUBLIC) && !method.is(Access::STATIC)).then_some(method)
    };
    class.ancestry().find_map(declared).or_else(|| {
        let candidates = maximally_specific(class, name, descriptor);
        candidates.iter().find(|method| !method.is(Access::ABSTRACT)).or(candidates.first()).copied()
    })
}

/// JVMS 2.9.3.
pub fn is_signature_polymorphic<C: Class>(method: Method<C>) -> bool {
    method.info().access.contains(Access::NATIVE | Access::VARARGS)
        && is_handle_class(method.class)
        && method.info().descriptor.starts_with("([Ljava/lang/Object;)")
}

fn is_handle_class<C: Class>(class: C) -> bool {
    matches!(&*class.file().name, "java/lang/invoke/MethodHandle" | "java/lang/invoke/VarHandle") && class.is_boot()
}

/// The matching methods of superinterfaces that no subinterface's method hides.
pub(super) fn maximally_specific<C: Class>(class: C, name: &str, descriptor: &str) -> Vec<Method<C>> {
    let declared = class.dispatch().interfaces.iter().filter_map(|it| it.declared_method(name, descriptor));
    let candidates: Vec<_> = declared.filter(|method| method.is_virtual()).collect();
    let is_hidden =
        |method: &Method<C>| candidates.iter().any(|it| it.class.dispatch().interfaces.contains(&method.class));
    candidates.iter().filter(|method| !is_hidden(method)).copied().collect()
}
