//! The beans for memory. The heap is one pool, which both sorts of collection manage.

use std::sync::atomic::Ordering;

use jaot_abi::memory::CLASS_SPACE;
use jaot_gc::{Pauses, Statistics};

use crate::class::{JavaString, Loader};
use crate::heap::log::{HISTORY, IS_VERBOSE};
use crate::object::{Object, ObjectArray, Space};
use crate::{Env, Result, class, field, heap, method, natives, os};

const MEMORY: &str = "sun/management/MemoryImpl";
const EXTENDED_COLLECTOR: &str = "com/sun/management/internal/GarbageCollectorExtImpl";

const POOL: &str = "Heap";
const YOUNG: &str = "Young collection";
const FULL: &str = "Full collection";

/// What the JDK takes for an undefined size, or for a threshold that is not supported.
const UNDEFINED: i64 = -1;

natives! {
    "sun/management/VMManagementImpl" {
        "getVerboseGC" => |_: &Env| IS_VERBOSE.load(Ordering::Relaxed),
    }
    "sun/management/MemoryImpl" {
        "setVerboseGC" => |_: &Env, _: Object, is_verbose: bool| IS_VERBOSE.store(is_verbose, Ordering::Relaxed),
        "getMemoryUsage0" => total_usage,
        "getMemoryPools0" => new_pools,
        "getMemoryManagers0" => new_collectors,
    }
    "sun/management/MemoryPoolImpl" {
        "getUsage0" => |env: &'s Env| heap_usage(env, heap::statistics(env)),
        "getPeakUsage0" => peak_usage,
        "resetPeakUsage0" => |_: &Env| HISTORY.lock().unwrap().peak = None,
        "getCollectionUsage0" => usage_after_collection,
        "getMemoryManagers0" => |env: &'s Env| {
            method!(MEMORY, "getMemoryManagers", "()[Ljava/lang/management/MemoryManagerMXBean;").call::<Object>(env, ())
        },
    }
    "sun/management/MemoryManagerImpl" {
        "getMemoryPools0" => |env: &'s Env| {
            method!(MEMORY, "getMemoryPools", "()[Ljava/lang/management/MemoryPoolMXBean;").call::<Object>(env, ())
        },
    }
    "sun/management/GarbageCollectorImpl" {
        "getCollectionCount" => |env: &Env, this: Object| pauses(env, this).count as i64,
        "getCollectionTime" => |env: &Env, this: Object| pauses(env, this).total.as_millis() as i64,
    }
    // RMI asks for a full collection when the last one is too long ago.
    "sun/rmi/transport/GC" {
        "maxObjectInspectionAge" => |_: &Env| {
            os::uptime().saturating_sub(HISTORY.lock().unwrap().last_full).as_millis() as i64
        },
    }
    // No record is kept of single collections, so there is none to give or to send.
    "com/sun/management/internal/GarbageCollectorExtImpl" {
        "setNotificationEnabled" => |_: &Env| (),
    }
    "com/sun/management/internal/GcInfoBuilder" {
        "getNumGcExtAttributes" => |_: &Env| 0,
        "fillGcAttributeInfo" => |_: &Env| (),
        "getLastGcInfo0" => |_: &Env| None::<Object>,
    }
}

fn usage(env: &Env, used: usize, committed: usize, max: usize) -> Result<Object<'_>> {
    let sizes = (UNDEFINED, used as i64, committed as i64, max as i64);
    method!("java/lang/management/MemoryUsage", "<init>", "(JJJJ)V").construct(env, sizes)
}

fn heap_usage(env: &Env, heap: Statistics) -> Result<Object<'_>> {
    usage(env, heap.used, heap.committed, heap.max)
}

/// What is not the heap is the class space.
fn total_usage<'s>(env: &'s Env, _: Object<'s>, of_heap: bool) -> Result<Object<'s>> {
    let classes = Space::Records.used().iter().map(|part| part.len()).sum();
    if of_heap { heap_usage(env, heap::statistics(env)) } else { usage(env, classes, classes, CLASS_SPACE.len()) }
}

fn peak_usage(env: &Env) -> Result<Object<'_>> {
    let now = heap::statistics(env);
    let peak = HISTORY.lock().unwrap().observe(now);
    heap_usage(env, peak)
}

fn usage_after_collection(env: &Env) -> Result<Object<'_>> {
    let after = HISTORY.lock().unwrap().after_collection;
    heap_usage(env, after.unwrap_or(Statistics { used: 0, committed: 0, ..heap::statistics(env) }))
}

fn new_pools(env: &Env) -> Result<ObjectArray<'_>> {
    let constructor = method!("sun/management/MemoryPoolImpl", "<init>", "(Ljava/lang/String;ZJJ)V");
    let pool = constructor.construct(env, (POOL, true, UNDEFINED, UNDEFINED));
    ObjectArray::collect(env, class!("java/lang/management/MemoryPoolMXBean"), [pool])
}

fn new_collectors(env: &Env) -> Result<ObjectArray<'_>> {
    let constructor = match Loader::BOOT.find_loaded(EXTENDED_COLLECTOR) {
        Some(_) => method!(EXTENDED_COLLECTOR, "<init>", "(Ljava/lang/String;)V"),
        None => method!("sun/management/GarbageCollectorImpl", "<init>", "(Ljava/lang/String;)V"),
    };
    let collectors = [YOUNG, FULL].map(|name| (name,)).into_iter().map(|name| constructor.construct(env, name));
    ObjectArray::collect(env, class!("java/lang/management/MemoryManagerMXBean"), collectors)
}

fn pauses(env: &Env, collector: Object) -> Pauses {
    let name: JavaString = collector.get_present(field!("sun/management/MemoryManagerImpl", "name"));
    let heap = heap::statistics(env);
    if name.to_string() == YOUNG { heap.young } else { heap.full }
}
