//! What the `java` command does: boot the JDK, run `main`, wait for the other threads, and shut down.

mod agents;
#[cfg(test)]
mod coverage;
mod crash;
mod main_class;
mod monitoring;
mod profile;
mod signals;
mod snapshot;
mod wiring;

use std::sync::LazyLock;

use jaot_abi::image::Origin;
use jaot_classfile::package_of;

use crate::class::throw::{self, summarize};
use crate::class::{Loader, MethodExt, doubt, modules};
use crate::diagnostics::{attach, gc_log};
use crate::heap::{self, safepoint};
use crate::object::{Object, Record, space};
use crate::os::{self, dispatch, machine, users};
use crate::program::embedded::library;
use crate::program::options::command_line::{self, Target};
use crate::program::{code_space, image, options, run};
use crate::thread::lifecycle;
use crate::{Env, Result, Thrown, class, fatal, field, interpreter, method, natives};

const SYSTEM: &str = "java/lang/System";
const GROUP: &str = "java/lang/ThreadGroup";

natives! {
    "java/lang/Shutdown" {
        // This only tells HotSpot's flight recorder.
        "beforeHalt" => |_: &Env| (),
        "halt0" => halt,
    }
}

/// Java code gets threads whose stacks are of a known size. The process's first thread stays to dispatch signals.
fn start(arguments: Vec<&'static [u8]>) -> ! {
    run::set_arguments(arguments);
    os::uptime();
    natives::reserve_descriptors();
    os::grow_arenas_in_strides();
    code_space::prepare();
    space::prepare();
    heap::create();
    gc_log::open().unwrap_or_else(|fault| fatal(fault));
    dispatch::prepare();
    os::library::confine_name_services();
    // As HotSpot does. The lower limit will do if this fails.
    _ = machine::raise_descriptor_limit();
    lifecycle::spawn_bare(|env| exit(env, run_main(env)));
    // The boot is about to ask for these, and each takes a few files to find out.
    options::get().processor_count();
    LazyLock::force(&users::CURRENT);
    signals::serve()
}

fn halt(env: &Env, status: i32) {
    exit(env, status)
}

/// Ends the process, shutdown hooks having run or been skipped.
fn exit(env: &Env, status: i32) -> ! {
    if options::get().report_interpreted {
        interpreter::report_interpreted();
    }
    if profile::is_gathered() {
        profile::write();
    }

    attach::close();
    safepoint::stop_for_good(env);
    env.calling_c(|| os::exit_in_order(status))
}

fn run_main(env: &Env) -> i32 {
    let group = match boot(env) {
        Ok(group) => group,
        Err(thrown) => {
            report_boot_failure(env, thrown);
            return 1;
        }
    };
    dispatch::offer_thread_dumps();
    if run::takes_snapshot() {
        return snapshot::take::write(env).map_err(|thrown| report_boot_failure(env, thrown)).is_err().into();
    }
    if command_line::get().is_some_and(|given| matches!(given.target, Target::Nothing)) {
        return 0;
    }
    let Some((class, main)) = main_class::find(env) else { return 1 };
    let outcome = main_class::call(env, class, main);
    let status = i32::from(outcome.is_err());
    env.detach(outcome.err());
    env.await_other_threads();
    // There is nobody left to tell if this fails.
    _ = env
        .attach(group, Some("DestroyJavaVM"), false)
        .and_then(|()| method!("java/lang/Shutdown", "shutdown", "()V").call::<()>(env, ()));
    status
}

