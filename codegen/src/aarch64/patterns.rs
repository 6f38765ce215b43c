//! What arm64 does in one instruction: shifted and extended operands, products in sums, and fields of bits.

use jaot_classfile::{Kind, Operator, Storage};
use jaot_ir::{Access, Builtin, Const, Function, Location, MemoryOrder, Op, Predicate, Value};
use smallvec::smallvec;

use super::Aarch64;
use super::encoding::{Shift, Width};
use crate::allocator::Selection as _;
use crate::selection::{Candidates, Patterns, Selection, is_bit_test, is_commutative, read_by, rotation};

/// How far back in its block an instruction looks for its parts. One from further away may have been moved out of a loop,
/// and its operands would have to stay live.
const MAX_DISTANCE: usize = 8;

impl Patterns for Aarch64 {
    fn parts_of<'a>(selection: &Selection<'a, Self>, value: Value, before: &'a [Value]) -> &'a [Value] {
        let function = selection.function;
        let (op, arguments) = (function[value].op, &function[value].arguments[..]);
        let is_at_hand =
            |part: Value| selection.is_used_once(part) && before.iter().rev().take(MAX_DISTANCE).any(|&it| it == part);
        match op {
            // A part has no parts of its own.
            _ if selection.is_absorbed(value) => &[],
            Op::Test(Predicate::Equal) if selection.is_used_once(value) && is_bit_test(function, arguments) => {
                &arguments[..1]
            }
            Op::Arithmetic(Operator::Or) if rotation(function, value).is_some() => arguments,
            _ if bit_field(function, value).is_some() && is_at_hand(arguments[0]) => &arguments[..1],
            Op::Arithmetic(operator) if matches!(function.kind(value), Kind::Int | Kind::Long) => {
                let sides: &[usize] = if is_commutative(operator) { &[1, 0] } else { &[1] };
                let is_part = |&&side: &&usize| {
                    // A constant is better off as the last operand itself.
                    function.constant(arguments[1 - side]).is_none()
                        && is_operand_of(function, operator, arguments[side])
                        && is_at_hand(arguments[side])
                };
                sides.iter().find(is_part).map_or(&[], |&side| &arguments[side..=side])
            }
            Op::Load(Access { location: Location::Raw, .. }) | Op::Store(Access { location: Location::Raw, .. })
                if function.constant(arguments[0]) == Some(Const::Null)
                    && displaced(function, arguments[1]).is_some()
                    && is_at_hand(arguments[1]) =>
            {
                &arguments[1..2]
            }
            _ => &[],
        }
    }

    fn candidates_of(selection: &Selection<Self>, value: Value) -> Candidates {
        let (function, instruction) = (selection.function, &selection.function[value]);
        let is_candidate = match instruction.op {
            Op::Arithmetic(Operator::And) => selection.is_unsigned_load(&instruction.arguments),
            // Null is zero while it is still compressed.
            Op::Test(Predicate::Equal) => {
                function.constant(instruction.arguments[1]) == Some(Const::Null)
                    && selection.absorbable(instruction.arguments[0]).is_some()
            }
            _ => false,
        };
        let is_plain = |load| read_by(function, load).is_some_and(|it| it.order == MemoryOrder::Plain);
        if is_candidate && is_plain(instruction.arguments[0]) {
            smallvec![instruction.arguments[0]]
        } else {
            Candidates::new()
        }
    }

    /// An index is extended by the access itself.
    fn needs_zeros_above(location: Location) -> bool {
        matches!(location, Location::Record(_))
    }

    fn has_instruction(op: Op) -> bool {
        matches!(op, Op::Builtin(Builtin::Floor | Builtin::Ceiling | Builtin::RoundToEven) | Op::Pure("fma" | "fmaf"))
    }
}

/// Whether the instruction for an operator can also compute this, as its last operand.
fn is_operand_of(function: &Function, operator: Operator, part: Value) -> bool {
    let (op, arguments) = (function[part].op, &function[part].arguments);
    match operator {
        Operator::Add | Operator::Sub => match op {
            Op::Convert(Storage::Long) => function.kind(arguments[0]) == Kind::Int,
            _ => shifted(function, part).is_some() || op == Op::Arithmetic(Operator::Mul),
        },
        Operator::And | Operator::Or | Operator::Xor => {
            shifted(function, part).is_some()
                || op == Op::Arithmetic(Operator::Xor) && integer(function, arguments[1]) == Some(-1)
        }
        _ => false,
    }
}

pub fn integer(function: &Function, value: Value) -> Option<i64> {
    match function.constant(value)? {
        Const::Int(int) => Some(int.into()),
        Const::Long(long) => Some(long),
        _ => None,
    }
}

pub fn shift_of(operator: Operator) -> Option<Shift> {
    match operator {
        Operator::Shl => Some(Shift::Left),
        Operator::Shr => Some(Shift::SignedRight),
        Operator::Ushr => Some(Shift::Right),
        _ => None,
    }
}

/// For a shift by a constant, or a product with a power of two: what is shifted, which way and how far.
pub fn shifted(function: &Function, value: Value) -> Option<(Value, Shift, u32)> {
    let (Op::Arithmetic(operator), &[source, amount]) = (function[value].op, &function[value].arguments[..]) else {
        return None;
    };
    let amount = integer(function, amount)?;
    match operator {
        Operator::Mul => (amount > 0 && amount.count_ones() == 1).then(|| (source, Shift::Left, amount.ilog2())),
        _ => Some((source, shift_of(operator)?, amount as u32 % Width::from(function.kind(value)).bits())),
    }
}

/// Bits that lie side by side in a number.
pub struct BitField {
    pub source: Value,
    pub lowest: u32,
    pub count: u32,
}

/// The field that an instruction takes, if it keeps the low bits of what its first argument has shifted or extended.
pub fn bit_field(function: &Function, value: Value) -> Option<BitField> {
    let arguments = &function[value].arguments;
    let count = match function[value].op {
        Op::Arithmetic(Operator::And) => integer(function, arguments[1])
            .filter(|&mask| mask > 0 && mask.trailing_ones() == mask.count_ones())?
            .count_ones(),
        Op::Convert(Storage::Int) if function.kind(arguments[0]) == Kind::Long => i32::BITS,
        _ => return None,
    };
    let inner = &function[arguments[0]];
    let (source, shift, lowest) = match inner.op {
        Op::Convert(Storage::Long) if function.kind(inner.arguments[0]) == Kind::Int => {
            (inner.arguments[0], Shift::SignedRight, 0)
        }
        _ => shifted(function, arguments[0])?,
    };
    let available = Width::from(function.kind(source)).bits() - lowest;
    let is_field = shift == Shift::Right || shift == Shift::SignedRight && count <= available;
    is_field.then_some(BitField { source, lowest, count: count.min(available) })
}

/// For the sum of a long and a small constant, those two.
pub fn displaced(function: &Function, value: Value) -> Option<(Value, i32)> {
    let sum = Some(&function[value]).filter(|it| it.op == Op::Arithmetic(Operator::Add))?;
    Some((sum.arguments[0], i16::try_from(integer(function, sum.arguments[1])?).ok()?.into()))
}
