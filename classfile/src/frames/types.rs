//! The verification types (JVMS 4.10.1.2).

use std::fmt;
use std::rc::Rc;

use crate::{FieldType, FormatError, Kind, Result, Storage};

/// What one slot holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type<'a> {
    /// Nothing that may be used.
    Top,
    Int,
    Float,
    Long,
    Double,
    /// The stack slot above a long or a double. Among the locals, that slot is `Top`.
    Upper,
    Null,
    UninitializedThis,
    /// The result of the `new` at this bci, before its constructor is called.
    Uninitialized(u16),
    /// Where a subroutine returns to.
    ReturnAddress(u16),
    Reference(Reference<'a>),
    /// Two or more, in order. This stands for their common supertype, which only loading them could name.
    OneOf(Rc<[Reference<'a>]>),
}

/// A class, interface or array type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference<'a> {
    pub element: Element<'a>,
    /// Never zero with a primitive element.
    pub dimensions: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Element<'a> {
    Primitive(Storage),
    Class(&'a str),
}

impl<'a> Type<'a> {
    pub fn of(ty: FieldType<'a>) -> Self {
        Self::of_kind(ty.kind()).unwrap_or_else(|| Self::Reference(Reference::of(ty)))
    }

    /// The type of a kind other than `Reference`.
    pub(crate) fn of_kind(kind: Kind) -> Option<Self> {
        match kind {
            Kind::Int => Some(Self::Int),
            Kind::Long => Some(Self::Long),
            Kind::Float => Some(Self::Float),
            Kind::Double => Some(Self::Double),
            Kind::Reference => None,
        }
    }

    /// `None` for a slot in which no value starts.
    pub(crate) fn kind(&self) -> Option<Kind> {
        match self {
            Self::Top | Self::Upper => None,
            Self::Int | Self::ReturnAddress(_) => Some(Kind::Int),
            Self::Float => Some(Kind::Float),
            Self::Long => Some(Kind::Long),
            Self::Double => Some(Kind::Double),
            _ => Some(Kind::Reference),
        }
    }

    pub fn is_wide(&self) -> bool {
        matches!(self, Self::Long | Self::Double)
    }

    /// The classes that an initialised reference may have: none, if it is null.
    pub fn classes(&self) -> Option<&[Reference<'a>]> {
        match self {
            Self::Null => Some(&[]),
            Self::Reference(class) => Some(std::slice::from_ref(class)),
            Self::OneOf(classes) => Some(classes),
            _ => None,
        }
    }

    /// Whether it is a reference, initialised or not.
    pub(crate) fn is_reference(&self) -> bool {
        self.classes().is_some() || matches!(self, Self::UninitializedThis | Self::Uninitialized(_))
    }

    pub(crate) fn one_of(classes: impl IntoIterator<Item = Reference<'a>>) -> Self {
        let mut classes: Vec<_> = classes.into_iter().collect();
        classes.sort();
        classes.dedup();
        match classes[..] {
            [] => Self::Null,
            [class] => Self::Reference(class),
            _ => Self::OneOf(classes.into()),
        }
    }

    /// Widens it to cover `other` too, and tells whether that changed it.
    pub(crate) fn merge(&mut self, other: &Self) -> bool {
        if self == other || *self == Self::Top {
            return false;
        }
        *self = match (self.classes(), other.classes()) {
            (Some(known), Some(new)) if new.iter().all(|class| known.binary_search(class).is_ok()) => return false,
            (Some(known), Some(new)) => Self::one_of(known.iter().chain(new).copied()),
            _ => Self::Top,
        };
        true
    }
}

impl<'a> Reference<'a> {
    pub const OBJECT: Self = Self::class("java/lang/Object");
    pub const THROWABLE: Self = Self::class("java/lang/Throwable");

    /// A class or interface.
    pub const fn class(name: &'a str) -> Self {
        Self { element: Element::Class(name), dimensions: 0 }
    }

    /// What a `CONSTANT_Class` with this name stands for.
    pub fn named(name: &'a str) -> Result<Self> {
        if name.starts_with('[') { FieldType::parse(name).map(Self::of) } else { Ok(Self::class(name)) }
    }

    fn of(ty: FieldType<'a>) -> Self {
        let (dimensions, element) =
            std::iter::successors(Some(ty), |ty| ty.component()).enumerate().last().unwrap_or((0, ty));
        let element = element.class_name().map_or(Element::Primitive(element.storage()), Element::Class);
        Self { element, dimensions: dimensions as u8 }
    }

    pub(crate) fn array(self) -> Result<Self> {
        let dimensions = self.dimensions.checked_add(1);
        Ok(Self {
            dimensions: dimensions.ok_or_else(|| FormatError::malformed("an array has too many dimensions"))?,
            ..self
        })
    }

    /// How an array holds its components.
    pub(crate) fn component_storage(self) -> Option<Storage> {
        match (self.dimensions, self.element) {
            (0, _) => None,
            (1, Element::Primitive(storage)) => Some(storage),
            _ => Some(Storage::Reference),
        }
    }

    /// The components of an array of references.
    pub(crate) fn component(self) -> Option<Self> {
        (self.component_storage()? == Storage::Reference).then(|| Self { dimensions: self.dimensions - 1, ..self })
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Top => f.write_str("top"),
            Self::Int => f.write_str("int"),
            Self::Float => f.write_str("float"),
            Self::Long => f.write_str("long"),
            Self::Double => f.write_str("double"),
            Self::Upper => f.write_str("half of a long or double"),
            Self::Null => f.write_str("null"),
            Self::UninitializedThis => f.write_str("uninitializedThis"),
            Self::Uninitialized(bci) => write!(f, "uninitialized({bci})"),
            Self::ReturnAddress(bci) => write!(f, "returnAddress({bci})"),
            Self::Reference(class) => class.fmt(f),
            Self::OneOf(classes) => classes.iter().enumerate().try_for_each(|(position, class)| {
                f.write_str(if position == 0 { "" } else { "|" })?;
                class.fmt(f)
            }),
        }
    }
}

/// As in Java source. The alternate form, `{:#}`, leaves out the package.
impl fmt::Display for Reference<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.element {
            Element::Primitive(storage) => f.write_str(storage.keyword())?,
            Element::Class(name) if f.alternate() => f.write_str(name.rsplit('/').next().unwrap_or(name))?,
            Element::Class(name) => f.write_str(&name.replace('/', "."))?,
        }
        (0..self.dimensions).try_for_each(|_| f.write_str("[]"))
    }
}
