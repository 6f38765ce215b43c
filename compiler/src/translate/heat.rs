//! How often code runs: counted by an instrumented executable, read from its profile, or else guessed.

use jaot_abi::calls::leaf;
use jaot_abi::profile::Probe;
use jaot_classfile::{Kind, Operator, Storage};

use super::state::Operand;
use super::{Translations, Translator};
use crate::classes::Method;
use crate::profile::Counts;
use jaot_ir::{Access, Chance, Const, Location, Op, Symbol};

/// A method is worth compiling by its profile if some part of it ran this often.
const MIN_PEAK: u64 = 2_000;
/// A block is hot if it ran this often, and in this share of the function's calls.
const MIN_HOT_COUNT: f64 = 1_000.0;
const MIN_HOT_SHARE: f64 = 0.05;
/// With fewer runs than this, that something never happened says little.
const MIN_SAMPLE: u64 = 50;

/// How the names start of the JDK's classes where programs of every kind spend their time.
const BUSY_CLASSES: &[&str] = &[
    "java/lang/AbstractStringBuilder",
    "java/lang/Character",
    "java/lang/Integer",
    "java/lang/Long",
    "java/lang/String",
    "java/lang/ThreadLocal",
    "java/math/BigInteger",
    "java/math/MutableBigInteger",
    "java/util/AbstractList",
    "java/util/ArrayDeque",
    "java/util/ArrayList",
    "java/util/Compara",
    "java/util/DualPivotQuicksort",
    "java/util/HashMap",
    "java/util/HashSet",
    "java/util/ImmutableCollections",
    "java/util/LinkedHashMap",
    "java/util/PriorityQueue",
    "java/util/Random",
    "java/util/SplittableRandom",
    "java/util/TimSort",
    "java/util/TreeMap",
    "java/util/concurrent/ConcurrentHashMap",
    "java/util/random/RandomGenerator",
    "java/util/regex/Matcher",
    "java/util/regex/Pattern$",
    "java/util/stream/",
    "jdk/internal/util/ArraysSupport",
    "jdk/internal/util/DecimalDigits",
    "jdk/internal/util/random/RandomSupport",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
pub enum Heat {
    Cold,
    Plain,
    /// It is likely to matter, but there is no profile to say so.
    Warm,
    Hot,
}

impl Translations {
    /// The profile that guides a function. Without one it compiles as ever, and so comes from the cache.
    pub fn guiding_counts(&self, root: Method) -> Option<&'static Counts> {
        self.profile?.of(root).filter(|counts| counts.peak >= MIN_PEAK)
    }

    pub(super) fn heat_of(&self, root: Method) -> Heat {
        let is_busy = match root.class.is_library() {
            true => BUSY_CLASSES.iter().any(|prefix| root.class.name().starts_with(prefix)),
            false => self.catalog.class_path.is_small(),
        };
        match self.guiding_counts(root) {
            Some(_) => Heat::Hot,
            None if is_busy && root.info().name != "<clinit>" => Heat::Warm,
            None => Heat::Plain,
        }
    }
}

impl Translator<'_> {
    /// The counts of a method that is being inlined, and the share of them that belongs to this call.
    pub(super) fn counts_for(&self, method: Method) -> Option<(&'static Counts, f64)> {
        let counts = self.shared.profile.filter(|_| self.heat == Heat::Hot)?.of(method)?;
        let share = match self.callers.is_empty() {
            true => 1.0,
            false => self.frequency()? / counts.get(Probe::Entry, 0).max(1) as f64,
        };
        Some((counts, share.min(1.0)))
    }

    fn block_start(&self) -> u16 {
        self.scope.body.blocks.get(self.scope.current).map_or(0, |block| block.start())
    }

    /// How often this copy of the current block ran.
    fn frequency(&self) -> Option<f64> {
        self.scope.counts.map(|(counts, share)| counts.get(Probe::Block, self.block_start()) as f64 * share)
    }

    pub(super) fn local_heat(&self) -> Heat {
        let root_calls = || self.shared.guiding_counts(self.root).map_or(0, |counts| counts.get(Probe::Entry, 0));
        let is_sampled = self.scope.counts.is_some_and(|(counts, _)| counts.peak >= MIN_SAMPLE);
        match self.frequency() {
            Some(runs) if runs >= MIN_HOT_COUNT.max(root_calls() as f64 * MIN_HOT_SHARE) => Heat::Hot,
            Some(0.0) if is_sampled => Heat::Cold,
            _ if self.scope.is_cold() => Heat::Cold,
            _ if self.heat == Heat::Hot => Heat::Plain,
            _ => self.heat,
        }
    }

    /// How often the conditional branch at the current instruction jumped.
    pub(super) fn chance_of_jump(&self) -> Option<Chance> {
        let (counts, _) = self.scope.counts?;
        let runs = Some(counts.get(Probe::Block, self.block_start())).filter(|&runs| runs >= MIN_SAMPLE)?;
        Some(Chance::of(counts.get(Probe::Taken, self.scope.bci) as f64 / runs as f64))
    }

    pub(super) fn count(&mut self, probe: Probe) {
        if self.shared.instruments {
            let block = Symbol::Probe(self.scope.method.into(), self.scope.bci, probe);
            let counter = Access::plain(Location::Static { block, offset: 0 }, Storage::Long);
            let (old, one) = (self.load(counter, &[]), self.constant(Const::Long(1)));
            let new = self.arithmetic(Operator::Add, old, one);
            self.store(counter, &[], new);
        }
    }

    pub(super) fn count_receiver(&mut self, receiver: Operand) {
        if self.shared.instruments {
            let probe = self.symbol(Symbol::Probe(self.scope.method.into(), self.scope.bci, Probe::Receiver));
            let class = self.class_of(receiver);
            self.emit(Op::Leaf(leaf::NOTE_RECEIVER), &[probe, class], Some(Kind::Int));
        }
    }
}
