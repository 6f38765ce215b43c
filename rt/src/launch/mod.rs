//! What the `java` command does: boot the JDK, run `main`, wait for the other threads, and shut down.

#[cfg(test)]
mod coverage;
mod crash;
mod dump;
mod profile;
mod signals;
mod snapshot;
mod wiring;

use std::sync::LazyLock;

use jaot_abi::linking::{self, Class as _};
use jaot_classfile::Access;

use crate::class::{Class, JavaString, Loader, Method, MethodExt, throw};
use crate::heap::{self, safepoint};
use crate::object::{Object, ObjectArray, Value, space};
use crate::os::{self, dispatch, machine, users};
use crate::program::{embedded, options, run};
use crate::thread::lifecycle;
use crate::{Env, Result, Thrown, class, field, interpreter, method, natives};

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
    space::prepare();
    heap::create();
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
    let Some((class, main)) = find_main(env) else { return 1 };
    let outcome = call_main(env, class, main, run::arguments());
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
        field!(CONSTANTS, "PAGE_SIZE").set_static(env, os::PAGE_SIZE as i32)?;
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
        exit(env, 1);
    }
    Loader::adopt_built_in(env)?;
    method!(SYSTEM, "initPhase3", "()V").call::<()>(env, ())?;
    show_what_was_asked(env)?;
    apply_manifest(env)?;
    Ok(group)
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

fn apply_manifest(env: &Env) -> Result<()> {
    let launch = embedded::launch();
    for (packages, is_open) in [(launch.add_exports, false), (launch.add_opens, true)] {
        if !packages.is_empty() {
            let add = method!("sun/launcher/LauncherHelper", "addExportsOrOpens", "(Ljava/lang/String;Z)V");
            add.call::<()>(env, (packages, is_open))?;
        }
    }
    if launch.enable_native_access {
        method!("jdk/internal/module/Modules", "addEnableNativeAccessToAllUnnamed", "()V").call::<()>(env, ())?;
    }
    Ok(())
}

/// An exception's class and message, without running Java code.
fn summarize(exception: Object) -> String {
    let message = exception.get::<Option<JavaString>>(field!("java/lang/Throwable", "detailMessage"));
    format!("{}{}", exception.class(), message.map_or(String::new(), |message| format!(": {message}")))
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

/// The main class and the method to run (JLS 12.1.4), or else says why there is none.
fn find_main(env: &Env) -> Option<(Class, Method)> {
    let name = embedded::launch().main_class;
    let report = |fault: &str, thrown| {
        let (name, cause) = (name.replace('/', "."), summarize(env.catch(thrown)));
        eprintln!("Error: {fault} main class {name}\nCaused by: {cause}");
    };
    let class = system_loader(env).and_then(|loader| loader.load(env, name));
    let class = class.map_err(|thrown| report("Could not find or load", thrown)).ok()?;
    class.link(env).map_err(|thrown| report("Unable to initialize", thrown)).ok()?;
    let find = |descriptor| linking::resolve_method(class, "main", descriptor).filter(|it| !it.is(Access::PRIVATE));
    let Some(main) = find("([Ljava/lang/String;)V").or_else(|| find("()V")) else {
        eprintln!("Error: Main method not found in class {class}, please define the main method as:");
        eprintln!("   public static void main(String[] args)");
        return None;
    };
    if !main.is(Access::STATIC) && (class.is_abstract() || constructor(class).is_none()) {
        eprintln!("Error: no non-private zero argument constructor found in class {class}");
        return None;
    }
    Some((class, main))
}

/// The application class loader, unless `java.system.class.loader` has named another.
fn system_loader(env: &Env) -> Result<Loader> {
    field!("java/lang/ClassLoader", "scl").get_static(env).map(Loader::of)
}

fn constructor(class: Class) -> Option<Method> {
    class.declared_method("<init>", "()V").filter(|constructor| !constructor.is(Access::PRIVATE))
}

fn call_main(env: &Env, class: Class, main: Method, arguments: &[&[u8]]) -> Result<()> {
    class.initialize(env)?;
    let mut values = Vec::new();
    if let Some(constructor) = constructor(class).filter(|_| !main.is(Access::STATIC)) {
        values.push(Value::Reference(Some(env.new_object(class)?)));
        constructor.invoke(env, &values)?;
    }
    if main.info().descriptor != "()V" {
        let strings = arguments.iter().map(|argument| JavaString::from_utf8(env, argument));
        values.push(Value::Reference(Some(*ObjectArray::collect(env, class!("java/lang/String"), strings)?)));
    }
    main.invoke_virtual(env, &values).and_then(|_| env.check_memory_fault())
}
