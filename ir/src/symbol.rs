//! The names by which code refers to things whose place is chosen when a program is linked.

use std::fmt;

use jaot_abi::calls::Helper;
use jaot_abi::profile::Probe;
use jaot_classfile::modified_utf8;
use serde::{Deserialize, Serialize};

use crate::{ClassId, MethodName};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Symbol {
    /// Where to call a method: its code, or else its stub.
    Method(MethodName),
    /// The method's stub, even if it has code.
    Stub(MethodName),
    /// Code that looks a method up in its receiver's class, and gives the address to call. It checks for null.
    Dispatcher(Lookup),
    /// A stub that initialises a class.
    Initializer(ClassId),
    /// The [`Entry`](jaot_abi::calls::Entry) of a method.
    Entry(MethodName),
    /// A class record.
    Class(ClassId),
    /// The interned `String` for this modified UTF-8.
    Literal(&'static [u8]),
    /// The `byte[]` that holds that string's characters.
    LiteralBytes(&'static [u8]),
    /// An instance, in the image, of a class that has no instance fields.
    Singleton(ClassId),
    /// An object of exactly this class in a running program's heap, by a number of the function's own. As the block of a
    /// static location, it is the root slot that holds the object.
    Object(ClassId, u32),
    StaticReferences(ClassId),
    StaticValues(ClassId),
    MirrorSlot(ClassId),
    /// One of the function's own link cells.
    Cell(u32),
    /// The function's own `long`, in which it counts how often it has met what it was not made for.
    Surprises,
    /// The data of a probe at a bytecode index. For receivers it is only the data's offset.
    Probe(MethodName, u16, Probe),
    /// The number of a [`Helper`].
    Helper(u8),
    /// A symbol of the runtime or of the C library.
    Runtime(&'static str),
}

/// Where in a class record a method's entry is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub enum Lookup {
    Vtable(u32),
    /// The class must implement the interface that the call names, and so the one that declares the method.
    Interface {
        named: ClassId,
        declaring: ClassId,
        slot: u32,
    },
}

impl Symbol {
    /// Whether it is a 32-bit number, rather than a place in the position-independent executable.
    pub fn is_absolute(self) -> bool {
        matches!(
            self,
            Self::Entry(_)
                | Self::Class(_)
                | Self::Literal(_)
                | Self::LiteralBytes(_)
                | Self::Singleton(_)
                | Self::Probe(_, _, Probe::Receiver)
        )
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Method(method) => write!(f, "{method}"),
            Self::Stub(method) => write!(f, "stub of {method}"),
            Self::Dispatcher(Lookup::Vtable(slot)) => write!(f, "dispatcher for slot {slot}"),
            Self::Dispatcher(Lookup::Interface { declaring, slot, .. }) => {
                write!(f, "dispatcher for slot {slot} of {declaring}")
            }
            Self::Initializer(class) => write!(f, "initialiser of {class}"),
            Self::Entry(method) => write!(f, "entry of {method}"),
            Self::Class(class) => write!(f, "class {class}"),
            Self::Literal(text) => write!(f, "{:.40?}", modified_utf8::to_str(text)),
            Self::LiteralBytes(text) => write!(f, "bytes of {}", Self::Literal(text)),
            Self::Singleton(class) => write!(f, "the {class}"),
            Self::Object(class, number) => write!(f, "object {number} of {class}"),
            Self::StaticReferences(class) => write!(f, "static references of {class}"),
            Self::StaticValues(class) => write!(f, "static values of {class}"),
            Self::MirrorSlot(class) => write!(f, "mirror of {class}"),
            Self::Cell(cell) => write!(f, "cell {cell}"),
            Self::Surprises => f.write_str("surprises"),
            Self::Probe(method, bci, probe) => write!(f, "{} probe at {method}@{bci}", probe.keyword()),
            Self::Helper(number) => write!(f, "{:?}", Helper::ALL[usize::from(*number)]),
            Self::Runtime(name) => f.write_str(name),
        }
    }
}
