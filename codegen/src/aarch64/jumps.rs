//! The code that depends on where labels end up.
//!
//! A branch on one bit reaches 32 KiB, and any other conditional branch 1 MiB. One that does not reach becomes its opposite,
//! which skips a plain branch.

use jaot_abi::processor::aarch64::INSTRUCTION_SIZE;

use super::Aarch64;
use super::encoding::{ADD_IMMEDIATE, Flags, Width, fields};
use super::registers::X16;
use crate::Field;
use crate::allocator::Register;
use crate::assembler::Encoding;

const ONE: u32 = INSTRUCTION_SIZE as u32;
/// How many bits of a distance `adr`, `ldr` and most conditional branches have.
const NEAR_BITS: u32 = 21;
/// The most that one `add` can add, in units of 4 KiB.
const MAX_PAGES: u32 = 0xfff;

/// What one instruction can branch on.
#[derive(Clone, Copy)]
pub enum Condition {
    Flags(Flags),
    Zero { is_zero: bool, width: Width, register: Register },
    Bit { is_set: bool, bit: u32, register: Register },
}

impl std::ops::Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Flags(flags) => Self::Flags(!flags),
            Self::Zero { is_zero, width, register } => Self::Zero { is_zero: !is_zero, width, register },
            Self::Bit { is_set, bit, register } => Self::Bit { is_set: !is_set, bit, register },
        }
    }
}

impl Condition {
    pub fn zero(width: Width, register: Register) -> Self {
        Self::Zero { is_zero: true, width, register }
    }

    pub fn negative(width: Width, register: Register) -> Self {
        Self::Bit { is_set: true, bit: width.bits() - 1, register }
    }

    fn distance_bits(self) -> u32 {
        if matches!(self, Self::Bit { .. }) { 16 } else { NEAR_BITS }
    }

    fn branch(self, distance: i32) -> u32 {
        let opcode = match self {
            Self::Flags(flags) => 0x5400_0000 | u32::from(flags.0),
            Self::Zero { is_zero, width, register } => {
                width.integer() | 0x3400_0000 | u32::from(!is_zero) << 24 | fields([register])
            }
            Self::Bit { is_set, bit, register } => {
                bit >> 5 << 31 | 0x3600_0000 | u32::from(is_set) << 24 | (bit & 31) << 19 | fields([register])
            }
        };
        opcode | in_words(distance, self.distance_bits()) << 5
    }
}

/// Puts something from the function's data, which follow its code, in a register.
#[derive(Clone, Copy)]
pub enum Reference {
    /// The label's address.
    Address(Register),
    /// The eight bytes there.
    Double(Register),
}

impl Encoding for Aarch64 {
    type Condition = Condition;
    type Reference = Reference;

    const ALIGNMENT: u32 = ONE;

    fn jump_size(condition: Option<Condition>, distance: i32) -> u32 {
        if condition.is_none_or(|it| fits(distance, it.distance_bits())) { ONE } else { 2 * ONE }
    }

    fn write_jump(bytes: &mut Vec<u8>, condition: Option<Condition>, distance: i32, size: u32) {
        let plain = |distance| 0x1400_0000 | in_words(distance, Field::BRANCH_REACH.ilog2() + 1);
        match condition {
            None => put(bytes, [plain(distance)]),
            Some(condition) if size == ONE => put(bytes, [condition.branch(distance)]),
            Some(condition) => put(bytes, [(!condition).branch(size as i32), plain(distance - ONE as i32)]),
        }
    }

    fn reference_size(reference: Reference, distance: i32) -> u32 {
        if fits(distance, NEAR_BITS) {
            return ONE;
        }
        let additions = (distance as u32 >> 12).div_ceil(MAX_PAGES);
        ONE * (1 + additions + u32::from(matches!(reference, Reference::Double(_))))
    }

    fn write_reference(bytes: &mut Vec<u8>, reference: Reference, distance: i32, size: u32) {
        const ADR: u32 = 0x1000_0000;
        const LDR_DOUBLE_NEAR: u32 = 0x5c00_0000;
        const LDR_DOUBLE: u32 = 0xfd40_0000;
        let near = |opcode: u32, target, distance| opcode | in_words(distance, NEAR_BITS) << 5 | fields([target]);
        match reference {
            Reference::Address(target) if size == ONE => put(bytes, [near(ADR, target, distance)]),
            Reference::Double(target) if size == ONE => put(bytes, [near(LDR_DOUBLE_NEAR, target, distance)]),
            Reference::Address(target) => {
                put(bytes, [near(ADR, target, distance & 0xfff)]);
                let mut pages = distance as u32 >> 12;
                for _ in 1..size / ONE {
                    let added = pages.min(MAX_PAGES);
                    put(bytes, [Width::X.integer() | ADD_IMMEDIATE | 1 << 22 | added << 10 | fields([target, target])]);
                    pages -= added;
                }
            }
            Reference::Double(target) => {
                Self::write_reference(bytes, Reference::Address(X16), distance, size - ONE);
                put(bytes, [LDR_DOUBLE | fields([target, X16])]);
            }
        }
    }

    fn pad(bytes: &mut Vec<u8>, size: u32) {
        const NOP: u32 = 0xd503_201f;
        put(bytes, (0..size / ONE).map(|_| NOP));
    }
}

fn put(bytes: &mut Vec<u8>, words: impl IntoIterator<Item = u32>) {
    bytes.extend(words.into_iter().flat_map(u32::to_le_bytes));
}

fn fits(distance: i32, bits: u32) -> bool {
    matches!(distance >> (bits - 1), -1 | 0)
}

/// The field for a distance of so many bits, of which it leaves out the lowest two.
fn in_words(distance: i32, bits: u32) -> u32 {
    assert!(fits(distance, bits), "a function is longer than a branch reaches");
    (distance as u32 & ((1 << bits) - 1)) / ONE
}
