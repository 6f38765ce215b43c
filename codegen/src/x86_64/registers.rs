//! The registers, and what the [calling conventions](jaot_abi::calls) do with them.

use jaot_classfile::Kind;

use crate::allocator::{Bank, BankRegisters, Place, Register, RegisterSet};

pub const RAX: Register = Register(0);
pub const RCX: Register = Register(1);
pub const RDX: Register = Register(2);
pub const RBX: Register = Register(3);
pub const RSP: Register = Register(4);
pub const RBP: Register = Register(5);
pub const RSI: Register = Register(6);
pub const RDI: Register = Register(7);
pub const R8: Register = Register(8);
pub const R9: Register = Register(9);
pub const R10: Register = Register(10);
pub const R11: Register = Register(11);
pub const R12: Register = Register(12);
pub const R13: Register = Register(13);
pub const R14: Register = Register(14);
pub const R15: Register = Register(15);

const FIRST_XMM: u8 = 16;
const XMM: [Register; 16] = {
    let (mut all, mut number) = ([RAX; 16], 0);
    while number < all.len() {
        all[number] = Register(FIRST_XMM + number as u8);
        number += 1;
    }
    all
};
pub const XMM15: Register = XMM[15];
pub const ALL_XMM: RegisterSet = RegisterSet::of(&XMM);

/// `r10`, `r11` and `xmm15` are never handed out, and serve within one step. Of the others, those with the shortest
/// encodings come first, and those for the first arguments last.
pub static BANKS: [BankRegisters; 2] = [
    BankRegisters {
        allocatable: &[RAX, RCX, RDX, RBX, RSI, RDI, R8, R9, R15, R14, R13, R12],
        scratch: R10,
        result: RAX,
    },
    BankRegisters { allocatable: XMM.split_at(15).0, scratch: XMM15, result: XMM[0] },
];

pub fn is_xmm(register: Register) -> bool {
    register.0 >= FIRST_XMM
}

/// What stands for a register in an instruction.
pub fn number(register: Register) -> u8 {
    register.0 % FIRST_XMM
}

pub struct Convention {
    integers: &'static [Register],
    /// What a call overwrites besides the registers of its arguments.
    pub overwritten: RegisterSet,
}

pub const JAVA: Convention = Convention {
    integers: &[RECEIVER, R13, R14, R15, RDI, RSI, RDX, RCX, R8, R9, R11, RAX],
    overwritten: RegisterSet::ALL,
};
pub const C: Convention = Convention {
    integers: &[RDI, RSI, RDX, RCX, R8, R9],
    overwritten: RegisterSet::of(&[RAX, RCX, RDX, RSI, RDI, R8, R9]).union(ALL_XMM),
};
pub const HELPER: Convention = Convention { integers: &[RDI, RSI, RDX], overwritten: RegisterSet::EMPTY };
pub const ROUTINE: Convention = Convention { integers: &[R10, R11], overwritten: ALL_XMM };

pub const RECEIVER: Register = R12;
/// Holds the target of an indirect call. No argument goes in it.
pub const TARGET: Register = RBX;

impl Convention {
    /// Where arguments of these kinds go. `on_stack` makes the place for each that no register is left for.
    pub fn places(&self, kinds: impl Iterator<Item = Kind>, on_stack: fn(u32) -> Place) -> impl Iterator<Item = Place> {
        let floats: &'static [Register] = &XMM[..jaot_abi::calls::FLOAT_ARGUMENT_REGISTERS];
        let (mut left, mut stacked) = ([self.integers.iter(), floats.iter()], 0);
        kinds.map(move |kind| match left[Bank::from(kind) as usize].next() {
            Some(&register) => Place::Register(register),
            None => {
                stacked += 1;
                on_stack(stacked - 1)
            }
        })
    }
}
