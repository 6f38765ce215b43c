//! Arithmetic on `float` and `double`, and conversions. The instructions have Java's meaning.

use jaot_classfile::Operator;
use jaot_ir::{Builtin, Value};

use super::Generator;
use super::encoding::{FloatBinary, FloatUnary, Transfer, Width};

impl Generator<'_> {
    pub(super) fn float_arithmetic(&mut self, operator: Operator, left: Value, right: Value) {
        let op = match operator {
            Operator::Add => FloatBinary::Add,
            Operator::Sub => FloatBinary::Sub,
            Operator::Mul => FloatBinary::Mul,
            Operator::Div => FloatBinary::Div,
            _ => unreachable!("{operator:?} is no one instruction for floats"),
        };
        let width = self.width(left);
        self.compute([left, right], |code, target, [left, right]| code.float_binary(op, width, target, left, right));
    }

    pub(super) fn fused_multiply_add(&mut self, arguments: [Value; 3]) {
        let width = self.width(arguments[0]);
        self.compute(arguments, |code, target, sources| code.fused_multiply_add(width, target, sources));
    }

    pub(super) fn float_builtin(&mut self, builtin: Builtin, value: Value) {
        let op = match builtin {
            Builtin::Absolute => FloatUnary::Absolute,
            Builtin::SquareRoot => FloatUnary::SquareRoot,
            Builtin::Floor => FloatUnary::Floor,
            Builtin::Ceiling => FloatUnary::Ceiling,
            Builtin::RoundToEven => FloatUnary::RoundToEven,
            _ => unreachable!("{builtin:?} is no one instruction for floats"),
        };
        self.float_unary(op, value);
    }

    pub(super) fn float_unary(&mut self, op: FloatUnary, value: Value) {
        let width = self.width(value);
        self.compute([value], |code, target, [source]| code.float_unary(op, width, target, source));
    }

    /// The value is a float, or the result is, or both are.
    pub(super) fn convert_float(&mut self, value: Value) {
        let (from, to) = (self.width(value), self.width(self.step.value));
        let (op, widths) = match (self.is_float(value), self.is_float(self.step.value)) {
            (false, _) => (Transfer::IntegerToFloat, [from, to]),
            (_, false) => (Transfer::FloatToInteger, [to, from]),
            _ if from == to => return self.reinterpret(value),
            _ if to == Width::X => return self.float_unary(FloatUnary::ToDouble, value),
            _ => return self.float_unary(FloatUnary::ToFloat, value),
        };
        self.compute([value], |code, target, [source]| code.transfer(op, widths, target, source));
    }

    pub(super) fn compare_floats(&mut self, left: Value, right: Value) {
        let (first, second) = (self.register(left), (!self.is_zero(right)).then(|| self.register(right)));
        self.code.compare_floats(self.width(left), first, second);
    }
}
