//! How often code runs: read from its counts, or else guessed.

use jaot_abi::linking::Method;
use jaot_abi::profile::Probe;
use jaot_ir::Chance;

use crate::{Body, Class, Environment};

/// A block is hot if it ran this often, and in this share of the function's calls.
const MIN_HOT_COUNT: f64 = 1_000.0;
const MIN_HOT_SHARE: f64 = 0.05;
/// With fewer runs than this, that something never happened says little.
const MIN_SAMPLE: u64 = 50;
/// A running program counts for only a moment, so its counts say in what proportions the parts of a function run. The
/// function is compiled because it is hot, and is taken to have run this often.
const NOMINAL_RUNS: f64 = 100_000.0;
/// If its loops go round more often than this for each call, the calls count for that much less.
const ROUNDS_PER_CALL: f64 = 4.0;
/// Without counts, a loop is taken to go round this often, and a block is warm if it runs in this share of the calls.
const USUAL_ROUNDS: f32 = 10.0;
const MIN_WARM_FREQUENCY: f32 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Heat {
    /// It never ran, or it only leads to an error.
    Cold,
    Plain,
    /// It is likely to matter, but there are no counts to say so.
    Warm,
    /// Its counts show that it matters.
    Hot,
}

/// How much one copy of a block of bytecode matters.
#[derive(Clone, Copy)]
pub struct Place {
    pub heat: Heat,
    pub function_heat: Heat,
    /// A recursive function counts as one loop.
    pub is_in_loop: bool,
    /// Whether it has no counts, and other programs seldom come here.
    is_rare: bool,
    /// Whether it is in the copy of a loop that is left when a guess fails.
    pub is_spare: bool,
    /// How often it ran, if that was counted.
    pub runs: Option<f64>,
    /// How often it is likely to run in one call of the function.
    frequency: f32,
    /// The [size](Body::size) of the function's own method.
    pub own_size: usize,
    /// How often a block of this function must have run to be hot.
    hot_runs: f64,
}

impl Place {
    /// Where the function is entered.
    pub fn of_root<C: Class>(environment: &dyn Environment<C>, method: Method<C>, body: &Body) -> Self {
        let function_heat = environment.heat(method);
        let entries = entries(environment, method);
        let busiest = entries.max(environment.peak(method).unwrap_or(0) as f64 / ROUNDS_PER_CALL);
        let runs = if environment.run().is_some() { NOMINAL_RUNS * entries / busiest } else { entries };
        let runs = (function_heat == Heat::Hot).then_some(runs);
        let hot_runs = MIN_HOT_COUNT.max(runs.unwrap_or(0.0) * MIN_HOT_SHARE);
        let heat = if function_heat == Heat::Hot { Heat::Plain } else { function_heat };
        Self {
            heat,
            function_heat,
            is_in_loop: body.is_recursive,
            is_rare: false,
            is_spare: false,
            runs,
            frequency: 1.0,
            own_size: body.size,
            hot_runs,
        }
    }

    /// Where the method of a lone loop is entered, whose header is at `bci`.
    pub fn of_loop<C: Class>(environment: &dyn Environment<C>, method: Method<C>, body: &Body, bci: u16) -> Self {
        let rounds = environment.count(method, Probe::Block, bci).max(1) as f64;
        let runs = Some(NOMINAL_RUNS * entries(environment, method) / rounds);
        Self { runs, hot_runs: NOMINAL_RUNS * MIN_HOT_SHARE, ..Self::of_root(environment, method, body) }
    }

    pub fn as_hot(self) -> Self {
        Self { heat: Heat::Hot, runs: Some(self.runs.unwrap_or(0.0).max(NOMINAL_RUNS)), ..self }
    }

    pub fn has_never_run(self) -> bool {
        self.runs == Some(0.0)
    }
}

fn entries<C: Class>(environment: &dyn Environment<C>, method: Method<C>) -> f64 {
    environment.count(method, Probe::Entry, 0).max(1) as f64
}

/// How much the blocks of one copy of a method matter.
pub struct Activation<C> {
    method: Method<C>,
    call: Place,
    /// The share of the method's counts that belongs to this copy, if it has counts that are to be used.
    share: Option<f64>,
    /// Whether there are enough of those to tell what never happens.
    is_sampled: bool,
    pub is_spare: bool,
}

impl<C: Class> Activation<C> {
    pub fn new(environment: &dyn Environment<C>, method: Method<C>, call: Place) -> Self {
        let counted = call.runs.and_then(|runs| Some((runs, environment.peak(method)?)));
        let share = counted.map(|(runs, _)| runs / entries(environment, method));
        Self { method, call, share, is_sampled: counted.is_some_and(|(_, peak)| peak >= MIN_SAMPLE), is_spare: false }
    }

    pub fn place(&self, environment: &dyn Environment<C>, body: &Body, block: usize) -> Place {
        let (call, traits) = (self.call, &body.traits[block]);
        let count = || environment.count(self.method, Probe::Block, body.blocks[block].start()) as f64;
        let rounds = USUAL_ROUNDS.powi(traits.depth.into());
        // A profile has all that ran, but a running program has counted only some of that. Constants decide the branches
        // of what has to be inlined.
        let estimate =
            || call.runs.map(|runs| runs * f64::from(if body.force_inline { 1.0 } else { traits.reach * rounds }));
        let is_estimated = environment.run().is_some() && !traits.is_cold;
        let runs = self.share.map(|share| count() * share).or_else(|| is_estimated.then(estimate)?);
        let frequency = call.frequency * traits.reach * rounds;
        let is_rare = runs.is_none() && (call.is_rare || traits.is_rare);
        let heat = match runs {
            Some(runs) if runs >= call.hot_runs => Heat::Hot,
            Some(0.0) if self.is_sampled => Heat::Cold,
            _ if traits.is_cold || call.heat == Heat::Cold || self.method.info().name == "<clinit>" => Heat::Cold,
            _ if call.function_heat == Heat::Warm && frequency >= MIN_WARM_FREQUENCY && !is_rare => Heat::Warm,
            _ => Heat::Plain,
        };
        let is_in_loop = (call.is_in_loop || traits.depth > 0) && !is_rare;
        Place { heat, is_in_loop, is_rare, is_spare: call.is_spare || self.is_spare, runs, frequency, ..call }
    }

    /// How often the conditional branch at `bci` jumped. Its block begins at `start`.
    pub fn chance_of_jump(&self, environment: &dyn Environment<C>, start: u16, bci: u16) -> Option<Chance> {
        let runs = self.share.map(|_| environment.count(self.method, Probe::Block, start));
        let runs = runs.filter(|&runs| runs >= MIN_SAMPLE)?;
        Some(Chance::of(environment.count(self.method, Probe::Taken, bci) as f64 / runs as f64))
    }

    /// How often the switch that ends the block at `start` went to each of the blocks at `targets`. Empty if unknown.
    pub fn chances_of_cases(
        &self,
        environment: &dyn Environment<C>,
        start: u16,
        targets: impl Iterator<Item = u16>,
    ) -> Vec<Chance> {
        let count = |start| environment.count(self.method, Probe::Block, start);
        let Some(runs) = self.share.map(|_| count(start)).filter(|&runs| runs >= MIN_SAMPLE) else { return Vec::new() };
        // Only blocks are counted, and a target may have other ways in.
        let counts: Vec<_> = targets.map(|target| count(target).min(runs) as f64).collect();
        let total = counts.iter().sum::<f64>().max(1.0);
        counts.into_iter().map(|count| Chance::of(count / total)).collect()
    }
}
