//! The operations. Class records, entries and truth values (zero or one) are all `Kind::Int`.

use jaot_abi::calls::Helper;
use jaot_classfile::{Kind, Operator, Storage};

use super::{Lookup, Symbol};
use crate::{Boxing, ClassId, Lanes, MethodName};

/// The comment on each gives its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Parameter,
    Const(Const),

    /// `left, right`, with Java's meaning. A divisor has been checked for zero.
    Arithmetic(Operator),
    Negate,
    Convert(Storage),
    /// `left, right`: -1, 0 or 1.
    Compare {
        unordered: i8,
    },
    /// `left, right`
    Test(Predicate),
    Builtin(Builtin),
    /// `condition, if nonzero, if zero`, of which the last two are integers or references.
    Select,

    /// `array`
    Length,
    /// `object`
    ClassOf,
    /// `object`. `if_null` is the answer for null, or `None` if it cannot be null.
    InstanceOf {
        test: TypeTest,
        if_null: Option<bool>,
    },
    /// `array, element`: whether the array may hold it.
    Storable,
    /// `class`
    VtableEntry {
        slot: u32,
        method: MethodName,
    },
    /// `class`, which implements the method's interface.
    InterfaceEntry {
        slot: u32,
        method: MethodName,
    },

    /// The location's arguments.
    Load(Access),
    /// The location's arguments, then the value.
    Store(Access),
    /// The location's arguments, the expected value and the new one. Gives the old one, as the next two do.
    CompareExchange(Access),
    Exchange(Access),
    FetchAdd(Access),
    /// The location's arguments: its address, as a long. Objects move, so it must be used before the next safepoint.
    /// Only expansion makes this, after the last pass.
    Address(Access),
    /// `address`, a long: the memory this many bytes further on is soon used. It need not be mapped. Only expansion makes this.
    Prefetch(u32),
    Fence(MemoryOrder),
    /// `object`: its final fields are frozen, so no later store may overtake theirs.
    Publish,
    /// `object`: it must be reachable up to here.
    KeepAlive,

    /// `condition, arguments...`: calls a helper that throws unless the condition is `expected`.
    Check {
        expected: bool,
        failure: Helper,
    },
    New {
        class: ClassId,
        size: u32,
    },
    /// `array class, length`
    NewArray(Storage),
    Initialize(ClassId),
    /// `object`, whose construction has reached `Object`: if its class has a finalizer, that is now due.
    RegisterFinalizer,
    /// `class`: its `java.lang.Class`.
    Mirror,
    /// `object`
    MonitorEnter,
    MonitorExit,
    Poll,
    /// The entry in a link cell, which it links first if need be.
    Link(u32),
    /// The appendix in a linked cell.
    Appendix(u32),
    Call(Callee),
    Helper(Helper),
    /// A C function that neither collects nor throws.
    Leaf(&'static str),
    /// One whose result depends only on its arguments.
    Pure(&'static str),
    /// `target, offset, source, offset, size`: copies bytes between arrays of primitives, which may overlap.
    Move,

    /// With the type of the lanes. Only the run-time compiler makes this and the next three.
    Lanes(Lanes, Storage),
    /// `base, offset`, as for [`Location::Raw`]: a part that starts with so many bytes from there, a power of two.
    LoadPart(u8),
    /// The same, and then the part.
    StorePart(u8),
    /// `array class, length, parts...`
    Box(Boxing),
}

/// Floats are held as their bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Const {
    Int(i32),
    Long(i64),
    Float(u32),
    Double(u64),
    Null,
    Symbol(Symbol),
}

impl Const {
    pub fn zero(kind: Kind) -> Self {
        match kind {
            Kind::Int => Self::Int(0),
            Kind::Long => Self::Long(0),
            Kind::Float => Self::Float(0),
            Kind::Double => Self::Double(0),
            Kind::Reference => Self::Null,
        }
    }

    pub fn kind(self) -> Kind {
        match self {
            Self::Null
            | Self::Symbol(Symbol::Literal(_) | Symbol::LiteralBytes(_) | Symbol::Singleton(_) | Symbol::Object(..)) => {
                Kind::Reference
            }
            Self::Int(_) | Self::Symbol(_) => Kind::Int,
            Self::Long(_) => Kind::Long,
            Self::Float(_) => Kind::Float,
            Self::Double(_) => Kind::Double,
        }
    }
}

/// Every other comparison is one of these with its operands or its targets swapped. All are false for NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Predicate {
    Equal,
    Less,
    LessOrEqual,
    /// Less, as unsigned numbers.
    Below,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    /// The same bits as another kind. Expansion also makes a reference of a long with it.
    Reinterpret,
    SquareRoot,
    Floor,
    Ceiling,
    RoundToEven,
    Absolute,
    Minimum,
    Maximum,
    BitCount,
    LeadingZeros,
    TrailingZeros,
    ReverseBytes,
    MultiplyHigh,
    UnsignedMultiplyHigh,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeTest {
    pub class: ClassId,
    pub look: Where,
}

