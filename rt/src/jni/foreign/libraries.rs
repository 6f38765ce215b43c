//! Loading libraries, for JNI and for `SymbolLookup`.

use crate::arch::FloatMode;
use crate::object::Object;
use crate::os::library::Library;
use crate::{Env, Result, field, jni, natives};

const UNSATISFIED: &str = "java/lang/UnsatisfiedLinkError";
const JNI_LIBRARY: &str = "jdk/internal/loader/NativeLibraries$NativeLibraryImpl";
const RAW_LIBRARY: &str = "jdk/internal/loader/RawNativeLibraries$RawNativeLibraryImpl";

/// The JDK's libraries whose natives the runtime has, or which the JDK loads before it knows that it needs any.
const BUILT_IN: &[&str] =
    &["java", "net", "nio", "zip", "jimage", "extnet", "prefs", "jaas", "rmi", "management", "management_ext"];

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
        "unload0" => |env: &Env, _: Object, handle: i64| env.calling_c(|| Library(handle).close()),
    }
    "jdk/internal/loader/NativeLibrary" {
        "findEntry0" => |env: &Env, handle: i64, name: String| find_symbol(env, Library(handle), &name).unwrap_or(0) as i64,
    }
}

/// A library that `System.load` names by its path is the program's own, whatever its file is called.
fn find_built_in(env: &Env, file: String) -> Option<String> {
    let name = file.strip_prefix("lib")?.strip_suffix(".so")?;
    let is_built_in = BUILT_IN.contains(&name) || name == DEFAULT_LOOKUP.0;
    let request = env.frames().map(|frame| frame.method).find(|method| !is_loading_machinery(method.class.name()));
    let is_by_path = request.is_some_and(|it| it.class.name() == "java/lang/Runtime" && it.info().name == "load0");
    (is_built_in && !is_by_path).then(|| name.to_owned())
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
        let library = Library::open(path);
        mode.exchange();
        library
    })
}

fn load(env: &Env, record: Object, name: String, is_built_in: bool, should_throw: bool) -> Result<bool> {
    let path = match is_built_in {
        true if name == DEFAULT_LOOKUP.0 => DEFAULT_LOOKUP.1,
        true => return Ok(true),
        false => &name,
    };
    let library = match open(env, path) {
        Ok(library) => library,
        Err(message) if should_throw => return Err(env.throw(UNSATISFIED, format!("{name}: {message}"))),
        Err(_) => return Ok(false),
    };
    let version = initialize(env, library, &name).inspect_err(|_| env.calling_c(|| library.close()))?;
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
fn unload(env: &Env, _name: Object, _is_built_in: bool, handle: i64) -> Result<()> {
    let library = Library(handle);
    let outcome = find_symbol(env, library, "JNI_OnUnload").map(|hook| jni::run_library_hook(env, hook));
    env.calling_c(|| library.close());
    outcome.transpose().map(drop)
}

fn load_raw(env: &Env, record: Object, name: String) -> bool {
    open(env, &name).map(|library| record.set(field!(RAW_LIBRARY, "handle"), library.0)).is_ok()
}
