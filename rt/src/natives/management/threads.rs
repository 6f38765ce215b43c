//! The bean for threads. As on HotSpot, it knows only of platform threads.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;

use crate::class::throw::backtrace;
use crate::diagnostics::threads::{Owners, Survey, ThreadState, Wanted, deadlocks};
use crate::heap::inspection;
use crate::heap::safepoint::{self, StoppedWorld};
use crate::object::{Array, Object, ObjectArray};
use crate::os::CpuTime;
use crate::thread::identity::thread_id;
use crate::thread::lifecycle;
use crate::thread::status::Status;
use crate::thread::usage::{IS_TIMING, Waits};
use crate::{Env, Result, class, method, natives};

const INFO: &str = "java/lang/management/ThreadInfo";

/// The JDK's number for a figure that is not measured, or that is of no live thread.
const UNKNOWN: i64 = -1;
/// A bit of a thread's state.
const IS_IN_NATIVE: i32 = 0x40_0000;

static IS_CPU_TIME_ENABLED: AtomicBool = AtomicBool::new(true);
static IS_ALLOCATION_ENABLED: AtomicBool = AtomicBool::new(true);

natives! {
    "sun/management/VMManagementImpl" {
        "getTotalThreadCount" => |_: &Env| lifecycle::headcount().started as i64,
        "getLiveThreadCount" => |_: &Env| lifecycle::headcount().live as i32,
        "getPeakThreadCount" => |_: &Env| lifecycle::headcount().peak as i32,
        "getDaemonThreadCount" => |_: &Env| lifecycle::headcount().daemons as i32,
        "isThreadCpuTimeEnabled" => |_: &Env| IS_CPU_TIME_ENABLED.load(Relaxed),
        "isThreadContentionMonitoringEnabled" => |_: &Env| IS_TIMING.load(Relaxed),
        "isThreadAllocatedMemoryEnabled" => |_: &Env| IS_ALLOCATION_ENABLED.load(Relaxed),
    }
    "sun/management/ThreadImpl" {
        "getThreads" => |env: &'s Env| {
            ObjectArray::collect(env, class!("java/lang/Thread"), lifecycle::platform_threads(env))
        },
        "resetPeakThreadCount0" => |_: &Env| lifecycle::reset_peak(),
        "setThreadCpuTimeEnabled0" => |_: &Env, is_enabled: bool| IS_CPU_TIME_ENABLED.store(is_enabled, Relaxed),
        "setThreadAllocatedMemoryEnabled0" => |_: &Env, is_enabled: bool| IS_ALLOCATION_ENABLED.store(is_enabled, Relaxed),
        "setThreadContentionMonitoringEnabled0" => |_: &Env, is_enabled: bool| IS_TIMING.store(is_enabled, Relaxed),
        // The JDK asks only for those of all threads.
        "resetContentionTimes0" => |env: &Env| safepoint::stop_the_world(env, |world| {
            let usages = world.threads().map(|thread| thread.peer().usage());
            usages.flat_map(|usage| [&usage.blocked, &usage.waited]).for_each(Waits::forget_time);
        }),
        "getThreadTotalCpuTime0" => |env: &Env, id: i64| measure(env, &[id], total_time)[0],
        "getThreadUserCpuTime0" => |env: &Env, id: i64| measure(env, &[id], user_time)[0],
        "getThreadAllocatedMemory0" => |env: &Env, id: i64| measure(env, &[id], allocation)[0],
        "getThreadTotalCpuTime1" => |env: &Env, ids: Vec<i64>, results: Array<i64>| {
            results.write_region(env, 0, &measure(env, &ids, total_time))
        },
        "getThreadUserCpuTime1" => |env: &Env, ids: Vec<i64>, results: Array<i64>| {
            results.write_region(env, 0, &measure(env, &ids, user_time))
        },
        "getThreadAllocatedMemory1" => |env: &Env, ids: Vec<i64>, results: Array<i64>| {
            results.write_region(env, 0, &measure(env, &ids, allocation))
        },
        "getTotalThreadAllocatedMemory" => |env: &Env| {
            safepoint::stop_the_world(env, |world| world.threads().map(Env::allocated).sum::<u64>() as i64)
        },
        "getThreadInfo1" => fill_infos,
        "dumpThreads0" => infos,
        "findMonitorDeadlockedThreads0" => |env: &'s Env| deadlocked_threads(env, false),
        "findDeadlockedThreads0" => |env: &'s Env| deadlocked_threads(env, true),
    }
}

/// The live platform threads with these ids.
fn with_ids<'s>(world: &StoppedWorld<'s>, ids: &[i64]) -> Vec<Option<Object<'s>>> {
    let mut found: FxHashMap<_, _> = ids.iter().map(|&id| (id, None)).collect();
    for thread in world.threads() {
        let id = thread.scope(|thread| thread.attached_carrier().map(thread_id));
        if let Some(place) = id.and_then(|id| found.get_mut(&id)) {
            *place = world.carrier_of(thread);
        }
    }
    ids.iter().map(|id| found[id]).collect()
}

