//! What the management beans tell of a thread.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicI64};
use std::time::Duration;

use super::status::Status;
use crate::Env;
use crate::object::Peer;
use crate::os::{self, CpuTime};

/// Whether waits are timed, and not only counted.
pub static IS_TIMING: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
pub struct Usage {
    clock: AtomicI32,
    /// As [`now`] had it.
    started: AtomicI64,
    /// To enter monitors, and for anything else.
    pub blocked: Waits,
    pub waited: Waits,
}

#[derive(Default)]
pub struct Waits {
    count: AtomicI64,
    nanos: AtomicI64,
    /// When the one began that is being timed, or zero.
    since: AtomicI64,
}

fn now() -> i64 {
    os::uptime().as_nanos() as i64
}

impl Waits {
    pub fn count(&self) -> i64 {
        self.count.load(Relaxed)
    }

    /// With the one that is going on.
    pub fn nanos(&self) -> i64 {
        let since = self.since.load(Relaxed);
        self.nanos.load(Relaxed) + if since == 0 { 0 } else { now() - since }
    }

    /// The thread is stopped, or is the current one.
    pub fn forget_time(&self) {
        self.nanos.store(0, Relaxed);
        self.since.store(0, Relaxed);
    }

    fn end(&self) {
        self.nanos.store(self.nanos(), Relaxed);
        self.since.store(0, Relaxed);
    }
}

impl Usage {
    /// Starts afresh, for the current thread.
    pub(super) fn begin(&self) {
        self.clock.store(os::thread_clock(), Relaxed);
        self.started.store(now(), Relaxed);
        for waits in [&self.blocked, &self.waited] {
            waits.count.store(0, Relaxed);
            waits.forget_time();
        }
    }

    pub(super) fn begin_waiting(&self, status: Status) {
        self.end_waiting();
        let waits = if status == Status::Blocked { &self.blocked } else { &self.waited };
        waits.count.store(waits.count() + 1, Relaxed);
        if IS_TIMING.load(Relaxed) {
            waits.since.store(now(), Relaxed);
        }
    }

    pub(super) fn end_waiting(&self) {
        self.blocked.end();
        self.waited.end();
    }

    /// `None` if the thread has ended.
    pub fn cpu_nanos(&self, time: CpuTime) -> Option<i64> {
        os::cpu_nanos(self.clock.load(Relaxed), time)
    }

    /// The operating system's id for the thread, once it has one.
    pub fn system_id(&self) -> Option<i32> {
        Some(self.clock.load(Relaxed)).filter(|&clock| clock != 0).map(os::thread_of_clock)
    }

    pub fn age(&self) -> Duration {
        Duration::from_nanos((now() - self.started.load(Relaxed)) as u64)
    }
}

impl Peer {
    pub fn usage(self) -> &'static Usage {
        &self.shared().part.usage
    }
}

impl Env {
    /// The bytes that its platform thread has allocated. That is the current one, or stopped.
    pub fn allocated_by_thread(&self) -> u64 {
        self.allocated() - self.own.allocated_before.get()
    }
}
