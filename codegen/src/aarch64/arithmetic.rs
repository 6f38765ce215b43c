//! Arithmetic on `int` and `long`.

use jaot_classfile::{Kind, Operator, Storage};
use jaot_ir::{Builtin, Op, Value};

use super::Generator;
use super::encoding::{Additive, Binary, Flags, Logical, Operand, Otherwise, Shift, Unary, Width};
use super::patterns::{self, BitField};
use super::registers::{X16, ZERO};
use crate::selection;

impl Generator<'_> {
    pub(super) fn arithmetic(&mut self, operator: Operator, left: Value, right: Value) {
        if let Some((source, shift, distance)) = patterns::shifted(self.function, self.step.value) {
            let width = self.width(source);
            return self.compute([source], |code, target, [source]| code.shift(shift, width, target, source, distance));
        }
        if self.is_absorbed(left) {
            if self.is_absorbed(right) {
                return self.rotate();
            } else if let Some(field) = patterns::bit_field(self.function, self.step.value) {
                return self.extract(field);
            } else if let Some(access) = selection::read_by(self.function, left) {
                return self.load_unsigned(access, &self.function[left].arguments);
            }
        }
        // Only the right operand can be a constant, or be computed by the same instruction.
        let is_swapped =
            selection::is_commutative(operator) && (self.is_absorbed(left) || self.function.constant(left).is_some());
        let (width, (left, right)) = (self.width(left), if is_swapped { (right, left) } else { (left, right) });
        match operator {
            Operator::Add => self.additive(Additive::Add, left, right),
            Operator::Sub if self.is_zero(left) => self.negate(right),
            Operator::Sub => self.additive(Additive::Sub, left, right),
            Operator::And => self.logical(Logical::And, left, right),
            Operator::Or => self.logical(Logical::Or, left, right),
            Operator::Xor => self.logical(Logical::Xor, left, right),
            Operator::Mul => self.multiply(left, right),
            // Dividing the most negative number by -1 gives that number, as in Java.
            Operator::Div => self.binary(Binary::SignedDivide, left, right),
            Operator::Rem => self.compute([left, right], |code, target, [left, right]| {
                code.binary(Binary::SignedDivide, width, X16, left, right);
                code.accumulate(Additive::Sub, width, target, left, [X16, right]);
            }),
            Operator::Shl | Operator::Shr | Operator::Ushr => {
                let shift = patterns::shift_of(operator).expect("it is a shift");
                self.compute([left, right], |code, target, [left, right]| {
                    code.shift_by(shift, width, target, left, right)
                });
            }
        }
    }

    /// The arguments of an absorbed operand that is no mere shift, if it has this operator.
    fn absorbed_arguments(&self, value: Value, operator: Operator) -> Option<[Value; 2]> {
        let instruction = &self.function[value];
        let is_it = self.is_absorbed(value) && instruction.op == Op::Arithmetic(operator);
        (is_it && patterns::shifted(self.function, value).is_none())
            .then(|| [instruction.arguments[0], instruction.arguments[1]])
    }

    fn additive(&mut self, op: Additive, left: Value, right: Value) {
        let width = self.width(left);
        if let Some([one, other]) = self.absorbed_arguments(right, Operator::Mul) {
            return self.compute([left, one, other], |code, target, [left, one, other]| {
                code.accumulate(op, width, target, left, [one, other]);
            });
        }
        let right = self.operand(right);
        self.compute([left], |code, target, [left]| code.additive(op, width, target, left, right));
    }

    fn logical(&mut self, op: Logical, left: Value, right: Value) {
        let width = self.width(left);
        if let Some([right, _]) = self.absorbed_arguments(right, Operator::Xor) {
            return self.compute([left, right], |code, target, [left, right]| {
                code.logical_not(op, width, target, left, right)
            });
        }
        let right = self.operand(right);
        self.compute([left], |code, target, [left]| code.logical(op, width, target, left, right));
    }

    fn binary(&mut self, op: Binary, left: Value, right: Value) {
        let width = self.width(left);
        self.compute([left, right], |code, target, [left, right]| code.binary(op, width, target, left, right));
    }

    /// A factor that is next to a power of two takes a shift and an addition or a subtraction.
    fn multiply(&mut self, left: Value, right: Value) {
        let width = self.width(left);
        match patterns::integer(self.function, right).and_then(|it| u32::try_from(it).ok()) {
            Some(factor @ 3..) if (factor - 1).is_power_of_two() => self.compute([left], |code, target, [left]| {
                code.add(width, target, left, Operand::Shifted(left, Shift::Left, factor.ilog2()));
            }),
            Some(factor @ 3..0x8000_0000) if (factor + 1).is_power_of_two() => {
                self.compute([left], |code, target, [left]| {
                    code.shift(Shift::Left, width, X16, left, factor.ilog2() + 1);
                    code.sub(width, target, X16, left);
                })
            }
            _ => self.compute([left, right], |code, target, factors| code.multiply(width, target, factors)),
        }
    }

    fn rotate(&mut self) {
        let (value, leftwards) = selection::rotation(self.function, self.step.value).expect("both shifts are absorbed");
        let width = self.width(value);
        self.compute([value], |code, target, [source]| {
            code.rotate_right(width, target, source, width.bits() - leftwards)
        });
    }

    fn extract(&mut self, BitField { source, lowest, count }: BitField) {
        let width = self.width(source);
        self.compute([source], |code, target, [source]| code.extract(width, target, source, lowest, count));
    }

    pub(super) fn negate(&mut self, value: Value) {
        let width = self.width(value);
        self.compute([value], |code, target, [source]| code.sub(width, target, ZERO, source));
    }

    pub(super) fn convert(&mut self, value: Value, to: Storage) {
        match to {
            _ if self.is_absorbed(value) => {
                self.extract(
                    patterns::bit_field(self.function, self.step.value).expect("nothing else is a part of it"),
                );
            }
            Storage::Long if self.function.kind(value) == Kind::Long => self.reinterpret(value),
            Storage::Long => self.compute([value], |code, target, [source]| code.extend(target, source)),
            Storage::Boolean => self.compute([value], |code, target, [source]| {
                code.logical(Logical::And, Width::W, target, source, Operand::Number(1));
            }),
            _ => self.compute([value], |code, target, [source]| code.narrow(to, target, source)),
        }
    }

    /// The value and the result may be of either bank.
    pub(super) fn reinterpret(&mut self, value: Value) {
        if self.is_float(value) == self.is_float(self.step.value) {
            let target = self.overwrite(value);
            return self.define(target);
        }
        let width = self.width(value);
        self.compute([value], |code, target, [source]| code.mov(width, target, source));
    }

    pub(super) fn builtin(&mut self, builtin: Builtin, arguments: &[Value]) {
        let (value, width) = (arguments[0], self.width(arguments[0]));
        match builtin {
            Builtin::Minimum | Builtin::Maximum => {
                let is_better = if builtin == Builtin::Minimum { Flags::LESS } else { Flags::GREATER };
                let other = self.register_or_zero(arguments[1]);
                self.compute([value], |code, target, [source]| {
                    code.cmp(width, source, other);
                    code.select(is_better, Otherwise::Keep, width, target, [source, other]);
                });
            }
            Builtin::Absolute => self.compute([value], |code, target, [source]| {
                code.cmp(width, source, ZERO);
                code.negate_if(Flags::LESS, width, target, source);
            }),
            Builtin::LeadingZeros => {
                self.compute([value], |code, target, [source]| code.unary(Unary::LeadingZeros, width, target, source));
            }
            Builtin::TrailingZeros => self.compute([value], |code, target, [source]| {
                code.unary(Unary::ReverseBits, width, target, source);
                code.unary(Unary::LeadingZeros, width, target, target);
            }),
            Builtin::ReverseBytes => {
                self.compute([value], |code, target, [source]| code.reverse_bytes(width, target, source))
            }
            Builtin::BitCount => self.compute([value], |code, target, [source]| code.count_bits(width, target, source)),
            Builtin::MultiplyHigh => self.binary(Binary::MultiplyHigh, value, arguments[1]),
            Builtin::UnsignedMultiplyHigh => self.binary(Binary::UnsignedMultiplyHigh, value, arguments[1]),
            Builtin::Reinterpret | Builtin::SquareRoot | Builtin::Floor | Builtin::Ceiling | Builtin::RoundToEven => {
                unreachable!("{builtin:?} is no arithmetic on integers")
            }
        }
    }
}
