//! What goes into the [record](crate::record) of a class, an array class or a primitive type.

use jaot_classfile::Storage;

use super::{Class, Method, interface_methods, select};
use crate::calls::Entry;
use crate::record::{RecordContents, RecordFlags, ReferenceRun, Shape};

/// The interfaces of every array class.
pub const ARRAY_INTERFACES: [&str; 2] = ["java/lang/Cloneable", "java/io/Serializable"];

/// The static values of a type without static fields are just the flag that says whether it is initialised.
const FLAG_ONLY: u32 = 8;

/// The method that a class selects for a call, or the one for which it selects none.
pub type Selection<C> = Result<Method<C>, Method<C>>;

/// A record that has no place yet. It knows the addresses of other records, but not the entries of methods.
pub struct RecordPlan<C: 'static> {
    pub flags: RecordFlags,
    /// The bytes that it needs of the root slots, and of the static values.
    pub static_references_size: u32,
    pub static_values_size: u32,
    instance_size: u32,
    shape: Shape,
    element: Storage,
    component: u32,
    superclasses: Vec<u32>,
    interfaces: Vec<(u32, Vec<Selection<C>>)>,
    vtable: &'static [Method<C>],
    reference_runs: &'static [ReferenceRun],
}

/// Where a type's data lies, as [`ClassRecord`](crate::record::ClassRecord) describes it.
#[derive(Clone, Copy)]
pub struct Places {
    pub static_references: u32,
    pub static_values: u32,
    pub mirror: u32,
    pub template: u32,
}

impl<C: Class> RecordPlan<C> {
    pub fn of_primitive() -> Self {
        Self {
            flags: RecordFlags::empty(),
            static_references_size: 0,
            static_values_size: FLAG_ONLY,
            instance_size: 0,
            shape: Shape::Instance,
            element: Storage::Reference,
            component: 0,
            superclasses: Vec::new(),
            interfaces: Vec::new(),
            vtable: &[],
            reference_runs: &[],
        }
    }

    /// `record_of` gives the address of a supertype's record. A class that can have no instances gets no entries.
    pub fn of_class(class: C, mut record_of: impl FnMut(C) -> u32) -> Self {
        let (layout, dispatch, has_instances) = (class.layout(), class.dispatch(), class.is_instantiable());
        let mut superclasses: Vec<_> = class.ancestry().skip(1).map(&mut record_of).collect();
        superclasses.reverse();
        let table = |interface| {
            let methods = has_instances.then(|| interface_methods(interface)).into_iter().flatten();
            methods.map(|method| select(class, method).map_err(|_| method)).collect()
        };
        Self {
            flags: layout.flags,
            static_references_size: layout.static_references_size,
            static_values_size: layout.static_values_size,
            instance_size: layout.instance_size(),
            shape: layout.shape,
            superclasses,
            interfaces: dispatch.interfaces.iter().map(|&it| (record_of(it), table(it))).collect(),
            vtable: if has_instances { &dispatch.vtable } else { &[] },
            reference_runs: &layout.reference_runs,
            ..Self::of_primitive()
        }
    }

    /// `component` is the record of the elements' class, unless they are primitive. `core_class` finds a class of the
    /// JDK by name.
    pub fn of_array(
        element: Storage,
        component: Option<u32>,
        core_class: impl Fn(&'static str) -> C,
        mut record_of: impl FnMut(C) -> u32,
    ) -> Self {
        let object = core_class("java/lang/Object");
        Self {
            flags: RecordFlags::CLONEABLE,
            shape: Shape::Array,
            element,
            component: component.unwrap_or(0),
            superclasses: vec![record_of(object)],
            interfaces: ARRAY_INTERFACES.map(|name| (record_of(core_class(name)), Vec::new())).into(),
            vtable: &object.dispatch().vtable,
            ..Self::of_primitive()
        }
    }

    /// The record's bytes, for it to lie at `address`. Their number does not depend on what `entry_of` gives.
    pub fn encode(&self, address: u32, places: Places, mut entry_of: impl FnMut(Selection<C>) -> Entry) -> Vec<u8> {
        let table = |(record, methods): &(u32, Vec<_>)| (*record, methods.iter().copied().map(&mut entry_of).collect());
        let interfaces: Vec<_> = self.interfaces.iter().map(table).collect();
        let vtable: Vec<_> = self.vtable.iter().map(|&method| entry_of(Ok(method))).collect();
        let contents = RecordContents {
            instance_size: self.instance_size,
            shape: self.shape,
            element: self.element,
            flags: self.flags,
            superclasses: &self.superclasses,
            interfaces: &interfaces,
            vtable: &vtable,
            component: self.component,
            reference_runs: self.reference_runs,
            static_references: places.static_references,
            static_values: places.static_values,
            mirror: places.mirror,
            template: places.template,
        };
        contents.encode(address)
    }
}
