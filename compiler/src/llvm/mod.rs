//! From SSA form to machine code, through LLVM.
//!
//! Functions share an LLVM module only to spread its fixed cost. None refers to another's definition, so each one's
//! code is the same whatever its company.

mod extract;
mod lower;
mod machine_code;
mod pipeline;
mod raw;
mod roots;
mod stack_maps;
mod unit;

use anyhow::{Result, anyhow};
use inkwell::context::Context;
use inkwell::targets::FileType;
pub use machine_code::{CallSite, MachineCode, Relocation};
use pipeline::Backend;
use unit::Unit;

use crate::ssa::Function;

pub fn compile(functions: &[Function]) -> Result<Vec<MachineCode>> {
    let (context, backend) = (Context::create(), Backend::new()?);
    let mut unit = Unit::new(&context, &backend);
    let mut lowered = Vec::new();
    for (number, function) in functions.iter().enumerate() {
        lowered.push(lower::lower(&mut unit, function, number)?);
        backend.optimize(lowered[number].llvm, function)?;
    }
    let object = backend.machine.write_to_memory_buffer(&unit.module, FileType::Object).map_err(failure)?;
    extract::extract(object.as_slice(), &unit.symbols_by_name, functions, lowered)
}

/// The LLVM IR of a function, after LLVM's own optimisations.
pub fn to_text(function: &Function) -> Result<String> {
    let (context, backend) = (Context::create(), Backend::new()?);
    let mut unit = Unit::new(&context, &backend);
    let lowered = lower::lower(&mut unit, function, 0)?;
    unit.module.verify().map_err(failure)?;
    backend.optimize(lowered.llvm, function)?;
    Ok(unit.module.to_string())
}

/// The version of the LLVM that is loaded, which affects the code.
pub fn version() -> (u32, u32, u32) {
    inkwell::support::get_llvm_version()
}

fn failure(message: impl std::fmt::Display) -> anyhow::Error {
    anyhow!("LLVM failed: {message}")
}
