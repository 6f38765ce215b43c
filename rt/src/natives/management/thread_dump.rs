//! What `HotSpotDiagnosticMXBean.dumpThreads` tells of each thread, virtual ones included.

use super::locks::{Obstacle, Owners};
use crate::heap::safepoint;
use crate::object::Object;
use crate::thread::identity;
use crate::thread::status::Status;
use crate::{Env, Result, class, field, method, natives};

const SNAPSHOT: &str = "jdk/internal/vm/ThreadSnapshot";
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
    let stack = method!(THREAD, "getStackTrace", "()[Ljava/lang/StackTraceElement;");
    let snapshot = env.new_object(class!(SNAPSHOT))?;
    snapshot.set(field!(SNAPSHOT, "stackTrace"), stack.call::<Option<Object>>(env, (thread,))?);
    snapshot.set(field!(SNAPSHOT, "name"), thread.get::<Option<Object>>(field!(THREAD, "name")));
    snapshot.set(field!(SNAPSHOT, "threadStatus"), status as i32);

    let (mut blocker, mut sort) = (thread.get::<Option<Object>>(field!(THREAD, "parkBlocker")), PARKED);
    if identity::is_virtual(thread) {
        let carrier: Option<Object> = thread.get(field!("java/lang/VirtualThread", "carrierThread"));
        snapshot.set(field!(SNAPSHOT, "carrierThread"), carrier);
    } else if blocker.is_none() {
        let obstacle = safepoint::stop_the_world(env, |world| Obstacle::of(&Owners::new(world), thread));
        (blocker, sort) =
            (obstacle.map(|it| it.object), if matches!(status, Status::Blocked) { ENTERING } else { WAITING });
    }
    snapshot.set(field!(SNAPSHOT, "blockerObject"), blocker);
    snapshot.set(field!(SNAPSHOT, "blockerTypeOrdinal"), sort);
    Ok(Some(snapshot))
}
