//! Division by a constant as a multiplication, after section 5 of Granlund and Montgomery, "Division by Invariant
//! Integers using Multiplication".

use jaot_classfile::{Kind, Operator, Storage};
use jaot_ir::{Builtin, Const, Op, Value};

use super::builder::Builder;

impl Builder<'_> {
    /// Gives the quotient or the remainder, if the divisor is an integer constant other than -1, 0 and 1.
    pub fn divide_by_constant(&mut self, operator: Operator, dividend: Value, divisor: Value) -> Option<Value> {
        let (divisor, bits) = match self.function.constant(divisor)? {
            Const::Int(int) => (int.into(), i32::BITS),
            Const::Long(long) => (long, i64::BITS),
            _ => return None,
        };
        let magnitude = Some(divisor.unsigned_abs()).filter(|&magnitude| magnitude > 1)?;
        let quotient = self.quotient(dividend, magnitude, bits);
        Some(match operator {
            Operator::Rem => {
                let multiple = self.apply(Operator::Mul, quotient, magnitude as i64);
                self.arithmetic(Operator::Sub, dividend, multiple)
            }
            _ if divisor < 0 => self.compute(Op::Negate, &[quotient], self.function.kind(dividend)),
            _ => quotient,
        })
    }

    /// A shift rounds down, so a negative dividend needs a correction to round towards zero.
    fn quotient(&mut self, dividend: Value, divisor: u64, bits: u32) -> Value {
        let log = divisor.next_power_of_two().ilog2();
        let sign = self.apply(Operator::Shr, dividend, bits - 1);
        if divisor.is_power_of_two() {
            let bias = self.apply(Operator::Ushr, sign, bits - log);
            let biased = self.arithmetic(Operator::Add, bias, dividend);
            return self.apply(Operator::Shr, biased, log);
        }
        let factor = ((1u128 << (bits - 1 + log)) / u128::from(divisor) + 1) as i64;
        let rounded_down = if bits == i32::BITS {
            let wide = self.convert(dividend, Storage::Long);
            let product = self.apply(Operator::Mul, wide, factor);
            let high = self.apply(Operator::Shr, product, bits - 1 + log);
            self.convert(high, Storage::Int)
        } else {
            // The factor has its top bit set, so as a long it is 2^64 too small. Adding the dividend makes up for that.
            let factor = self.constant(Const::Long(factor));
            let high = self.compute(Op::Builtin(Builtin::MultiplyHigh), &[dividend, factor], Kind::Long);
            let high = self.arithmetic(Operator::Add, high, dividend);
            self.apply(Operator::Shr, high, log - 1)
        };
        self.arithmetic(Operator::Sub, rounded_down, sign)
    }
}
