//! Overriding (JVMS 5.4.5) and selection (5.4.6), tabulated as vtables and interface tables.
//!
//! Only methods of classes have vtable slots. A call that resolves to an interface's method goes through that
//! interface's table, whichever instruction makes it.

use jaot_classfile::Access;
use rustc_hash::{FxHashMap, FxHashSet};

use super::resolution::maximally_specific;
use super::{Class, Method, same_runtime_package};
use crate::jdk::PUBLIC_EVENT;

/// How a call that resolved to a method finds its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    /// Nothing can override the method.
    Direct,
    Vtable(u32),
    /// An index into the receiver's table for the method's interface.
    Interface(u32),
}

#[derive(Debug)]
pub struct Dispatch<C> {
    pub vtable: Vec<Method<C>>,
    /// For each method of the class file.
    slots: Vec<Slot>,
    /// Every superinterface, direct or not.
    pub interfaces: Vec<C>,
    /// A method of this class that overrides a final one, which makes the class illegal.
    pub overrides_final: Option<Method<C>>,
}

impl<C: Class> Dispatch<C> {
    pub fn new(class: C) -> Self {
        let inherited = class.superclass().map(Class::dispatch);
        let mut dispatch = Self {
            vtable: inherited.map_or(Vec::new(), |dispatch| dispatch.vtable.clone()),
            slots: vec![Slot::Direct; class.file().methods.len()],
            interfaces: inherited.map_or(Vec::new(), |dispatch| dispatch.interfaces.clone()),
            overrides_final: None,
        };
        let mut seen: FxHashSet<C> = dispatch.interfaces.iter().copied().collect();
        for &direct in class.interfaces() {
            let reached = std::iter::once(direct).chain(direct.dispatch().interfaces.iter().copied());
            dispatch.interfaces.extend(reached.filter(|&interface| seen.insert(interface)));
        }
        if class.file().is_interface() {
            for (position, method) in interface_methods(class).enumerate() {
                dispatch.slots[usize::from(method.index)] = Slot::Interface(position as u32);
            }
        } else {
            dispatch.extend_vtable(class);
        }
        dispatch
    }

    fn extend_vtable(&mut self, class: C) {
        let signature = |method: Method<C>| (&*method.info().name, &*method.info().descriptor);
        let own: FxHashMap<_, _> =
            class.declared_methods().filter(|method| method.is_virtual()).map(|it| (signature(it), it)).collect();
        for (position, selected) in self.vtable.iter_mut().enumerate() {
            if let Some(&method) = own.get(&signature(*selected))
                && can_override(class, *selected)
            {
                *selected = method;
                self.slots[usize::from(method.index)] = Slot::Vtable(position as u32);
            }
        }
        let is_final_class = class.file().access.contains(Access::FINAL);
        for method in class.declared_methods().filter(|method| method.is_virtual()) {
            let slot = &mut self.slots[usize::from(method.index)];
            if is_final_class || method.is(Access::FINAL) {
                *slot = Slot::Direct;
            } else if *slot == Slot::Direct {
                *slot = Slot::Vtable(self.vtable.len() as u32);
                self.vtable.push(method);
            }
        }
        // The JDK overrides a final method of that class itself.
        let is_exempt = |owner: &C| owner.file().name == PUBLIC_EVENT && owner.is_boot();
        let inherited = class.ancestry().skip(1).filter(|owner| !is_exempt(owner)).flat_map(Class::declared_methods);
        self.overrides_final = inherited
            .filter(|&method| method.is(Access::FINAL) && method.is_virtual() && can_override(class, method))
            .find_map(|method| own.get(&signature(method)).copied());
    }
}

impl<C: Class> Method<C> {
    pub fn slot(self) -> Slot {
        self.class.dispatch().slots[usize::from(self.index)]
    }
}

fn can_override<C: Class>(class: C, inherited: Method<C>) -> bool {
    inherited.is(Access::PUBLIC | Access::PROTECTED) || same_runtime_package(class, inherited.class)
}

/// The methods in a table for `interface`, in order.
pub fn interface_methods<C: Class>(interface: C) -> impl Iterator<Item = Method<C>> {
    interface.declared_methods().filter(|method| method.is_virtual())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SelectionError<C> {
    /// `AbstractMethodError`: nothing implements the method.
    Unimplemented,
    /// `IncompatibleClassChangeError`: two default methods have an equal claim.
    Conflict(Method<C>, Method<C>),
    /// `IllegalAccessError`: an interface's method is implemented by one that is not public.
    NotPublic(Method<C>),
}

/// The method that a call of `resolved` runs on an instance of `receiver`, which must be a subtype of its class.
/// The result may be abstract.
pub fn select<C: Class>(receiver: C, resolved: Method<C>) -> Result<Method<C>, SelectionError<C>> {
    let (name, descriptor) = (&resolved.info().name, &resolved.info().descriptor);
    match resolved.slot() {
        Slot::Direct => Ok(resolved),
        Slot::Vtable(position) => Ok(receiver.dispatch().vtable[position as usize]),
        Slot::Interface(_) => {
            let mut declared = receiver.ancestry().filter_map(|class| class.declared_method(name, descriptor));
            match declared.find(|method| method.is_virtual()) {
                Some(method) if method.is(Access::PUBLIC) => Ok(method),
                Some(method) => Err(SelectionError::NotPublic(method)),
                None => select_default(receiver, name, descriptor),
            }
        }
    }
}

/// The method that `invokespecial` runs, in `caller`, for a reference to `named` that resolved to `resolved`.
pub fn select_special<C: Class>(caller: C, named: C, resolved: Method<C>) -> Result<Method<C>, SelectionError<C>> {
    let (name, descriptor) = (&resolved.info().name, &resolved.info().descriptor);
    if name == "<init>" {
        return Ok(resolved);
    }
    let is_super_call = !named.file().is_interface() && named != caller && caller.is_subclass_of(named);
    let start = caller.superclass().filter(|_| is_super_call).unwrap_or(named);
    let mut declared = start.ancestry().filter_map(|class| class.declared_method(name, descriptor));
    let is_candidate = |method: &Method<C>| {
        let hidden_from_interface = start.file().is_interface() && method.class != start && !method.is(Access::PUBLIC);
        !method.is(Access::STATIC) && !hidden_from_interface
    };
    declared.find(is_candidate).map_or_else(|| select_default(start, name, descriptor), Ok)
}

fn select_default<C: Class>(class: C, name: &str, descriptor: &str) -> Result<Method<C>, SelectionError<C>> {
    let mut defaults = maximally_specific(class, name, descriptor).into_iter().filter(|it| !it.is(Access::ABSTRACT));
    match (defaults.next(), defaults.next()) {
        (Some(only), None) => Ok(only),
        (Some(first), Some(second)) => Err(SelectionError::Conflict(first, second)),
        (None, _) => Err(SelectionError::Unimplemented),
    }
}
