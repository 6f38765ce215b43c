//! `jdk.internal.misc`, apart from `Unsafe`, and `jdk.internal.perf`.

use jaot_abi::object::size_shift;

use crate::class::Class;
use crate::heap::safepoint;
use crate::interpreter::Compilation;
use crate::object::kernels::clocks;
use crate::object::{Object, ObjectArray};
use crate::os::{self, users};
use crate::program::{options, run};
use crate::{Env, Result, Runtime, arch, class, method, natives};

const IS_DUMPING_STATIC_ARCHIVE: i32 = 1 << 2;

natives! {
    "jdk/internal/misc/VM" {
        "initialize" => |_: &Env| (),
        "getNanoTimeAdjustment" => |_: &Env, seconds: i64| clocks::nano_adjustment(seconds),
        "getRuntimeArguments" => runtime_arguments,
        "getuid" => |_: &Env| i64::from(users::current_ids().0),
        "getgid" => |_: &Env| i64::from(users::current_ids().1),
        "geteuid" => |_: &Env| i64::from(users::effective_ids().0),
        "getegid" => |_: &Env| i64::from(users::effective_ids().1),
    }
    "jdk/internal/misc/CDS" {
        // The JDK prepares the boot snapshot as it would HotSpot's archive, whose fields are in place from the start.
        "getCDSConfigStatus" => |_: &Env| if run::takes_snapshot() { IS_DUMPING_STATIC_ARCHIVE } else { 0 },
        "initializeFromArchive" => |_: &Env| (),
        "defineArchivedModules" => |_: &Env| (),
        "getRandomSeedForDumping" => |_: &Env| i64::from(run::takes_snapshot()),
        "needsClassInitBarrier0" => |_: &Env| false,
    }
    "jdk/internal/misc/PreviewFeatures" {
        "isPreviewEnabled" => |_: &Env| options::get().enable_preview,
    }
    "jdk/internal/vm/vector/VectorSupport" {
        "registerNatives" => |_: &Env| 0,
        "getMaxLaneCount" => max_lane_count,
        "getCPUFeatures" => |_: &Env| "",
    }
    "jdk/internal/misc/ScopedMemoryAccess" {
        "closeScope0" => close_scope,
    }
    "jdk/internal/vm/VMSupport" {
        // Where HotSpot leaves the files by which tools find it, whatever `java.io.tmpdir` is.
        "getVMTemporaryDirectory" => |_: &Env| "/tmp",
    }
    "jdk/internal/perf/Perf" {
        "createLong" => |env: &'s Env, _: Object<'s>, _name: Object<'s>, _variability: i32, _units: i32, value: i64| {
            create_counter(env, value.to_ne_bytes().into())
        },
        "createByteArray" => |env: &'s Env, _: Object<'s>, _name: Object<'s>, _variability: i32, _units: i32, value: Vec<u8>| {
            create_counter(env, value)
        },
        "highResCounter" => |_: &Env| os::monotonic_nanos(),
        "highResFrequency" => |_: &Env| 1_000_000_000i64,
    }
}

pub fn runtime_arguments(env: &Env) -> Result<ObjectArray<'_>> {
    ObjectArray::collect(env, class!("java/lang/String"), options::get().arguments.iter().map(String::as_str))
}

/// Vectors have 256 bits if the run-time compiler is going to make instructions of them. Otherwise the JDK is told what
/// HotSpot tells it without its optimising compiler, and libraries see by that to do without.
fn max_lane_count(_: &Env, lane: Class) -> i32 {
    const SIZE: i32 = 32;
    let is_fast = Runtime::is_compiler_on() && arch::has_wide_vectors();
    lane.storage().filter(|_| is_fast).map_or(-1, |lane| SIZE >> size_shift(lane))
}

/// The session is marked closed already. This waits for accesses that checked it before then.
fn close_scope(env: &Env) {
    let accessor = class!("jdk/internal/misc/ScopedMemoryAccess");
    let is_accessing = |thread: &Env| {
        let mut methods = thread.frames().map(|frame| frame.method);
        methods.any(|method| method.class == accessor && method.info().name.ends_with("Internal"))
    };
    while safepoint::stop_the_world(env, |world| world.threads().any(is_accessing)) {
        env.blocking(std::thread::yield_now);
    }
}

/// No tool can read a counter from outside, so it is ordinary memory.
fn create_counter(env: &Env, bytes: Vec<u8>) -> Result<Object<'_>> {
    let (size, counter) = (bytes.len() as i64, bytes.leak().as_mut_ptr());
    method!("java/nio/DirectByteBuffer", "<init>", "(JJ)V").construct(env, (counter as i64, size))
}
