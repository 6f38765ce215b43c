//! Compiles what a program can reach, and lays it out as native code and an image.
//!
//! Reachability follows the optimised code, so a method that is always inlined, or called only from dead branches, is
//! never compiled. Methods are found in waves, and each wave is translated on all cores.

mod areas;
mod chain;
mod code_cache;
mod deferral;
mod dependencies;
mod guesses;
mod link;
mod reachability;
mod seeds;
mod tier;

use std::path::PathBuf;

use anyhow::Result;
pub use chain::chain_to;
use code_cache::{CodeCache, Key};
use dependencies::Dependency;
pub use link::link;
use rayon::prelude::*;
use reachability::Reachability;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use tier::Tier;

use crate::baseline;
use crate::inputs::Inputs;
use crate::llvm::{self, Cpu};
use crate::machine_code::MachineCode;
use crate::optimize::optimize;
use crate::profile::Profile;
use crate::progress::Progress;
use crate::snapshot::Snapshot;
use crate::ssa::Function;
use crate::translate::Translations;
use crate::trim::{self, TrimOptions};
use crate::world::{Class, Method, MethodName, World, with_assumptions};

/// How many SSA values go into one LLVM module.
const UNIT_SIZE: usize = 8_000;
/// How many functions may wait for LLVM, which bounds the memory that they take.
const BACKLOG: usize = 4_000;

#[derive(clap::Args, Default)]
pub struct CodeOptions {
    /// Make the executable write a profile to $JAOT_PROFILE (or jaot.profile) when it exits
    #[arg(long, conflicts_with = "profile")]
    pub instrument: bool,

    /// Optimise for what an instrumented executable did
    #[arg(long, value_name = "FILE")]
    pub profile: Option<PathBuf>,

    /// Build faster: optimise none of the application's loops
    #[arg(long, conflicts_with = "profile")]
    pub quick: bool,

    /// The processors that the executable is for
    #[arg(long, value_enum, default_value_t)]
    pub cpu: Cpu,
}

/// All that is compiled, before it has a place.
pub struct Program {
    pub world: &'static World,
    /// In the order that they are to lie in.
    functions: Vec<(Method, MachineCode)>,
    /// These get records even if no code refers to them.
    classes: Vec<Class>,
    assumptions: FxHashMap<Method, Vec<&'static str>>,
}

pub fn compile(
    inputs: &'static Inputs,
    snapshot: Snapshot,
    options: &CodeOptions,
    trim: &TrimOptions,
    progress: &Progress,
) -> Result<Program> {
    let snapshot = &*Box::leak(Box::new(snapshot));
    let (compiler, mut reachability) = Compiler::start(inputs, snapshot, options, trim)?;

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
        compiler.find_interpreted_classes(&mut reachability, progress);
    }
    compiler.cache.save();

    // What every run starts with lies together, so that a short one touches few pages.
    let start_up = start_up_methods(compiler.world, snapshot);
    compiled.par_sort_by_key(|&(method, _)| (!start_up.contains(&method), MethodName::from(method)));
    let load = |(method, key)| (method, compiler.cache.get(key).expect("it was found or made above"));
    Ok(Program { world: compiler.world, functions: compiled.into_par_iter().map(load).collect(), classes, assumptions })
}

fn start_up_methods(world: &World, snapshot: &Snapshot) -> FxHashSet<Method> {
    snapshot
        .start_up
        .iter()
        .filter_map(|(class, index)| Some(Method { class: world.class(class)?, index: *index }))
        .collect()
}

/// The optimised SSA form of a method, unless it is the runtime's to run.
pub fn optimized(translations: &Translations, method: Method) -> Option<Function> {
    let mut function = translations.translate(method)?;
    optimize(&mut function);
    Some(function)
}

struct Compiler {
    world: &'static World,
    translations: Translations,
    /// Stands for all that a method of the JDK depends on, unless a profile guides it. A closed world has none, since
    /// only translating a method shows all the classes that it names.
    library: Option<Key>,
    cpu: Cpu,
    is_quick: bool,
    cache: CodeCache,
}

/// What analysis learns from one method.
#[derive(Default, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
struct Summary {
    dependencies: Vec<Dependency>,
    /// Those of blocks that only errors lead to.
    rare: Vec<Dependency>,
    /// The key of its machine code, if it is to have any.
    code: Option<Key>,
    /// The classes that its gate must check, if it needs one.
    assumed: Vec<&'static str>,
}

