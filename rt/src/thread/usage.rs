//! What the management beans tell of threads.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicI64};

use super::status::Status;
use crate::object::Peer;
use crate::os::{self, CpuTime};

#[derive(Default)]
pub struct Usage {
    clock: AtomicI32,
    times_blocked: AtomicI64,
    times_waited: AtomicI64,
}

impl Usage {
    /// Starts afresh, for the current thread.
    pub(super) fn begin(&self) {
        self.clock.store(os::thread_clock(), Relaxed);
        self.times_blocked.store(0, Relaxed);
        self.times_waited.store(0, Relaxed);
    }

    pub(super) fn count(&self, status: Status) {
        let counter = if matches!(status, Status::Blocked) { &self.times_blocked } else { &self.times_waited };
        counter.store(counter.load(Relaxed) + 1, Relaxed);
    }

    pub fn times_blocked(&self) -> i64 {
        self.times_blocked.load(Relaxed)
    }

    pub fn times_waited(&self) -> i64 {
        self.times_waited.load(Relaxed)
    }

    /// `None` if the thread has ended.
    pub fn cpu_nanos(&self, time: CpuTime) -> Option<i64> {
        os::cpu_nanos(self.clock.load(Relaxed), time)
    }
}

impl Peer {
    pub fn usage(self) -> &'static Usage {
        &self.shared().part.usage
    }
}
