//! What initialising a class consists of (JVMS 5.5): its constant values are set, then some of its supertypes are
//! initialised, and then its initialiser runs.

use jaot_classfile::Access;
use rustc_hash::FxHashSet;

use super::{Class, Field, Method};

/// The static fields that have a `ConstantValue`, each with the index of that constant.
pub fn constant_values<C: Class>(class: C) -> impl Iterator<Item = (Field<C>, u16)> {
    let file = class.file();
    (0..=u16::MAX).zip(&file.fields).filter(|(_, field)| field.is_static()).filter_map(move |(index, field)| {
        Some((Field { class, index }, field.attributes.find_index(&file.pool, "ConstantValue")?))
    })
}

/// The supertypes to initialise before a class, in order. An interface has none.
pub fn initialized_before<C: Class>(class: C) -> Vec<C> {
    let mut supertypes = Vec::new();
    if !class.file().is_interface() {
        supertypes.extend(class.superclass());
        add_interfaces(class, &mut FxHashSet::default(), &mut supertypes);
    }
    supertypes
}

/// Each interface comes after its own superinterfaces.
fn add_interfaces<C: Class>(class: C, seen: &mut FxHashSet<C>, list: &mut Vec<C>) {
    for &interface in class.interfaces() {
        if seen.insert(interface) {
            add_interfaces(interface, seen, list);
            list.extend(has_instance_code(interface).then_some(interface));
        }
    }
}

/// The class, and all that initialising it initialises in turn, in no particular order.
pub fn initialized_with<C: Class>(class: C) -> impl Iterator<Item = C> {
    let interfaces = class.dispatch().interfaces.iter().copied().filter(|&interface| has_instance_code(interface));
    let supertypes = class.ancestry().skip(1).chain(interfaces);
    std::iter::once(class).chain(supertypes.take_while(move |_| !class.file().is_interface()))
}

/// Only such an interface is initialised with the classes that implement it.
fn has_instance_code<C: Class>(interface: C) -> bool {
    interface.declared_methods().any(|method| !method.is(Access::ABSTRACT | Access::STATIC))
}

pub fn initializer<C: Class>(class: C) -> Option<Method<C>> {
    class.declared_method("<clinit>", "()V")
}
