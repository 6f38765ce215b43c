//! `Thread`.

use std::sync::atomic::AtomicI64;
use std::time::Duration;

use crate::class::LogicalFrame;
use crate::class::throw::backtrace;
use crate::heap::safepoint;
use crate::interpreter::stack;
use crate::object::{Object, ObjectArray};
use crate::thread::{lifecycle, monitor};
use crate::{Env, Result, class, natives, os};

/// The next thread's id. The JDK keeps those below for the first threads.
static NEXT_ID: AtomicI64 = AtomicI64::new(4);

natives! {
    "java/lang/Thread" {
        "currentThread" => Env::thread,
        "currentCarrierThread" => Env::carrier,
        "setCurrentThread" => |env: &Env, _: Object, thread: Object| env.switch_to(thread),
        "start0" => lifecycle::start,
        "yield0" => |env: &Env| env.blocking(std::thread::yield_now),
        "sleepNanos0" => sleep,
        "interrupt0" => |_: &Env, this: Object| lifecycle::peer_of(this).into_iter().for_each(|peer| peer.interrupt()),
        "holdsLock" => |env: &Env, object: Object| monitor::is_held(env, object),
        "getStackTrace0" => stack_trace,
        "dumpThreads" => dump_threads,
        "getThreads" => all_threads,
        "setNativeName" => set_native_name,
        "getNextThreadIdOffset" => |_: &Env| NEXT_ID.as_ptr() as i64,
        "scopedValueCache" => Env::scoped_value_cache,
        "setScopedValueCache" => Env::set_scoped_value_cache,
        // The JDK searches the stack only after HotSpot has dropped a thread's bindings, which this runtime never does.
        "findScopedValueBindings" => |_: &Env| None::<Object>,
        "ensureMaterializedForStackWalk" => |_: &Env| (),
        // On Linux, HotSpot too ignores priorities, and has no interrupt event.
        "setPriority0" => |_: &Env| (),
        "clearInterruptEvent" => |_: &Env| (),
    }
}

fn sleep(env: &Env, nanos: i64) -> Result<()> {
    let nanos = u64::try_from(nanos);
    let nanos =
        nanos.map_err(|_| env.throw("java/lang/IllegalArgumentException", "nanosecond timeout value out of range"))?;
    env.sleep(Duration::from_nanos(nanos))
}

fn set_native_name(env: &Env, this: Object, name: String) {
    if this == env.carrier() {
        os::name_thread(&name);
    }
}

fn all_threads(env: &Env) -> Result<ObjectArray<'_>> {
    ObjectArray::collect(env, class!("java/lang/Thread"), lifecycle::platform_threads(env))
}

/// The frames of each thread that is alive, all at one moment.
fn snapshot(env: &Env, threads: &[Object]) -> Vec<Option<Vec<LogicalFrame>>> {
    safepoint::stop_the_world(env, |world| threads.iter().map(|&thread| stack::of_thread(world, thread)).collect())
}

fn stack_trace<'s>(env: &'s Env, this: Object<'s>) -> Result<Option<ObjectArray<'s>>> {
    snapshot(env, &[this])[0].as_ref().map(|frames| backtrace::to_elements(env, frames)).transpose()
}

fn dump_threads<'s>(env: &'s Env, threads: ObjectArray<'s>) -> Result<ObjectArray<'s>> {
    let stacks = snapshot(env, &threads.iter().flatten().collect::<Vec<_>>());
    let traces = stacks.iter().map(|frames| frames.as_ref().map(|frames| backtrace::to_elements(env, frames)));
    ObjectArray::collect(env, class!("[Ljava/lang/StackTraceElement;"), traces)
}
