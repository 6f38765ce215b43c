//! Comparisons, subtype tests and checks, as jumps.

use std::mem::offset_of;

use jaot_abi::calls::{Helper, NULL_PAGE_SIZE, routine};
use jaot_abi::record::{ClassRecord, Secondary};

use super::Generator;
use super::assembler::Label;
use super::x86::Register::{R10, R11, Rax};
use super::x86::{Condition, Operand, Width};
use jaot_ir::{Callee, Const, Location, Op, Predicate, Symbol, TypeTest, Value, Where};

impl Generator<'_> {
    /// Jumps if whether the condition is nonzero is as `expected`.
    pub(super) fn jump_on(&mut self, condition: Value, expected: bool, target: Label) {
        if self.lifetimes.is_deferred(condition) {
            return self.evaluate(condition, expected, target);
        }
        let operand = self.variable(condition);
        self.code.cmp(Width::Dword, operand, Operand::Number(0));
        self.code.jump_if(Condition::EQUAL.is(!expected), target);
    }

    /// Computes a condition that is needed as a number.
    pub(super) fn truth_value(&mut self) {
        let instruction = &self.function[self.current];
        if let Op::Test(predicate) = instruction.op {
            let condition = self.test(predicate, instruction.arguments[0], instruction.arguments[1]);
            let target = self.result();
            self.code.set_if(condition, target);
            self.code.extend(Width::Byte, false, target, target);
            return self.define(target);
        }
        let (target, done) = (self.fresh(), self.code.label());
        self.code.mov(Width::Dword, target, Operand::Number(0));
        self.evaluate(self.current, false, done);
        self.code.mov(Width::Dword, target, Operand::Number(1));
        self.code.bind(done);
        self.define(target);
    }

    fn evaluate(&mut self, condition: Value, expected: bool, target: Label) {
        let (arguments, onward) = (&self.function[condition].arguments, self.code.label());
        let holds = match self.function[condition].op {
            Op::Test(predicate) => self.test(predicate, arguments[0], arguments[1]),
            Op::InstanceOf { test, if_null } => {
                self.instance_of(arguments[0], test, if_null.map(|it| if it == expected { target } else { onward }))
            }
            _ => {
                self.code.mov(Width::Qword, R10, self.place(arguments[0]));
                self.code.mov(Width::Qword, R11, self.place(arguments[1]));
                self.code.call(Symbol::Runtime(routine::IS_STORABLE));
                Condition::EQUAL
            }
        };
        self.code.jump_if(holds.is(expected), target);
        self.code.bind(onward);
    }

    /// A place that is not a constant.
    fn variable(&mut self, value: Value) -> Operand {
        Some(self.place(value)).filter(|it| !it.is_constant()).unwrap_or_else(|| self.register(value).into())
    }

    fn test(&mut self, predicate: Predicate, left: Value, right: Value) -> Condition {
        let (as_written, mirrored) = match predicate {
            Predicate::Equal => (Condition::EQUAL, Condition::EQUAL),
            Predicate::Less => (Condition::LESS, Condition::GREATER),
            Predicate::LessOrEqual => (!Condition::GREATER, !Condition::LESS),
            Predicate::Below => (Condition::BELOW, Condition::ABOVE),
        };
        let (left, right, condition) =
            if self.place(left).is_constant() { (right, left, mirrored) } else { (left, right, as_written) };
        let second = self.operand(right);
        let first = match second {
            Operand::Memory { .. } => self.register(left).into(),
            _ => self.variable(left),
        };
        self.code.cmp(self.width(left), first, second);
        condition
    }

    fn instance_of(&mut self, object: Value, test: TypeTest, if_null: Option<Label>) -> Condition {
        let (object, target) = (self.register(object), Operand::Absolute(Symbol::Class(test.class)));
        if let Some(label) = if_null {
            self.code.cmp(Width::Qword, object, Operand::Number(0));
            self.code.jump_if(Condition::EQUAL, label);
        }
        let class = self.header_of(object);
        if test.look != Where::Identity {
            self.code.mov(Width::Dword, R10, class);
        }
        let candidate = match test.look {
            Where::Identity => class,
            Where::Display(depth) => R10.at(offset_of!(ClassRecord, display) + 4 * depth as usize),
            Where::Secondaries => {
                self.code.find_secondary(R11, R10, test.class);
                R11.at(offset_of!(Secondary, class))
            }
            Where::Components => {
                self.code.mov(Width::Dword, R11, target);
                self.code.call(Symbol::Runtime(routine::IS_SUBTYPE));
                return Condition::EQUAL;
            }
        };
        self.code.cmp(Width::Dword, candidate, target);
        Condition::EQUAL
    }

    pub(super) fn check(&mut self, expected: bool, failure: Helper, arguments: &[Value]) {
        if let Some(object) = self.tested_for_null(arguments[0])
            && (expected, failure) == (false, Helper::ThrowNullPointer)
        {
            return self.null_check(object);
        }
        let failed = self.code.label();
        self.jump_on(arguments[0], !expected, failed);
        self.out_of_line(failed, |this| this.throw(failure, &arguments[1..]));
    }

    fn tested_for_null(&self, condition: Value) -> Option<Value> {
        let test = &self.function[condition];
        let is_null_test = self.lifetimes.is_deferred(condition)
            && test.op == Op::Test(Predicate::Equal)
            && self.function.constant(test.arguments[1]) == Some(Const::Null);
        is_null_test.then(|| test.arguments[0])
    }

    /// Reading through null faults. Usually the next instruction does that anyway, or is a call that checks.
    fn null_check(&mut self, object: Value) {
        let frame = self.function[self.current].frame;
        let next = self.upcoming.iter().copied().find(|&it| !self.lifetimes.is_deferred(it));
        if next.map(|next| &self.function[next]).is_some_and(|next| {
            matches!(next.op, Op::Call(Callee::Selected(..))) && (next.arguments[0], next.frame) == (object, frame)
        }) {
            return;
        }
        self.pending_null_check = frame;
        if next.and_then(|next| self.first_touched_by(next)) != Some(object) {
            let object = self.register(object);
            self.fault_if_null(self.handler);
            self.code.test(Width::Dword, object.at(0), Rax);
        }
    }

    /// The object that an instruction begins by reading or writing near the start of.
    fn first_touched_by(&self, value: Value) -> Option<Value> {
        let instruction = &self.function[value];
        match instruction.op {
            Op::Length | Op::ClassOf | Op::InstanceOf { if_null: None, .. } => Some(instruction.arguments[0]),
            Op::Load(access) | Op::Store(access) => match access.location {
                Location::Field { offset, .. } if offset < NULL_PAGE_SIZE => Some(instruction.arguments[0]),
                _ => None,
            },
            Op::Check { .. } if self.lifetimes.is_deferred(instruction.arguments[0]) => {
                self.first_touched_by(instruction.arguments[0])
            }
            _ => None,
        }
    }
}