impl Compiler {
    /// Also gives the analysis, with its roots planted.
    fn start(
        inputs: &'static Inputs,
        snapshot: &'static Snapshot,
        options: &CodeOptions,
        trim: &TrimOptions,
    ) -> Result<(Self, Reachability)> {
        let world = World::new(&inputs.jdk, &inputs.class_path);
        let profile = options.profile.as_deref().map(|path| Profile::read(path, world)).transpose()?;
        let mut translations = Translations::new(world, snapshot);
        (translations.profile, translations.instruments) =
            (profile.map(|it| &*Box::leak(Box::new(it))), options.instrument);
        let library = Key::of(&(
            env!("JAOT_COMPILER_HASH"),
            world.jdk.fingerprint(),
            postcard::to_stdvec(snapshot)?,
            options.instrument,
        ));
        let compiler = Self {
            world,
            translations,
            library: (!trim.closed_world).then_some(library),
            cpu: options.cpu,
            is_quick: options.quick,
            cache: CodeCache::open(options.cpu)?,
        };

        let mut reachability = Reachability::new(world);
        if trim.closed_world {
            reachability.defer_the_unlikely(start_up_methods(world, snapshot));
        }
        seeds::plant(world, snapshot, &inputs.main_class, &mut reachability);
        let interpreted = compiler.translations.profile.iter().flat_map(|profile| &profile.interpreted);
        interpreted.filter(|it| areas::may_compile(world.jdk, it.class)).for_each(|&method| reachability.call(method));
        for name in trim::classes_to_keep(inputs, &trim.keep)? {
            world
                .class(&name)
                .filter(|&it| areas::may_compile(world.jdk, it))
                .into_iter()
                .for_each(|class| reachability.keep(class));
        }
        Ok((compiler, reachability))
    }

    /// What a closed world is unlikely to run is interpreted, but its classes still have to be found.
    fn find_interpreted_classes(&self, reachability: &mut Reachability, progress: &Progress) {
        reachability.follow_deferred();
        self.explore(reachability, &[], progress);
        trim::loaded_by_name(self.world).into_iter().for_each(|class| reachability.reflect(class));
        self.explore(reachability, &[], progress);
    }

    /// Follows all that has been reached, without waiting for LLVM, until it comes to a `wanted` method.
    fn explore(&self, reachability: &mut Reachability, wanted: &[Method], progress: &Progress) -> Option<Method> {
        loop {
            let wave = reachability.next_wave()?;
            if let Some(&found) = wave.iter().find(|method| wanted.contains(method)) {
                return Some(found);
            }
            let summaries: Vec<_> = wave.par_iter().map(|&method| self.analyse(method, progress).0).collect();
            for (method, summary) in wave.into_iter().zip(summaries) {
                reachability.follow_all(method, summary.dependencies, summary.rare);
            }
        }
    }

    /// Also gives the function, if LLVM has yet to make its code.
    fn analyse(&self, method: Method, progress: &Progress) -> (Summary, Option<Function>) {
        let is_shared = method.class.is_library() && self.translations.guiding_counts(method).is_none();
        let by_name = self.library.filter(|_| is_shared).map(|library| Key::of(&(library, MethodName::from(method))));
        let is_complete = |summary: &Summary| summary.code.is_none_or(|key| self.cache.contains(key));
        if let Some(summary) = by_name.and_then(|key| self.cache.get(key)).filter(is_complete) {
            return (summary, None);
        }
        let (function, assumed) = with_assumptions(method, || optimized(&self.translations, method));
        let Some(function) = function else { return (self.remember(by_name, Summary::default()), None) };
        let tier = Tier::of(&function, self.is_quick && !method.class.is_library());
        let code = (tier != Tier::Interpreter).then(|| Key::of(&(&function, tier)));
        let [dependencies, rare] = dependencies::of(self.world, method, &function);
        let summary = self.remember(by_name, Summary { dependencies, rare, code, assumed });
        match code.filter(|&key| !self.cache.contains(key)) {
            Some(key) if tier == Tier::Baseline => {
                self.cache.put(key, &baseline::compile(&function));
                progress.add_finished_method();
            }
            Some(_) => return (summary, Some(function)),
            None => {}
        }
        (summary, None)
    }

    fn remember(&self, key: Option<Key>, summary: Summary) -> Summary {
        key.into_iter().for_each(|key| self.cache.put(key, &summary));
        summary
    }

    fn generate_code(&self, mut functions: Vec<(Key, Function)>, progress: &Progress) -> Result<()> {
        // Largest first, so that no core is left with a long job at the end.
        functions.sort_by_key(|(_, function)| std::cmp::Reverse(function.values.len()));
        let mut units: Vec<(Vec<Key>, Vec<Function>)> = Vec::new();
        let mut room = 0;
        for (key, function) in functions {
            if room < function.values.len() {
                units.push(Default::default());
                room = UNIT_SIZE;
            }
            room = room.saturating_sub(function.values.len());
            units.last_mut().expect("one was just added").extend([(key, function)]);
        }
        units.into_iter().par_bridge().try_for_each(|(keys, functions)| {
            keys.into_iter()
                .zip(llvm::compile(&functions, self.cpu)?)
                .for_each(|(key, code)| self.cache.put(key, &code));
            progress.finish_methods(functions.len());
            Ok(())
        })
    }
}
