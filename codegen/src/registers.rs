//! Which value each register holds.
//!
//! Taking a register never needs code: it is free, or it holds a copy of a [resident](super::lifetimes), or else its
//! value is crowded out and the function is generated again. `r10` and `r11` are never handed out, and serve within
//! one instruction.

use super::Generator;
use super::x86::Register::{self, *};
use super::x86::{Operand, Width};
use jaot_ir::{Const, Op, Value};

/// Those with the shortest encodings come first, and those for the first arguments last.
pub const ALLOCATABLE: [Register; 12] = [Rax, Rcx, Rdx, Rbx, Rsi, Rdi, R8, R9, R15, R14, R13, R12];

#[derive(Clone, Copy, Default)]
pub struct Holders([Option<Value>; 16]);

impl Holders {
    pub fn get(&self, register: Register) -> Option<Value> {
        self.0[register as usize]
    }

    pub fn set(&mut self, register: Register, value: impl Into<Option<Value>>) {
        self.0[register as usize] = value.into();
    }

    pub fn find(&self, value: Value) -> Option<Register> {
        ALLOCATABLE.into_iter().find(|&register| self.get(register) == Some(value))
    }

    pub fn iter(self) -> impl Iterator<Item = (Register, Value)> {
        ALLOCATABLE.into_iter().filter_map(move |register| Some((register, self.get(register)?)))
    }

    pub fn retain(&mut self, is_kept: impl Fn(Value) -> bool) {
        self.0 = self.0.map(|holder| holder.filter(|&value| is_kept(value)));
    }
}

#[derive(Default)]
pub struct Registers {
    pub holders: Holders,
    /// When each register was last used. Those that the current instruction needs have the current time.
    last_used: [u32; 16],
    time: u32,
}

/// One of several moves that happen at once.
pub struct Move {
    pub width: Width,
    pub target: Operand,
    pub source: Operand,
}

impl Generator<'_> {
    /// Starts an instruction, and keeps its inputs where they are.
    pub(super) fn begin(&mut self, inputs: impl Iterator<Item = Value>) {
        self.registers.time += 1;
        let holders = self.registers.holders;
        inputs.filter_map(|input| holders.find(input)).for_each(|register| self.pin(register));
    }

    pub(super) fn forget_dead_values(&mut self) {
        self.registers.holders.retain(|value| self.live.contains(value.index()));
    }

    fn pin(&mut self, register: Register) {
        self.registers.last_used[register as usize] = self.registers.time;
    }

    pub(super) fn width(&self, value: Value) -> Width {
        self.function.kind(value).into()
    }

    pub(super) fn slot(&self, value: Value) -> Operand {
        Rbp.at(-(self.slots.offsets[value.index()] as i32))
    }

    /// Where a value is to be had.
    pub(super) fn place(&self, value: Value) -> Operand {
        match self.function.constant(value) {
            Some(Const::Int(int)) => Operand::Number(int.into()),
            Some(Const::Long(long)) => Operand::Number(long),
            Some(Const::Null) => Operand::Number(0),
            Some(Const::Symbol(symbol)) => Operand::Absolute(symbol),
            Some(Const::Float(_) | Const::Double(_)) => unreachable!("floats are not supported"),
            None => self.registers.holders.find(value).map_or_else(|| self.slot(value), Operand::from),
        }
    }

    /// A place that any instruction can read.
    pub(super) fn operand(&mut self, value: Value) -> Operand {
        Some(self.place(value)).filter(|it| !it.is_wide_number()).unwrap_or_else(|| self.register(value).into())
    }

    /// A register with the value, which must stay as it is.
    pub(super) fn register(&mut self, value: Value) -> Register {
        let place = self.place(value);
        if let Operand::Register(register) = place {
            return register;
        }
        let register = self.take(self.preference(value));
        self.code.mov(self.width(value), register, place);
        self.registers.holders.set(register, (!place.is_constant()).then_some(value));
        register
    }

    /// A register with an `int` that is not negative, fit for use in an address.
    pub(super) fn unsigned(&mut self, value: Value) -> Register {
        let came_from_outside = self.function[value].op == Op::Parameter || self.is_call_result(value);
        let may_have_garbage = came_from_outside && self.registers.holders.find(value).is_some();
        let register = self.register(value);
        if may_have_garbage {
            self.code.extend(Width::Dword, false, register, register);
        }
        register
    }

    fn is_call_result(&self, value: Value) -> bool {
        super::lifetimes::clobbers_registers(self.function[value].op)
    }

    /// A register for the result that is none of the inputs'.
    pub(super) fn fresh(&mut self) -> Register {
        self.take(self.preference(self.current))
    }

    /// A register for a result that is written only once all inputs have been read.
    pub(super) fn result(&mut self) -> Register {
        self.forget_dead_values();
        self.registers.time += 1;
        self.fresh()
    }

    /// A register for the result that starts as a copy of `value`.
    pub(super) fn copy_of(&mut self, value: Value) -> Register {
        let place = self.place(value);
        let register = match place {
            Operand::Register(register) if !self.live.contains(value.index()) => register,
            _ => self.fresh(),
        };
        self.code.mov(self.width(value), register, place);
        register
    }

    /// Takes a particular register, before any input has been fetched.
    pub(super) fn claim(&mut self, register: Register) {
        self.pin(register);
        if let Some(value) = self.registers.holders.get(register) {
            self.registers.holders.set(register, None);
            if !self.lifetimes.is_resident(value) {
                let other = self.take(None);
                self.code.mov(self.width(value), other, register);
                self.registers.holders.set(other, value);
            }
        }
    }

    fn take(&mut self, preference: Option<Register>) -> Register {
        let Registers { holders, last_used, time } = self.registers;
        let cost = |&register: &Register| {
            holders.get(register).map(|it| (!self.lifetimes.is_resident(it), last_used[register as usize]))
        };
        let candidates = preference.into_iter().chain(ALLOCATABLE).filter(|&it| last_used[it as usize] != time);
        // A call is about to overwrite the preferred one, so a copy that it holds is hardly a loss.
        let register = candidates.min_by_key(|it| cost(it).filter(|&(is_only, _)| is_only || Some(*it) != preference));
        let register = register.expect("no instruction needs every register");
        self.crowded_out.extend(holders.get(register).filter(|&it| !self.lifetimes.is_resident(it)));
        self.registers.holders.set(register, None);
        self.pin(register);
        register
    }

    /// Makes the current instruction's result known.
    pub(super) fn define(&mut self, register: Register) {
        self.registers.holders.set(register, self.current);
        self.save_if_resident(self.current, register);
    }

    pub(super) fn save_if_resident(&mut self, value: Value, register: Register) {
        if self.lifetimes.is_resident(value) {
            self.code.mov(self.width(value), self.slot(value), register);
        }
    }

    pub(super) fn move_of(&self, value: Value, target: impl Into<Operand>) -> Move {
        Move { width: self.width(value), target: target.into(), source: self.place(value) }
    }

    pub(super) fn move_all(&mut self, mut moves: Vec<Move>) {
        moves.retain(|it| it.target != it.source);
        while let Some(first) = moves.first() {
            if let Some(free) = moves.iter().position(|it| moves.iter().all(|other| other.source != it.target)) {
                let Move { width, target, source } = moves.swap_remove(free);
                self.code.mov(width, target, source);
            } else {
                // Only cycles are left.
                let blocked = first.target;
                self.code.mov(Width::Qword, R10, blocked);
                moves.iter_mut().filter(|it| it.source == blocked).for_each(|it| it.source = R10.into());
            }
        }
    }
}
