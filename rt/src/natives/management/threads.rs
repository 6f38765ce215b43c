//! The bean for threads. As on HotSpot, it knows only of platform threads.

use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::FxHashMap;

use super::locks::{self, Held, Obstacle, Owners, thread_id};
use crate::class::LogicalFrame;
use crate::class::throw::backtrace;
use crate::heap::safepoint::{self, StoppedWorld};
use crate::heap::{self};
use crate::interpreter::stack;
use crate::object::{Array, Object, ObjectArray};
use crate::os::CpuTime;
use crate::thread::lifecycle;
use crate::thread::status::Status;
use crate::{Env, Result, class, method, natives};

const INFO: &str = "java/lang/management/ThreadInfo";

/// The JDK's number for a time that is not measured, or that is of no live thread.
const NO_TIME: i64 = -1;

static IS_CPU_TIME_ENABLED: AtomicBool = AtomicBool::new(true);

natives! {
    "sun/management/VMManagementImpl" {
        "getTotalThreadCount" => |_: &Env| lifecycle::headcount().started as i64,
        "getLiveThreadCount" => |_: &Env| lifecycle::headcount().live as i32,
        "getPeakThreadCount" => |_: &Env| lifecycle::headcount().peak as i32,
        "getDaemonThreadCount" => |_: &Env| lifecycle::headcount().daemons as i32,
        "isThreadCpuTimeEnabled" => |_: &Env| IS_CPU_TIME_ENABLED.load(Ordering::Relaxed),
        "isThreadContentionMonitoringEnabled" => |_: &Env| false,
        "isThreadAllocatedMemoryEnabled" => |_: &Env| false,
    }
    "sun/management/ThreadImpl" {
        "getThreads" => |env: &'s Env| {
            ObjectArray::collect(env, class!("java/lang/Thread"), lifecycle::platform_threads(env))
        },
        "resetPeakThreadCount0" => |_: &Env| lifecycle::reset_peak(),
        "setThreadCpuTimeEnabled0" => |_: &Env, is_enabled: bool| IS_CPU_TIME_ENABLED.store(is_enabled, Ordering::Relaxed),
        "getThreadTotalCpuTime0" => |env: &Env, id: i64| cpu_times(env, &[id], CpuTime::Total)[0],
        "getThreadUserCpuTime0" => |env: &Env, id: i64| cpu_times(env, &[id], CpuTime::User)[0],
        "getThreadTotalCpuTime1" => |env: &Env, ids: Vec<i64>, times: Array<i64>| {
            times.write_region(env, 0, &cpu_times(env, &ids, CpuTime::Total))
        },
        "getThreadUserCpuTime1" => |env: &Env, ids: Vec<i64>, times: Array<i64>| {
            times.write_region(env, 0, &cpu_times(env, &ids, CpuTime::User))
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

/// Zero stands for the current thread.
fn cpu_times(env: &Env, ids: &[i64], time: CpuTime) -> Vec<i64> {
    let threads = if ids == [0] { vec![None] } else { safepoint::stop_the_world(env, |world| with_ids(world, ids)) };
    let peer = |(&id, thread): (_, Option<_>)| if id == 0 { Some(env.peer()) } else { lifecycle::peer_of(thread?) };
    ids.iter()
        .zip(threads)
        .map(|it| peer(it).and_then(|peer| peer.usage().cpu_nanos(time)).unwrap_or(NO_TIME))
        .collect()
}

struct Snapshot<'s> {
    thread: Object<'s>,
    status: Status,
    obstacle: Option<Obstacle<'s>>,
    times_blocked: i64,
    times_waited: i64,
    frames: Vec<LogicalFrame>,
}

impl<'s> Snapshot<'s> {
    fn of(world: &StoppedWorld, owners: &Owners<'_, 's>, thread: Object<'s>, depth: usize) -> Option<Self> {
        let usage = lifecycle::peer_of(thread)?.usage();
        let mut frames = stack::of_thread(world, thread)?;
        frames.truncate(depth);
        let (times_blocked, times_waited) = (usage.times_blocked(), usage.times_waited());
        let (status, obstacle) = (Status::of(thread), Obstacle::of(owners, thread));
        Some(Self { thread, status, obstacle, times_blocked, times_waited, frames })
    }

    fn to_info(&self, env: &'s Env, held: &Held) -> Result<Object<'s>> {
        const DESCRIPTOR: &str = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ\
            [Ljava/lang/StackTraceElement;[Ljava/lang/Object;[I[Ljava/lang/Object;)V";
        const UNKNOWN_FRAME: i32 = -1;
        let own = |locks: &FxHashMap<i64, Vec<Object>>| {
            let own = locks.get(&thread_id(self.thread)).into_iter().flatten().copied();
            ObjectArray::collect(env, class!("java/lang/Object"), own)
        };
        let (monitors, synchronizers) = (own(&held.monitors)?, own(&held.synchronizers)?);
        let (trace, depths) = (backtrace::to_elements(env, &self.frames)?, vec![UNKNOWN_FRAME; monitors.len()]);
        let (lock, owner) = (self.obstacle.map(|it| it.object), self.obstacle.and_then(|it| it.owner));
        let (thread, status, blocked, waited) =
            (self.thread, self.status as i32, self.times_blocked, self.times_waited);
        let arguments =
            (thread, status, lock, owner, blocked, NO_TIME, waited, NO_TIME, trace, monitors, depths, synchronizers);
        method!(INFO, "<init>", DESCRIPTOR).construct(env, arguments)
    }
}

/// For the threads with these ids, or for all. A negative depth is no limit.
fn infos<'s>(
    env: &'s Env,
    ids: Option<Vec<i64>>,
    monitors: bool,
    synchronizers: bool,
    depth: i32,
) -> Result<ObjectArray<'s>> {
    let take_snapshots = |world: &StoppedWorld<'s>| -> Vec<_> {
        let owners = Owners::new(world);
        let snapshot = |thread| Snapshot::of(world, &owners, thread, depth as usize);
        match ids {
            Some(ids) => with_ids(world, &ids).into_iter().map(|thread| snapshot(thread?)).collect(),
            None => lifecycle::platform_threads_in(world).into_iter().filter_map(snapshot).map(Some).collect(),
        }
    };
    let (snapshots, mut held) = match monitors || synchronizers {
        true => heap::survey(env, Held::is_held, |world, objects| (take_snapshots(world), Held::among(world, objects))),
        false => safepoint::stop_the_world(env, |world| (take_snapshots(world), Held::default())),
    };
    held.monitors.retain(|_, _| monitors);
    held.synchronizers.retain(|_, _| synchronizers);
    ObjectArray::collect(env, class!(INFO), snapshots.iter().map(|it| it.as_ref().map(|it| it.to_info(env, &held))))
}

fn fill_infos(env: &Env, ids: Vec<i64>, depth: i32, results: ObjectArray) -> Result<()> {
    infos(env, Some(ids), false, false, depth)?.iter().enumerate().for_each(|(index, info)| results.set(index, info));
    Ok(())
}

/// Null if there are none.
fn deadlocked_threads(env: &Env, with_synchronizers: bool) -> Result<Option<ObjectArray<'_>>> {
    let threads = safepoint::stop_the_world(env, |world| locks::deadlocked(world, with_synchronizers));
    (!threads.is_empty()).then(|| ObjectArray::collect(env, class!("java/lang/Thread"), threads)).transpose()
}
