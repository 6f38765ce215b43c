//! Calls and results on their way between compiled code and Rust.

use std::mem::offset_of;

use jaot_abi::calls::{FLOAT_ARGUMENT_REGISTERS, INTEGER_ARGUMENT_REGISTERS};
use jaot_classfile::Kind;

use super::Link;

/// A call or a result in transit. References here are not roots.
#[repr(C)]
pub struct Registers {
    /// The first is also a result.
    pub(super) integers: [u64; INTEGER_ARGUMENT_REGISTERS],
    pub(super) floats: [u64; FLOAT_ARGUMENT_REGISTERS],
    /// The method that `jaot_enter` is to run.
    pub method: u64,
    /// The code to call.
    pub target: usize,
    /// What the interpreter wants the loop to make the frame pointer and, unless it is leaving the frame, the stack pointer.
    pub frame_pointer: usize,
    pub stack_pointer: usize,
    pub(super) stacked_count: usize,
    pub(super) stacked: [u64; 256],
}

/// Deals out the places of a call's arguments, in order.
pub struct Places {
    registers: *mut Registers,
    stack: *mut u64,
    integers: usize,
    floats: usize,
    stacked: usize,
}

impl Places {
    /// The arguments that arrived for the frame at `frame_pointer`.
    #[inline(always)]
    pub fn incoming(registers: *mut Registers, frame_pointer: usize) -> Self {
        Self { registers, stack: (frame_pointer + size_of::<Link>()) as *mut u64, integers: 0, floats: 0, stacked: 0 }
    }

    /// The arguments of a call about to be made. [`Places::finish`] must follow them.
    #[inline(always)]
    pub fn outgoing(registers: *mut Registers) -> Self {
        let stack = registers.wrapping_byte_add(offset_of!(Registers, stacked)).cast();
        Self { registers, stack, integers: 0, floats: 0, stacked: 0 }
    }

    #[inline(always)]
    pub fn next(&mut self, kind: Kind) -> *mut u64 {
        let take = |first: *mut u64, used: &mut usize| {
            *used += 1;
            first.wrapping_add(*used - 1)
        };
        let array = |offset| self.registers.wrapping_byte_add(offset).cast();
        match is_float(kind) {
            true if self.floats < FLOAT_ARGUMENT_REGISTERS => {
                take(array(offset_of!(Registers, floats)), &mut self.floats)
            }
            false if self.integers < INTEGER_ARGUMENT_REGISTERS => {
                take(array(offset_of!(Registers, integers)), &mut self.integers)
            }
            _ => take(self.stack, &mut self.stacked),
        }
    }

    /// # Safety
    /// The registers are the current thread's.
    #[inline(always)]
    pub unsafe fn finish(self, target: usize) {
        // SAFETY: the caller's promise.
        unsafe { ((*self.registers).target, (*self.registers).stacked_count) = (target, self.stacked) };
    }
}

#[inline(always)]
pub(super) fn is_float(kind: Kind) -> bool {
    matches!(kind, Kind::Float | Kind::Double)
}

impl Registers {
    #[inline(always)]
    pub fn result(&self, kind: Kind) -> u64 {
        if is_float(kind) { self.floats[0] } else { self.integers[0] }
    }

    #[inline(always)]
    pub fn set_result(&mut self, bits: u64) {
        (self.integers[0], self.floats[0]) = (bits, bits);
    }
}
