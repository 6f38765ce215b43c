//! The JVM's rules for deriving, linking and initialising classes (JVMS 5.3 to 5.5), over any representation of a loaded
//! class. The compiler and the runtime each have one, and both follow these rules.
//!
//! Offsets and slots depend only on a class and its supertypes, so they are the same in every program.

mod access;
mod dispatch;
mod initialization;
mod layout;
mod record_plan;
mod resolution;
mod supertypes;

use std::fmt::Debug;
use std::hash::Hash;

pub use access::{Visibility, is_member_accessible, is_nest_host_of, same_runtime_package, visibility};
pub use dispatch::{Dispatch, SelectionError, Slot, interface_methods, select, select_special};
pub use initialization::{constant_values, initialized_before, initialized_with, initializer};
use jaot_classfile::{Access, ClassFile, Member};
pub use layout::Layout;
pub use record_plan::{ARRAY_INTERFACES, Places, RecordPlan, Selection};
pub use resolution::{is_signature_polymorphic, resolve_field, resolve_method};
pub use supertypes::{Incompatibility, check_supertypes};

/// A handle to a class or interface (not an array) whose supertypes are loaded.
pub trait Class: Copy + Eq + Hash + Debug + 'static {
    fn file(self) -> &'static ClassFile<'static>;
    fn superclass(self) -> Option<Self>;
    /// The direct superinterfaces.
    fn interfaces(self) -> &'static [Self];
    /// [`Layout::new`], cached.
    fn layout(self) -> &'static Layout;
    /// [`Dispatch::new`], cached.
    fn dispatch(self) -> &'static Dispatch<Self>;
    fn has_same_loader(self, other: Self) -> bool;
    /// Whether the boot loader defined it: only then do names such as `java/lang/Class` mean anything to the VM.
    fn is_boot(self) -> bool;

    /// The class and its superclasses, `Object` last.
    fn ancestry(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |class| class.superclass())
    }

    fn is_instantiable(self) -> bool {
        !self.file().access.intersects(Access::INTERFACE | Access::ABSTRACT)
    }

    fn is_subclass_of(self, other: Self) -> bool {
        self.ancestry().any(|class| class == other)
    }

    fn is_subtype_of(self, other: Self) -> bool {
        self.is_subclass_of(other) || other.file().is_interface() && self.dispatch().interfaces.contains(&other)
    }

    fn declared_method(self, name: &str, descriptor: &str) -> Option<Method<Self>> {
        self.file().find_method(name, descriptor).map(|index| Method { class: self, index })
    }

    fn declared_methods(self) -> impl Iterator<Item = Method<Self>> {
        (0..self.file().methods.len()).map(move |index| Method { class: self, index: index as u16 })
    }
}

/// A method of a class's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Method<C> {
    pub class: C,
    pub index: u16,
}

impl<C: Class> Method<C> {
    pub fn info(self) -> &'static Member<'static> {
        &self.class.file().methods[usize::from(self.index)]
    }

    pub fn is(self, access: Access) -> bool {
        self.info().access.intersects(access)
    }

    /// Whether calls to it are subject to selection.
    pub fn is_virtual(self) -> bool {
        !self.is(Access::STATIC | Access::PRIVATE) && self.info().name != "<init>"
    }
}

/// A field of a class's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field<C> {
    pub class: C,
    pub index: u16,
}

impl<C: Class> Field<C> {
    pub fn info(self) -> &'static Member<'static> {
        &self.class.file().fields[usize::from(self.index)]
    }

    pub fn is(self, access: Access) -> bool {
        self.info().access.intersects(access)
    }

    /// Its offset in an instance or, if static, in the class's static references or static values.
    pub fn offset(self) -> u32 {
        self.class.layout().field_offsets[usize::from(self.index)]
    }
}
