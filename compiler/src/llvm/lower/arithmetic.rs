//! Java's arithmetic, which defines much that LLVM leaves undefined.

use anyhow::Result;
use inkwell::values::{BasicMetadataValueEnum, BasicValueEnum, InstructionOpcode, IntValue};
use inkwell::{FloatPredicate, IntPredicate};
use jaot_classfile::{Kind, Operator, Storage};

use super::Lowering;
use jaot_ir::{Builtin, Predicate, Value};

impl<'ctx> Lowering<'_, 'ctx> {
    pub(super) fn arithmetic(&mut self, operator: Operator, left: Value, right: Value) -> Result<BasicValueEnum<'ctx>> {
        use InstructionOpcode as Llvm;
        let (left, right) = (self.get(left)?, self.get(right)?);
        let opcode = match (operator, left.is_float_value()) {
            (Operator::Add, true) => Llvm::FAdd,
            (Operator::Sub, true) => Llvm::FSub,
            (Operator::Mul, true) => Llvm::FMul,
            (Operator::Div, true) => Llvm::FDiv,
            (Operator::Rem, true) => Llvm::FRem,
            (Operator::Add, _) => Llvm::Add,
            (Operator::Sub, _) => Llvm::Sub,
            (Operator::Mul, _) => Llvm::Mul,
            (Operator::And, _) => Llvm::And,
            (Operator::Or, _) => Llvm::Or,
            (Operator::Xor, _) => Llvm::Xor,
            (Operator::Div | Operator::Rem, _) => {
                return self.divide(operator, left.into_int_value(), right.into_int_value());
            }
            (Operator::Shl, _) => return self.shift(Llvm::Shl, left.into_int_value(), right.into_int_value()),
            (Operator::Shr, _) => return self.shift(Llvm::AShr, left.into_int_value(), right.into_int_value()),
            (Operator::Ushr, _) => return self.shift(Llvm::LShr, left.into_int_value(), right.into_int_value()),
        };
        Ok(self.ir().build_binop(opcode, left, right, "")?)
    }

    /// Dividing the most negative number by -1 would trap, so that divides by 1 and negates.
    fn divide(&self, operator: Operator, left: IntValue<'ctx>, right: IntValue<'ctx>) -> Result<BasicValueEnum<'ctx>> {
        let (ir, int) = (self.ir(), right.get_type());
        let is_minus_one = ir.build_int_compare(IntPredicate::EQ, right, int.const_all_ones(), "")?;
        let divisor = ir.build_select(is_minus_one, int.const_int(1, false), right, "")?.into_int_value();
        if operator == Operator::Rem {
            return Ok(ir.build_int_signed_rem(left, divisor, "")?.into());
        }
        let quotient = ir.build_int_signed_div(left, divisor, "")?;
        Ok(ir.build_select(is_minus_one, ir.build_int_neg(left, "")?, quotient, "")?)
    }

    fn shift(
        &self,
        opcode: InstructionOpcode,
        value: IntValue<'ctx>,
        distance: IntValue<'ctx>,
    ) -> Result<BasicValueEnum<'ctx>> {
        let masked = self.ir().build_and(distance, self.int(value.get_type().get_bit_width() as i32 - 1), "")?;
        let distance = self.ir().build_int_z_extend_or_bit_cast(masked, value.get_type(), "")?;
        Ok(self.ir().build_binop(opcode, value, distance, "")?)
    }

    pub(super) fn negate(&mut self, value: Value) -> Result<BasicValueEnum<'ctx>> {
        Ok(match self.get(value)? {
            BasicValueEnum::FloatValue(float) => self.ir().build_float_neg(float, "")?.into(),
            int => self.ir().build_int_neg(int.into_int_value(), "")?.into(),
        })
    }

    pub(super) fn convert(&mut self, value: Value, to: Storage) -> Result<BasicValueEnum<'ctx>> {
        let (value, target) = (self.get(value)?, self.unit.memory_type(to));
        let ir = self.ir();
        Ok(match (value, target.is_float_type()) {
            (BasicValueEnum::FloatValue(float), true) => {
                ir.build_float_cast(float, target.into_float_type(), "")?.into()
            }
            (BasicValueEnum::FloatValue(_), false) => {
                let saturating = self.unit.intrinsic("llvm.fptosi.sat", &[target, value.get_type()]);
                ir.build_call(saturating, &[value.into()], "")?.try_as_basic_value().unwrap_basic()
            }
            (int, true) => ir.build_signed_int_to_float(int.into_int_value(), target.into_float_type(), "")?.into(),
            (int, false) if to == Storage::Boolean => ir.build_and(int.into_int_value(), self.int(1), "")?.into(),
            (int, false) => self
                .widen(ir.build_int_cast_sign_flag(int.into_int_value(), target.into_int_type(), true, "")?, to)?
                .into(),
        })
    }

    /// Extends a number of a type narrower than `int`.
    pub(super) fn widen(&self, narrow: IntValue<'ctx>, storage: Storage) -> Result<IntValue<'ctx>> {
        let register = self.unit.register_type(storage.kind()).into_int_type();
        Ok(self.ir().build_int_cast_sign_flag(narrow, register, storage != Storage::Char, "")?)
    }

    pub(super) fn test(&mut self, predicate: Predicate, left: Value, right: Value) -> Result<IntValue<'ctx>> {
        let (int, float) = match predicate {
            Predicate::Equal => (IntPredicate::EQ, FloatPredicate::OEQ),
            Predicate::Less => (IntPredicate::SLT, FloatPredicate::OLT),
            Predicate::LessOrEqual => (IntPredicate::SLE, FloatPredicate::OLE),
            Predicate::Below => (IntPredicate::ULT, FloatPredicate::PredicateFalse),
        };
        let (left, right, ir) = (self.get(left)?, self.get(right)?, self.ir());
        Ok(match left {
            BasicValueEnum::FloatValue(left) => ir.build_float_compare(float, left, right.into_float_value(), "")?,
            BasicValueEnum::PointerValue(left) => ir.build_int_compare(int, left, right.into_pointer_value(), "")?,
            _ => ir.build_int_compare(int, left.into_int_value(), right.into_int_value(), "")?,
        })
    }

    pub(super) fn compare(&mut self, left: Value, right: Value, unordered: i8) -> Result<IntValue<'ctx>> {
        let is_equal = self.test(Predicate::Equal, left, right)?;
        // Whatever is neither equal nor on the one side, NaN included, is on the other.
        let (one_side, answer) = if unordered < 0 { ((right, left), 1) } else { ((left, right), -1) };
        let is_on_one_side = self.test(Predicate::Less, one_side.0, one_side.1)?;
        let unequal = self.ir().build_select(is_on_one_side, self.int(answer), self.int(-answer), "")?;
        Ok(self.ir().build_select(is_equal, self.int(0), unequal.into_int_value(), "")?.into_int_value())
    }

    pub(super) fn builtin(&mut self, builtin: Builtin, arguments: &[Value]) -> Result<BasicValueEnum<'ctx>> {
        let (operands, kind) = (self.get_all(arguments)?, self.function.kind(self.current));
        let result_type = self.unit.register_type(kind);
        // The flag says that no input gives poison.
        let (name, takes_flag) = match builtin {
            Builtin::Reinterpret if kind == Kind::Reference => {
                return Ok(self.to_pointer(operands[0].into_int_value())?.into());
            }
            Builtin::Reinterpret => return Ok(self.ir().build_bit_cast(operands[0], result_type, "")?),
            Builtin::MultiplyHigh | Builtin::UnsignedMultiplyHigh => {
                return self.multiply_high(&operands, builtin == Builtin::MultiplyHigh);
            }
            Builtin::SquareRoot => ("llvm.sqrt", false),
            Builtin::Floor => ("llvm.floor", false),
            Builtin::Ceiling => ("llvm.ceil", false),
            Builtin::RoundToEven => ("llvm.rint", false),
            Builtin::Absolute if matches!(kind, Kind::Float | Kind::Double) => ("llvm.fabs", false),
            Builtin::Absolute => ("llvm.abs", true),
            Builtin::Minimum => ("llvm.smin", false),
            Builtin::Maximum => ("llvm.smax", false),
            Builtin::BitCount => ("llvm.ctpop", false),
            Builtin::LeadingZeros => ("llvm.ctlz", true),
            Builtin::TrailingZeros => ("llvm.cttz", true),
            Builtin::ReverseBytes => ("llvm.bswap", false),
        };
        let flag = takes_flag.then(|| self.unit.context.bool_type().const_zero().into());
        let passed: Vec<BasicMetadataValueEnum> = operands.iter().map(|&it| it.into()).chain(flag).collect();
        let intrinsic = self.unit.intrinsic(name, &[operands[0].get_type()]);
        Ok(match self.ir().build_call(intrinsic, &passed, "")?.try_as_basic_value().unwrap_basic() {
            BasicValueEnum::IntValue(int) => {
                self.ir().build_int_truncate_or_bit_cast(int, result_type.into_int_type(), "")?.into()
            }
            float => float,
        })
    }

    fn multiply_high(&self, operands: &[BasicValueEnum<'ctx>], is_signed: bool) -> Result<BasicValueEnum<'ctx>> {
        let (ir, wide) = (self.ir(), self.unit.context.i128_type());
        let extend = |side: usize| ir.build_int_cast_sign_flag(operands[side].into_int_value(), wide, is_signed, "");
        let product = ir.build_int_mul(extend(0)?, extend(1)?, "")?;
        let high = ir.build_right_shift(product, wide.const_int(64, false), false, "")?;
        Ok(ir.build_int_truncate(high, self.unit.long, "")?.into())
    }
}
