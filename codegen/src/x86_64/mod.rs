//! Code for x86-64. It uses nothing beyond SSE2 except for [vectors](lanes).

mod arithmetic;
mod backend;
mod conditions;
mod dispatchers;
mod encoding;
mod floats;
mod glue;
mod jumps;
mod lanes;
mod memory;
mod operands;
mod patterns;
mod registers;

pub use dispatchers::dispatcher;
pub use glue::GLUE;
use jaot_ir::Function;

use crate::generator::{self, Step};
use crate::{Error, Flow, MachineCode, assembler};

type Assembler = assembler::Assembler<X86_64>;
type Generator<'a> = generator::Generator<'a, X86_64>;

#[derive(Default)]
pub struct X86_64 {
    /// The last step whose result the zero flag told of.
    zero_flag: Option<Step>,
}

/// The function has been expanded.
pub fn generate(function: &Function, flow: &Flow) -> Result<MachineCode, Error> {
    generator::generate::<X86_64>(function, flow)
}
