//! Takes single methods through translation and code generation, or from the cache.

use anyhow::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::CodeOptions;
use super::code_cache::{CodeCache, Key};
use super::tier::Tier;
use super::watching::{Timer, Timings, Verifier};
use crate::classes::{Catalog, Method, MethodName, with_assumptions};
use crate::environment::BuildEnvironment;
use crate::inputs::Inputs;
use crate::llvm::{self, Machine};
use crate::progress::Progress;
use crate::reachability::Reachability;
use crate::reachability::dependencies::{self, Dependency};
use crate::snapshot::Snapshot;
use jaot_frontend::{Environment, Hierarchy, uses_vectors};
use jaot_ir::Function;
use jaot_optimize::{Observer, Optimizer, Stage};

/// How many SSA values go into one LLVM module.
const UNIT_SIZE: usize = 8_000;

/// The optimised SSA form of a method and the tier that it is made for, unless it is the runtime's to run.
pub fn optimized(
    environment: &BuildEnvironment,
    method: Method,
    is_quick: bool,
    observer: &mut dyn Observer,
) -> Option<(Function, Tier)> {
    let mut function = jaot_frontend::translate(environment, method)?;
    Verifier::check(&function, "translation");
    let classes = Hierarchy(|id| environment.type_with_id(id));
    let mut optimizer = Optimizer { classes: &classes, observer: &mut Verifier(observer) };
    optimizer.run_stage(Stage::Common, &mut function);
    let tier = Tier::of(&function, is_quick && !method.class.is_library() || uses_vectors(method));
    optimizer.run_stage(if tier == Tier::Llvm { Stage::ForLlvm } else { Stage::ForOwnBackEnd }, &mut function);
    Some((function, tier))
}

pub struct Compiler {
    pub catalog: &'static Catalog,
    pub environment: BuildEnvironment,
    /// Stands for all that a method of the JDK depends on, unless a profile guides it. A closed world has none, since
    /// only translating a method shows all the classes that it names.
    library: Option<Key>,
    machine: Machine,
    is_quick: bool,
    pub cache: CodeCache,
    pub timings: Option<Timings>,
}

/// What analysis learns from one method.
#[derive(Default, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Summary {
    pub dependencies: Vec<Dependency>,
    /// Those of blocks that only errors lead to.
    pub rare: Vec<Dependency>,
    /// The key of its machine code, if it is to have any.
    pub code: Option<Key>,
    /// The classes that its gate must check, if it needs one.
    pub assumed: Vec<&'static str>,
}

impl Compiler {
    pub fn new(
        inputs: &'static Inputs,
        snapshot: &'static Snapshot,
        options: &CodeOptions,
        is_closed: bool,
    ) -> Result<Self> {
        let catalog = Catalog::new(&inputs.jdk, &inputs.class_path);
        let profile = options.gather_profile(catalog)?;
        let mut environment = BuildEnvironment::new(catalog, snapshot);
        environment.profile = profile.map(|it| &*Box::leak(Box::new(it)));
        environment.instruments = options.instrument;
        environment.is_sparing = options.sparing;
        let constants = postcard::to_stdvec(snapshot)?;
        let library = Key::of(&(env!("JAOT_COMPILER_HASH"), catalog.jdk.fingerprint(), constants, options.instrument));
        let machine = options.machine(inputs.jdk.target)?;
        let (library, cache) = ((!is_closed).then_some(library), CodeCache::open(machine)?);
        Ok(Self {
            catalog,
            environment,
            library,
            machine,
            is_quick: options.quick,
            cache,
            timings: options.timings.then(Timings::default),
        })
    }

    /// Follows all that has been reached, without waiting for LLVM, until it comes to a `wanted` method.
    pub fn explore(&self, reachability: &mut Reachability, wanted: &[Method], progress: &Progress) -> Option<Method> {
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
    pub fn analyse(&self, method: Method, progress: &Progress) -> (Summary, Option<Function>) {
        let is_shared = method.class.is_library() && self.environment.guiding_counts(method).is_none();
        let by_name = self.library.filter(|_| is_shared).map(|library| Key::of(&(library, MethodName::from(method))));
        let is_complete = |summary: &Summary| summary.code.is_none_or(|key| self.cache.contains(key));
        if let Some(summary) = by_name.and_then(|key| self.cache.get(key)).filter(is_complete) {
            return (summary, None);
        }
        let (function, assumed) =
            with_assumptions(method, || optimized(&self.environment, method, self.is_quick, &mut self.timer()));
        let Some((function, tier)) = function else { return (self.remember(by_name, Summary::default()), None) };
        let code = (tier != Tier::Interpreter).then(|| Key::of(&(&function, tier)));
        let [dependencies, rare] = dependencies::of(self.catalog, method, &function);
        let mut summary = Summary { dependencies, rare, code, assumed };
        match code.filter(|&key| !self.cache.contains(key)) {
            Some(key) if tier == Tier::Codegen => {
                let mut timer = self.timer();
                match jaot_codegen::compile(function, self.machine.processor) {
                    Ok(code) => self.cache.put(key, &code),
                    // The interpreter runs it.
                    Err(_) => summary.code = None,
                }
                timer.stop("own back end");
                progress.add_finished_method();
            }
            Some(_) => return (self.remember(by_name, summary), Some(function)),
            None => {}
        }
        (self.remember(by_name, summary), None)
    }

    fn timer(&self) -> Timer<'_> {
        Timer::new(self.timings.as_ref())
    }

    fn remember(&self, key: Option<Key>, summary: Summary) -> Summary {
        key.into_iter().for_each(|key| self.cache.put(key, &summary));
        summary
    }

    pub fn generate_code(&self, mut functions: Vec<(Key, Function)>, progress: &Progress) -> Result<()> {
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
            let mut timer = self.timer();
            let codes = llvm::compile(functions, self.machine)?;
            timer.stop("LLVM");
            keys.iter().zip(codes).for_each(|(&key, code)| self.cache.put(key, &code));
            progress.finish_methods(keys.len());
            Ok(())
        })
    }
}
