//! The bean for the operating system. The JDK puts a container's limits in place of these figures.

use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::object::Object;
use crate::os::procfs::{self, Ticks};
use crate::os::{self, machine};
use crate::{Env, natives};

natives! {
    "com/sun/management/internal/OperatingSystemImpl" {
        "initialize0" => |_: &Env| (),
        "getTotalMemorySize0" => |_: &Env| figure(machine::memory_and_swap().map(|sizes| sizes.0)),
        "getTotalSwapSpaceSize0" => |_: &Env| figure(machine::memory_and_swap().map(|sizes| sizes.1)),
        "getFreeMemorySize0" => |_: &Env| figure(machine::free_memory_and_swap().map(|sizes| sizes.0)),
        "getFreeSwapSpaceSize0" => |_: &Env| figure(machine::free_memory_and_swap().map(|sizes| sizes.1)),
        "getCommittedVirtualMemorySize0" => |_: &Env| procfs::own_virtual_size().unwrap_or(UNKNOWN),
        "getMaxFileDescriptorCount0" => |_: &Env| figure(machine::descriptor_limit()),
        "getOpenFileDescriptorCount0" => |_: &Env| figure(procfs::own_descriptor_count()),
        "getHostConfiguredCpuCount0" => |_: &Env| machine::configured_processors().unwrap_or(UNKNOWN) as i32,
        "getHostOnlineCpuCount0" => |_: &Env| machine::online_processors().unwrap_or(UNKNOWN) as i32,
        "getProcessCpuTime0" => |_: &Env| os::process_cpu_nanos(),
        "getProcessCpuLoad0" => |_: &Env| load(Subject::Process),
        "getCpuLoad0" => |_: &Env| load(Subject::Processors(None)),
        "getSingleCpuLoad0" => |_: &Env, _: Object, processor: i32| load(Subject::Processors(Some(processor))),
    }
}

/// The JDK's number for a figure that is not available, as where there is no `/proc`.
const UNKNOWN: i64 = -1;

fn figure(result: os::Result<u64>) -> i64 {
    result.map_or(UNKNOWN, |figure| figure.min(i64::MAX as u64) as i64)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Process,
    /// One of them, or all.
    Processors(Option<i32>),
}

/// The share of the processors' time that was used since the last call. The first call only starts the count.
fn load(subject: Subject) -> f64 {
    static EARLIER: Mutex<BTreeMap<Subject, Ticks>> = Mutex::new(BTreeMap::new());
    let now = match subject {
        Subject::Process => procfs::own_ticks(),
        Subject::Processors(processor) => procfs::processor_ticks(processor),
    };
    let Some(now) = now else { return UNKNOWN as f64 };
    let earlier = EARLIER.lock().unwrap().insert(subject, now).unwrap_or(now);
    ((now.used - earlier.used) as f64 / (now.elapsed - earlier.elapsed).max(1) as f64).clamp(0.0, 1.0)
}
