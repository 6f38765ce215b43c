//! What x86-64 does in one instruction: operands in memory above all.

use jaot_classfile::{Operator, Storage};
use jaot_ir::{Access, Const, Function, Location, MemoryOrder, Op, Predicate, Value};
use smallvec::smallvec;

use super::X86_64;
use crate::allocator::Bank;
use crate::selection::{Candidates, Patterns, Selection, is_bit_test, is_commutative, rotation};

impl Patterns for X86_64 {
    fn parts_of<'a>(selection: &Selection<'a, Self>, value: Value, before: &'a [Value]) -> &'a [Value] {
        let function = selection.function;
        let arguments = &function[value].arguments[..];
        match function[value].op {
            Op::Test(Predicate::Equal) if selection.is_used_once(value) && is_bit_test(function, arguments) => {
                &arguments[..1]
            }
            Op::Arithmetic(Operator::Or) if rotation(function, value).is_some() => arguments,
            Op::Arithmetic(Operator::Mul) if widened_symbol(function, arguments[1]).is_some() => &arguments[1..],
            Op::Store(access) => before
                .last_chunk::<2>()
                .filter(|it| selection.is_update(access, arguments, **it))
                .map_or(&[][..], |it| it),
            _ => &[],
        }
    }

    fn candidates_of(selection: &Selection<Self>, value: Value) -> Candidates {
        let instruction = &selection.function[value];
        let whole = |operands: &[Value]| operands.iter().copied().filter(|&it| selection.is_whole_load(it)).collect();
        match (instruction.op, instruction.kind.map(Bank::from)) {
            (Op::Test(predicate), _) => {
                let [left, right] = [0, 1].map(|side| instruction.arguments[side]);
                if predicate == Predicate::Equal && selection.is_comparable_in_memory(left, right) {
                    smallvec![left]
                } else if Bank::from(selection.function.kind(left)) == Bank::Integer {
                    whole(&instruction.arguments)
                } else {
                    Candidates::new()
                }
            }
            (Op::Arithmetic(Operator::And), _) if selection.is_unsigned_load(&instruction.arguments) => {
                smallvec![instruction.arguments[0]]
            }
            // The constant would have to be loaded instead.
            (Op::Arithmetic(operator), Some(Bank::Integer))
                if operator != Operator::Mul && selection.function.constant(instruction.arguments[1]).is_some() =>
            {
                Candidates::new()
            }
            (Op::Arithmetic(operator), _) if is_commutative(operator) => whole(&instruction.arguments),
            (Op::Arithmetic(Operator::Sub), _) | (Op::Arithmetic(Operator::Div), Some(Bank::Float)) => {
                whole(&instruction.arguments[1..])
            }
            _ => Candidates::new(),
        }
    }

    fn needs_zeros_above(location: Location) -> bool {
        matches!(location, Location::Element(_) | Location::Record(_))
    }

    /// Rounding in one instruction needs SSE4.1.
    fn has_instruction(_: Op) -> bool {
        false
    }
}

impl Selection<'_, X86_64> {
    /// Whether it reads a number that needs no widening.
    fn is_whole_load(&self, value: Value) -> bool {
        let storage = self.absorbable(value);
        matches!(storage, Some(Storage::Int | Storage::Long | Storage::Float | Storage::Double))
    }

    /// Whether it reads something narrow that the constant has the same bits as, if the two are equal.
    fn is_comparable_in_memory(&self, value: Value, constant: Value) -> bool {
        let storage = self.absorbable(value);
        matches!(
            (storage, self.function.constant(constant)),
            (Some(Storage::Reference), Some(Const::Null))
                | (Some(Storage::Boolean | Storage::Byte | Storage::Char | Storage::Short), Some(Const::Int(0..=127)))
        )
    }

    /// Whether a store puts back the sum or the difference of something and what has just been loaded from there.
    fn is_update(&self, access: Access, arguments: &[Value], [load, change]: [Value; 2]) -> bool {
        let (function, (address, stored)) = (self.function, arguments.split_at(arguments.len() - 1));
        (access.order, stored) == (MemoryOrder::Plain, &[change])
            && matches!(access.storage, Storage::Int | Storage::Long)
            && access.location != Location::Raw
            && matches!(function[change].op, Op::Arithmetic(Operator::Add | Operator::Sub))
            && function[change].arguments[0] == load
            && (function[load].op, &function[load].arguments[..]) == (Op::Load(access), address)
    }
}

/// The symbol that a value is, as a long.
pub fn widened_symbol(function: &Function, value: Value) -> Option<Value> {
    let source = *function[value].arguments.first().filter(|_| function[value].op == Op::Convert(Storage::Long))?;
    matches!(function.constant(source), Some(Const::Symbol(_))).then_some(source)
}
