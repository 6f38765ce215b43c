//! Vectors of 128 bits, which every processor has registers for. A longer one of Java's is several of these *parts*.
//!
//! A part has the kind `Double`, as it goes in the same registers. Only the operations here see more of it than a double
//! has, and it passes through blocks' parameters whole. A constant double is a part whose upper half is zero.

use jaot_classfile::{Kind, Storage};

use crate::ClassId;

/// In bytes.
pub const PART_SIZE: usize = 16;

/// What is done to each lane of a part, or to the part as a whole. Operands are parts unless the comment says otherwise,
/// and a *mask* has all bits set in each lane that it selects and none in the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lanes {
    /// Two constant longs, the lower half first.
    Constant,
    /// An integer, for every lane.
    Splat,
    /// An integer, with zeros above the lane's bits.
    Extract(u8),
    /// A part and an integer.
    Insert(u8),
    /// An `int` with the highest bit of each byte.
    TopBits,

    Add,
    Sub,
    Mul,
    Div,
    /// The first if it is less, and else the second.
    Lesser,
    Greater,
    SquareRoot,
    /// The product of the first two plus the third, rounded once.
    MultiplyAdd,
    And,
    Or,
    Xor,
    /// A part and an `int` that is less than a lane's bits.
    Shl,
    Shr,
    Ushr,

    /// Each gives a mask.
    IsEqual,
    IsLess,
    IsLessOrEqual,
    /// The second where the third, a mask, selects it, and else the first.
    Blend,
    /// For each byte of the second, that byte of the first; zero if it is negative.
    Pick,
    /// The lowest of the narrower lanes of this type, with their signs.
    Widen(Storage),
    /// From lanes of `int`.
    ToFloat,
}

impl Lanes {
    /// Whether the operation exists for lanes of this type. Those that do are one instruction on most processors.
    pub fn exists_for(self, lane: Storage) -> bool {
        use Storage::*;
        let is_float = matches!(lane, Float | Double);
        match self {
            Self::Constant | Self::Add | Self::Sub | Self::IsEqual | Self::IsLess => true,
            Self::And | Self::Or | Self::Xor | Self::Blend => true,
            Self::Splat | Self::Extract(_) | Self::Insert(_) | Self::Widen(_) => !is_float,
            Self::TopBits | Self::Pick => lane == Byte,
            Self::Mul => !matches!(lane, Byte | Long),
            Self::Div | Self::SquareRoot | Self::MultiplyAdd | Self::IsLessOrEqual => is_float,
            Self::Lesser => lane != Long,
            Self::Greater => matches!(lane, Byte | Short | Int),
            Self::Shl | Self::Ushr => matches!(lane, Short | Int | Long),
            Self::Shr => matches!(lane, Short | Int),
            Self::ToFloat => lane == Float,
        }
    }

    /// The kinds that it takes, and the one that it gives.
    pub fn signature(self, lane: Storage) -> (Vec<Kind>, Kind) {
        const PART: Kind = Kind::Double;
        match self {
            Self::Constant => (vec![Kind::Long; 2], PART),
            Self::Splat => (vec![lane.kind()], PART),
            Self::Extract(_) => (vec![PART], lane.kind()),
            Self::Insert(_) => (vec![PART, lane.kind()], PART),
            Self::TopBits => (vec![PART], Kind::Int),
            Self::SquareRoot | Self::Widen(_) | Self::ToFloat => (vec![PART], PART),
            Self::Shl | Self::Shr | Self::Ushr => (vec![PART, Kind::Int], PART),
            Self::MultiplyAdd | Self::Blend => (vec![PART; 3], PART),
            _ => (vec![PART; 2], PART),
        }
    }
}

/// How an object of the vector API is made: its one field, the *payload*, has an array that never changes. The object is
/// value-based, so a copy serves as well, wherever and however often it is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Boxing {
    pub class: ClassId,
    pub size: u32,
    /// The class that declares the payload, and where that is.
    pub holder: ClassId,
    pub offset: u32,
    pub element: Storage,
}
