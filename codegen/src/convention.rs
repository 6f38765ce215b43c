//! What the [calling conventions](jaot_abi::calls) do with a processor's registers.

use jaot_classfile::Kind;

use crate::allocator::{Bank, BankRegisters, Place, Register, RegisterSet};

/// A processor's registers, by their roles. A general register has the number that stands for it in instructions.
pub trait Registers {
    const BANKS: &[BankRegisters; 2];

    const JAVA: &Convention;
    const C: &Convention;
    const HELPER: &Convention;
    const ROUTINE: &Convention;

    /// Holds the target of an indirect call. No argument goes in it.
    const TARGET: Register;
    /// Where a helper or a routine leaves its result.
    const RUNTIME_RESULT: Register;
    /// Two that C overwrites and `memmove` does not take, for the offsets of a [move](jaot_ir::Op::Move).
    const MOVE_OFFSETS: [Register; 2];
}

pub struct Convention {
    pub integers: &'static [Register],
    pub floats: &'static [Register],
    /// What a call overwrites besides the registers of its arguments.
    pub overwritten: RegisterSet,
}

impl Convention {
    /// Where arguments of these kinds go. `on_stack` makes the place for each that no register is left for.
    pub fn places(&self, kinds: impl Iterator<Item = Kind>, on_stack: fn(u32) -> Place) -> impl Iterator<Item = Place> {
        let (mut left, mut stacked) = ([self.integers.iter(), self.floats.iter()], 0);
        kinds.map(move |kind| match left[Bank::from(kind) as usize].next() {
            Some(&register) => Place::Register(register),
            None => {
                stacked += 1;
                on_stack(stacked - 1)
            }
        })
    }
}
