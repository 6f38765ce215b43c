//! Values as the operands of instructions.

use jaot_ir::{Const, Value};

use super::encoding::{Memory, Operand, Width};
use super::registers::{RBP, RSP};
use super::{Generator, patterns};
use crate::allocator::Place;
use crate::generator::Frame;
use crate::selection;

impl Generator<'_> {
    pub(super) fn width(&self, value: Value) -> Width {
        self.function.kind(value).into()
    }

    /// Where a value is to be had that is not absorbed.
    pub(super) fn place(&self, value: Value) -> Operand {
        self.operand_at(self.allocator.place(value))
    }

    /// A place that any instruction can read. It is in memory for an absorbed load.
    pub(super) fn operand(&mut self, value: Value) -> Operand {
        if !self.is_absorbed(value) {
            let is_usable = |place: &Operand| !place.is_wide_number() || self.is_float(value);
            return Some(self.place(value)).filter(is_usable).unwrap_or_else(|| self.register(value).into());
        }
        let arguments = &self.function[value].arguments;
        match selection::read_by(self.function, value) {
            Some(access) => self.address(access, arguments),
            None => self.place(patterns::widened_symbol(self.function, value).expect("nothing else is an operand")),
        }
    }

    /// An operand that is not a constant.
    pub(super) fn variable(&mut self, value: Value) -> Operand {
        if self.function.constant(value).is_some() { self.register(value).into() } else { self.operand(value) }
    }

    /// A floating-point constant is a number with its bits.
    pub(super) fn operand_at(&self, place: Place) -> Operand {
        match place {
            Place::Register(register) => register.into(),
            Place::Slot(slot) => Memory::at(RBP, self.frame.slot_offset(slot)),
            Place::Incoming(index) => Memory::at(RBP, Frame::incoming_offset(index)),
            Place::Outgoing(index) => Memory::at(RSP, Frame::outgoing_offset(index)),
            Place::Constant(value) => match self.function.constant(value).expect("it is a constant") {
                Const::Int(int) => Operand::Number(int.into()),
                Const::Long(long) => Operand::Number(long),
                Const::Float(bits) => Operand::Number((bits as i32).into()),
                Const::Double(bits) => Operand::Number(bits as i64),
                Const::Null => Operand::Number(0),
                Const::Symbol(symbol) => Operand::Absolute(symbol),
            },
        }
    }
}
