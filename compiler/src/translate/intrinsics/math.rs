//! Arithmetic that is one or two machine instructions, or one function of the C library.

use jaot_abi::calls::leaf;
use jaot_classfile::Kind;

use crate::classes::Method;
use crate::translate::Translator;
use crate::translate::emit::values;
use crate::translate::state::Operand;
use jaot_ir::{Builtin, Op, Value};

impl Translator<'_> {
    pub(super) fn math_intrinsic(&mut self, class: &str, method: Method, arguments: &[Operand]) -> Option<Value> {
        let kind = method.info().method_type().result?.kind();
        let is_math = class.ends_with("Math");
        let op = match (&*method.info().name, kind) {
            ("fma", Kind::Double) => Op::Pure("fma"),
            ("fma", Kind::Float) => Op::Pure("fmaf"),
            ("pow", _) if class == "Math" => Op::Pure(leaf::POW),
            (name @ ("sin" | "cos" | "tan" | "exp" | "log"), _) if class == "Math" => Op::Pure(name),
            (name, _) => Op::Builtin(match name {
                "floatToRawIntBits" | "intBitsToFloat" | "doubleToRawLongBits" | "longBitsToDouble" => {
                    Builtin::Reinterpret
                }
                "sqrt" => Builtin::SquareRoot,
                "floor" => Builtin::Floor,
                "ceil" => Builtin::Ceiling,
                "rint" => Builtin::RoundToEven,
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
