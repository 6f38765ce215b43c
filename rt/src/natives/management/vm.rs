//! The beans for the runtime, class loading and the compiler.

use crate::class::Class;
use crate::heap::unloading;
use crate::natives::internal::runtime_arguments;
use crate::natives::lang::available_processors;
use crate::{Env, Result, field, jit, natives, os};

const MANAGEMENT: &str = "sun/management/VMManagementImpl";

natives! {
    "sun/management/VMManagementImpl" {
        // That of the interface between the JDK and HotSpot.
        "getVersion0" => |_: &Env| "4.0",
        "initOptionalSupportFields" => declare_support,
        "getProcessId" => |_: &Env| std::process::id() as i32,
        "getVmArguments0" => runtime_arguments,
        "getAvailableProcessors" => available_processors,
        "getStartupTime" => |_: &Env| os::start_millis(),
        "getUptime0" => |_: &Env| os::uptime().as_millis() as i64,
        "getTotalClassCount" => |_: &Env| Class::count() as i64,
        "getUnloadedClassCount" => |_: &Env| unloading::count() as i64,
        "getTotalCompileTime" => |_: &Env| jit::busy_time().as_millis() as i64,
        "getVerboseClass" => |_: &Env| false,
    }
    "sun/management/ClassLoadingImpl" {
        "setVerboseClass" => set_verbose_class,
    }
}

fn declare_support(env: &Env) -> Result<()> {
    let features = [
        field!(MANAGEMENT, "compTimeMonitoringSupport"),
        field!(MANAGEMENT, "remoteDiagnosticCommandsSupport"),
        field!(MANAGEMENT, "threadAllocatedMemorySupport"),
        field!(MANAGEMENT, "threadContentionMonitoringSupport"),
        field!(MANAGEMENT, "currentThreadCpuTimeSupport"),
        field!(MANAGEMENT, "otherThreadCpuTimeSupport"),
        field!(MANAGEMENT, "objectMonitorUsageSupport"),
        field!(MANAGEMENT, "synchronizerUsageSupport"),
    ];
    features.into_iter().try_for_each(|feature| feature.set_static(env, true))
}

fn set_verbose_class(env: &Env, is_verbose: bool) -> Result<()> {
    match is_verbose {
        true => Err(env.throw("java/lang/UnsupportedOperationException", "jaot does not log the loading of classes")),
        false => Ok(()),
    }
}
