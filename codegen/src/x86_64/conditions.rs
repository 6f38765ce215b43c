//! Comparisons and checks, as flags and jumps.

use jaot_abi::calls::{Helper, NULL_PAGE_SIZE, routine};
use jaot_classfile::Operator;
use jaot_ir::{Callee, Const, Exit, Location, Op, Predicate, Value};

use super::encoding::{Binary, Condition, Memory, Operand, Width};
use super::registers::{R10, R11, RAX};
use super::{Generator, memory, selection};

/// How many steps of arithmetic a null check is carried past, to reach an access that can stand in for it.
const MAX_POSTPONEMENT: usize = 3;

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
        self.zero_flag = None;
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
        let (as_written, mirrored) = match predicate {
            Predicate::Equal => (Condition::EQUAL, Condition::EQUAL),
            Predicate::Less => (Condition::LESS, Condition::GREATER),
            Predicate::LessOrEqual => (!Condition::GREATER, !Condition::LESS),
            Predicate::Below => (Condition::BELOW, Condition::ABOVE),
        };
        let load = selection::read_by(self.function, left).filter(|_| self.is_absorbed(left));
        let (first, second, is_swapped) = self.pair(left, right);
        self.code.cmp(load.map_or(self.width(left), memory::width_of), first, second);
        if is_swapped { mirrored } else { as_written }
    }

    /// Says that the current step leaves the zero flag set if its result is zero. Saving a value does not change that.
    pub(super) fn note_zero_flag(&mut self) {
        self.zero_flag = Some(self.step);
    }

    /// A step that is no exit is followed by one of the same block.
    fn is_in_zero_flag(&self, value: Value) -> bool {
        self.zero_flag.is_some_and(|last| (last.value, last.position + 1) == (value, self.step.position))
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

    pub(super) fn check(&mut self, expected: bool, failure: Helper, arguments: &[Value]) {
        let object =
            self.tested_for_null(arguments[0]).filter(|_| (expected, failure) == (false, Helper::ThrowNullPointer));
        if !object.is_some_and(|object| self.check_null_implicitly(object)) {
            let holds = self.condition(arguments[0]);
            self.out_of_line_if(holds.is(!expected), |this| this.throw(failure, &arguments[1..]));
        }
    }

    fn tested_for_null(&self, condition: Value) -> Option<Value> {
        let test = &self.function[condition];
        let is_null_test = self.is_absorbed(condition)
            && test.op == Op::Test(Predicate::Equal)
            && self.function.constant(test.arguments[1]) == Some(Const::Null);
        is_null_test.then(|| test.arguments[0]).filter(|&object| !self.is_absorbed(object))
    }

    /// Reading through null faults. Usually the next step does that anyway, or is a call that checks. If not, a read
    /// for the purpose is the smallest check, but it may miss the cache.
    fn check_null_implicitly(&mut self, object: Value) -> bool {
        let (function, end) = (self.function, self.lifetimes.blocks[self.step.block.index()].positions.end);
        let upcoming = &self.lifetimes.steps[self.step.position as usize + 1..end as usize];
        let is_dispatch = |next: Value| {
            matches!(function[next].op, Op::Call(Callee::Selected(..)))
                && (function[next].arguments[0], function[next].frame) == (object, function[self.step.value].frame)
        };
        if upcoming[0].value.is_some_and(is_dispatch) {
            return true;
        }
        let mut upcoming = upcoming.iter().take(MAX_POSTPONEMENT + 1).map(|step| step.value);
        let next = upcoming.find(|value| !value.is_some_and(|value| self.is_harmless(value)));
        let next = next.and_then(|value| value.or(self.branch_condition()));
        if next.and_then(|next| self.first_touched_by(next)) == Some(object) {
            self.fault_if_null();
        } else if self.lifetimes.flow.is_busy(self.step.block) {
            return false;
        } else {
            let object = self.register(object);
            self.fault_if_null();
            self.code.test(Width::Dword, Memory::at(object, 0), RAX.into());
        }
        true
    }

    fn branch_condition(&self) -> Option<Value> {
        let Exit::Branch { condition, .. } = self.function[self.step.block].exit else { return None };
        Some(condition).filter(|&it| self.is_absorbed(it))
    }

    /// Whether a step touches no memory but the frame, and does not mind coming before a null check.
    fn is_harmless(&self, value: Value) -> bool {
        let instruction = &self.function[value];
        matches!(instruction.op, Op::Arithmetic(_) | Op::Convert(_) | Op::Negate)
            && !instruction.arguments.iter().any(|&it| self.is_absorbed(it) || self.is_float(it))
    }

    /// The object that a step begins by reading or writing near the start of.
    fn first_touched_by(&self, value: Value) -> Option<Value> {
        let instruction = &self.function[value];
        let stored = if let Op::Store(access) = instruction.op { Some(access) } else { None };
        let mut absorbed = instruction.arguments.iter().copied().filter(|&it| self.is_absorbed(it));
        match stored.or(selection::read_by(self.function, value)).map(|access| access.location) {
            Some(Location::Field { offset, .. } | Location::Header(offset)) if offset < NULL_PAGE_SIZE => {
                Some(instruction.arguments[0])
            }
            Some(_) => None,
            None => self.first_touched_by(absorbed.next()?),
        }
    }
}
