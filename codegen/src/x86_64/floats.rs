//! Arithmetic on `float` and `double`, and conversions.

use jaot_classfile::Operator;
use jaot_ir::{Builtin, Predicate, Value};

use super::Generator;
use super::encoding::{Bitwise, Condition, Operand, Scalar, Unary, Width};
use super::registers::{R10, R11, XMM15};

impl Generator<'_> {
    pub(super) fn float_arithmetic(&mut self, operator: Operator, left: Value, right: Value) {
        let scalar = match operator {
            Operator::Add => Scalar::Add,
            Operator::Sub => Scalar::Sub,
            Operator::Mul => Scalar::Mul,
            Operator::Div => Scalar::Div,
            _ => unreachable!("{operator:?} is no one instruction for floats"),
        };
        let (left, right) = self.in_best_order(operator, left, right);
        let (source, target) = (self.operand(right), self.overwrite(left));
        self.code.scalar(scalar, self.width(left), target, source);
        self.define(target);
    }

    pub(super) fn negate_float(&mut self, value: Value) {
        self.apply_mask(Bitwise::Xor, value, 1 << (self.width(value).bits() - 1));
    }

    pub(super) fn float_builtin(&mut self, builtin: Builtin, value: Value) {
        let (width, target);
        match builtin {
            Builtin::Absolute => {
                return self.apply_mask(Bitwise::And, value, i64::MAX >> (64 - self.width(value).bits()));
            }
            // In place, it does not wait for whatever else wrote to the register last.
            Builtin::SquareRoot => {
                (width, target) = (self.width(value), self.overwrite(value));
                self.code.scalar(Scalar::SquareRoot, width, target, target.into());
            }
            Builtin::Reinterpret => {
                let source = self.place(value);
                (width, target) = (self.width(value), self.result());
                self.code.mov(width, target, source);
            }
            _ => unreachable!("{builtin:?} is no one instruction for floats"),
        }
        self.define(target);
    }

    fn apply_mask(&mut self, bitwise: Bitwise, value: Value, mask: i64) {
        let target = self.overwrite(value);
        self.code.mov(self.width(value), XMM15, Operand::Number(mask));
        self.code.bitwise(bitwise, target, XMM15);
        self.define(target);
    }

    pub(super) fn convert_to_float(&mut self, value: Value) {
        let (from, to) = (self.width(value), self.width(self.step.value));
        let target;
        if self.is_float(value) {
            target = self.overwrite(value);
            if from != to {
                self.code.scalar(Scalar::ChangePrecision, from, target, target.into());
            }
        } else {
            let source = self.variable(value);
            target = self.result();
            // The conversion keeps the rest of the register, and so would wait for it.
            self.code.bitwise(Bitwise::Xor, target, target);
            self.code.convert_from_integer(to, target, from, source);
        }
        self.define(target);
    }

    /// The processor gives the most negative number for all that is out of range, where Java wants the nearest, and zero
    /// for NaN. That number alone overflows when one is taken from it.
    pub(super) fn truncate(&mut self, value: Value) {
        let (from, to) = (self.width(value), self.width(self.step.value));
        let (source, target) = (self.register(value), self.result());
        self.code.truncate(to, target, from, source);
        self.code.cmp(to, target, Operand::Number(1));
        self.detour_if(Condition::OVERFLOW, |Generator { code, .. }, back| {
            let is_nan = code.label();
            code.compare_floats(from, source, Operand::Number(0));
            code.jump_if(Condition::UNORDERED, is_nan);
            code.jump_if(Condition::BELOW, back);
            code.unary(Unary::Not, to, target);
            code.jump(back);
            code.bind(is_nan);
            code.mov(to, target, Operand::Number(0));
        });
        self.define(target);
    }

    /// NaN sets the flags as both below and equal do, so the order is tested from above.
    pub(super) fn test_floats(&mut self, predicate: Predicate, left: Value, right: Value) -> Condition {
        self.compare_floats(if predicate == Predicate::Equal { [left, right] } else { [right, left] });
        match predicate {
            Predicate::Less => Condition::ABOVE,
            Predicate::LessOrEqual => !Condition::BELOW,
            Predicate::Equal => {
                self.code.set_if(Condition::EQUAL, R10);
                self.code.set_if(!Condition::UNORDERED, R11);
                self.code.test(Width::Byte, R10.into(), R11.into());
                !Condition::EQUAL
            }
            Predicate::Below => unreachable!("floats have no unsigned order"),
        }
    }

    pub(super) fn compare_floats(&mut self, [left, right]: [Value; 2]) {
        let (first, second) = (self.register(left), self.operand(right));
        self.code.compare_floats(self.width(left), first, second);
    }
}
