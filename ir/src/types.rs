//! What is known of a value beyond its [`Kind`].
//!
//! A [`Type`] stands for a set of values. The types form a lattice, from [`Type::Never`] at the bottom to [`Type::Any`] at
//! the top: [`join`](Type::join) gives what holds where either of two does, and [`meet`](Type::meet) what holds where both
//! do. Either may give a larger set than the exact answer, and never a smaller one.

use jaot_abi::object::MAX_ARRAY_LENGTH;
use jaot_classfile::{Kind, Storage};

use crate::{ClassId, Const, Symbol};

/// What may be asked about classes. An answer must stay true whatever is loaded later.
pub trait Classes {
    /// Whether an instance of `class` can be cast to `of`.
    fn is_subtype(&self, class: ClassId, of: ClassId) -> bool;

    fn is_interface(&self, class: ClassId) -> bool;

    /// Whether it can have no subtypes but itself.
    fn is_final(&self, class: ClassId) -> bool;

    /// `None` for `Object` alone.
    fn superclass(&self, class: ClassId) -> Option<ClassId>;

    /// The class of its components, if it is an array of references.
    fn component(&self, class: ClassId) -> Option<ClassId>;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Type {
    /// Any value of its kind.
    #[default]
    Any,
    /// An `int` or a `long`.
    Integer(Range),
    Instance(Instance),
    Null,
    /// No value at all: the code cannot run.
    Never,
}

/// A reference to an instance of a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instance {
    /// An interface only if that has been checked, since the verifier lets any object pass for one.
    pub class: ClassId,
    /// Whether it cannot be of a subtype.
    pub is_exact: bool,
    pub may_be_null: bool,
}

/// The signed numbers from `min` to `max`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub min: i64,
    pub max: i64,
}

impl Range {
    pub const TRUTH: Self = Self::new(0, 1);
    pub const LENGTH: Self = Self::new(0, MAX_ARRAY_LENGTH as i64);

    pub const fn new(min: i64, max: i64) -> Self {
        Self { min, max }
    }

    pub const fn only(number: i64) -> Self {
        Self::new(number, number)
    }

    /// Every `int`, or else every `long`.
    pub fn of_kind(kind: Kind) -> Self {
        Self::of_storage(if kind == Kind::Int { Storage::Int } else { Storage::Long })
    }

    pub fn of_storage(storage: Storage) -> Self {
        match storage {
            Storage::Boolean => Self::TRUTH,
            Storage::Byte => Self::new(i8::MIN.into(), i8::MAX.into()),
            Storage::Char => Self::new(0, u16::MAX.into()),
            Storage::Short => Self::new(i16::MIN.into(), i16::MAX.into()),
            Storage::Int => Self::new(i32::MIN.into(), i32::MAX.into()),
            _ => Self::new(i64::MIN, i64::MAX),
        }
    }

    /// Its only number.
    pub fn single(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    pub fn contains(self, number: i64) -> bool {
        self.min <= number && number <= self.max
    }

    pub fn is_within(self, other: Self) -> bool {
        other.min <= self.min && self.max <= other.max
    }

    pub fn join(self, other: Self) -> Self {
        Self::new(self.min.min(other.min), self.max.max(other.max))
    }

    /// `None` if they share no number.
    pub fn meet(self, other: Self) -> Option<Self> {
        Some(Self::new(self.min.max(other.min), self.max.min(other.max))).filter(|both| both.min <= both.max)
    }
}

impl Type {
    pub const NON_NULL: Self = Self::Instance(Instance { may_be_null: false, ..Instance::ANY });

    /// An integer of this kind, in as much of the range as the kind has.
    pub fn integer(range: Range, kind: Kind) -> Self {
        let all = Range::of_kind(kind);
        range.meet(all).map_or(Self::Never, |range| if range == all { Self::Any } else { Self::Integer(range) })
    }

    /// Null, or an instance of the class or of a subtype.
    pub fn null_or_instance(class: ClassId, classes: &dyn Classes) -> Self {
        Instance { class, is_exact: classes.is_final(class), may_be_null: true }.into()
    }

    /// An instance of just this class, and not null.
    pub const fn exactly(class: ClassId) -> Self {
        Self::Instance(Instance { class, is_exact: true, may_be_null: false })
    }

    pub fn of_constant(constant: Const) -> Self {
        match constant {
            Const::Int(int) => Self::Integer(Range::only(int.into())),
            Const::Long(long) => Self::Integer(Range::only(long)),
            Const::Null => Self::Null,
            Const::Symbol(Symbol::Literal(_)) => Self::exactly(ClassId::STRING),
            Const::Symbol(Symbol::LiteralBytes(_)) => Self::exactly(ClassId::BYTE_ARRAY),
            Const::Symbol(Symbol::Singleton(class) | Symbol::Object(class, _)) => Self::exactly(class),
            Const::Float(_) | Const::Double(_) | Const::Symbol(_) => Self::Any,
        }
    }

    /// The only value of this kind that it allows.
    pub fn constant(self, kind: Kind) -> Option<Const> {
        match (self, kind) {
            (Self::Integer(range), Kind::Int) => range.single().map(|int| Const::Int(int as i32)),
            (Self::Integer(range), Kind::Long) => range.single().map(Const::Long),
            (Self::Null, Kind::Reference) => Some(Const::Null),
            _ => None,
        }
    }

