//! Values as the operands of instructions, and their moves between places.

use jaot_classfile::Storage;
use jaot_ir::{Const, Value};

use super::accesses::Address;
use super::encoding::{Extension, Operand, Width};
use super::registers::{FP, SP, X17, ZERO};
use super::{Assembler, Generator, patterns};
use crate::allocator::{Move, Place, Register};
use crate::generator::Frame;

impl Generator<'_> {
    pub(super) fn width(&self, value: Value) -> Width {
        self.function.kind(value).into()
    }

    pub(super) fn constant(&self, value: Value) -> Option<Operand> {
        Some(match self.function.constant(value)? {
            Const::Int(int) => Operand::Number(int.into()),
            Const::Long(long) => Operand::Number(long),
            Const::Float(bits) => Operand::Number(bits.into()),
            Const::Double(bits) => Operand::Number(bits as i64),
            Const::Null => Operand::Number(0),
            Const::Symbol(symbol) => Operand::Absolute(symbol),
        })
    }

    pub(super) fn is_zero(&self, value: Value) -> bool {
        self.constant(value) == Some(Operand::Number(0))
    }

    /// The last operand of an instruction for integers. If it is absorbed, it is a shift or an extension.
    pub(super) fn operand(&mut self, value: Value) -> Operand {
        if !self.is_absorbed(value) {
            return self.constant(value).unwrap_or_else(|| self.register(value).into());
        }
        match patterns::shifted(self.function, value) {
            Some((source, shift, distance)) => Operand::Shifted(self.register(source), shift, distance),
            None => Operand::Extended(self.register(self.function[value].arguments[0]), Extension::SignedInt, 0),
        }
    }

    /// For an instruction that takes the zero register.
    pub(super) fn register_or_zero(&mut self, value: Value) -> Register {
        if self.is_zero(value) { ZERO } else { self.register(value) }
    }

    /// Generates a step that reads each of these from a register before it writes its result.
    pub(super) fn compute<const COUNT: usize>(
        &mut self,
        inputs: [Value; COUNT],
        write: impl FnOnce(&mut Assembler, Register, [Register; COUNT]),
    ) {
        let (sources, target) = (inputs.map(|input| self.register(input)), self.result());
        write(&mut self.code, target, sources);
        self.define(target);
    }

    /// What goes to memory from anywhere but a register passes through `x17`. A slot has all 64 bits of its register, so
    /// that any two slots can be moved as a pair.
    pub(super) fn copy(&mut self, Move { kind, target, source }: Move) {
        let width = Width::from(kind);
        let register = match (target, source) {
            _ if target == source => return,
            (Place::Register(register), _) | (_, Place::Register(register)) => register,
            (_, Place::Constant(value)) if self.is_zero(value) => ZERO,
            _ => X17,
        };
        match source {
            _ if register == ZERO => {}
            Place::Register(source) => self.code.mov(width, register, source),
            Place::Constant(value) => self.code.mov(width, register, self.constant(value).expect("it is a constant")),
            Place::Incoming(_) if width == Width::W => self.code.load(Storage::Int, register, self.in_frame(source)),
            _ => self.code.load(Storage::Long, register, self.in_frame(source)),
        }
        if !matches!(target, Place::Register(_)) {
            self.code.store(Storage::Long, register, self.in_frame(target));
        }
    }

    fn in_frame(&self, place: Place) -> Address {
        match place {
            Place::Slot(slot) => Address::Offset(FP, self.frame.slot_offset(slot)),
            Place::Incoming(index) => Address::Offset(FP, Frame::incoming_offset(index)),
            Place::Outgoing(index) => Address::Offset(SP, Frame::outgoing_offset(index)),
            Place::Register(_) | Place::Constant(_) => unreachable!("{place:?} is not in memory"),
        }
    }
}
