//! Loading libraries, for JNI and for `SymbolLookup`.

use std::sync::atomic::{AtomicBool, Ordering};

use jaot_abi::package::native_libraries::{BY_MODULE, SUPPORT, TOOLKIT, path_of};

use crate::arch::FloatMode;
use crate::object::Object;
use crate::os::library::{self, Library};
use crate::program::embedded::{self, native_libraries as carried};
use crate::{Env, Result, field, jni, method, natives};

const UNSATISFIED: &str = "java/lang/UnsatisfiedLinkError";
const JNI_LIBRARY: &str = "jdk/internal/loader/NativeLibraries$NativeLibraryImpl";
const RAW_LIBRARY: &str = "jdk/internal/loader/RawNativeLibraries$RawNativeLibraryImpl";

/// The JDK's libraries whose natives the runtime has, or which the JDK loads before it knows that it needs any.
#[rustfmt::skip]
const BUILT_IN: &[&str] = &[
    "extnet", "instrument", "jaas", "java", "jimage", "management", "management_agent", "management_ext", "net", "nio",
    "prefs", "rmi", "zip",
];

/// Those that no executable has, and what they are for.
const LACKING: &[(&str, &str)] = &[
    ("attach", "attaching to other processes"),
    ("awt_xawt", "windows"),
    ("jawt", "windows"),
    ("saproc", "HotSpot's debugger"),
    ("sctp", "SCTP"),
    ("splashscreen", "splash screens"),
];

/// The JDK's library behind the default lookup only depends on the C library. So does the one that stands in for it.
const DEFAULT_LOOKUP: (&str, &str) = ("syslookup", "libm.so.6");

natives! {
    "jdk/internal/loader/NativeLibraries" {
        "findBuiltinLib" => find_built_in,
        "load" => load,
        "unload" => unload,
    }
    "jdk/internal/loader/RawNativeLibraries" {
        "load0" => load_raw,
        "unload0" => |env: &Env, path: String, handle: i64| close(env, Library(handle), &path),
    }
    "jdk/internal/loader/NativeLibrary" {
        "findEntry0" => |env: &Env, handle: i64, name: String| find_symbol(env, Library(handle), &name).unwrap_or(0) as i64,
    }
}

/// A library that `System.load` names by its path is the program's own, whatever its file is called.
fn find_built_in(env: &Env, file: String) -> Option<String> {
    let name = file.strip_prefix("lib")?.strip_suffix(".so")?;
    let is_built_in = BUILT_IN.contains(&name) || name == DEFAULT_LOOKUP.0 || lack_of(name).is_some();
    let request = env.frames().map(|frame| frame.method).find(|method| !is_loading_machinery(method.class.name()));
    let is_by_path = request.is_some_and(|it| it.class.name() == "java/lang/Runtime" && it.info().name == "load0");
    (is_built_in && !is_by_path).then(|| name.to_owned())
}

/// If a library is the JDK's and cannot be loaded, what to tell the user.
fn lack_of(library: &str) -> Option<String> {
    if let Some((_, purpose)) = LACKING.iter().find(|it| it.0 == library) {
        return Some(format!("no {library}: jaot's executables do not support {purpose}"));
    }
    let (module, _) = BY_MODULE.iter().find(|it| it.1.contains(&library))?;
    let cause = if library::is_static_executable() {
        "jaot's executables load no libraries after --static"
    } else if embedded::library::is_carried(module) && !carried::is_carried(&path_of(SUPPORT)) {
        "this executable was built with a JDK for another processor: name one for its own with --target-jdk"
    } else {
        return None;
    };
    Some(format!("no {library}: {module} needs that, and {cause}"))
}

fn is_loading_machinery(class: &str) -> bool {
    matches!(class, "jdk/internal/loader/NativeLibraries" | "java/lang/ClassLoader")
}

/// The dynamic linker has a lock, which another thread may hold while a library's initialiser waits for a collection.
fn find_symbol(env: &Env, library: Library, name: &str) -> Option<usize> {
    env.blocking(|| library.find(name))
}

/// A library that was built with `-ffast-math` has an initialiser that makes the thread take subnormal numbers for zero.
/// As on HotSpot, not even other libraries get to see that.
fn open(env: &Env, path: &str) -> std::result::Result<Library, String> {
    env.calling_c(|| {
        let mode = FloatMode::JAVA.exchange();
        let library = if carried::is_carried(path) { carried::open(path) } else { Library::open(path) };
        mode.exchange();
        library
    })
}

/// Any library may be linked against the JDK's support library, which the JVM has always loaded. If that fails, so will
/// a library that needs it.
fn load_support(env: &Env) -> Result<()> {
    static IS_DONE: AtomicBool = AtomicBool::new(false);
    let path = path_of(SUPPORT);
    if !IS_DONE.load(Ordering::Acquire) && carried::is_carried(&path) {
        let function = open(env, &path).ok().and_then(|library| find_symbol(env, library, "InitializeEncoding"));
        function.map_or(Ok(()), |function| jni::initialize_encoding(env, function))?;
        IS_DONE.store(true, Ordering::Release);
    }
    Ok(())
}

fn load(env: &Env, record: Object, name: String, is_built_in: bool, should_throw: bool) -> Result<bool> {
    let path = match is_built_in {
        true if name == DEFAULT_LOOKUP.0 => DEFAULT_LOOKUP.1,
        true => return lack_of(&name).map_or(Ok(true), |lack| Err(env.throw(UNSATISFIED, lack))),
        false => load_support(env).map(|()| &name)?,
    };
    let library = match open(env, path) {
        Ok(library) => library,
        Err(message) if should_throw => return Err(env.throw(UNSATISFIED, format!("{name}: {message}"))),
        Err(_) => return Ok(false),
    };
    let version = initialize(env, library, &name).inspect_err(|_| close(env, library, &name))?;
    if name == path_of(TOOLKIT.0) {
        method!("jdk/internal/loader/BootLoader", "loadLibrary", "(Ljava/lang/String;)V")
            .call::<()>(env, (TOOLKIT.1,))?;
    }
    record.set(field!(JNI_LIBRARY, "jniVersion"), version);
    record.set(field!(JNI_LIBRARY, "handle"), library.0);
    Ok(true)
}

/// Gives the version of JNI that the library needs.
fn initialize(env: &Env, library: Library, name: &str) -> Result<i32> {
    let hook = find_symbol(env, library, "JNI_OnLoad");
    let version = hook.map_or(Ok(jni::FIRST_VERSION), |hook| jni::run_library_hook(env, hook))?;
    if !jni::is_supported_version(version) {
        return Err(env.throw(UNSATISFIED, format!("unsupported JNI version 0x{version:08X} required by {name}")));
    }
    Ok(version)
}

/// The library's class loader has been collected.
fn unload(env: &Env, name: String, _is_built_in: bool, handle: i64) -> Result<()> {
    let library = Library(handle);
    let outcome = find_symbol(env, library, "JNI_OnUnload").map(|hook| jni::run_library_hook(env, hook));
    close(env, library, &name);
    outcome.transpose().map(drop)
}

fn close(env: &Env, library: Library, path: &str) {
    if !carried::is_carried(path) {
        env.calling_c(|| library.close());
    }
}

fn load_raw(env: &Env, record: Object, name: String) -> Result<bool> {
    load_support(env)?;
    Ok(open(env, &name).map(|library| record.set(field!(RAW_LIBRARY, "handle"), library.0)).is_ok())
}
