//! Registers and the other places of values, in terms that suit any processor.

use jaot_classfile::Kind;
use jaot_ir::Value;

const MAX_REGISTERS: usize = u64::BITS as usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Register(pub u8);

impl Register {
    /// This one and those that follow it.
    pub const fn onwards<const COUNT: usize>(self) -> [Self; COUNT] {
        let (mut all, mut index) = ([self; COUNT], 0);
        while index < COUNT {
            all[index].0 += index as u8;
            index += 1;
        }
        all
    }
}

/// The two sorts of register. As a number it is an index into arrays of two.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bank {
    Integer,
    Float,
}

impl From<Kind> for Bank {
    fn from(kind: Kind) -> Self {
        if matches!(kind, Kind::Float | Kind::Double) { Self::Float } else { Self::Integer }
    }
}

/// What a processor has of one bank.
pub struct BankRegisters {
    /// Those to take first come first.
    pub allocatable: &'static [Register],
    /// For breaking a cycle of moves.
    pub scratch: Register,
    /// Where a function leaves its result.
    pub result: Register,
}

/// Memory comes first in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// One of the frame's slots, by number.
    Slot(u32),
    /// Among the arguments on the stack: the function's own, and those of a call that it makes.
    Incoming(u32),
    Outgoing(u32),
    Register(Register),
    /// The value is a constant, which is made again wherever it is needed.
    Constant(Value),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct RegisterSet(u64);

impl RegisterSet {
    pub const EMPTY: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);

    pub const fn of(mut registers: &[Register]) -> Self {
        let mut bits = 0;
        while let [first, rest @ ..] = registers {
            (bits, registers) = (bits | 1 << first.0, rest);
        }
        Self(bits)
    }

    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn contains(self, register: Register) -> bool {
        self.0 >> register.0 & 1 != 0
    }

    pub fn set(&mut self, register: Register, is_member: bool) {
        self.0 = self.0 & !(1 << register.0) | u64::from(is_member) << register.0;
    }

    pub fn iter(mut self) -> impl Iterator<Item = Register> {
        std::iter::from_fn(move || {
            let first = (self != Self::EMPTY).then(|| Register(self.0.trailing_zeros() as u8))?;
            self.set(first, false);
            Some(first)
        })
    }
}

/// Which value each register holds. No value is in two. A live value that is in none is in its slot.
#[derive(Clone)]
pub struct Holdings {
    values: [Value; MAX_REGISTERS],
    occupied: RegisterSet,
    /// Those whose value is in its slot as well.
    saved: RegisterSet,
}

impl Default for Holdings {
    fn default() -> Self {
        let (occupied, saved) = Default::default();
        Self { values: [Value::from_index(0); MAX_REGISTERS], occupied, saved }
    }
}

impl Holdings {
    pub fn get(&self, register: Register) -> Option<Value> {
        self.occupied.contains(register).then(|| self.values[usize::from(register.0)])
    }

    pub fn is_free(&self, register: Register) -> bool {
        !self.occupied.contains(register)
    }

    pub fn is_saved(&self, register: Register) -> bool {
        self.saved.contains(register)
    }

    pub fn occupied(&self) -> RegisterSet {
        self.occupied
    }

    pub fn hold(&mut self, register: Register, value: Value, is_saved: bool) {
        self.values[usize::from(register.0)] = value;
        self.occupied.set(register, true);
        self.saved.set(register, is_saved);
    }

    pub fn release(&mut self, register: Register) {
        self.occupied.set(register, false);
    }

    pub fn iter(&self) -> impl Iterator<Item = (Register, Value)> {
        self.occupied.iter().map(|register| (register, self.values[usize::from(register.0)]))
    }

    pub fn find(&self, value: Value) -> Option<Register> {
        self.iter().find(|&(_, held)| held == value).map(|(register, _)| register)
    }

    /// Whether a live value is in its slot.
    pub fn has_saved(&self, value: Value) -> bool {
        self.find(value).is_none_or(|register| self.is_saved(register))
    }
}
