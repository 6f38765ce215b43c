//! Arithmetic that is one or two machine instructions.

use jaot_classfile::Kind;

use crate::ssa::{Builtin, Op, Value};
use crate::translate::Translator;
use crate::translate::emit::values;
use crate::translate::state::Operand;
use crate::world::Method;

impl Translator<'_> {
    pub(super) fn math_intrinsic(&mut self, class: &str, method: Method, arguments: &[Operand]) -> Option<Value> {
        let kind = method.info().method_type().result?.kind();
        let is_math = class.ends_with("Math");
        let op = match (&*method.info().name, kind) {
            ("fma", Kind::Double) => Op::Leaf("fma"),
            ("fma", Kind::Float) => Op::Leaf("fmaf"),
            (name, _) => Op::Builtin(match name {
                "floatToRawIntBits" | "intBitsToFloat" | "doubleToRawLongBits" | "longBitsToDouble" => {
                    Builtin::Reinterpret
                }
                "sqrt" => Builtin::SquareRoot,
                "abs" => Builtin::Absolute,
                "min" if is_math && matches!(kind, Kind::Int | Kind::Long) => Builtin::Minimum,
                "max" if is_math && matches!(kind, Kind::Int | Kind::Long) => Builtin::Maximum,
                "bitCount" => Builtin::BitCount,
                "numberOfLeadingZeros" => Builtin::LeadingZeros,
                "numberOfTrailingZeros" => Builtin::TrailingZeros,
                "reverseBytes" => Builtin::ReverseBytes,
                "multiplyHigh" => Builtin::MultiplyHigh,
                "unsignedMultiplyHigh" => Builtin::UnsignedMultiplyHigh,
                _ => return None,
            }),
        };
        Some(self.compute(op, &values(arguments), kind))
    }
}
