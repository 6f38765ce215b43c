//! `VirtualThread` and `Continuation`, apart from their [scripts](crate::natives::find_script).

use crate::interpreter::continuation::Entry;
use crate::object::Object;
use crate::thread::monitor;
use crate::{Env, field, natives};

natives! {
    "java/lang/VirtualThread" {
        "takeVirtualThreadListToUnblock" => monitor::unmounted::take_unblocked,
        // These tell debuggers and the flight recorder, and there are none.
        "notifyJvmtiStart" => |_: &Env| (),
        "notifyJvmtiEnd" => |_: &Env| (),
        "notifyJvmtiMount" => |_: &Env| (),
        "notifyJvmtiUnmount" => |_: &Env| (),
        "notifyJvmtiDisableSuspend" => |_: &Env| (),
        "postPinnedEvent" => |_: &Env| (),
    }
    "jdk/internal/vm/ContinuationSupport" {
        "isSupported0" => |_: &Env| true,
    }
    "jdk/internal/vm/Continuation" {
        "pin" => Env::pin,
        "unpin" => Env::unpin,
        "isPinned0" => pinned_reason,
    }
}

fn pinned_reason(env: &Env) -> i32 {
    let continuation: Option<Object> = env.carrier().get(field!("java/lang/Thread", "cont"));
    continuation.and_then(|_| Entry::innermost(env).err()).map_or(0, |pinned| pinned as i32)
}
