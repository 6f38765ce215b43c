//! The beans for the pools of memory and for their collectors.

use jaot_gc::{Pauses, Usage};

use crate::class::{JavaString, Loader};
use crate::diagnostics::gc_log;
use crate::diagnostics::memory::{self, Collection, Collector, HISTORY, Pool, Usages};
use crate::object::{Object, ObjectArray};
use crate::{Env, Result, class, field, heap, method, natives, os};

const MEMORY: &str = "sun/management/MemoryImpl";
const POOL: &str = "sun/management/MemoryPoolImpl";
const MANAGER: &str = "sun/management/MemoryManagerImpl";
pub(super) const EXTENDED_COLLECTOR: &str = "com/sun/management/internal/GarbageCollectorExtImpl";
const POOL_BEAN: &str = "java/lang/management/MemoryPoolMXBean";
const MANAGER_BEAN: &str = "java/lang/management/MemoryManagerMXBean";

/// What looks after each pool outside the heap.
const OTHER_MANAGERS: [(&str, Pool); 2] = [("CodeCacheManager", Pool::Code), ("Metaspace Manager", Pool::Classes)];
/// What the JDK takes for an undefined size, or for a threshold that is not supported.
const UNDEFINED: i64 = -1;

natives! {
    "sun/management/VMManagementImpl" {
        "getVerboseGC" => |_: &Env| gc_log::is_verbose(),
    }
    "sun/management/MemoryImpl" {
        "setVerboseGC" => |_: &Env, _: Object, is_verbose: bool| gc_log::set_verbose(is_verbose),
        "getMemoryUsage0" => total_usage,
        "getMemoryPools0" => new_pools,
        "getMemoryManagers0" => new_managers,
    }
    "sun/management/MemoryPoolImpl" {
        "getUsage0" => |env: &'s Env, this: Object<'s>| describe(env, pool_of(this), memory::usages(env)[pool_of(this) as usize]),
        "getPeakUsage0" => peak_usage,
        "resetPeakUsage0" => |_: &Env, this: Object| HISTORY.lock().unwrap().peaks[pool_of(this) as usize] = None,
        "getCollectionUsage0" => usage_after_collection,
        "getMemoryManagers0" => managers_of,
    }
    "sun/management/MemoryManagerImpl" {
        "getMemoryPools0" => pools_of,
    }
    "sun/management/GarbageCollectorImpl" {
        "getCollectionCount" => |env: &Env, this: Object| pauses(env, this).count as i64,
        "getCollectionTime" => |env: &Env, this: Object| pauses(env, this).total.as_millis() as i64,
    }
    // RMI asks for a full collection when the last one is too long ago.
    "sun/rmi/transport/GC" {
        "maxObjectInspectionAge" => |_: &Env| {
            let last = HISTORY.lock().unwrap().last[Collector::Full as usize].map(|it| it.end());
            os::uptime().saturating_sub(last.unwrap_or_default()).as_millis() as i64
        },
    }
    "com/sun/management/internal/GcInfoBuilder" {
        "getNumGcExtAttributes" => |_: &Env| 0,
        "fillGcAttributeInfo" => |_: &Env| (),
        "getLastGcInfo0" => |env: &'s Env, builder: Object<'s>, collector: Object<'s>| {
            let last = HISTORY.lock().unwrap().last[collector_of(collector) as usize];
            last.map(|last| describe_collection(env, &last, builder))
        },
    }
}

fn name_of(manager: Object) -> String {
    manager.get_present::<JavaString>(field!(MANAGER, "name")).to_string()
}

pub(super) fn pool_of(bean: Object) -> Pool {
    let name = bean.get_present::<JavaString>(field!(POOL, "name")).to_string();
    Pool::ALL.into_iter().find(|pool| pool.name() == name).expect("the runtime has named it")
}

pub(super) fn collector_of(bean: Object) -> Collector {
    Collector::ALL.into_iter().find(|collector| collector.name() == name_of(bean)).expect("the runtime has named it")
}

fn pauses(env: &Env, collector: Object) -> Pauses {
    collector_of(collector).pauses(&heap::statistics(env))
}

fn usage(env: &Env, Usage { used, committed }: Usage, max: Option<usize>) -> Result<Object<'_>> {
    let sizes = (UNDEFINED, used as i64, committed as i64, max.map_or(UNDEFINED, |max| max.max(committed) as i64));
    method!("java/lang/management/MemoryUsage", "<init>", "(JJJJ)V").construct(env, sizes)
}

pub(super) fn describe(env: &Env, pool: Pool, of_pool: Usage) -> Result<Object<'_>> {
    usage(env, of_pool, pool.max(heap::statistics(env).max))
}

