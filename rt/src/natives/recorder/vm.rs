//! What the recordings of `jdk.jfr` ask of the VM.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use jaot_gc::machine::{available_memory, physical_memory};

use crate::class::Class;
use crate::diagnostics::recorder::{self, commands, own_events, program_events, sampling, types};
use crate::object::{Object, ObjectArray};
use crate::os::machine;
use crate::program::options;
use crate::{Env, Result, class, fatal, field, method, natives};

/// `LogLevel.WARN`.
const WARNING: i32 = 4;

static DUMP_PATH: Mutex<Option<String>> = Mutex::new(None);

natives! {
    "jdk/jfr/internal/JVM" {
        "isAvailable" => |_: &Env| true,
        "isProduct" => |_: &Env| true,
        "createJFR" => |_: &Env, simulates_failure: bool| !simulates_failure,
        "destroyJFR" => |_: &Env| true,
        "abort" => |_: &Env, message: String| -> () { fatal(message) },
        "getPid" => |_: &Env| std::process::id().to_string(),
        "isContainerized" => |_: &Env| !options::get().ignore_container && available_memory() < physical_memory(),
        "hostTotalMemory" => |_: &Env| machine::memory_and_swap().map_or(-1, |sizes| sizes.0 as i64),
        "hostTotalSwapMemory" => |_: &Env| machine::memory_and_swap().map_or(-1, |sizes| sizes.1 as i64),

        "counterTime" => |_: &Env| recorder::ticks(),
        "nanosNow" => |_: &Env| recorder::time_at(recorder::ticks()),
        "getTicksFrequency" => |_: &Env| 1_000_000_000i64,
        "getTimeConversionFactor" => |_: &Env| 1.0f64,

        "beginRecording" => recorder::begin,
        "endRecording" => recorder::end,
        "isRecording" => |_: &Env| recorder::is_recording(),
        "setOutput" => recorder::set_output,
        "getChunkStartNanos" => recorder::chunk_start,
        "storeMetadataDescriptor" => recorder::set_metadata,
        "markChunkFinal" => recorder::mark_final,
        "flush()V" => recorder::flush,
        "shouldRotateDisk" => recorder::spill,
        "setFileNotification" => |_: &Env, size: i64| recorder::CHUNK_SIZE.store(size as usize, Relaxed),
        "setMemorySize" => |_: &Env, size: i64| recorder::MEMORY_SIZE.store(size as usize, Relaxed),
        "setStackDepth" => |_: &Env, depth: i32| recorder::STACK_DEPTH.store(depth as usize, Relaxed),
        "setDumpPath" => |_: &Env, path: Option<String>| *DUMP_PATH.lock().unwrap() = path,
        "getDumpPath" => |_: &Env| DUMP_PATH.lock().unwrap().clone().unwrap_or_default(),

        "getTypeId(Ljava/lang/String;)J" => |_: &Env, name: String| types::find(&name).unwrap_or(-1),
        "getTypeId(Ljava/lang/Class;)J" => |_: &Env, class: Class| program_events::type_id(class),
        "getAllEventClasses" => all_event_classes,
        "getUnloadedEventClassCount" => |_: &Env| program_events::unloaded_count() as i64,
        "getConfiguration" => program_events::configuration,
        "setConfiguration" => set_configuration,
        "isInstrumented" => |_: &Env| true,
        "isExcluded(Ljava/lang/Class;)Z" => |_: &Env| false,
        "isExcluded(Ljava/lang/Thread;)Z" => |_: &Env, thread: Object| recorder::is_excluded(thread),
        "exclude" => |_: &Env, thread: Object| recorder::set_excluded(thread, true),
        "include" => |_: &Env, thread: Object| recorder::set_excluded(thread, false),

        "setEnabled" => |_: &Env, id: i64, is_on: bool| types::settings(id).is_enabled.store(is_on, Relaxed),
        "setStackTraceEnabled" => |_: &Env, id: i64, is_on: bool| types::settings(id).has_stack.store(is_on, Relaxed),
        "setThreshold" => set_threshold,
        "setThrottle" => set_throttle,
        "setMethodSamplingPeriod" => |_: &Env, id: i64, millis: i64| {
            sampling::set_period(id, Duration::from_millis(millis.max(0) as u64));
        },
        "emitEvent" => own_events::emit_periodic,
        "emitDataLoss" => own_events::note_lost_data,

        "subscribeLogLevel" => |_: &Env, tag: Object| tag.set(field!("jdk/jfr/internal/LogTag", "tagSetLevel"), WARNING),
        "log" => |_: &Env, _tag: i32, level: i32, message: Option<String>| {
            commands::log(if level > WARNING { "error" } else { "warning" }, "jfr", &message.unwrap_or_default());
        },
        "uncaughtException" => |_: &Env, _: Object, exception: Object| {
            commands::log("error", "jfr", &class::throw::summarize(exception));
        },

        // These tune HotSpot's buffers and its rewriting of classes.
        "setGlobalBufferCount" => |_: &Env| (),
        "setGlobalBufferSize" => |_: &Env| (),
        "setThreadBufferSize" => |_: &Env| (),
        "setRepositoryLocation" => |_: &Env| (),
        "setForceInstrumentation" => |_: &Env| (),
        "getAllowedToDoEventRetransforms" => |_: &Env| false,
        "retransformClasses" => |_: &Env| (),
        // These are for events that an executable does not make: of old objects, processor time and traced methods.
        "setMiscellaneous" => |_: &Env| (),
        "emitOldObjectSamples" => |_: &Env| (),
        "setCPURate" => |_: &Env| (),
        "setCPUPeriod" => |_: &Env| (),
        "setMethodTraceFilters" => |_: &Env| None::<Object>,
        "drainStaleMethodTracerIds" => |_: &Env| None::<Object>,
        // The JDK then leaves the JDK's own innermost frames in a trace.
        "registerStackFilter" => |_: &Env| -1i64,
    }
}

fn all_event_classes(env: &Env) -> Result<Object<'_>> {
    let classes = ObjectArray::collect(env, class!("java/lang/Class"), program_events::all(env))?;
    method!("java/util/Arrays", "asList", "([Ljava/lang/Object;)Ljava/util/List;").call(env, (classes,))
}

fn set_configuration(_: &Env, class: Class, configuration: Object) -> bool {
    program_events::set_configuration(class, configuration);
    true
}

fn set_threshold(_: &Env, id: i64, ticks: i64) -> bool {
    types::settings(id).threshold.store(ticks, Relaxed);
    true
}

fn set_throttle(_: &Env, id: i64, count: i64, millis: i64) -> bool {
    sampling::set_throttle(id, count, millis);
    true
}
