//! The pools of memory and their collectors, and what is remembered of past collections.
//!
//! They have the names of HotSpot's serial collector, which works alike, since dashboards go by those names.

use std::sync::Mutex;
use std::time::Duration;

use jaot_gc::{Extent, Pauses, Report, Statistics, Usage};

use crate::heap::{self, unloading};
use crate::object::Space;
use crate::program::{code_space, options};
use crate::{Env, os};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pool {
    Code,
    Classes,
    Eden,
    Survivors,
    Old,
}

/// One for each pool, in their order.
pub type Usages = [Usage; Pool::ALL.len()];

impl Pool {
    pub const ALL: [Self; 5] = [Self::Code, Self::Classes, Self::Eden, Self::Survivors, Self::Old];

    pub fn name(self) -> &'static str {
        ["CodeCache", "Metaspace", "Eden Space", "Survivor Space", "Tenured Gen"][self as usize]
    }

    pub fn is_heap(self) -> bool {
        !matches!(self, Self::Code | Self::Classes)
    }

    pub fn is_young(self) -> bool {
        matches!(self, Self::Eden | Self::Survivors)
    }

    /// The young spaces have no limit of their own, as under G1.
    pub fn max(self, heap_limit: usize) -> Option<usize> {
        match self {
            Self::Code => Some(options::get().compiler.code_size.min(code_space::CAPACITY)),
            Self::Old => Some(heap_limit),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Collector {
    Young,
    Full,
}

impl Collector {
    pub const ALL: [Self; 2] = [Self::Young, Self::Full];

    pub fn name(self) -> &'static str {
        ["Copy", "MarkSweepCompact"][self as usize]
    }

    pub fn manages(self, pool: Pool) -> bool {
        pool.is_young() || self == Self::Full && pool.is_heap()
    }

    pub fn pauses(self, heap: &Statistics) -> Pauses {
        [heap.young, heap.full][self as usize]
    }
}

/// The pools that are not the heap's.
#[derive(Clone, Copy)]
pub struct Outside([Usage; 2]);

impl Outside {
    pub fn now() -> Self {
        let ((used, committed), [permanent, _]) = (code_space::used_and_committed(), Space::Records.used());
        let classes = permanent.len() + unloading::size();
        Self([Usage { used, committed }, Usage { used: classes, committed: classes }])
    }

    fn with(self, heap: &Statistics) -> Usages {
        [self.0[0], self.0[1], heap.eden, heap.survivors, heap.old]
    }
}

pub fn usages(env: &Env) -> Usages {
    Outside::now().with(&heap::statistics(env))
}

#[derive(Clone, Copy)]
pub struct Collection {
    pub collector: Collector,
    pub reason: &'static str,
    pub report: Report,
    pub before: Usages,
    pub after: Usages,
}

impl Collection {
    pub fn new(reason: &'static str, report: Report, before: Outside, after: Outside) -> Self {
        let collector = if report.extent == Extent::Young { Collector::Young } else { Collector::Full };
        Self { collector, reason, report, before: before.with(&report.before), after: after.with(&report.after) }
    }

    /// How many there have been before it, of both sorts.
    pub fn number(&self) -> u64 {
        self.report.before.young.count + self.report.before.full.count
    }

    /// As an uptime.
    pub fn start(&self) -> Duration {
        os::uptime_at(self.report.start)
    }

    pub fn end(&self) -> Duration {
        self.start() + self.report.pause
    }
}

pub static HISTORY: Mutex<History> = Mutex::new(History { peaks: [None; _], last: [None; _] });

pub struct History {
    /// When each pool had the most in use. That is just before or after some collection.
    pub peaks: [Option<Usage>; Pool::ALL.len()],
    /// By collector.
    pub last: [Option<Collection>; Collector::ALL.len()],
}

impl History {
    pub fn observe(&mut self, usages: Usages) {
        for (peak, now) in self.peaks.iter_mut().zip(usages) {
            let Usage { used, committed } = peak.unwrap_or(now);
            *peak = Some(Usage { used: used.max(now.used), committed: committed.max(now.committed) });
        }
    }

    pub fn add(&mut self, collection: Collection) {
        self.observe(collection.before);
        self.observe(collection.after);
        self.last[collection.collector as usize] = Some(collection);
    }

    /// What the last collection of a pool has left in it.
    pub fn after_collection(&self, pool: Pool) -> Option<Usage> {
        let collections = self.last.iter().flatten().filter(|it| it.collector.manages(pool));
        collections.max_by_key(|it| it.number()).map(|it| it.after[pool as usize])
    }
}
