//! The events that the runtime makes: collections, waits, and the figures that the JDK asks for now and then.
//! Each has its fields in the order that `jfr metadata` shows.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use jaot_abi::memory::HEAP;
use jaot_gc::{Statistics, YOUNG_COLLECTIONS};

use super::Datum::{self, Float, Named, Number, Text, Thread};
use super::constants::Trace;
use super::{is_recording, ticks, ticks_in, types};
use crate::class::Class;
use crate::diagnostics::memory::{Collection, Collector};
use crate::diagnostics::threads::dump;
use crate::diagnostics::{VM_NAME, vm_version};
use crate::heap::{self, unloading};
use crate::object::Object;
use crate::os::{self, machine, procfs};
use crate::program::{options, run};
use crate::thread::lifecycle;
use crate::thread::waiting::{Timekeepers, Wait};
use crate::{Env, Runtime, field};

/// What a recording has for a time that there is none of.
const NO_TIME: i64 = i64::MIN;

/// The id of a type of event, if one that takes so many ticks is to be recorded.
pub(super) fn wanted(name: &str, duration: i64) -> Option<i64> {
    let id = is_recording().then(|| types::id(name))?;
    let settings = types::settings(id);
    (settings.is_enabled.load(Relaxed) && duration >= settings.threshold.load(Relaxed)).then_some(id)
}

pub(super) fn stack_for(env: &Env, id: i64) -> Option<Trace> {
    types::settings(id).has_stack.load(Relaxed).then(|| Trace::take(env, 0))?
}

fn current_thread(env: &Env) -> Datum<'_> {
    Thread(env.attached_carrier().map(|_| env.thread()))
}

fn count(number: usize) -> Datum<'static> {
    Number(number as i64)
}

pub fn note_collection(env: &Env, collection: &Collection) {
    let Collection { collector, reason, report, .. } = *collection;
    let (start, pause) = (Number(ticks_in(collection.start())), ticks_in(report.pause));
    let (duration, thread, number) = (Number(pause), current_thread(env), Number(collection.number() as i64));
    let write = |name, data: &[Datum]| wanted(name, pause).into_iter().for_each(|id| super::write(env, id, data));
    // These are the serial collector's names, as those of the beans are.
    let name = if collector == Collector::Young { "DefNew" } else { "SerialOld" };
    let (name, reason) = (Named("jdk.types.GCName", name), Named("jdk.types.GCCause", reason));
    write("jdk.GarbageCollection", &[start, duration, thread, number, name, reason, duration, duration]);
    write("jdk.GCPhasePause", &[start, duration, thread, number, Text("GC Pause")]);
    match collector {
        Collector::Young => {
            write("jdk.YoungGarbageCollection", &[start, duration, number, count(YOUNG_COLLECTIONS as usize - 1)])
        }
        Collector::Full => write("jdk.OldGarbageCollection", &[start, duration, number]),
    }
    let moments = [("Before GC", collection.start(), report.before), ("After GC", collection.end(), report.after)];
    for (when, time, Statistics { used, committed, max, .. }) in moments {
        let sizes = [HEAP.start, HEAP.start + committed, committed, HEAP.start + max, max, used].map(count);
        write(
            "jdk.GCHeapSummary",
            &[&[Number(ticks_in(time)), number, Named("jdk.types.GCWhen", when)][..], &sizes].concat(),
        );
    }
}

impl Timekeepers for Runtime {
    #[inline]
    fn begin_wait() -> Option<Instant> {
        is_recording().then(Instant::now)
    }

