//! `System` and `Runtime`.

use crate::object::Object;
use crate::object::kernels::clocks;
use crate::program::options;
use crate::thread::monitor;
use crate::{Env, class, field, heap, natives, os};

natives! {
    "java/lang/System" {
        "setIn0" => |env: &Env, stream: Option<Object>| field!("java/lang/System", "in").set_static(env, stream),
        "setOut0" => |env: &Env, stream: Option<Object>| field!("java/lang/System", "out").set_static(env, stream),
        "setErr0" => |env: &Env, stream: Option<Object>| field!("java/lang/System", "err").set_static(env, stream),
        "currentTimeMillis" => |_: &Env| clocks::current_millis(),
        "nanoTime" => |_: &Env| os::monotonic_nanos(),
        "arraycopy" => class::array_copy,
        "identityHashCode" => |env: &Env, object: Option<Object>| {
            object.map_or(0, |object| monitor::identity_hash(env, object))
        },
        "mapLibraryName" => |_: &Env, name: String| format!("lib{name}.so"),
    }
    "java/lang/Runtime" {
        "availableProcessors" => available_processors,
        "freeMemory" => free_memory,
        "totalMemory" => |env: &Env| heap::statistics(env).committed as i64,
        "maxMemory" => |env: &Env| heap::statistics(env).max as i64,
        "gc" => collect,
    }
}

pub fn available_processors(_: &Env) -> i32 {
    options::get().processor_count() as i32
}

fn collect(env: &Env) {
    if !options::get().disable_explicit_gc {
        heap::collect_fully(env, "System.gc()");
    }
}

fn free_memory(env: &Env) -> i64 {
    let statistics = heap::statistics(env);
    (statistics.committed - statistics.used) as i64
}
