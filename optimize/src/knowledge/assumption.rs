//! What follows from the outcome of a condition, and from an instruction's not having thrown.

use jaot_classfile::{Kind, Operator};
use jaot_ir::{Const, Function, Instance, Op, Predicate, Range, Symbol, Type, TypeTest, Value, Where};

use super::{Fact, Knowledge};

/// How many instructions back a conclusion is followed.
const MAX_DEPTH: u32 = 3;

impl Knowledge<'_> {
    pub(super) fn assume_completed(&mut self, function: &Function, value: Value) {
        let instruction = &function[value];
        match instruction.op {
            Op::Check { expected, .. } => self.assume(function, instruction.arguments[0], expected),
            Op::Initialize(class) => self.establish(Fact::Initialized(class), true),
            Op::NewArray(_) => self.confine(function, instruction.arguments[1], Range::LENGTH, 0),
            _ => {}
        }
    }

    /// From here on the `int` is nonzero, or else zero.
    pub(super) fn assume(&mut self, function: &Function, condition: Value, holds: bool) {
        if holds {
            self.exclude(function, condition, 0);
        } else {
            self.confine(function, condition, Range::only(0), 0);
        }
        match (function[condition].op, &function[condition].arguments[..]) {
            (Op::Test(predicate), &[left, right]) => match (predicate, function.kind(left)) {
                (_, Kind::Float | Kind::Double) => {}
                (Predicate::Equal, _) if holds => self.assume_equal(function, left, right),
                (Predicate::Equal, _) => self.assume_different(function, left, right),
                (Predicate::Below, _) => self.assume_below(function, left, right, holds),
                _ if holds => self.assume_less(function, left, right, predicate == Predicate::Less),
                _ => self.assume_less(function, right, left, predicate != Predicate::Less),
            },
            (Op::InstanceOf { test, if_null }, &[object]) => self.assume_instance(object, test, if_null, holds),
            _ => {}
        }
    }

    fn assume_instance(&mut self, object: Value, test: TypeTest, if_null: Option<bool>, holds: bool) {
        let may_be_null = if_null == Some(holds);
        if holds {
            let instance = Instance { class: test.class, is_exact: test.look == Where::Identity, may_be_null };
            self.narrow(object, instance.into());
        } else if !may_be_null {
            self.narrow(object, Type::NON_NULL);
        }
        self.establish(Fact::Instance(object, test.class), holds);
    }

    fn assume_equal(&mut self, function: &Function, left: Value, right: Value) {
        let types = [left, right].map(|value| self.type_of(function, value));
        self.narrow(left, types[1]);
        self.narrow(right, types[0]);
        match (function[left].op, function.constant(right)) {
            (Op::ClassOf, Some(Const::Symbol(Symbol::Class(class)))) => {
                self.narrow(function[left].arguments[0], Type::exactly(class));
            }
            (_, None) if function.kind(left) == Kind::Int => {
                self.bound(function, left, right, 0);
                self.bound(function, right, left, 0);
            }
            _ => {}
        }
    }

    fn assume_different(&mut self, function: &Function, left: Value, right: Value) {
        for (value, other) in [(left, right), (right, left)] {
            match self.type_of(function, other) {
                Type::Null => self.narrow(value, Type::NON_NULL),
                Type::Integer(range) => range.single().into_iter().for_each(|it| self.exclude(function, value, it)),
                _ => {}
            }
        }
    }

    /// Unsigned numbers are in the order of signed ones if the larger is not negative.
    fn assume_below(&mut self, function: &Function, left: Value, right: Value, holds: bool) {
        let (smaller, larger) = if holds { (left, right) } else { (right, left) };
        if self.range(function, larger).min >= 0 {
            self.confine(function, smaller, Range::new(0, i64::MAX), 0);
            self.assume_less(function, smaller, larger, holds);
        }
    }

    fn assume_less(&mut self, function: &Function, smaller: Value, larger: Value, is_strict: bool) {
        let (gap, least, most) =
            (i64::from(is_strict), self.range(function, smaller).min, self.range(function, larger).max);
        self.confine(function, smaller, Range::new(i64::MIN, most.saturating_sub(gap)), 0);
        self.confine(function, larger, Range::new(least.saturating_add(gap), i64::MAX), 0);
        if function.kind(smaller) == Kind::Int {
            self.bound(function, smaller, larger, -gap);
        }
    }

    /// From here on the integer is not this number.
    fn exclude(&mut self, function: &Function, value: Value, number: i64) {
        let Range { min, max } = self.range(function, value);
        if number == min {
            self.confine(function, value, Range::new(min.saturating_add(1), max), 0);
        } else if number == max {
            self.confine(function, value, Range::new(min, max - 1), 0);
        } else if number == 0 && min < 0 && max > 0 {
            self.establish(Fact::NonZero(value), true);
        }
    }

    /// Narrows an integer to a range, and the integers that it was computed from accordingly.
    fn confine(&mut self, function: &Function, value: Value, range: Range, depth: u32) {
        let (instruction, old) = (&function[value], self.range(function, value));
        if old.is_within(range) {
            return;
        }
        let kind = function.kind(value);
        self.narrow(value, Type::integer(range, kind));
        let Some(new) = old.meet(range).filter(|_| depth < MAX_DEPTH) else { return };
        match (instruction.op, &instruction.arguments[..]) {
            // Subtracting undoes adding, even where that has wrapped around.
            (Op::Arithmetic(Operator::Add), &[base, amount]) if function.constant(amount).is_some() => {
                let before = super::ranges::arithmetic(Operator::Sub, kind, new, self.range(function, amount));
                self.confine(function, base, before, depth + 1);
            }
            (Op::Arithmetic(Operator::Or), parts) if new.min >= 0 => {
                parts.iter().for_each(|&part| self.confine(function, part, Range::new(0, new.max), depth + 1));
            }
            _ => {}
        }
    }
}
