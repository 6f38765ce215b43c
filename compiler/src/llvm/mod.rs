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

use anyhow::{Result, anyhow};
pub use cpu::{Cpu, Machine};
use inkwell::context::Context;
use inkwell::targets::FileType;
use jaot_abi::processor::Processor;
use pipeline::Backend;
use unit::Unit;

use jaot_codegen::MachineCode;
use jaot_ir::Function;

/// A function whose [frame] LLVM will not leave alone goes to jaot's own back end instead. That expands it
/// again, which only repeats its write barriers.
pub fn compile(mut functions: Vec<Function>, machine: Machine) -> Result<Vec<MachineCode>> {
    functions.iter_mut().for_each(jaot_codegen::expand);
    let codes = compile_unit(&functions, machine)?;
    let or_own = |(code, function): (Option<_>, _)| {
        code.map_or_else(|| Ok(jaot_codegen::compile(function, machine.processor)?), Ok)
    };
    codes.into_iter().zip(functions).map(or_own).collect()
}

fn compile_unit(functions: &[Function], machine: Machine) -> Result<Vec<Option<MachineCode>>> {
    let (context, backend) = (Context::create(), Backend::new(machine.processor)?);
    let mut unit = Unit::new(&context, &backend);
    // For each function of the module, the index of its source and the processor that it is for.
    let (mut versions, mut lowered) = (Vec::new(), Vec::new());
    for (index, function) in functions.iter().enumerate() {
        for version in std::iter::once(machine).chain(machine.wider()) {
            let result = lower::lower(&mut unit, function, lowered.len(), version)?;
            let is_vectorized = backend.optimize(result.llvm, function)?;
            if !frame::seal(&unit.builder, result.llvm) {
                // SAFETY: no other function refers to it, and it is not used again.
                unsafe { result.llvm.delete() };
                break;
            }
            versions.push((index, version));
            lowered.push(result);
            if !is_vectorized {
                break;
            }
        }
    }

    let object = backend.machine.write_to_memory_buffer(&unit.module, FileType::Object).map_err(failure)?;
    let sources: Vec<_> = versions.iter().map(|&(index, _)| &functions[index]).collect();
    let (extracted, entangled) = extract::extract(object.as_slice(), &unit, &sources, lowered)?;
    let mut codes: Vec<Option<MachineCode>> = functions.iter().map(|_| None).collect();
    for (&(index, _), code) in versions.iter().zip(extracted) {
        match &mut codes[index] {
            Some(portable) => portable.wide = Some(code.into()),
            none => *none = Some(code),
        }
    }
    // Alone, these take no constants but their own.
    for (index, _) in entangled.into_iter().filter(|_| functions.len() > 1).map(|it| versions[it]) {
        codes[index] = compile_unit(&functions[index..=index], machine)?.remove(0);
    }
    Ok(codes)
}

/// The LLVM IR of a function, as LLVM's code generator would get it.
pub fn to_text(mut function: Function, processor: Processor) -> Result<String> {
    if function.is_unwieldy() {
        return Ok(format!("; {} has too many loops for LLVM", function.method));
    }
    jaot_codegen::expand(&mut function);
    let (context, backend) = (Context::create(), Backend::new(processor)?);
    let mut unit = Unit::new(&context, &backend);
    let lowered = lower::lower(&mut unit, &function, 0, Machine::portable(processor))?;
    unit.module.verify().map_err(failure)?;
    backend.optimize(lowered.llvm, &function)?;
    let note = match frame::seal(&unit.builder, lowered.llvm) {
        true => "",
        false => "; This takes an address in its frame, so jaot's own back end compiles the method instead.\n",
    };
    Ok(format!("{note}{}", unit.module.to_string()))
}

/// The version of the LLVM that is loaded, which affects the code.
pub fn version() -> (u32, u32, u32) {
    inkwell::support::get_llvm_version()
}

fn failure(message: impl std::fmt::Display) -> anyhow::Error {
    anyhow!("LLVM failed: {message}")
}
