//! Compiles what a program can reach, and lays it out as native code and an image.
//!
//! Reachability follows the optimised code, so a method that is always inlined, or called only from dead branches, is
//! never compiled. Methods are found in waves, and each wave is translated on all cores.

mod areas;
mod chain;
mod code_cache;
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
use rayon::prelude::*;
use reachability::Reachability;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use tier::Tier;

use crate::baseline;
use crate::executable::NativeCode;
use crate::inputs::Inputs;
use crate::llvm::{self, Cpu};
use crate::optimize::optimize;
use crate::profile::Profile;
use crate::progress::Progress;
use crate::snapshot::Snapshot;
use crate::ssa::Function;
use crate::translate::Translations;
use crate::world::{Method, MethodName, World, with_assumptions};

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

pub fn compile(
    inputs: &'static Inputs,
    snapshot: Snapshot,
    options: &CodeOptions,
    progress: &Progress,
) -> Result<NativeCode> {
    let snapshot = &*Box::leak(Box::new(snapshot));
    let (compiler, mut reachability) = Compiler::start(inputs, snapshot, options)?;

    let mut compiled = Vec::new();
    let mut backlog = Vec::new();
    let mut assumptions = FxHashMap::default();
    while let Some(wave) = reachability.next_wave() {
        let analysed: Vec<_> = wave.par_iter().map(|&method| compiler.analyse(method, progress)).collect();
        progress.expect_methods(analysed.iter().filter(|(_, function)| function.is_some()).count());
        for (method, (summary, function)) in wave.into_iter().zip(analysed) {
            summary.dependencies.into_iter().for_each(|dependency| reachability.follow(method, dependency));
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
    compiler.cache.save();

    // What every run starts with lies together, so that a short one touches few pages.
    let start_up: FxHashSet<_> = snapshot.start_up.iter().map(|(class, index)| (class.as_str(), *index)).collect();
    let is_late = |method: Method| !start_up.contains(&(method.class.name(), method.index));
    compiled.par_sort_by_key(|&(method, _)| (is_late(method), MethodName::from(method)));
    let load = |(method, key)| (method, compiler.cache.get(key).expect("it was found or made above"));
    link::link(
        compiler.world,
        snapshot,
        &compiled.into_par_iter().map(load).collect::<Vec<_>>(),
        reachability.classes(),
        assumptions,
    )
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
    /// Stands for all that a method of the JDK depends on, unless a profile guides it.
    library: Key,
    cpu: Cpu,
    is_quick: bool,
    cache: CodeCache,
}

/// What analysis learns from one method.
#[derive(Default, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
struct Summary {
    dependencies: Vec<Dependency>,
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
            library,
            cpu: options.cpu,
            is_quick: options.quick,
            cache: CodeCache::open(options.cpu)?,
        };

        let mut reachability = Reachability::new(world);
        seeds::plant(world, snapshot, &inputs.main_class, &mut reachability);
        for &method in compiler.translations.profile.iter().flat_map(|profile| &profile.interpreted) {
            reachability.call(method);
        }
        Ok((compiler, reachability))
    }

    /// Also gives the function, if LLVM has yet to make its code.
    fn analyse(&self, method: Method, progress: &Progress) -> (Summary, Option<Function>) {
        let is_shared = method.class.is_library() && self.translations.guiding_counts(method).is_none();
        let by_name = is_shared.then(|| Key::of(&(self.library, MethodName::from(method))));
        let is_complete = |summary: &Summary| summary.code.is_none_or(|key| self.cache.contains(key));
        if let Some(summary) = by_name.and_then(|key| self.cache.get(key)).filter(is_complete) {
            return (summary, None);
        }
        let (function, assumed) = with_assumptions(method, || optimized(&self.translations, method));
        let Some(function) = function else { return (self.remember(by_name, Summary::default()), None) };
        let tier = Tier::of(&function, self.is_quick && !method.class.is_library());
        let code = (tier != Tier::Interpreter).then(|| Key::of(&(&function, tier)));
        let dependencies = dependencies::of(self.world, method, &function);
        let summary = self.remember(by_name, Summary { dependencies, code, assumed });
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
