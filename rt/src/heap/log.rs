//! What `-verbose:gc` prints, and what the management beans tell of past collections.

use std::io::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use jaot_gc::{Cause, Statistics};

use crate::os;

pub static IS_VERBOSE: AtomicBool = AtomicBool::new(false);
pub static HISTORY: Mutex<History> =
    Mutex::new(History { peak: None, after_collection: None, last_full: Duration::ZERO });

/// The heap as it was at two moments.
pub struct History {
    /// When the most was in use, which is just before some collection.
    pub peak: Option<Statistics>,
    pub after_collection: Option<Statistics>,
    /// The uptime at the last full collection.
    pub last_full: Duration,
}

impl History {
    /// Takes `now` into account, and gives the peak.
    pub fn observe(&mut self, now: Statistics) -> Statistics {
        *self.peak.insert(self.peak.filter(|peak| peak.used > now.used).unwrap_or(now))
    }
}

pub(super) fn record(cause: Cause, before: Statistics, after: Statistics) {
    let mut history = HISTORY.lock().unwrap();
    history.observe(before);
    history.after_collection = Some(after);
    if after.full.count > before.full.count {
        history.last_full = os::uptime();
    }
    if IS_VERBOSE.load(Ordering::Relaxed) {
        let number = before.young.count + before.full.count;
        let sort = if after.full.count > before.full.count { "Full" } else { "Young" };
        let cause = if cause == Cause::Explicit { "System.gc()" } else { "Allocation Failure" };
        let [from, to, size] = [before.used, after.used, after.committed].map(|bytes| bytes >> 20);
        let pause = (after.young.total + after.full.total - before.young.total - before.full.total).as_secs_f64() * 1e3;
        let time = os::uptime().as_secs_f64();
        _ = writeln!(
            std::io::stdout(),
            "[{time:.3}s][info][gc] GC({number}) Pause {sort} ({cause}) {from}M->{to}M({size}M) {pause:.3}ms"
        );
    }
}
