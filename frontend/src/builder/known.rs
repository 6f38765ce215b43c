//! Objects that the [run](crate::Run) has shown, and what follows from knowing them.

use jaot_classfile::{Operator, Storage};
use jaot_ir::{Access, Const, Location, Symbol, Value};

use super::Builder;
use crate::operand::Operand;
use crate::{Class, Known, ObjectId, Run};

impl<'e, C: Class> Builder<'e, C> {
    pub fn known_operand(&mut self, known: Known<C>) -> Operand<C> {
        match known {
            Known::Const(constant) => self.constant_operand(constant),
            Known::Mirror(of) => self.mirror(of),
        }
    }

    pub fn known_object(&self, value: Value) -> Option<ObjectId> {
        let run = self.environment.run()?;
        match self.function.constant(value) {
            Some(Const::Symbol(Symbol::Object(_, object))) => Some(object),
            _ => run.mirror(self.mirrored_type(value)?),
        }
    }

    /// Asks the run about a value, if that is a known object.
    pub fn ask_about<T>(&self, value: Value, ask: impl FnOnce(&'e dyn Run<C>, ObjectId) -> Option<T>) -> Option<T> {
        ask(self.environment.run()?, self.known_object(value)?)
    }

    /// Notes that control has come where the counts said that it would not.
    pub fn count_surprise(&mut self) {
        if self.environment.run().is_some_and(Run::is_provisional) {
            self.increment(Symbol::Surprises);
        }
    }

    /// Threads that race here lose counts.
    pub fn increment(&mut self, counter: Symbol) {
        let counter = Access::plain(Location::Static { block: counter, offset: 0 }, Storage::Long);
        let (old, one) = (self.load(counter, &[]), self.long(1));
        let new = self.arithmetic(Operator::Add, old, one);
        self.store(counter, &[], new);
    }
}