fn total_usage<'s>(env: &'s Env, _: Object<'s>, of_heap: bool) -> Result<Object<'s>> {
    let pools = Pool::ALL.into_iter().zip(memory::usages(env)).filter(|(pool, _)| pool.is_heap() == of_heap);
    let add =
        |sum: Usage, (_, it): (_, Usage)| Usage { used: sum.used + it.used, committed: sum.committed + it.committed };
    usage(env, pools.fold(Usage::default(), add), of_heap.then(|| heap::statistics(env).max))
}

fn peak_usage<'s>(env: &'s Env, bean: Object<'s>) -> Result<Object<'s>> {
    let (pool, now) = (pool_of(bean), memory::usages(env));
    let mut history = HISTORY.lock().unwrap();
    history.observe(now);
    let peak = history.peaks[pool as usize].unwrap_or_default();
    drop(history);
    describe(env, pool, peak)
}

/// As on HotSpot, it is zero until there has been a collection.
fn usage_after_collection<'s>(env: &'s Env, bean: Object<'s>) -> Option<Result<Object<'s>>> {
    let pool = pool_of(bean);
    let after = HISTORY.lock().unwrap().after_collection(pool);
    pool.is_heap().then(|| describe(env, pool, after.unwrap_or_default()))
}

/// A `GcInfo`.
pub(super) fn describe_collection<'s>(
    env: &'s Env,
    collection: &Collection,
    builder: Object<'s>,
) -> Result<Object<'s>> {
    const DESCRIPTOR: &str = "(Lcom/sun/management/internal/GcInfoBuilder;JJJ[Ljava/lang/management/MemoryUsage;\
                              [Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V";
    let of_pools = |usages: Usages| {
        let each = Pool::ALL.into_iter().zip(usages).map(|(pool, usage)| describe(env, pool, usage));
        ObjectArray::collect(env, class!("java/lang/management/MemoryUsage"), each)
    };
    let id = collection.collector.pauses(&collection.report.after).count as i64;
    let [start, end] = [collection.start(), collection.end()].map(|time| time.as_millis() as i64);
    let nothing_more = ObjectArray::with_length(env, class!("java/lang/Object"), 0)?;
    let arguments = (builder, id, start, end, of_pools(collection.before)?, of_pools(collection.after)?, nothing_more);
    method!("com/sun/management/GcInfo", "<init>", DESCRIPTOR).construct(env, arguments)
}

/// How full a young space is says nothing, so those have no threshold for that.
fn new_pools(env: &Env) -> Result<ObjectArray<'_>> {
    let threshold = |is_supported| if is_supported { 0 } else { UNDEFINED };
    let new = |pool: Pool| {
        let arguments = (pool.name(), pool.is_heap(), threshold(!pool.is_young()), threshold(pool.is_heap()));
        method!(POOL, "<init>", "(Ljava/lang/String;ZJJ)V").construct(env, arguments)
    };
    ObjectArray::collect(env, class!(POOL_BEAN), Pool::ALL.into_iter().map(new))
}

fn new_managers(env: &Env) -> Result<ObjectArray<'_>> {
    let constructor = match Loader::BOOT.find_loaded(EXTENDED_COLLECTOR) {
        Some(_) => method!(EXTENDED_COLLECTOR, "<init>", "(Ljava/lang/String;)V"),
        None => method!("sun/management/GarbageCollectorImpl", "<init>", "(Ljava/lang/String;)V"),
    };
    let collectors = Collector::ALL.map(|it| (constructor, it.name()));
    let others = OTHER_MANAGERS.map(|(name, _)| (method!(MANAGER, "<init>", "(Ljava/lang/String;)V"), name));
    let all = others.into_iter().chain(collectors).map(|(constructor, name)| constructor.construct(env, (name,)));
    ObjectArray::collect(env, class!(MANAGER_BEAN), all)
}

fn manages(manager: Object, pool: Object) -> bool {
    match OTHER_MANAGERS.iter().find(|(name, _)| *name == name_of(manager)) {
        Some(&(_, own)) => own == pool_of(pool),
        None => collector_of(manager).manages(pool_of(pool)),
    }
}

fn managers_of<'s>(env: &'s Env, pool: Object<'s>) -> Result<ObjectArray<'s>> {
    let all = method!(MEMORY, "getMemoryManagers", "()[Ljava/lang/management/MemoryManagerMXBean;");
    let all: ObjectArray = all.call(env, ())?;
    ObjectArray::collect(env, class!(MANAGER_BEAN), all.iter().flatten().filter(|&manager| manages(manager, pool)))
}

fn pools_of<'s>(env: &'s Env, manager: Object<'s>) -> Result<ObjectArray<'s>> {
    let all: ObjectArray =
        method!(MEMORY, "getMemoryPools", "()[Ljava/lang/management/MemoryPoolMXBean;").call(env, ())?;
    ObjectArray::collect(env, class!(POOL_BEAN), all.iter().flatten().filter(|&pool| manages(manager, pool)))
}
