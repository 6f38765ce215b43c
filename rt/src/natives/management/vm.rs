//! The beans for the runtime, class loading and HotSpot's flags.

use std::sync::LazyLock;

use crate::class::Class;
use crate::heap::unloading;
use crate::natives::internal::runtime_arguments;
use crate::natives::lang::available_processors;
use crate::object::ObjectArray;
use crate::{Env, Result, class, field, natives, os};

const MANAGEMENT: &str = "sun/management/VMManagementImpl";

natives! {
    "sun/management/VMManagementImpl" {
        // That of the interface between the JDK and HotSpot.
        "getVersion0" => |_: &Env| "4.0",
        "initOptionalSupportFields" => declare_support,
        "getProcessId" => |_: &Env| std::process::id() as i32,
        "getVmArguments0" => runtime_arguments,
        "getAvailableProcessors" => available_processors,
        "getStartupTime" => start_time,
        "getUptime0" => |_: &Env| os::uptime().as_millis() as i64,
        "getTotalClassCount" => |_: &Env| Class::count() as i64,
        "getUnloadedClassCount" => |_: &Env| unloading::count() as i64,
        "getVerboseClass" => |_: &Env| false,
    }
    "sun/management/ClassLoadingImpl" {
        "setVerboseClass" => set_verbose_class,
    }
    // The runtime has none of HotSpot's flags.
    "com/sun/management/internal/Flag" {
        "initialize" => |_: &Env| (),
        "getInternalFlagCount" => |_: &Env| 0,
        "getFlags" => |_: &Env| 0,
        "getAllFlagNames" => |env: &'s Env| ObjectArray::with_length(env, class!("java/lang/String"), 0),
    }
}

fn declare_support(env: &Env) -> Result<()> {
    let features = [
        field!(MANAGEMENT, "currentThreadCpuTimeSupport"),
        field!(MANAGEMENT, "otherThreadCpuTimeSupport"),
        field!(MANAGEMENT, "objectMonitorUsageSupport"),
        field!(MANAGEMENT, "synchronizerUsageSupport"),
    ];
    features.into_iter().try_for_each(|feature| feature.set_static(env, true))
}

fn start_time(_: &Env) -> i64 {
    static NANOS: LazyLock<i128> = LazyLock::new(|| os::wall_clock_nanos() - os::uptime().as_nanos() as i128);
    (*NANOS / 1_000_000) as i64
}

fn set_verbose_class(env: &Env, is_verbose: bool) -> Result<()> {
    match is_verbose {
        true => Err(env.throw("java/lang/UnsupportedOperationException", "jaot does not log the loading of classes")),
        false => Ok(()),
    }
}
