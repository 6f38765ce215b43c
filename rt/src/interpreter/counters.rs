//! How much each method has been interpreted, for profiles and for `-XX:+ReportInterpreted`.

use std::cmp::Reverse;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use super::{Body, observation};
use crate::class::Method;

/// Cheap rather than exact: threads that race lose counts.
#[derive(Default)]
pub struct Counter(AtomicU64);

impl Counter {
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    /// Gives the new count.
    #[inline(always)]
    pub fn increment(&self) -> u64 {
        let count = self.get() + 1;
        self.set(count);
        count
    }

    #[inline(always)]
    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    #[inline(always)]
    pub fn set(&self, count: u64) {
        self.0.store(count, Ordering::Relaxed);
    }
}

/// A counter that can ask for attention. At first it never does.
pub struct Alarm {
    pub count: Counter,
    limit: Counter,
}

impl Default for Alarm {
    fn default() -> Self {
        Self { count: Counter::default(), limit: Counter(u64::MAX.into()) }
    }
}

impl Alarm {
    /// Counts, and tells whether it rings. It goes on ringing until it is set anew.
    #[inline(always)]
    pub fn tick(&self) -> bool {
        self.count.increment() > self.limit.get()
    }

    pub fn get(&self) -> u64 {
        self.count.get()
    }

    pub fn ring_after(&self, ticks: u64) {
        self.limit.set(self.get().saturating_add(ticks));
    }

    pub fn ring_always(&self) {
        self.limit.set(0);
    }

    pub fn silence(&self) {
        self.limit.set(u64::MAX);
    }
}

static INTERPRETED: Mutex<Vec<&'static Body>> = Mutex::new(Vec::new());

pub(super) fn add(body: &'static Body) {
    INTERPRETED.lock().unwrap().push(body);
}

pub fn forget_dead() {
    observation::forget_dead();
    INTERPRETED.lock().unwrap().retain(|body| !body.method.class.owner().is_dead());
}

/// The methods that the interpreter has run.
pub fn interpreted_methods() -> Vec<Method> {
    let bodies = INTERPRETED.lock().unwrap();
    bodies
        .iter()
        .filter(|body| body.runs_bytecode() && !body.is_fragment && body.calls.get() > 0)
        .map(|body| body.method)
        .collect()
}

/// Prints what `-XX:+ReportInterpreted` asks for.
pub fn report_interpreted() {
    let bodies = INTERPRETED.lock().unwrap();
    let mut rows: Vec<_> = bodies.iter().map(|body| (body.calls.get(), body.back_edges.get(), body)).collect();
    rows.retain(|&(calls, _, body)| calls > 0 && body.code().is_none());
    rows.sort_by_key(|&(calls, back_edges, _)| Reverse(calls + back_edges));
    eprintln!("{:>12} {:>12}  interpreted method", "calls", "back edges");
    for (calls, back_edges, body) in rows {
        let (class, info) = (body.method.class, body.method.info());
        let part = if !body.runs_bytecode() {
            " (native)".to_owned()
        } else if body.is_fragment {
            format!(" (only the instruction at {})", body.bci_of(body.ops.as_ptr()))
        } else {
            String::new()
        };
        eprintln!("{calls:>12} {back_edges:>12}  {}.{}{}{part}", class.name(), info.name, info.descriptor);
    }
}
