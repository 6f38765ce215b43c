//! From SSA form to machine code, through LLVM.
//!
//! Functions share an LLVM module only to spread its fixed cost. None refers to another's definition, so each one's
//! code is the same whatever its company.

mod cpu;
mod extract;
mod frame;
mod lower;
mod pipeline;
mod raw;
mod roots;
mod stack_maps;
mod unit;

use anyhow::{Result, anyhow, ensure};
pub use cpu::Cpu;
use inkwell::context::Context;
use inkwell::targets::FileType;
use pipeline::{Backend, Effort};
use unit::Unit;

use jaot_codegen::MachineCode;
use jaot_ir::Function;

pub fn compile(functions: &[Function], cpu: Cpu) -> Result<Vec<MachineCode>> {
    let effort = |function: &Function| if function.is_unwieldy() { Effort::Least } else { Effort::Due };
    let mut codes = Vec::new();
    for alike in functions.chunk_by(|one, other| effort(one) == effort(other)) {
        codes.extend(compile_with(alike, cpu, effort(&alike[0]))?);
    }
    Ok(codes)
}

fn compile_with(functions: &[Function], cpu: Cpu, effort: Effort) -> Result<Vec<MachineCode>> {
    let (context, backend) = (Context::create(), Backend::new(effort)?);
    let mut unit = Unit::new(&context, &backend);
    let (mut sources, mut lowered, mut unsealed) = (Vec::new(), Vec::new(), Vec::new());
    let mut add = |index: usize, cpu| -> Result<bool> {
        let result = lower::lower(&mut unit, &functions[index], lowered.len(), cpu)?;
        let is_vectorized = backend.optimize(result.llvm, &functions[index])?;
        unsealed.extend((!frame::seal(&unit.builder, result.llvm)).then_some(index));
        sources.push(&functions[index]);
        lowered.push(result);
        Ok(is_vectorized)
    };
    let mut doubled = Vec::new();
    for index in 0..functions.len() {
        doubled.extend((add(index, cpu)? && cpu == Cpu::Portable).then_some(index));
    }
    doubled.iter().try_for_each(|&index| add(index, Cpu::Wide).map(drop))?;

    let object = backend.machine.write_to_memory_buffer(&unit.module, FileType::Object).map_err(failure)?;
    let (mut codes, entangled) = extract::extract(object.as_slice(), &unit.symbols_by_name, &sources, lowered)?;
    for (&index, wide) in doubled.iter().zip(codes.split_off(functions.len())) {
        codes[index].wide = Some(wide.into());
    }
    // Alone, these take no constants but their own.
    for index in entangled.into_iter().filter(|_| functions.len() > 1) {
        let index = index.checked_sub(functions.len()).map_or(index, |wide| doubled[wide]);
        codes[index] = compile_with(&functions[index..=index], cpu, effort)?.remove(0);
    }
    for index in unsealed {
        ensure!(effort != Effort::Least, "LLVM takes the address of a slot in {}", functions[index].method);
        codes[index] = compile_with(&functions[index..=index], cpu, Effort::Least)?.remove(0);
    }
    Ok(codes)
}

/// The LLVM IR of a function, after LLVM's own optimisations.
pub fn to_text(function: &Function) -> Result<String> {
    let (context, backend) = (Context::create(), Backend::new(Effort::Due)?);
    let mut unit = Unit::new(&context, &backend);
    let lowered = lower::lower(&mut unit, function, 0, Cpu::Portable)?;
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
