//! What `HotSpotDiagnosticMXBean.dumpThreads` tells of each thread, virtual ones included.

use crate::class::throw::backtrace;
use crate::diagnostics::threads::{HeldMonitor, Survey, Wanted};
use crate::heap::safepoint::{self, StoppedWorld};
use crate::object::{Object, ObjectArray};
use crate::thread::status::Status;
use crate::thread::{identity, lifecycle};
use crate::{Env, Result, class, field, method, natives};

const SNAPSHOT: &str = "jdk/internal/vm/ThreadSnapshot";
const LOCK: &str = "jdk/internal/vm/ThreadSnapshot$ThreadLock";
const ELEMENT: &str = "java/lang/StackTraceElement";
const THREAD: &str = "java/lang/Thread";

natives! {
    "jdk/internal/vm/ThreadSnapshot" {
        "create" => snapshot,
    }
}

/// The ordinals of `ThreadSnapshot.BlockerLockType`.
const PARKED: i32 = 0;
const ENTERING: i32 = 1;
const WAITING: i32 = 2;

/// The thread goes on meanwhile, so its state and its stack may be of different moments.
fn snapshot<'s>(env: &'s Env, thread: Object<'s>) -> Result<Option<Object<'s>>> {
    let state: Object = method!(THREAD, "threadState", "()Ljava/lang/Thread$State;").call(env, (thread,))?;
    let status = match state.get::<i32>(field!("java/lang/Enum", "ordinal")) {
        1 => Status::Runnable,
        2 => Status::Blocked,
        3 => Status::Waiting,
        4 => Status::WaitingTimed,
        _new_or_terminated => return Ok(None),
    };
    let snapshot = env.new_object(class!(SNAPSHOT))?;
    snapshot.set(field!(SNAPSHOT, "name"), thread.get::<Option<Object>>(field!(THREAD, "name")));
    snapshot.set(field!(SNAPSHOT, "threadStatus"), status as i32);
    if identity::is_virtual(thread) {
        let carrier: Option<Object> = thread.get(field!("java/lang/VirtualThread", "carrierThread"));
        snapshot.set(field!(SNAPSHOT, "carrierThread"), carrier);
    }
    let survey =
        |world: &StoppedWorld<'s>| Survey::new(world, Wanted { monitors: true, synchronizers: None }).of(thread);
    let state = lifecycle::peer_of(thread).and_then(|_| safepoint::stop_the_world(env, survey));
    let trace = match &state {
        // As in a `Throwable`, and unlike in a `ThreadInfo`, the JDK's own loaders go unnamed.
        Some(state) => method!(ELEMENT, "of", "([Ljava/lang/StackTraceElement;)[Ljava/lang/StackTraceElement;")
            .call::<Object>(env, (backtrace::to_elements(env, &state.frames)?,))?,
        None => method!(THREAD, "getStackTrace", "()[Ljava/lang/StackTraceElement;").call(env, (thread,))?,
    };
    snapshot.set(field!(SNAPSHOT, "stackTrace"), Some(trace));

    let parked_for = thread.get::<Option<Object>>(field!(THREAD, "parkBlocker"));
    let awaited = state.as_ref().and_then(|state| state.obstacle).map(|it| it.object).filter(|_| parked_for.is_none());
    let sort = awaited.map_or(PARKED, |_| if status == Status::Blocked { ENTERING } else { WAITING });
    snapshot.set(field!(SNAPSHOT, "blockerObject"), parked_for.or(awaited));
    snapshot.set(field!(SNAPSHOT, "blockerTypeOrdinal"), sort);
    let held = state.iter().flat_map(|state| &state.monitors).filter(|held| Some(held.object) != awaited);
    let locks = ObjectArray::collect(env, class!(LOCK), held.map(|held| describe_lock(env, held)))?;
    snapshot.set(field!(SNAPSHOT, "locks"), Some(locks));
    Ok(Some(snapshot))
}

fn describe_lock<'s>(env: &'s Env, held: &HeldMonitor) -> Result<Object<'s>> {
    let lock = env.new_object(class!(LOCK))?;
    lock.set(field!(LOCK, "depth"), held.depth.map_or(-1, |depth| depth as i32));
    lock.set(field!(LOCK, "obj"), Some(held.object));
    Ok(lock)
}
