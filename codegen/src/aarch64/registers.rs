//! The registers, and what the [calling conventions](jaot_abi::processor::aarch64) do with them.

use jaot_abi::calls::FLOAT_ARGUMENT_REGISTERS;

use super::Aarch64;
use crate::allocator::{BankRegisters, Register, RegisterSet};
use crate::convention::{Convention, Registers};

const FIRST_VECTOR: u8 = 32;
const X: [Register; 32] = Register(0).onwards();
const V: [Register; 32] = Register(FIRST_VECTOR).onwards();

/// This and the next three are never handed out, and serve within one step.
pub const X8: Register = X[8];
/// The assembler takes it for a constant or an address that does not fit in its instruction.
pub const X16: Register = X[16];
pub const X17: Register = X[17];
pub const V31: Register = V[31];

pub const TARGET: Register = X[9];
pub const RECEIVER: Register = X[20];
pub const THREAD: Register = X[28];
pub const FP: Register = X[29];
/// The instruction decides which of these two the number means. It is the stack pointer as the base of an address, and
/// in an addition that has an immediate or an extended operand.
pub const SP: Register = X[31];
pub const ZERO: Register = X[31];

const ALL_VECTORS: RegisterSet = RegisterSet::of(&V);
const FLOATS: &[Register] = V.split_at(FLOAT_ARGUMENT_REGISTERS).0;

/// The general registers with these numbers.
const fn general<const COUNT: usize>(numbers: [u8; COUNT]) -> [Register; COUNT] {
    let (mut all, mut index) = ([X[0]; COUNT], 0);
    while index < COUNT {
        all[index] = Register(numbers[index]);
        index += 1;
    }
    all
}

impl Registers for Aarch64 {
    /// Those that carry no argument come first, and those for the first arguments last.
    const BANKS: &[BankRegisters; 2] = &[
        BankRegisters {
            allocatable: &general([
                9, 10, 11, 12, 13, 14, 15, 4, 5, 6, 7, 18, 19, 3, 2, 1, 0, 27, 26, 25, 24, 23, 22, 21, 20,
            ]),
            scratch: X8,
            result: X[0],
        },
        BankRegisters { allocatable: V.split_at(31).0, scratch: V31, result: V[0] },
    ];

    const JAVA: &Convention = &Convention {
        integers: &general([20, 21, 22, 23, 24, 25, 26, 27, 0, 1, 2, 3]),
        floats: FLOATS,
        overwritten: RegisterSet::ALL,
    };
    /// It keeps `x19`-`x28`, and as much of `v8`-`v15` as a double takes.
    const C: &Convention = &Convention {
        integers: X.split_at(8).0,
        floats: FLOATS,
        overwritten: RegisterSet::of(X.split_at(19).0)
            .union(RegisterSet::of(V.split_at(8).0))
            .union(RegisterSet::of(V.split_at(16).1)),
    };
    const HELPER: &Convention = &Convention { integers: X.split_at(3).0, floats: &[], overwritten: RegisterSet::EMPTY };
    const ROUTINE: &Convention = &Convention { integers: &[X8, X17], floats: &[], overwritten: ALL_VECTORS };

    const TARGET: Register = TARGET;
    const RUNTIME_RESULT: Register = X17;
    const MOVE_OFFSETS: [Register; 2] = [X[3], X[4]];
}

pub fn is_vector(register: Register) -> bool {
    register.0 >= FIRST_VECTOR
}

/// What stands for a register in an instruction.
pub fn number(register: Register) -> u32 {
    (register.0 % FIRST_VECTOR).into()
}
