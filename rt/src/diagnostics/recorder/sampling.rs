//! Samples of what threads run and allocate. A thread takes its own: at a poll, or when its buffer is used up.

use std::cell::Cell;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use super::Datum::{self, Named, Number, Stack, Thread};
use super::constants::Trace;
use super::own_events::{stack_for, wanted};
use super::{is_recording, ticks, types};
use crate::heap::safepoint;
use crate::object::Record;
use crate::thread::lifecycle;
use crate::{Env, os};

const STACK_SIZE: usize = 128 << 10;
/// A thread that polls more ticks than this after it was asked to has not been running meanwhile.
const LATEST_ANSWER: i64 = 2_000_000;

/// The time between rounds of samples, and whether there is a thread to make them.
static PERIOD: Mutex<(Duration, bool)> = Mutex::new((Duration::ZERO, false));
static PERIOD_CHANGED: Condvar = Condvar::new();
/// When the last round began.
static ROUND: AtomicI64 = AtomicI64::new(0);
/// The least ticks between two samples of allocation, and when the next may be taken.
static ALLOCATION_GAP: AtomicI64 = AtomicI64::new(0);
static NEXT_ALLOCATION: AtomicI64 = AtomicI64::new(0);

thread_local! {
    static ANSWERED_ROUND: Cell<i64> = const { Cell::new(0) };
    /// What the thread has allocated since its last sample, as far as that was recorded, and what it had in all by then.
    static ALLOCATED: Cell<(u64, Option<u64>)> = const { Cell::new((0, None)) };
}

/// Zero stops the samples.
pub fn set_period(event_type: i64, period: Duration) {
    if event_type == types::id("jdk.ExecutionSample") {
        let (current, has_thread) = &mut *PERIOD.lock().unwrap();
        *current = period;
        *has_thread = *has_thread || !period.is_zero() && lifecycle::spawn_helper(STACK_SIZE, ask_for_samples).is_ok();
        PERIOD_CHANGED.notify_all();
    }
}

fn ask_for_samples(env: &Env) {
    os::name_thread("JFR Sampler");
    let await_round = || {
        let state = PERIOD_CHANGED.wait_while(PERIOD.lock().unwrap(), |(period, _)| period.is_zero()).unwrap();
        let period = state.0;
        PERIOD_CHANGED.wait_timeout(state, period).unwrap().1.timed_out()
    };
    loop {
        if env.blocking(await_round) {
            ROUND.store(ticks(), Relaxed);
            safepoint::nudge_others(env);
        }
    }
}

#[inline]
pub fn note_poll(env: &Env) {
    if is_recording() {
        env.scope(sample_execution);
    }
}

fn sample_execution(env: &Env) {
    let (round, now) = (ROUND.load(Relaxed), ticks());
    if ANSWERED_ROUND.replace(round) != round
        && now - round <= LATEST_ANSWER
        && env.attached_carrier().is_some()
        && let Some(trace) = Trace::take(env, 0)
    {
        let state = Named("jdk.types.ThreadState", "STATE_RUNNABLE");
        super::write(
            env,
            types::id("jdk.ExecutionSample"),
            &[Number(now), Thread(Some(env.thread())), Stack(Some(&trace)), state],
        );
    }
}

/// At most so many samples in so many milliseconds. A negative count is no limit.
pub fn set_throttle(event_type: i64, count: i64, millis: i64) {
    if event_type == types::id("jdk.ObjectAllocationSample") {
        let gap = millis.saturating_mul(1_000_000).checked_div(count).unwrap_or(i64::MAX);
        ALLOCATION_GAP.store(if count < 0 { 0 } else { gap }, Relaxed);
        NEXT_ALLOCATION.store(if count == 0 { i64::MAX } else { 0 }, Relaxed);
    }
}

#[inline]
pub fn note_allocation(env: &Env, record: Record, size: usize) {
    if is_recording() {
        env.scope(|env| sample_allocation(env, record, size as u64));
    } else {
        ALLOCATED.set((0, None));
    }
}

/// A sample weighs all that its thread has allocated since the one before.
fn sample_allocation(env: &Env, record: Record, size: u64) {
    let Some(id) = wanted("jdk.ObjectAllocationSample", 0).filter(|_| env.attached_carrier().is_some()) else {
        return ALLOCATED.set((0, None));
    };
    let ((weight, before), in_all, now) = (ALLOCATED.get(), env.allocated() + size, ticks());
    let weight = weight + before.map_or(size, |before| in_all.saturating_sub(before));
    let postpone = |next| (now >= next).then(|| now.saturating_add(ALLOCATION_GAP.load(Relaxed)));
    let is_due = NEXT_ALLOCATION.fetch_update(Relaxed, Relaxed, postpone).is_ok();
    ALLOCATED.set((if is_due { 0 } else { weight }, Some(in_all)));
    if is_due {
        let (trace, class) = (stack_for(env, id), Datum::Class(Some(record.class())));
        super::write(
            env,
            id,
            &[Number(now), Thread(Some(env.thread())), Stack(trace.as_ref()), class, Number(weight as i64)],
        );
    }
}
