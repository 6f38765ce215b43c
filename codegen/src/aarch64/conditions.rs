//! Comparisons. One with zero or of a single bit is left to the branch that needs it, and the others set the flags.

use jaot_abi::calls::routine;
use jaot_ir::{Op, Predicate, Value};

use super::encoding::{Flags, Logical, Operand, Otherwise, Width};
use super::jumps::Condition;
use super::registers::{X17, ZERO};
use super::{Assembler, Generator};
use crate::allocator::Register;
use crate::selection::{self, storage_of};

impl Generator<'_> {
    /// Gives what holds if the value is nonzero.
    pub(super) fn condition(&mut self, value: Value) -> Condition {
        if self.is_absorbed(value) { self.evaluate(value) } else { !Condition::zero(Width::W, self.register(value)) }
    }

    /// Computes a condition that is needed as a number. No move changes the flags.
    pub(super) fn truth_value(&mut self) {
        let holds = self.evaluate(self.step.value);
        let (holds, target) = (self.code.flags_for(holds), self.result());
        self.code.set_if(holds, target);
        self.define(target);
    }

    pub(super) fn select(&mut self, condition: Value, yes: Value, no: Value) {
        let holds = self.condition(condition);
        let holds = self.code.flags_for(holds);
        let (choices, target) = ([yes, no].map(|it| self.register_or_zero(it)), self.result());
        self.code.select(holds, Otherwise::Keep, self.width(yes), target, choices);
        self.define(target);
    }

    /// -1, 0 or 1. `unordered` is the answer for NaN.
    pub(super) fn compare(&mut self, left: Value, right: Value, unordered: i8) {
        if self.is_float(left) {
            self.compare_floats(left, right);
        } else {
            let (first, second) = (self.register(left), self.operand(right));
            self.code.cmp(self.width(left), first, second);
        }
        let is_less = if self.is_float(left) && unordered > 0 { Flags::NEGATIVE } else { Flags::LESS };
        self.compute([], |code, target, []| {
            code.set_if(!Flags::EQUAL, target);
            code.negate_if(is_less, Width::W, target, target);
        });
    }

    fn evaluate(&mut self, condition: Value) -> Condition {
        let arguments = &self.function[condition].arguments;
        match self.function[condition].op {
            Op::Test(predicate) if self.is_float(arguments[0]) => {
                self.test_floats(predicate, arguments[0], arguments[1])
            }
            Op::Test(_) if self.is_absorbed(arguments[0]) => self.is_part_zero(arguments[0]),
            Op::Test(predicate) => self.test(predicate, arguments[0], arguments[1]),
            Op::Storable => self.ask(routine::IS_STORABLE, arguments),
            _ => self.ask(routine::IS_SUBTYPE, arguments),
        }
    }

    fn test_floats(&mut self, predicate: Predicate, left: Value, right: Value) -> Condition {
        self.compare_floats(left, right);
        Condition::Flags(match predicate {
            Predicate::Equal => Flags::EQUAL,
            Predicate::Less => Flags::NEGATIVE,
            Predicate::LessOrEqual => !Flags::ABOVE,
            Predicate::Below => unreachable!("floats have no unsigned order"),
        })
    }

    fn test(&mut self, predicate: Predicate, left: Value, right: Value) -> Condition {
        let is_swapped = self.function.constant(left).is_some();
        let (left, right) = if is_swapped { (right, left) } else { (left, right) };
        let (first, second) = (self.register(left), self.operand(right));
        self.code.test(predicate, is_swapped, self.width(left), first, second)
    }

    /// The part is a load of a reference, or an `and`.
    fn is_part_zero(&mut self, part: Value) -> Condition {
        let (width, arguments) = (self.width(part), &self.function[part].arguments);
        if let Some(access) = selection::read_by(self.function, part) {
            let address = self.address(access, arguments);
            self.code.load(storage_of(access), X17, address);
            return Condition::zero(Width::X, X17);
        }
        match (self.register(arguments[0]), self.operand(arguments[1])) {
            (register, Operand::Number(mask)) if width.truncate(mask as u64).is_power_of_two() => {
                Condition::Bit { is_set: false, bit: mask.trailing_zeros(), register }
            }
            (register, mask) => {
                self.code.logical(Logical::AndSettingFlags, width, ZERO, register, mask);
                Condition::Flags(Flags::EQUAL)
            }
        }
    }
}

impl Assembler {
    /// Compares integers. If they are swapped, the predicate is one of the second and the first.
    pub fn test(
        &mut self,
        predicate: Predicate,
        is_swapped: bool,
        width: Width,
        first: Register,
        second: Operand,
    ) -> Condition {
        use Predicate::{Below, Equal, Less, LessOrEqual};
        let (is_zero, is_negative) = (Condition::zero(width, first), Condition::negative(width, first));
        let flags = match (predicate, is_swapped, second) {
            (Equal, _, Operand::Number(0)) => return is_zero,
            (Below, true, Operand::Number(0)) => return !is_zero,
            (Less, false, Operand::Number(0)) | (LessOrEqual, false, Operand::Number(-1)) => return is_negative,
            (LessOrEqual, true, Operand::Number(0)) | (Less, true, Operand::Number(-1)) => return !is_negative,
            (Equal, ..) => Flags::EQUAL,
            (Less, false, _) => Flags::LESS,
            (Less, true, _) => Flags::GREATER,
            (LessOrEqual, false, _) => !Flags::GREATER,
            (LessOrEqual, true, _) => !Flags::LESS,
            (Below, false, _) => Flags::BELOW,
            (Below, true, _) => Flags::ABOVE,
        };
        self.cmp(width, first, second);
        Condition::Flags(flags)
    }

    /// Puts a condition in the flags, for an instruction other than a branch.
    fn flags_for(&mut self, condition: Condition) -> Flags {
        let is_zero = match condition {
            Condition::Flags(flags) => return flags,
            Condition::Zero { is_zero, width, register } => {
                self.cmp(width, register, Operand::Number(0));
                is_zero
            }
            Condition::Bit { is_set, bit, register } => {
                self.logical(Logical::AndSettingFlags, Width::X, ZERO, register, Operand::Number(1 << bit));
                !is_set
            }
        };
        if is_zero { Flags::EQUAL } else { !Flags::EQUAL }
    }
}