    fn end_wait(env: &Env, start: Instant, wait: Wait) {
        let name = match wait {
            Wait::Entry { .. } => "jdk.JavaMonitorEnter",
            Wait::Notification { .. } => "jdk.JavaMonitorWait",
            Wait::Permit { .. } => "jdk.ThreadPark",
        };
        let (duration, start) = (ticks_in(start.elapsed()), ticks_in(os::uptime_at(start)));
        let Some(id) = wanted(name, duration) else { return };
        let thread_with = |id| Thread(lifecycle::with_owner_id(env, id));
        let (object, particulars) = match wait {
            Wait::Entry { monitor, owner } => (monitor.subject(env), vec![thread_with(owner)]),
            Wait::Notification { monitor, timeout, notifier } => {
                let has_timed_out = notifier.is_none() && timeout.is_some_and(|it| ticks_in(it) <= duration);
                let timeout = Number(timeout.unwrap_or_default().as_millis() as i64);
                (
                    monitor.subject(env),
                    vec![thread_with(notifier.unwrap_or(0)), timeout, Datum::Byte(has_timed_out.into())],
                )
            }
            Wait::Permit { timeout } => {
                let blocker = env.thread().get::<Option<Object>>(field!("java/lang/Thread", "parkBlocker"));
                (blocker, vec![Number(timeout.map_or(NO_TIME, ticks_in)), Number(NO_TIME)])
            }
        };
        // The recorder's own threads wait on these.
        if object.is_some_and(|object| object.class().name() == "jdk/jfr/internal/management/HiddenWait") {
            return;
        }
        let (trace, class) = (stack_for(env, id), Datum::Class(object.map(Object::class)));
        let common = [Number(start), Number(duration), current_thread(env), Datum::Stack(trace.as_ref()), class];
        super::write(env, id, &[&common[..], &particulars, &[count(object.map_or(0, Object::address))]].concat());
    }
}

/// Tells whether it is one that the runtime has.
pub fn emit_periodic(env: &Env, id: i64, time: i64) -> bool {
    let (is, write) =
        (|name| types::id(name) == id, |data: &[Datum]| super::write(env, id, &[&[Number(time)], data].concat()));
    if is("jdk.CPULoad") {
        processor_loads().inspect(|loads| write(&loads.map(Float)));
    } else if is("jdk.ClassLoadingStatistics") {
        write(&[Class::count(), unloading::count()].map(count));
    } else if is("jdk.GCHeapMemoryUsage") {
        let heap = heap::statistics(env);
        write(&[heap.used, heap.committed, heap.max].map(count));
    } else if is("jdk.JavaThreadStatistics") {
        let threads = lifecycle::headcount();
        write(&[threads.live, threads.daemons, threads.started, threads.peak].map(count));
    } else if is("jdk.JVMInformation") {
        let (version, options, command) = (vm_version(env), options::get().arguments.join(" "), run::command());
        let (start, process) = (Number(os::start_millis()), Number(std::process::id().into()));
        write(&[Text(VM_NAME), Text(&version), Text(&options), Datum::String(None), Text(&command), start, process]);
    } else if is("jdk.PhysicalMemory") {
        let sizes = machine::memory_and_swap().and_then(|(all, _)| Ok([all, all - machine::free_memory_and_swap()?.0]));
        _ = sizes.inspect(|sizes| write(&sizes.map(|size| Number(size as i64))));
    } else if is("jdk.ThreadDump") {
        write(&[Text(&dump::of_all(env, false, false))]);
    } else {
        return false;
    }
    true
}

/// The shares of all processors' time since the last call: the process's in user and in system mode, and the machine's.
fn processor_loads() -> Option<[f32; 3]> {
    static EARLIER: Mutex<Option<([i64; 3], i64)>> = Mutex::new(None);
    let ([user, system], machine) = (procfs::own_user_and_system_ticks()?, procfs::processor_ticks(None)?);
    let used = [user, system, machine.used];
    let (before, elapsed) = EARLIER.lock().unwrap().replace((used, machine.elapsed))?;
    Some(
        [0, 1, 2]
            .map(|it| ((used[it] - before[it]) as f32 / (machine.elapsed - elapsed).max(1) as f32).clamp(0.0, 1.0)),
    )
}

pub fn note_lost_data(env: &Env, size: i64) {
    static TOTAL: Mutex<i64> = Mutex::new(0);
    let mut total = TOTAL.lock().unwrap();
    *total += size;
    wanted("jdk.DataLoss", 0).inspect(|&id| super::write(env, id, &[ticks(), size, *total].map(Number)));
}
