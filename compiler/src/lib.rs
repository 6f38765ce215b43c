//! The compiler: from jars and a JDK to an executable. [`build`] is the list of its stages.

pub mod cache;
pub mod classes;
pub mod compile;
pub mod desugar;
pub mod doctor;
pub mod environment;
pub mod executable;
pub mod image;
pub mod inputs;
pub mod inspect;
pub mod java_options;
pub mod limits;
pub mod llvm;
pub mod profile;
pub mod progress;
pub mod reachability;
pub mod reflection;
pub mod report;
pub mod runtime;
pub mod scratch;
pub mod snapshot;
pub mod trim;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use crate::compile::CodeOptions;
use crate::executable::{BootLayer, CarriedJars, Contents, Linker, NativeCode, Output};
use crate::inputs::{InputOptions, Inputs, Outputs};
use crate::progress::Progress;
use crate::runtime::Runtimes;
use crate::trim::{Selection, TrimOptions};

/// The release, and the hashes that tell builds of it apart: the compiler's and the runtime's.
pub const VERSION: &str =
    concat!(env!("CARGO_PKG_VERSION"), " (", env!("JAOT_COMPILER_HASH"), " ", env!("JAOT_RUNTIME_HASH"), ")");

#[derive(clap::Args)]
pub struct BuildOptions {
    #[command(flatten)]
    pub inputs: InputOptions,

    /// The executable to write [default: the jar's or the main class's name, in this folder]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Compile nothing: the executable interprets every method
    #[arg(long, conflicts_with_all = ["instrument", "profile", "quick", "cpu", "timings"])]
    pub interpret: bool,

    /// Leave out the compiler that speeds up hot code while the executable runs
    #[arg(long)]
    pub no_jit: bool,
    #[command(flatten)]
    pub code: CodeOptions,

    /// Link the C library in, so that the executable needs no other file; it cannot load native libraries then
    #[arg(long = "static")]
    pub is_static: bool,

    /// Add the source lines of Java methods, for debuggers and profilers
    #[arg(short = 'g', long)]
    pub debug_info: bool,

    /// Write a page that shows what the executable's size is made of [default: its name, with .html]
    #[arg(long, value_name = "FILE")]
    pub report: Option<Option<PathBuf>>,

    /// Make the executable ignore JAOT_OPTIONS, JAVA_TOOL_OPTIONS, JDK_JAVA_OPTIONS and _JAVA_OPTIONS
    #[arg(long)]
    pub no_env_options: bool,

    /// Print nothing but errors
    #[arg(short, long)]
    pub quiet: bool,

    #[command(flatten)]
    pub trim: TrimOptions,

    /// The [`java_options`] that the executable starts with.
    #[arg(skip)]
    pub java_options: Vec<String>,
}

impl BuildOptions {
    fn executable(&self) -> PathBuf {
        self.output.clone().unwrap_or_else(|| self.inputs.program_name())
    }

    fn report(&self) -> Result<Option<Output>> {
        let Some(named) = &self.report else { return Ok(None) };
        let path = named.clone().unwrap_or_else(|| self.executable().with_added_extension("html"));
        // In `--report app.jar` the jar is not meant as a report.
        let is_page = path.extension().is_some_and(|extension| extension == "html") && path != self.executable();
        ensure!(is_page, "{} cannot be the report: give --report a name of its own that ends in .html", path.display());
        Output::new(&path, "--report").map(Some)
    }
}

/// Builds an executable.
pub fn build(options: &BuildOptions, runtimes: Runtimes) -> Result<()> {
    let (host, runtime) = (runtimes.host(), runtimes.get(options.inputs.target)?);
    let progress = Progress::new(options.quiet);
    let (name, report) = (options.executable(), options.report()?);
    let output = Output::new(&name, "-o")?;

    progress.stage("Reading the inputs");
    let outputs = Outputs { executable: Some(output.path()), report: report.as_ref().map(Output::path) };
    let mut inputs = Inputs::load(&options.inputs, &options.java_options, outputs)?;
    if let Some(class) = inputs.class_path.first_withheld().filter(|_| options.trim.closed_world) {
        bail!("--closed-world cannot follow {class}, whose signature is in doubt: mend the jar, or build without it");
    }
    let mut selection = Selection::new(&inputs, &options.trim, &options.java_options, !options.is_static)?;
    inputs.jdk.carried = Some(selection.modules.clone());
    let inputs: &Inputs = Box::leak(Box::new(inputs));
    let mut linker = Linker::find()?;
    (linker.is_static, linker.keeps_debug_info) = (options.is_static, options.debug_info);
    // Replaced code would no longer count.
    linker.has_compiler = !options.no_jit && !options.code.instrument;

    progress.stage("Preparing the JDK");
    let mut library = executable::pack_library(&inputs.jdk, &selection)?;
    let mut program = None;
    if !options.interpret {
        let snapshot = snapshot::usual(&inputs.jdk, host)?;
        progress.stage("Compiling");
        program = Some(compile::compile(inputs, snapshot, &options.code, &options.trim, &progress)?);
    }
    if let Some(program) = program.as_ref().filter(|_| options.trim.closed_world) {
        selection.close(program.catalog, runtime.library, &options.trim);
        library = executable::pack_library(&inputs.jdk, &selection)?;
    }
    limits::warn(inputs, program.as_ref(), options.is_static);
    let profile = program.as_ref().and_then(|program| program.profile);

    progress.stage("Linking");
    let jars = CarriedJars::new(inputs, &selection)?;
    let layer = BootLayer::new(inputs, &jars, &selection, &options.java_options);
    let lay_out =
        |program| image::lay_out(&program, &snapshot::get(&inputs.jdk, &layer, host)?, &jars, options.debug_info);
    let code: NativeCode = program.map(lay_out).transpose()?.unwrap_or_default();
    let application = executable::pack_application(inputs, &jars, &selection, &layer, &options.java_options)?;
    let object = executable::object(inputs.jdk.target, &code, &application, &library)?;
    let loads_libraries = !selection.native_libraries().is_empty();
    linker.missing_vm_functions = loads_libraries.then(|| executable::missing_vm_functions(&inputs.jdk));
    output.replace_with_program(&linker.link(&object, runtime)?)?;

    let contents = Contents::open(output.path())?;
    if let Some(report) = report {
        progress.stage("Writing the report");
        report.replace_with_text(&report::page(&name.file_name().unwrap_or_default().to_string_lossy(), &contents)?)?;
    }
    let summary = report::summary(&name, &contents, code.methods, profile, &progress);
    progress.finish(&summary);
    Ok(())
}