fn total_time(thread: &Env) -> Option<i64> {
    thread.peer().usage().cpu_nanos(CpuTime::Total)
}

fn user_time(thread: &Env) -> Option<i64> {
    thread.peer().usage().cpu_nanos(CpuTime::User)
}

fn allocation(thread: &Env) -> Option<i64> {
    Some(thread.allocated_by_thread() as i64)
}

/// Zero stands for the current thread.
fn measure(env: &Env, ids: &[i64], figure: fn(&Env) -> Option<i64>) -> Vec<i64> {
    if ids == [0] {
        return vec![figure(env).unwrap_or(UNKNOWN)];
    }
    safepoint::stop_the_world(env, |world| {
        let of = |thread: Option<Object>| figure(world.thread(lifecycle::peer_of(thread?)?));
        with_ids(world, ids).into_iter().map(|thread| of(thread).unwrap_or(UNKNOWN)).collect()
    })
}

struct Snapshot<'s> {
    state: ThreadState<'s>,
    is_in_native: bool,
    /// How often, and for how many milliseconds.
    blocked: (i64, i64),
    waited: (i64, i64),
}

impl<'s> Snapshot<'s> {
    fn of(survey: &Survey<'_, 's>, thread: Object<'s>, depth: usize) -> Option<Self> {
        let (mut state, peer) = (survey.of(thread)?, lifecycle::peer_of(thread)?);
        state.frames.truncate(depth);
        // A thread does not hold the monitor that it waits on.
        let awaited = state.obstacle.filter(|it| it.owner != Some(thread)).map(|it| it.object);
        let awaited = awaited.filter(|_| !matches!(state.status, Status::Parked | Status::ParkedTimed));
        state.monitors.retain(|held| Some(held.object) != awaited && held.depth.is_none_or(|it| it < depth));
        let figures =
            |waits: &Waits| (waits.count(), if IS_TIMING.load(Relaxed) { waits.nanos() / 1_000_000 } else { UNKNOWN });
        let is_in_native = state.status == Status::Runnable && survey.is_in_native(peer);
        Some(Self {
            state,
            is_in_native,
            blocked: figures(&peer.usage().blocked),
            waited: figures(&peer.usage().waited),
        })
    }

    fn to_info(&self, env: &'s Env) -> Result<Object<'s>> {
        const DESCRIPTOR: &str = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ\
            [Ljava/lang/StackTraceElement;[Ljava/lang/Object;[I[Ljava/lang/Object;)V";
        let Self {
            state: ThreadState { thread, status, obstacle, frames, monitors, synchronizers },
            blocked,
            waited,
            ..
        } = self;
        let depths: Vec<_> = monitors.iter().map(|held| held.depth.map_or(-1, |depth| depth as i32)).collect();
        let monitors = ObjectArray::collect(env, class!("java/lang/Object"), monitors.iter().map(|held| held.object))?;
        let synchronizers = ObjectArray::collect(env, class!("java/lang/Object"), synchronizers.iter().copied())?;
        let (lock, owner) = (obstacle.map(|it| it.object), obstacle.and_then(|it| it.owner));
        let (state, trace) =
            (*status as i32 | if self.is_in_native { IS_IN_NATIVE } else { 0 }, backtrace::to_elements(env, frames)?);
        let arguments = (
            *thread,
            state,
            lock,
            owner,
            blocked.0,
            blocked.1,
            waited.0,
            waited.1,
            trace,
            monitors,
            depths,
            synchronizers,
        );
        method!(INFO, "<init>", DESCRIPTOR).construct(env, arguments)
    }
}

/// For the threads with these ids, or for all. A negative depth is no limit.
fn infos(env: &Env, ids: Option<Vec<i64>>, monitors: bool, synchronizers: bool, depth: i32) -> Result<ObjectArray<'_>> {
    let snapshots: Vec<_> = inspection::inspect(env, None, |world, heap| {
        let survey = Survey::new(world, Wanted { monitors, synchronizers: synchronizers.then_some(heap) });
        let snapshot = |thread| Snapshot::of(&survey, thread, depth as usize);
        match ids {
            Some(ids) => with_ids(world, &ids).into_iter().map(|thread| snapshot(thread?)).collect(),
            None => lifecycle::platform_threads_in(world).into_iter().filter_map(snapshot).map(Some).collect(),
        }
    });
    ObjectArray::collect(env, class!(INFO), snapshots.iter().map(|it| it.as_ref().map(|it| it.to_info(env))))
}

fn fill_infos(env: &Env, ids: Vec<i64>, depth: i32, results: ObjectArray) -> Result<()> {
    infos(env, Some(ids), false, false, depth)?.iter().enumerate().for_each(|(index, info)| results.set(index, info));
    Ok(())
}

/// Null if there are none.
fn deadlocked_threads(env: &Env, with_synchronizers: bool) -> Result<Option<ObjectArray<'_>>> {
    let threads = safepoint::stop_the_world(env, |world| deadlocks(&Owners::new(world), with_synchronizers).concat());
    (!threads.is_empty()).then(|| ObjectArray::collect(env, class!("java/lang/Thread"), threads)).transpose()
}