    /// The numbers that an integer of this kind may be.
    pub fn range(self, kind: Kind) -> Range {
        if let Self::Integer(range) = self { range } else { Range::of_kind(kind) }
    }

    /// What a reference is when it is not null. `None` if it is always null.
    pub fn instance(self) -> Option<Instance> {
        match self {
            Self::Instance(instance) => Some(instance),
            Self::Any | Self::Integer(_) => Some(Instance::ANY),
            Self::Null | Self::Never => None,
        }
    }

    /// The class that a reference has if it is not null.
    pub fn exact_class(self) -> Option<ClassId> {
        self.instance().filter(|instance| instance.is_exact).map(|instance| instance.class)
    }

    pub fn may_be_null(self) -> bool {
        self == Self::Null || self.instance().is_some_and(|instance| instance.may_be_null)
    }

    /// The same references but for null.
    pub fn non_null(self) -> Self {
        self.instance().map_or(Self::Never, |instance| Instance { may_be_null: false, ..instance }.into())
    }

    /// The same references, and null.
    pub fn or_null(self) -> Self {
        self.instance().map_or(Self::Null, |instance| Instance { may_be_null: true, ..instance }.into())
    }

    /// Whether a reference that is not null is an instance of the class, if the answer is the same for all of them.
    pub fn is_instance_of(self, class: ClassId, classes: &dyn Classes) -> Option<bool> {
        let own = self.instance()?;
        if is_subtype(own.class, class, classes) {
            return Some(true);
        }
        (own.is_exact || !may_share_instances(own.class, class, classes)).then_some(false)
    }

    /// What is known of a value that has one of the two types.
    pub fn join(self, other: Self, classes: &dyn Classes) -> Self {
        match (self, other) {
            (Self::Never, only) | (only, Self::Never) => only,
            (Self::Null, reference) | (reference, Self::Null) => reference.or_null(),
            (Self::Integer(one), Self::Integer(other)) => Self::Integer(one.join(other)),
            (Self::Instance(one), Self::Instance(other)) => one.join(other, classes).into(),
            _ => Self::Any,
        }
    }

    /// What is known of a value that has both types.
    pub fn meet(self, other: Self, classes: &dyn Classes) -> Self {
        match (self, other) {
            (Self::Any, only) | (only, Self::Any) => only,
            (Self::Integer(one), Self::Integer(other)) => one.meet(other).map_or(Self::Never, Self::Integer),
            (Self::Instance(one), Self::Instance(other)) if let Some(both) = one.meet(other, classes) => both.into(),
            _ if self.may_be_null() && other.may_be_null() => Self::Null,
            _ => Self::Never,
        }
    }
}

impl From<Instance> for Type {
    fn from(instance: Instance) -> Self {
        if instance == Instance::ANY { Self::Any } else { Self::Instance(instance) }
    }
}

impl Instance {
    const ANY: Self = Self { class: ClassId::OBJECT, is_exact: false, may_be_null: true };

    fn join(self, other: Self, classes: &dyn Classes) -> Self {
        let may_be_null = self.may_be_null || other.may_be_null;
        if self.class == other.class {
            return Self { is_exact: self.is_exact && other.is_exact, may_be_null, ..self };
        }
        let class = if is_subtype(self.class, other.class, classes) {
            other.class
        } else {
            let mut ancestry = std::iter::successors(Some(self.class), |&class| classes.superclass(class));
            ancestry.find(|&shared| is_subtype(other.class, shared, classes)).unwrap_or(ClassId::OBJECT)
        };
        Self { class, is_exact: false, may_be_null }
    }

    /// `None` if no object is both. Of two types that only overlap it keeps a class rather than an interface, and
    /// otherwise the first.
    fn meet(self, other: Self, classes: &dyn Classes) -> Option<Self> {
        let narrower = if self.class == other.class {
            Self { is_exact: self.is_exact || other.is_exact, ..self }
        } else if is_subtype(self.class, other.class, classes) {
            Some(self).filter(|_| !other.is_exact)?
        } else if is_subtype(other.class, self.class, classes) {
            Some(other).filter(|_| !self.is_exact)?
        } else if self.is_exact || other.is_exact || !may_share_instances(self.class, other.class, classes) {
            return None;
        } else if classes.is_interface(self.class) && !classes.is_interface(other.class) {
            other
        } else {
            self
        };
        Some(Self { may_be_null: self.may_be_null && other.may_be_null, ..narrower })
    }
}

/// Answers the commonest questions without asking.
fn is_subtype(class: ClassId, of: ClassId, classes: &dyn Classes) -> bool {
    class == of || of == ClassId::OBJECT || class != ClassId::OBJECT && classes.is_subtype(class, of)
}

fn may_share_instances(one: ClassId, other: ClassId, classes: &dyn Classes) -> bool {
    if is_subtype(one, other, classes) || is_subtype(other, one, classes) {
        return true;
    }
    if let Some((one, other)) = classes.component(one).zip(classes.component(other)) {
        return may_share_instances(one, other, classes);
    }
    let may_implement = |class, interface| classes.is_interface(interface) && !classes.is_final(class);
    may_implement(one, other) || may_implement(other, one)
}
