//! The code that depends on where labels end up.

use super::X86_64;
use super::encoding::Condition;
use crate::assembler::Encoding;

const SHORT_JUMP_SIZE: u32 = 2;

/// The last four bytes of an instruction, which say how far past them its operand is.
#[derive(Clone, Copy)]
pub struct Displacement;

impl Encoding for X86_64 {
    type Condition = Condition;
    type Reference = Displacement;

    const ALIGNMENT: u32 = 1;

    fn jump_size(condition: Option<Condition>, distance: i32) -> u32 {
        match condition {
            _ if i8::try_from(distance - SHORT_JUMP_SIZE as i32).is_ok() => SHORT_JUMP_SIZE,
            Some(_) => 6,
            None => 5,
        }
    }

    fn write_jump(bytes: &mut Vec<u8>, condition: Option<Condition>, distance: i32, size: u32) {
        let from_end = (distance - size as i32).to_le_bytes();
        match (condition, size == SHORT_JUMP_SIZE) {
            (None, true) => bytes.extend([0xeb, from_end[0]]),
            (Some(Condition(code)), true) => bytes.extend([0x70 | code, from_end[0]]),
            (None, false) => bytes.extend([0xe9].into_iter().chain(from_end)),
            (Some(Condition(code)), false) => bytes.extend([0x0f, 0x80 | code].into_iter().chain(from_end)),
        }
    }

    fn reference_size(_: Displacement, _: i32) -> u32 {
        size_of::<i32>() as u32
    }

    fn write_reference(bytes: &mut Vec<u8>, _: Displacement, distance: i32, size: u32) {
        bytes.extend((distance - size as i32).to_le_bytes());
    }

    /// It takes as few instructions as will do.
    fn pad(bytes: &mut Vec<u8>, size: u32) {
        const NO_OPERATIONS: [&[u8]; 8] = [
            &[0x90],
            &[0x66, 0x90],
            &[0x0f, 0x1f, 0x00],
            &[0x0f, 0x1f, 0x40, 0x00],
            &[0x0f, 0x1f, 0x44, 0x00, 0x00],
            &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
            &[0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00],
            &[0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
        ];
        let mut left = size as usize;
        while left > 0 {
            let longest = NO_OPERATIONS[left.min(NO_OPERATIONS.len()) - 1];
            bytes.extend(longest);
            left -= longest.len();
        }
    }
}
