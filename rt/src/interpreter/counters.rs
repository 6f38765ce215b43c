//! How much each method has been interpreted, for profiles and for `-XX:+ReportInterpreted`.

use std::cmp::Reverse;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use super::body::Body;
use crate::class::Method;

/// Cheap rather than exact: threads that race lose counts.
#[derive(Default)]
pub struct Counter(AtomicU64);

impl Counter {
    #[inline(always)]
    pub fn increment(&self) {
        self.0.store(self.get() + 1, Ordering::Relaxed);
    }

    #[inline(always)]
    fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

static INTERPRETED: Mutex<Vec<&'static Body>> = Mutex::new(Vec::new());

pub(super) fn add(body: &'static Body) {
    INTERPRETED.lock().unwrap().push(body);
}

pub fn forget_dead() {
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
    rows.retain(|&(calls, ..)| calls > 0);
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
