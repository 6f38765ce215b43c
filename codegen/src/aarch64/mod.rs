//! Code for arm64. It uses nothing beyond Armv8.0-A.
//!
//! Every result that is an `int` has zeros in the upper half of its register. A step asks for all its registers before it
//! writes its first instruction, since the moves that this takes may go through `x16` and `x17`.

mod accesses;
mod arithmetic;
mod backend;
mod conditions;
mod dispatchers;
mod encoding;
mod floats;
mod glue;
mod immediates;
mod jumps;
mod memory;
mod operands;
mod patterns;
mod registers;

pub use dispatchers::dispatcher;
pub use glue::GLUE;
use jaot_ir::Function;

use crate::{Error, Flow, MachineCode, assembler, generator};

type Assembler = assembler::Assembler<Aarch64>;
type Generator<'a> = generator::Generator<'a, Aarch64>;

#[derive(Default)]
pub struct Aarch64;

/// The function has been expanded.
pub fn generate(function: &Function, flow: &Flow) -> Result<MachineCode, Error> {
    generator::generate::<Aarch64>(function, flow)
}
