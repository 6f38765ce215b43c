//! Reference types: classes, interfaces and arrays.

use jaot_abi::linking::ARRAY_INTERFACES;
use jaot_classfile::{Access, Storage};
use jaot_ir::ClassId;

use crate::Class;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type<C: 'static> {
    Class(C),
    Array(&'static ArrayType<C>),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct ArrayType<C: 'static> {
    pub id: ClassId,
    pub name: &'static str,
    pub element: Storage,
    /// The component type, unless it is primitive.
    pub component: Option<Type<C>>,
}

impl<C: Class> Type<C> {
    pub fn name(self) -> &'static str {
        match self {
            Self::Class(class) => class.name(),
            Self::Array(array) => array.name,
        }
    }

    pub fn id(self) -> ClassId {
        match self {
            Self::Class(class) => class.id(),
            Self::Array(array) => array.id,
        }
    }

    pub fn class(self) -> Option<C> {
        match self {
            Self::Class(class) => Some(class),
            Self::Array(_) => None,
        }
    }

    pub fn component(self) -> Option<Self> {
        match self {
            Self::Class(_) => None,
            Self::Array(array) => array.component,
        }
    }

    /// The class that is left when every array dimension is taken off, unless that is primitive.
    pub fn element_class(self) -> Option<C> {
        self.class().or_else(|| self.component()?.element_class())
    }

    pub fn is_object(self) -> bool {
        self.class().is_some_and(|class| class.superclass().is_none())
    }

    pub fn is_interface(self) -> bool {
        self.class().is_some_and(C::is_interface)
    }

    /// Whether a value that is declared to have this type must have it. The verifier does not enforce interface types.
    pub fn is_enforced(self) -> bool {
        !self.element_class().is_some_and(C::is_interface)
    }

    /// Whether it can have no subtypes.
    pub fn is_final(self) -> bool {
        self.element_class().is_none_or(|class| class.file().access.contains(Access::FINAL))
    }

    pub fn is_subtype_of(self, other: Self) -> bool {
        match (self, other) {
            (Self::Class(class), Self::Class(other)) => class.is_subtype_of(other),
            (Self::Class(_), Self::Array(_)) => false,
            (Self::Array(_), Self::Class(class)) => other.is_object() || ARRAY_INTERFACES.contains(&class.name()),
            (Self::Array(array), Self::Array(other)) => match (array.component, other.component) {
                (Some(component), Some(other)) => component.is_subtype_of(other),
                _ => array.element == other.element,
            },
        }
    }
}
