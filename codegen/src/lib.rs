//! jaot's own back end: from SSA form to machine code, without LLVM, in time nearly linear in a function's size.
//!
//! Most of a program calls, loads and tests. No register survives a call, so LLVM's analyses find little there, and
//! cost a hundred times as much as this does. A function goes through these stages:
//!
//! | Stage | What it does |
//! | --- | --- |
//! | [`Flow`] | Finds the loops and estimates how often each block runs. *Busy* code is made fast, and the rest small. |
//! | [`expand`] | Turns allocation, barriers, locks, type tests and dispatch into plain operations. |
//! | `selection` | Finds the instructions that the processor can do as part of others. |
//! | `generator` | Has the processor's module write the code for each step, while `allocator` chooses registers and slots. |
//! | `layout` | Orders the blocks. |
//! | `assembler` | Joins them, and gives each jump its shortest form. |
//!
//! Only `x86_64` and `aarch64` know a processor. Each is a `generator::Backend`.

mod aarch64;
mod allocator;
mod assembler;
mod convention;
mod expand;
mod flow;
mod generator;
mod glue;
mod grouped;
mod layout;
mod machine_code;
mod relocation;
mod selection;
mod x86_64;

use std::fmt;

pub use expand::expand;
pub use flow::Flow;
pub use glue::{Glue, Stub};
use jaot_abi::processor::Processor;
use jaot_ir::{Function, Lookup};
pub use machine_code::{CallSite, MachineCode};
pub use relocation::{Field, Relocation};

/// Why the back end has given up on a function, which can still be interpreted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    TooManyLiveValues,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::TooManyLiveValues => f.write_str("too many values are live in too many blocks"),
        }
    }
}

impl std::error::Error for Error {}

/// It is inlined, so that a running program has the back end for its own processor alone.
#[inline(always)]
pub fn compile(mut function: Function, processor: Processor) -> Result<MachineCode, Error> {
    expand::expand_where_busy(&mut function);
    layout::duplicate_returns(&mut function);
    let flow = Flow::new(&function);
    match processor {
        Processor::X86_64 => x86_64::generate(&function, &flow),
        Processor::Aarch64 => aarch64::generate(&function, &flow),
    }
}

/// The code of a [`Symbol::Dispatcher`](jaot_ir::Symbol::Dispatcher), which finds what a receiver runs for a virtual or an
/// interface method.
///
/// It returns the address, and its caller makes the call. So each site has an indirect branch of its own for the processor
/// to predict. If the receiver is null or of the wrong class, the address is that of a helper that throws.
#[inline(always)]
pub fn dispatcher(lookup: Lookup, processor: Processor) -> MachineCode {
    match processor {
        Processor::X86_64 => x86_64::dispatcher(lookup),
        Processor::Aarch64 => aarch64::dispatcher(lookup),
    }
}
