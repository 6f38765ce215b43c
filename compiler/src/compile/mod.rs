//! Compiles what a program can [reach](crate::reachability), by driving the optimiser and the code generators.
//!
//! Reachability follows the optimised code, so a method that is always inlined, or called only from dead branches, is
//! never compiled. Methods are found in waves, and each wave is translated on all cores.

mod chain;
mod code_cache;
mod methods;
mod tier;
mod watching;

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::{Result, ensure};
pub use chain::chain_to;
use jaot_abi::processor::Processor;
use methods::Compiler;
pub use methods::optimized;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::classes::{Catalog, Class, Method, MethodName};
use crate::inputs::Inputs;
use crate::llvm::{Cpu, Machine};
use crate::profile::Profile;
use crate::progress::Progress;
use crate::reachability::{Reachability, seeds};
use crate::snapshot::Snapshot;
use crate::trim::{self, TrimOptions};
use jaot_codegen::MachineCode;

/// How many functions may wait for LLVM, which bounds the memory that they take.
const BACKLOG: usize = 4_000;

#[derive(clap::Args, Default)]
pub struct CodeOptions {
    /// Make the executable write a profile to $JAOT_PROFILE (or jaot.profile) when it exits or is told to stop
    #[arg(long, conflicts_with = "profile")]
    pub instrument: bool,

    /// Optimise for what an instrumented executable did; may be repeated
    #[arg(long, value_name = "FILE")]
    pub profile: Vec<PathBuf>,

    /// Ignore the profiles that jars have in META-INF/jaot
    #[arg(long)]
    pub no_jar_profiles: bool,

    /// Build faster: optimise none of the application's loops
    #[arg(long, conflicts_with = "profile")]
    pub quick: bool,

    /// Make less code, which is slower: inline little in the application, except where a profile shows it to be hot
    #[arg(long)]
    pub sparing: bool,

    /// The processors that the executable is for
    #[arg(long, value_enum, default_value_t)]
    pub cpu: Cpu,

    /// Show how long each pass and code generator took, for the methods that were not in the cache
    #[arg(long, conflicts_with = "quiet")]
    pub timings: bool,
}

impl CodeOptions {
    fn machine(&self, processor: Processor) -> Result<Machine> {
        ensure!(
            self.cpu != Cpu::Native || processor == Processor::HOST,
            "--cpu native means this machine's processor, which cannot run {processor}: leave out --cpu or --target"
        );
        Ok(Machine { processor, cpu: self.cpu })
    }

    fn gather_profile(&self, catalog: &Catalog) -> Result<Option<Profile>> {
        let uses_jars = !(self.no_jar_profiles || self.instrument || self.quick);
        Profile::gather(&self.profile, uses_jars.then_some(catalog.class_path), catalog)
    }
}

/// All that is compiled, before it has a place.
pub struct Program {
    pub catalog: &'static Catalog,
    pub profile: Option<&'static Profile>,
    /// In the order that they are to lie in.
    pub functions: Vec<(Method, MachineCode)>,
    /// These get records even if no code refers to them.
    pub classes: Vec<Class>,
    pub assumptions: FxHashMap<Method, Vec<&'static str>>,
}

pub fn compile(
    inputs: &'static Inputs,
    snapshot: Snapshot,
    options: &CodeOptions,
    trim: &TrimOptions,
    progress: &Progress,
) -> Result<Program> {
    let snapshot = &*Box::leak(Box::new(snapshot));
    let compiler = Compiler::new(inputs, snapshot, options, trim.closed_world)?;
    let (catalog, start_up) = (compiler.catalog, seeds::start_up_methods(compiler.catalog, snapshot));
    let mut reachability = Reachability::new(catalog);
    if trim.closed_world {
        reachability.defer_the_unlikely(start_up.clone());
    }
    seeds::plant(catalog, snapshot, &inputs.main_class, &mut reachability);
    let kept = trim::classes_to_keep(inputs, &trim.keep)?;
    let profile = compiler.environment.profile;
    seeds::plant_requested(catalog, profile, &kept, &mut reachability);

    let mut compiled = Vec::new();
    let mut backlog = Vec::new();
    let mut assumptions = FxHashMap::default();
    while let Some(wave) = reachability.next_wave() {
        let analysed: Vec<_> = wave.par_iter().map(|&method| compiler.analyse(method, progress)).collect();
        progress.expect_methods(analysed.iter().filter(|(_, function)| function.is_some()).count());
        for (method, (summary, function)) in wave.into_iter().zip(analysed) {
            reachability.follow_all(method, summary.dependencies, summary.rare);
            compiled.extend(summary.code.map(|key| (method, key)));
            assumptions.extend(Some((method, summary.assumed)).filter(|(_, assumed)| !assumed.is_empty()));
            backlog.extend(summary.code.zip(function));
        }
        if backlog.len() >= BACKLOG {
            compiler.generate_code(std::mem::take(&mut backlog), progress)?;
            // A build that is stopped keeps what it has done.
            compiler.cache.save();
        }
    }
    compiler.generate_code(backlog, progress)?;
    let classes = reachability.classes();
    if trim.closed_world {
        // What it is unlikely to run is interpreted, but those classes still have to be found.
        reachability.follow_deferred();
        compiler.explore(&mut reachability, &[], progress);
        trim::loaded_by_name(catalog).into_iter().for_each(|class| reachability.reflect(class));
        for (class, is_called) in trim::named_by_libraries(catalog) {
            reachability.reflect(class);
            if is_called {
                reachability.keep(class);
            }
        }
        compiler.explore(&mut reachability, &[], progress);
    }
    compiler.cache.save();
    compiler.timings.iter().for_each(|timings| progress.say(&timings.to_string()));

    let recorded: FxHashSet<_> = crate::executable::start_up::methods().collect();
    compiled.par_sort_by_cached_key(|&(method, _)| {
        let name = MethodName::from(method);
        let is_first = name.class.key() == inputs.main_class || recorded.contains(&(name.class.key(), name.name));
        // Hot code lies together, the hottest first, so that it needs few pages and few lines of the caches.
        let hotness = compiler.environment.guiding_counts(method).map(|counts| counts.peak.ilog(16));
        // The rest of the boot is for runs that build their own module graph.
        (!is_first, Reverse(hotness), !start_up.contains(&method), name)
    });
    let load = |(method, key)| (method, compiler.cache.get(key).expect("it was found or made above"));
    Ok(Program { catalog, profile, functions: compiled.into_par_iter().map(load).collect(), classes, assumptions })
}
