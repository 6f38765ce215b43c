//! Takes one job from bytecode to machine code in its place. This is what `--no-jit` leaves out.
//!
//! It never runs Java code and never allocates in the heap, so a program cannot tell that it is at work.

mod constants;
mod environment;
mod link;
pub mod types;

use std::{fmt, io};

use environment::RunEnvironment;
use jaot_abi::processor::Processor;
use jaot_codegen::MachineCode;
use jaot_frontend::Hierarchy;
use jaot_ir::Function;
use jaot_optimize::{Observer, Optimizer, Pass, Stage};

use super::functions::NewFunction;
use crate::Env;
use crate::interpreter::Job;
use crate::program::options;

/// The flag says that the code is [provisional](jaot_frontend::Run::is_provisional).
pub type Compile = fn(&Env, Job, bool) -> Result<NewFunction, Failure>;

pub enum Failure {
    Untranslatable,
    TooLarge,
    NoRoom,
    Refused(io::Error),
    Panic,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Untranslatable => f.write_str("only the interpreter can run it"),
            Self::TooLarge => f.write_str("it is too large"),
            Self::NoRoom => f.write_str("the memory for code is full"),
            Self::Refused(error) => write!(f, "the system has refused: {error}"),
            Self::Panic => f.write_str("the compiler has failed"),
        }
    }
}

/// What the result refers to lasts only as long as the caller's handles, until it has been installed.
pub fn compile(env: &Env, job: Job, is_provisional: bool) -> Result<NewFunction, Failure> {
    let environment = RunEnvironment::new(env, job, is_provisional);
    let translated = match job.lone_loop {
        Some(it) => jaot_frontend::translate_loop(&environment, job.method, it.bci).map(|it| (it.0, Some(it.1))),
        None => jaot_frontend::translate(&environment, job.method).map(|function| (function, None)),
    };
    let (function, handovers) = translated.ok_or(Failure::Untranslatable)?;
    let code = env.blocking(|| generate(function))?;
    link::link(env, job, &code, environment, handovers)
}

/// It does not touch the heap, so collections need not wait for it.
fn generate(mut function: Function) -> Result<MachineCode, Failure> {
    verify(&function, "translation");
    let mut optimizer = Optimizer { classes: &Hierarchy(types::with_id), observer: &mut Verifier };
    optimizer.run_stage(Stage::Common, &mut function);
    optimizer.run_stage(Stage::ForOwnBackEnd, &mut function);
    jaot_codegen::compile(function, Processor::HOST).map_err(|_| Failure::TooLarge)
}

struct Verifier;

impl Observer for Verifier {
    fn after(&mut self, pass: &Pass, function: &Function) {
        verify(function, pass.name);
    }
}

fn verify(function: &Function, maker: &str) {
    if options::get().compiler.verifies {
        function.assert_valid(maker);
    }
}
