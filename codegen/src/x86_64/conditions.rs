//! Comparisons, as flags.

use jaot_abi::calls::routine;
use jaot_classfile::Operator;
use jaot_ir::{Const, Op, Predicate, Value};

use super::encoding::{Binary, Condition, Operand, Width};
use super::registers::{R10, R11};
use super::{Generator, memory};
use crate::selection;

impl Condition {
    /// What holds after a comparison of integers if the predicate does, and the same if the operands were swapped.
    pub fn as_written_and_mirrored(predicate: Predicate) -> (Self, Self) {
        match predicate {
            Predicate::Equal => (Self::EQUAL, Self::EQUAL),
            Predicate::Less => (Self::LESS, Self::GREATER),
            Predicate::LessOrEqual => (!Self::GREATER, !Self::LESS),
            Predicate::Below => (Self::BELOW, Self::ABOVE),
        }
    }
}

impl Generator<'_> {
    /// Sets the flags, and gives what they say if the value is nonzero.
    pub(super) fn condition(&mut self, value: Value) -> Condition {
        if self.is_absorbed(value) {
            return self.evaluate(value);
        }
        if !self.is_in_zero_flag(value) {
            let operand = self.variable(value);
            self.code.cmp(Width::Dword, operand, Operand::Number(0));
        }
        !Condition::EQUAL
    }

    /// Computes a condition that is needed as a number.
    pub(super) fn truth_value(&mut self) {
        let (holds, target) = (self.evaluate(self.step.value), self.result());
        self.code.set_if(holds, target);
        self.code.extend(Width::Byte, false, target, target);
        self.define(target);
    }

    /// Loading a zero changes the flags, so both values are fetched first.
    pub(super) fn select(&mut self, condition: Value, yes: Value, no: Value) {
        let (width, yes, target) = (self.width(no), self.register(yes), self.fresh());
        self.code.mov(width, target, self.place(no));
        self.backend.zero_flag = None;
        let holds = self.condition(condition);
        self.code.mov_if(holds, width, target, yes.into());
        self.define(target);
    }

    fn evaluate(&mut self, condition: Value) -> Condition {
        let arguments = &self.function[condition].arguments;
        match self.function[condition].op {
            Op::Test(predicate) if self.is_float(arguments[0]) => {
                self.test_floats(predicate, arguments[0], arguments[1])
            }
            Op::Test(predicate) => self.test(predicate, arguments[0], arguments[1]),
            Op::Storable => self.ask(routine::IS_STORABLE, arguments),
            _ => self.ask(routine::IS_SUBTYPE, arguments),
        }
    }

    fn test(&mut self, predicate: Predicate, left: Value, right: Value) -> Condition {
        if self.is_absorbed(left) && self.function[left].op == Op::Arithmetic(Operator::And) {
            let (first, second, _) = self.pair(self.function[left].arguments[0], self.function[left].arguments[1]);
            self.code.test(self.width(left), first, second);
            return Condition::EQUAL;
        }
        let is_zero = self.function.constant(right) == Some(Const::zero(self.function.kind(right)));
        if predicate == Predicate::Equal && is_zero && self.is_in_zero_flag(left) {
            return Condition::EQUAL;
        }
        let (as_written, mirrored) = Condition::as_written_and_mirrored(predicate);
        let load = selection::read_by(self.function, left).filter(|_| self.is_absorbed(left));
        let (first, second, is_swapped) = self.pair(left, right);
        self.code.cmp(load.map_or(self.width(left), memory::width_of), first, second);
        if is_swapped { mirrored } else { as_written }
    }

    /// Says that the current step leaves the zero flag set if its result is zero. Saving a value does not change that.
    pub(super) fn note_zero_flag(&mut self) {
        self.backend.zero_flag = Some(self.step);
    }

    /// A step that is no exit is followed by one of the same block.
    fn is_in_zero_flag(&self, value: Value) -> bool {
        self.backend.zero_flag.is_some_and(|last| (last.value, last.position + 1) == (value, self.step.position))
    }

    /// Two operands for one instruction, and whether they are swapped. Only the second can be a constant, and if it is
    /// not then it is a register.
    fn pair(&mut self, left: Value, right: Value) -> (Operand, Operand, bool) {
        let is_in_memory = |value| self.is_absorbed(value) || matches!(self.place(value), Operand::Memory(_));
        let is_swapped = self.function.constant(left).is_some()
            || self.is_absorbed(right)
            || is_in_memory(right) && !is_in_memory(left);
        let (left, right) = if is_swapped { (right, left) } else { (left, right) };
        let second =
            if self.function.constant(right).is_some() { self.operand(right) } else { self.register(right).into() };
        // What is in a slot is worth loading if it is about to be needed in a register.
        let first = if self.is_soon_used_again(left) { self.register(left).into() } else { self.variable(left) };
        (first, second, is_swapped)
    }

    fn is_soon_used_again(&self, value: Value) -> bool {
        let (position, next_call) = (self.step.position, self.lifetimes.steps[self.step.position as usize].next_call);
        self.lifetimes
            .uses_from(value, position + 1)
            .first()
            .is_some_and(|it| it.position <= next_call.min(position + 8))
    }

    /// -1, 0 or 1. `unordered` is the answer for NaN.
    pub(super) fn compare(&mut self, left: Value, right: Value, unordered: i8) {
        let (greater, less) = if self.is_float(left) {
            // NaN counts as below.
            let is_swapped = unordered > 0;
            self.compare_floats(if is_swapped { [right, left] } else { [left, right] });
            if is_swapped { (Condition::BELOW, Condition::ABOVE) } else { (Condition::ABOVE, Condition::BELOW) }
        } else {
            let greater = self.test(Predicate::Less, right, left);
            (greater, if greater == Condition::LESS { Condition::GREATER } else { Condition::LESS })
        };
        let target = self.result();
        self.code.set_if(greater, R10);
        self.code.set_if(less, R11);
        self.code.binary(Binary::Sub, Width::Byte, R10, R11);
        self.code.extend(Width::Byte, true, target, R10);
        self.define(target);
    }
}
