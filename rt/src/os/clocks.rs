//! Linux's clocks.

use std::ffi::CStr;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use super::{Plain, until_nul};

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

/// The kernel makes the id of a thread's clock from that of the thread, which `top` and `perf` show.
pub fn thread_of_clock(thread_clock: libc::clockid_t) -> i32 {
    !(thread_clock >> 3)
}

static START: LazyLock<Instant> = LazyLock::new(Instant::now);

/// The time since this was first called, which is when the process started.
pub fn uptime() -> Duration {
    START.elapsed()
}

pub fn uptime_at(moment: Instant) -> Duration {
    moment.duration_since(*START)
}

/// When the process started, in milliseconds since the epoch.
pub fn start_millis() -> i64 {
    static NANOS: LazyLock<i128> = LazyLock::new(|| wall_clock_nanos() - uptime().as_nanos() as i128);
    (*NANOS / 1_000_000) as i64
}

/// A time since the epoch, as `strftime` writes it.
pub fn format_time(nanos: i128, format: &CStr, is_utc: bool) -> String {
    let (seconds, mut parts, mut text) = ((nanos / 1_000_000_000) as libc::time_t, libc::tm::zeroed(), [0; 64]);
    // SAFETY: the pointers are to locals, and the length is the buffer's.
    unsafe {
        _ = if is_utc { libc::gmtime_r(&seconds, &mut parts) } else { libc::localtime_r(&seconds, &mut parts) };
        libc::strftime(text.as_mut_ptr(), text.len(), format.as_ptr(), &parts);
    }
    String::from_utf8_lossy(&until_nul(&text)).into_owned()
}

/// Since the epoch.
pub fn wall_clock_nanos() -> i128 {
    system_clock(libc::CLOCK_REALTIME)
}
