//! Reference types: classes, interfaces and arrays.

use jaot_classfile::{Access, Storage};
use jaot_ir::ClassId;

use super::{Class, Linked};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Class(Class),
    Array(&'static ArrayType),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct ArrayType {
    pub name: &'static str,
    pub element: Storage,
    /// The component type, unless it is primitive.
    pub component: Option<Type>,
}

impl ArrayType {
    pub const INTERFACES: [&str; 2] = ["java/lang/Cloneable", "java/io/Serializable"];
}

impl Type {
    pub fn name(self) -> &'static str {
        match self {
            Self::Class(class) => class.name(),
            Self::Array(array) => array.name,
        }
    }

    pub fn id(self) -> ClassId {
        ClassId::new(self.name())
    }

    pub fn class(self) -> Option<Class> {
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
    pub fn element_class(self) -> Option<Class> {
        self.class().or_else(|| self.component()?.element_class())
    }

    pub fn is_object(self) -> bool {
        self.class().is_some_and(|class| class.superclass().is_none())
    }

    /// Whether it can have no subtypes.
    pub fn is_final(self) -> bool {
        self.element_class().is_none_or(|class| class.file().access.contains(Access::FINAL))
    }

    pub fn is_subtype_of(self, other: Self) -> bool {
        match (self, other) {
            (Self::Class(class), Self::Class(other)) => class.is_subtype_of(other),
            (Self::Class(_), Self::Array(_)) => false,
            (Self::Array(_), Self::Class(class)) => other.is_object() || ArrayType::INTERFACES.contains(&class.name()),
            (Self::Array(array), Self::Array(other)) => match (array.component, other.component) {
                (Some(component), Some(other)) => component.is_subtype_of(other),
                _ => array.element == other.element,
            },
        }
    }
}
