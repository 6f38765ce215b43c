//! All that the generator asks of a processor.

use std::ops::RangeInclusive;

use jaot_ir::{ClassId, Op, Predicate, Symbol, Value};

use super::Generator;
use crate::allocator::{Move, Place, Register};
use crate::assembler::{Assembler, Encoding, Label};
use crate::selection::Patterns;

/// A processor's instructions. A value of the type is whatever it remembers from one step to the next.
///
/// The functions that are given only an assembler may overwrite the flags and the registers that are never allocated.
pub trait Backend: Encoding + Patterns + Default {
    /// How a routine that [answers in the flags](jaot_abi::calls::routine::IS_SUBTYPE) says yes.
    const YES: Self::Condition;
    /// Whether it takes fewer bytes to jump to code that leaves the frame and returns than to repeat it.
    const HAS_LONG_EPILOGUE: bool;

    /// Generates the current step, which computes or touches memory.
    fn operation(generator: &mut Generator<Self>, op: Op, arguments: &[Value]);
    /// Gives what holds if the value is nonzero. It holds only until the next instruction.
    fn condition(generator: &mut Generator<Self>, value: Value) -> Self::Condition;
    fn copy(generator: &mut Generator<Self>, step: Move);
    /// Copies a double that may be a [part](jaot_ir::Lanes) of a vector.
    fn copy_part(generator: &mut Generator<Self>, target: Place, source: Place);

    fn load_absolute(code: &mut Assembler<Self>, target: Register, symbol: Symbol);
    /// Adds longs.
    fn add(code: &mut Assembler<Self>, target: Register, source: Register);
    fn zero_upper_half(code: &mut Assembler<Self>, register: Register);
    /// Reads from the start of an object, only to fault if it is null.
    fn touch(code: &mut Assembler<Self>, object: Register);

    fn test_int(code: &mut Assembler<Self>, predicate: Predicate, left: Register, right: i32) -> Self::Condition;
    /// Whoever finds that it holds also sees what the initialiser has written.
    fn is_initialized(code: &mut Assembler<Self>, class: ClassId) -> Self::Condition;
    fn is_poll_requested(code: &mut Assembler<Self>) -> Self::Condition;
    /// For each of the keys, the table has four bytes that say how far past the table to go.
    fn jump_through_table(
        code: &mut Assembler<Self>,
        key: Register,
        keys: RangeInclusive<i32>,
        table: Label,
        default: Label,
    );

    fn call(code: &mut Assembler<Self>, callee: Symbol);
    /// Turns the [entry](jaot_abi::calls::Entry) in the register for targets into the address of its code. With an
    /// offset, the register has an address, and the entry is so far past that.
    fn locate_entry(code: &mut Assembler<Self>, offset: Option<u32>);
    fn call_target(code: &mut Assembler<Self>);

    /// Writes the [entry check](jaot_abi::calls) and what comes before it, and gives the entry.
    fn check_stack(code: &mut Assembler<Self>) -> Label;
    /// Makes a frame with so many bytes below the frame pointer.
    fn enter(code: &mut Assembler<Self>, size: u32);
    fn leave(code: &mut Assembler<Self>, size: u32);
    fn ret(code: &mut Assembler<Self>);
    fn trap(code: &mut Assembler<Self>);
}
