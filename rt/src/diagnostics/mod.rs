//! What an operator can learn from a running program, and have it do. The management beans, `jcmd` and the options all
//! lead here. None of it starts a thread or takes memory until it is asked for.

pub mod attach;
pub mod commands;
pub mod failures;
pub mod flags;
pub mod gc_log;
mod histogram;
pub mod hprof;
pub mod idleness;
pub mod management_agent;
pub mod memory;
pub mod recorder;
pub mod threads;

use crate::class::{Class, Loader, throw};
use crate::object::Object;
use crate::program::embedded::library;
use crate::{Env, Result, method};

/// The error is for an operator to read.
pub type Outcome<T = String> = std::result::Result<T, String>;

pub const VM_NAME: &str = "jaot 64-Bit VM";
pub const VM_INFO: &str = "compiled ahead of time";

/// The JDK's own, such as `25.0.1+8`.
pub fn vm_version(env: &Env) -> String {
    let version = crate::field!("java/lang/VersionProps", "java_runtime_version");
    let version = version.get_static::<Option<crate::class::JavaString>>(env).ok().flatten();
    version.map(|version| version.to_string()).unwrap_or_default()
}

/// Says what Java code has thrown.
fn explain<T>(env: &Env, result: Result<T>) -> Outcome<T> {
    result.map_err(|thrown| throw::summarize(env.catch(thrown)))
}

/// A class of one of the JDK's tools. Its module is added to a boot layer that was resolved without it.
fn tool_class(env: &Env, module: &str, name: &str) -> Outcome<Class> {
    if library::is_closed_world() {
        return Err(format!("this executable cannot load {module}: build it without --closed-world"));
    }
    if !library::is_carried(module) {
        return Err(format!("this executable lacks the module {module}: build it with --modules default,{module}"));
    }
    let load = method!("jdk/internal/module/Modules", "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;");
    // The JDK does this for its own modules only in the boot layer.
    let trust = method!("java/lang/Module", "implAddEnableNativeAccess", "()Ljava/lang/Module;");
    let loaded = load.call::<Object>(env, (module,)).and_then(|module| trust.call::<()>(env, (module,)));
    explain(env, loaded.and_then(|()| Loader::BOOT.load(env, name)))
}

/// Puts this run's particulars in a file's name or a command, as HotSpot does.
fn with_process_id(pattern: &str) -> String {
    let parts: Vec<_> = pattern.split("%%").map(|part| part.replace("%p", &std::process::id().to_string())).collect();
    parts.join("%")
}
