//! jaot's own back end: from SSA form to machine code, without LLVM, in time nearly linear in a function's size.
//!
//! Most of a program calls, loads and tests. No register survives a call, so LLVM's analyses find little there, and
//! cost a hundred times as much as this does. A function goes through these stages:
//!
//! | Stage | What it does |
//! | --- | --- |
//! | [`Flow`] | Finds the loops and estimates how often each block runs. *Busy* code is made fast, and the rest small. |
//! | [`expand`] | Turns allocation, barriers, locks, type tests and dispatch into plain operations. |
//! | `allocator` | Chooses registers and slots, while the processor's module generates the instructions. |
//! | `layout` | Orders the blocks. |
//!
//! Only `x86_64` knows a processor.

mod allocator;
mod expand;
mod flow;
mod grouped;
mod layout;
mod machine_code;
mod x86_64;

use std::fmt;

pub use expand::expand;
pub use flow::Flow;
use jaot_ir::Function;
pub use machine_code::{CallSite, MachineCode, Relocation};
pub use x86_64::{dispatcher, initializer};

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

pub fn compile(mut function: Function) -> Result<MachineCode, Error> {
    expand::expand_where_busy(&mut function);
    layout::duplicate_returns(&mut function);
    x86_64::generate(&function, &Flow::new(&function))
}
