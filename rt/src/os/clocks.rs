//! Linux's clocks.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

fn clock(id: libc::clockid_t) -> Option<i128> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is valid for the call.
    let succeeded = unsafe { libc::clock_gettime(id, &mut time) } == 0;
    succeeded.then(|| i128::from(time.tv_sec) * 1_000_000_000 + i128::from(time.tv_nsec))
}

fn system_clock(id: libc::clockid_t) -> i128 {
    clock(id).expect("Linux has this clock")
}

pub fn monotonic_nanos() -> i64 {
    system_clock(libc::CLOCK_MONOTONIC) as i64
}

pub fn process_cpu_nanos() -> i64 {
    system_clock(libc::CLOCK_PROCESS_CPUTIME_ID) as i64
}

/// What a thread's clock counts, as the low bits of its id say.
#[derive(Clone, Copy)]
pub enum CpuTime {
    User = 1,
    Total = 2,
}

/// The id of the current thread's clock, which any thread may read.
pub fn thread_clock() -> libc::clockid_t {
    let mut id = 0;
    // SAFETY: the thread is alive, and the pointer is valid for the call.
    unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut id) };
    id
}

pub fn cpu_nanos(thread_clock: libc::clockid_t, time: CpuTime) -> Option<i64> {
    const SORT_BITS: libc::clockid_t = 3;
    (thread_clock != 0).then(|| clock(thread_clock & !SORT_BITS | time as libc::clockid_t))?.map(|nanos| nanos as i64)
}

/// The time since this was first called, which is when the process started.
pub fn uptime() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}

/// Since the epoch.
pub fn wall_clock_nanos() -> i128 {
    system_clock(libc::CLOCK_REALTIME)
}