/// Where a class record shows that it is a subtype of some class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Where {
    /// It can only be that very class.
    Identity,
    Display(u32),
    Secondaries,
    /// The class is an array, and its components have to be compared.
    Components,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    /// A [`Symbol::Method`], a [`Symbol::Stub`], or the [downcall](jaot_abi::calls::downcall).
    Direct(Symbol),
    /// What the receiver selects for this method, through a [`Symbol::Dispatcher`].
    Selected(MethodName, Lookup),
    /// The first argument is an entry.
    Indirect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub location: Location,
    pub storage: Storage,
    pub order: MemoryOrder,
}

/// Accesses to different locations never overlap, unless one is `Raw`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// `object`. A `fresh` one is known to be young, so storing into it needs no barrier.
    Field {
        class: ClassId,
        offset: u32,
        fresh: bool,
    },
    Static {
        block: Symbol,
        offset: u32,
    },
    /// `array, index`, for an array of this storage. The index counts in units of the access's storage.
    Element(Storage),
    /// `base, offset`, where the base is an object or null, and the offset a long.
    Raw,
    /// A field of the [`ThreadState`](jaot_abi::thread::ThreadState).
    Thread(u32),
    /// `object`: its class or its length, at this offset. Only expansion makes this and the next two.
    Header(u32),
    /// `address`, an int: what is so far past it in a class record or its tables, which never change.
    Record(u32),
    /// `number`, a long: that byte of the [card table](jaot_abi::memory::CARD_TABLE).
    Card,
}

impl Location {
    pub fn argument_count(self) -> usize {
        match self {
            Self::Static { .. } | Self::Thread(_) => 0,
            Self::Field { .. } | Self::Header(_) | Self::Record(_) | Self::Card => 1,
            Self::Element(_) | Self::Raw => 2,
        }
    }
}

/// The access modes of `VarHandle`, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemoryOrder {
    Plain,
    Opaque,
    Acquire,
    Release,
    Volatile,
}

impl Access {
    pub fn plain(location: Location, storage: Storage) -> Self {
        Self { location, storage, order: MemoryOrder::Plain }
    }
}

impl Op {
    /// Whether its result depends on its arguments alone, and it does nothing else.
    pub fn is_pure(self) -> bool {
        use Op::*;
        let computes = matches!(
            self,
            Const(_) | Arithmetic(_) | Negate | Convert(_) | Compare { .. } | Test(_) | Builtin(_) | Select | Pure(_)
        );
        let inspects = matches!(self, Length | ClassOf | InstanceOf { .. } | Storable);
        computes || inspects || matches!(self, Lanes(..)) || matches!(self, VtableEntry { .. } | InterfaceEntry { .. })
    }

    /// The access to a field that it is, if a value could stand in for the field of an object that no other thread sees.
    /// An opaque access has to happen: that is how a field is read that the collector changes.
    pub fn private_field(self) -> Option<Access> {
        let (Self::Load(access) | Self::Store(access)) = self else { return None };
        (matches!(access.location, Location::Field { .. }) && access.order != MemoryOrder::Opaque).then_some(access)
    }

    /// Whether it can be left out when nothing uses its result.
    pub fn is_removable(self) -> bool {
        match self {
            Self::Load(access) => access.order == MemoryOrder::Plain,
            _ => {
                self.is_pure()
                    || matches!(
                        self,
                        Self::New { .. } | Self::Mirror | Self::Appendix(_) | Self::LoadPart(_) | Self::Box(_)
                    )
            }
        }
    }

    /// Whether it can reach the runtime or other Java code, which may then move objects and walk the stack.
    pub fn is_safepoint(self) -> bool {
        use Op::*;
        let allocates = matches!(self, New { .. } | NewArray(_) | Mirror | Box(_));
        let calls = matches!(self, Check { .. } | Initialize(_) | RegisterFinalizer | Link(_) | Call(_) | Helper(_));
        allocates || calls || matches!(self, MonitorEnter | MonitorExit | Poll)
    }

    pub fn can_throw(self) -> bool {
        self.is_safepoint() && self != Self::Poll
    }

    /// Whether nothing that was read from memory before it can be assumed to hold after it.
    pub fn clobbers_memory(self) -> bool {
        use Op::*;
        match self {
            Load(access) => !matches!(access.order, MemoryOrder::Plain | MemoryOrder::Opaque),
            Store(access) => access.order != MemoryOrder::Plain || access.location == Location::Raw,
            CompareExchange(_) | Exchange(_) | FetchAdd(_) | Fence(_) | MonitorEnter | MonitorExit => true,
            Initialize(_) | Link(_) | Call(_) | Helper(_) | Leaf(_) | Move | StorePart(_) => true,
            _ => false,
        }
    }
}
