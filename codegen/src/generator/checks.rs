//! Checks. Most of those for null are left to the processor, which faults.

use jaot_abi::calls::{Helper, NULL_PAGE_SIZE};
use jaot_ir::{Callee, Const, Exit, Location, Op, Predicate, Value};

use super::{Backend, Generator};
use crate::selection;

/// How many steps of arithmetic a null check is carried past, to reach an access that can stand in for it.
const MAX_POSTPONEMENT: usize = 3;

impl<B: Backend> Generator<'_, B> {
    pub(super) fn check(&mut self, expected: bool, failure: Helper, arguments: &[Value]) {
        let object =
            self.tested_for_null(arguments[0]).filter(|_| (expected, failure) == (false, Helper::ThrowNullPointer));
        if !object.is_some_and(|object| self.check_null_implicitly(object)) {
            let holds = B::condition(self, arguments[0]);
            self.out_of_line_if(if expected { !holds } else { holds }, |this| this.throw(failure, &arguments[1..]));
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
            B::touch(&mut self.code, object);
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
