//! The registers, and what the [calling conventions](jaot_abi::calls) do with them.

use jaot_abi::calls::FLOAT_ARGUMENT_REGISTERS;

use super::X86_64;
use crate::allocator::{BankRegisters, Register, RegisterSet};
use crate::convention::{Convention, Registers};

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
const XMM: [Register; 16] = Register(FIRST_XMM).onwards();
pub const XMM15: Register = XMM[15];
const ALL_XMM: RegisterSet = RegisterSet::of(&XMM);
const FLOATS: &[Register] = XMM.split_at(FLOAT_ARGUMENT_REGISTERS).0;

pub const RECEIVER: Register = R12;
pub const TARGET: Register = RBX;

impl Registers for X86_64 {
    /// `r10`, `r11` and `xmm15` are never handed out, and serve within one step. Of the others, those with the shortest
    /// encodings come first, and those for the first arguments last.
    const BANKS: &[BankRegisters; 2] = &[
        BankRegisters {
            allocatable: &[RAX, RCX, RDX, RBX, RSI, RDI, R8, R9, R15, R14, R13, R12],
            scratch: R10,
            result: RAX,
        },
        BankRegisters { allocatable: XMM.split_at(15).0, scratch: XMM15, result: XMM[0] },
    ];

    const JAVA: &Convention = &Convention {
        integers: &[RECEIVER, R13, R14, R15, RDI, RSI, RDX, RCX, R8, R9, R11, RAX],
        floats: FLOATS,
        overwritten: RegisterSet::ALL,
    };
    const C: &Convention = &Convention {
        integers: &[RDI, RSI, RDX, RCX, R8, R9],
        floats: FLOATS,
        overwritten: RegisterSet::of(&[RAX, RCX, RDX, RSI, RDI, R8, R9]).union(ALL_XMM),
    };
    const HELPER: &Convention =
        &Convention { integers: &[RDI, RSI, RDX], floats: &[], overwritten: RegisterSet::EMPTY };
    const ROUTINE: &Convention = &Convention { integers: &[R10, R11], floats: &[], overwritten: ALL_XMM };

    const TARGET: Register = TARGET;
    const RUNTIME_RESULT: Register = R11;
    const MOVE_OFFSETS: [Register; 2] = [RAX, RCX];
}

pub fn is_xmm(register: Register) -> bool {
    register.0 >= FIRST_XMM
}

/// What stands for a register in an instruction.
pub fn number(register: Register) -> u8 {
    register.0 % FIRST_XMM
}
