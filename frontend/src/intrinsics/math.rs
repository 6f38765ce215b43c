//! Arithmetic that is one or two machine instructions, or one function of the C library.

use jaot_abi::calls::leaf;
use jaot_abi::linking::Method;
use jaot_classfile::Kind;
use jaot_ir::{Builtin, Op, Value};

use crate::Class;
use crate::builder::Builder;
use crate::operand::{Operand, values};

pub fn expand<C: Class>(
    code: &mut Builder<C>,
    class: &str,
    method: Method<C>,
    arguments: &[Operand<C>],
) -> Option<Value> {
    let kind = method.info().method_type().result?.kind();
    let is_math = class.ends_with("Math");
    let op = match (&*method.info().name, kind) {
        ("fma", Kind::Double) => Op::Pure("fma"),
        ("fma", Kind::Float) => Op::Pure("fmaf"),
        ("pow", _) if class == "Math" => Op::Pure(leaf::POW),
        (name @ ("sin" | "cos" | "tan" | "exp" | "log"), _) if class == "Math" => Op::Pure(name),
        (name, _) => Op::Builtin(match name {
            "floatToRawIntBits" | "intBitsToFloat" | "doubleToRawLongBits" | "longBitsToDouble" => Builtin::Reinterpret,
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
    Some(code.compute(op, &values(arguments), kind))
}