/// Brings the JDK up in the order that it expects, and returns the main thread group.
fn boot(env: &Env) -> Result<Object<'_>> {
    let initialize = |names: &[&str]| names.iter().try_for_each(|name| class::required(name).initialize(env));
    if run::has_snapshot() {
        heap::snapshot::map(env);
        snapshot::restore::complete(env)?;
    }
    let code = &options::get().code;
    if code.may_change_classes() || code.has_other_modules() {
        doubt::prepare();
    }
    initialize(&["java/lang/String", SYSTEM, "java/lang/Class"])?;
    throw::prepare_reserve(env)?;
    let system = method!(GROUP, "<init>", "()V").construct(env, ())?;
    let group = method!(GROUP, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;IZ)V");
    let priority: i32 = system.get(field!(GROUP, "maxPriority"));
    let group = group.construct(env, (system, "main", priority, false))?;
    env.attach(group, Some("main"), false)?;
    initialize(&["java/lang/Module"])?;

    if !run::has_snapshot() {
        const CONSTANTS: &str = "jdk/internal/misc/UnsafeConstants";
        field!(CONSTANTS, "ADDRESS_SIZE0").set_static(env, size_of::<usize>() as i32)?;
        field!(CONSTANTS, "UNALIGNED_ACCESS").set_static(env, true)?;
    }
    initialize(&["java/lang/reflect/Method", "java/lang/ref/Finalizer"])?;
    lifecycle::deferring_daemons(|| method!(SYSTEM, "initPhase1", "()V").call::<()>(env, ()))?;

    // The errors are made without constructors, when there may be no room to initialise them.
    initialize(&["java/lang/OutOfMemoryError", "java/lang/StackOverflowError"])?;
    initialize(&[
        "java/lang/invoke/MethodHandle",
        "java/lang/invoke/MemberName",
        "java/lang/invoke/MethodHandleNatives",
    ])?;
    snapshot::restore::initialize_classes(env)?;
    if method!(SYSTEM, "initPhase2", "(ZZ)I").call::<i32>(env, (true, true))? != 0 {
        if code.has_other_modules() && library::lacks_module("java.se") {
            eprintln!("jaot: this executable has only some of the JDK's modules; `jaot build --modules` adds others");
        }
        exit(env, 1);
    }
    Loader::adopt_built_in(env)?;
    snapshot::restore::adjust_modules(env)?;
    if code.may_change_classes() || code.has_other_modules() && has_moved_classes() {
        doubt::begin();
    }
    method!(SYSTEM, "initPhase3", "()V").call::<()>(env, ())?;
    show_what_was_asked(env)?;
    if !run::takes_snapshot() {
        monitoring::start(env)?;
        agents::start_all(env)?;
        command_line::get().map_or_else(|| main_class::prepare_own(env), |_| Ok(()))?;
    }
    Ok(group)
}

/// Whether a module has taken over the package of a compiled class.
fn has_moved_classes() -> bool {
    let mut templates = Record::templates().filter_map(Record::as_template).filter(|it| it.origin == Origin::ClassPath);
    templates.any(|it| !modules::is_as_built(package_of(image::text(it.name))))
}

fn show_what_was_asked(env: &Env) -> Result<()> {
    let options = options::get();
    if let Some(option) = &options.show_settings {
        let show = method!("sun/launcher/LauncherHelper", "showSettings", "(ZLjava/lang/String;JJJ)V");
        show.call::<()>(env, (true, option.as_str(), 0i64, 0i64, options.stack_size as i64))?;
    }
    if let Some(on_standard_error) = options.show_version {
        method!("java/lang/VersionProps", "print", "(Z)V").call::<()>(env, (on_standard_error,))?;
    }
    Ok(())
}

fn cause_of(exception: Object<'_>) -> Option<Object<'_>> {
    exception.get::<Option<Object>>(field!("java/lang/Throwable", "cause")).filter(|&cause| cause != exception)
}

fn report_boot_failure(env: &Env, thrown: Thrown) {
    eprintln!("Error occurred during initialization of VM");

    for exception in std::iter::successors(Some(env.catch(thrown)), |&it| cause_of(it)) {
        eprintln!("{}", summarize(exception));
        for frame in exception
            .get::<Option<_>>(field!("java/lang/Throwable", "backtrace"))
            .into_iter()
            .flat_map(throw::backtrace::frames)
        {
            eprintln!("\tat {}", frame.method.describe());
        }
    }
}
