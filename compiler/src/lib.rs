//! The compiler: from jars and a JDK to an executable. [`build`] is the list of its stages.

pub mod cache;
pub mod desugar;
pub mod executable;
pub mod inputs;
pub mod inspect;
pub mod java_options;
pub mod llvm;
pub mod native;
pub mod optimize;
pub mod profile;
pub mod snapshot;
pub mod ssa;
pub mod translate;
pub mod world;

use std::path::PathBuf;

use anyhow::Result;

use crate::executable::{Linker, NativeCode, Output};
use crate::inputs::{InputOptions, Inputs};
use crate::native::CodeOptions;

#[derive(clap::Args)]
pub struct BuildOptions {
    #[command(flatten)]
    pub inputs: InputOptions,

    /// The executable to write [default: the jar's or the main class's name, in this folder]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Compile nothing: the executable interprets every method
    #[arg(long, conflicts_with_all = ["instrument", "profile", "cpu"])]
    pub interpret: bool,

    #[command(flatten)]
    pub code: CodeOptions,

    /// The [`java_options`] that the executable starts with.
    #[arg(skip)]
    pub java_options: Vec<String>,
}

/// Builds an executable. `runtime` is the static library that every executable contains.
pub fn build(options: &BuildOptions, runtime: &[u8]) -> Result<()> {
    let output = Output::new(&options.output.clone().unwrap_or_else(|| options.inputs.program_name()))?;
    let mut inputs = Inputs::load(&options.inputs, &options.java_options, Some(output.path()))?;
    inputs.add_exports(&options.java_options);
    let inputs: &Inputs = Box::leak(Box::new(inputs));
    let linker = Linker::find()?;
    let library = executable::library_object(&inputs.jdk)?;
    let code = if options.interpret {
        NativeCode::default()
    } else {
        native::compile(inputs, snapshot::get(&inputs.jdk, runtime)?, &options.code)?
    };
    let program = executable::program_object(&code, inputs, &options.java_options)?;
    output.replace_with(|path| linker.link(&program, runtime, &library, path))
}
