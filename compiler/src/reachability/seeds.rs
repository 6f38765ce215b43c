//! Where reachability starts: the main class, what the runtime itself calls, and the first [guesses](crate::reflection).
//!
//! These lists are guesses like any others. A method that they lack is interpreted, and one that the JDK lacks is
//! passed over.

use jaot_abi::snapshot::{Object, Snapshot};
use rustc_hash::FxHashSet;

use super::Reachability;
use super::areas;
use crate::classes::{Catalog, Linked, Method};
use crate::profile::Profile;

/// Methods that the runtime calls, or that the JDK finds by name. `*` stands for all of a class's methods.
const CALLED: &[(&str, &[&str])] = &[
    ("java/lang/System", &["initPhase1", "initPhase2", "initPhase3"]),
    ("java/lang/Thread", &["<init>", "run", "exit", "dispatchUncaughtException"]),
    ("java/lang/ThreadGroup", &["<init>"]),
    ("java/lang/Shutdown", &["shutdown"]),
    ("java/lang/ClassLoader", &["loadClass", "addClass", "findNative", "getSystemClassLoader"]),
    ("jdk/internal/loader/BootLoader", &["definePackage"]),
    ("java/lang/reflect/InvocationHandler", &["invoke"]),
    ("java/lang/reflect/Proxy", &["<init>"]),
    (jaot_abi::reflection::PROXY_CALLS, &["*"]),
    ("java/lang/ref/Finalizer", &["register"]),
    ("jdk/internal/misc/Signal", &["dispatch"]),
    ("jdk/internal/misc/MethodFinder", &["findMainMethod"]),
    ("jdk/internal/vm/Continuation", &["enter"]),
    ("java/lang/StackStreamFactory$AbstractStackWalker", &["doStackWalk"]),
    ("java/lang/invoke/MethodHandleNatives", &["*"]),
    ("java/lang/invoke/DirectMethodHandle", &["*"]),
    ("java/lang/invoke/DirectMethodHandle$Holder", &["*"]),
    ("java/lang/invoke/DelegatingMethodHandle", &["getTarget"]),
    ("java/lang/invoke/DelegatingMethodHandle$Holder", &["*"]),
    ("java/lang/invoke/Invokers", &["*"]),
    ("java/lang/invoke/Invokers$Holder", &["*"]),
    ("java/lang/invoke/LambdaForm$Holder", &["*"]),
    ("java/lang/invoke/VarHandleGuards", &["*"]),
    ("java/lang/invoke/LambdaMetafactory", &["metafactory", "altMetafactory"]),
    ("java/lang/invoke/StringConcatFactory", &["makeConcatWithConstants"]),
    ("sun/invoke/util/ValueConversions", &["*"]),
];

/// Classes whose instances the runtime makes.
const INSTANTIATED: &[&str] = &[
    "java/lang/Class",
    "java/lang/Object",
    "java/lang/String",
    "java/lang/StackTraceElement",
    "java/lang/Thread",
    "java/lang/ThreadGroup",
    "java/lang/ArithmeticException",
    "java/lang/ArrayIndexOutOfBoundsException",
    "java/lang/ArrayStoreException",
    "java/lang/ClassCastException",
    "java/lang/ClassNotFoundException",
    "java/lang/ExceptionInInitializerError",
    "java/lang/InterruptedException",
    "java/lang/NegativeArraySizeException",
    "java/lang/NoClassDefFoundError",
    "java/lang/NullPointerException",
    "java/lang/OutOfMemoryError",
    "java/lang/StackOverflowError",
    "java/lang/reflect/Constructor",
    "java/lang/reflect/Field",
    "java/lang/reflect/InvocationTargetException",
    "java/lang/reflect/Method",
    "java/lang/reflect/RecordComponent",
    "jdk/internal/reflect/DirectConstructorHandleAccessor",
    "jdk/internal/reflect/DirectMethodHandleAccessor",
    "jdk/internal/reflect/MethodHandleBooleanFieldAccessorImpl",
    "jdk/internal/reflect/MethodHandleByteFieldAccessorImpl",
    "jdk/internal/reflect/MethodHandleCharacterFieldAccessorImpl",
    "jdk/internal/reflect/MethodHandleDoubleFieldAccessorImpl",
    "jdk/internal/reflect/MethodHandleFloatFieldAccessorImpl",
    "jdk/internal/reflect/MethodHandleIntegerFieldAccessorImpl",
    "jdk/internal/reflect/MethodHandleLongFieldAccessorImpl",
    "jdk/internal/reflect/MethodHandleObjectFieldAccessorImpl",
    "jdk/internal/reflect/MethodHandleShortFieldAccessorImpl",
    "java/io/FileNotFoundException",
    "java/io/IOException",
    "sun/nio/fs/UnixException",
];

pub fn plant(catalog: &'static Catalog, snapshot: &Snapshot, main_class: &str, reachability: &mut Reachability) {
    for object in &snapshot.objects {
        if let Object::Plain { class, .. } = object {
            catalog.class(class).into_iter().for_each(|class| reachability.instantiate(class));
        }
    }
    for &(class, names) in CALLED {
        for method in catalog.class(class).into_iter().flat_map(Linked::declared_methods) {
            if names == ["*"] || names.contains(&&*method.info().name) {
                reachability.call(method);
                if method.is_virtual() {
                    reachability.call_virtually(method);
                }
            }
        }
    }
    let main_classes = catalog.class(main_class).into_iter().flat_map(Linked::ancestry);
    for class in INSTANTIATED.iter().filter_map(|name| catalog.class(name)).chain(main_classes) {
        reachability.reflect(class);
    }
    reachability.guess_at_start(main_class);
}

/// What the user asks for, through a profile or by naming classes to keep.
pub fn plant_requested(catalog: &Catalog, profile: Option<&Profile>, kept: &[String], reachability: &mut Reachability) {
    let interpreted = profile.into_iter().flat_map(|profile| &profile.interpreted);
    interpreted.filter(|it| areas::may_compile(catalog.jdk, it.class)).for_each(|&method| reachability.call(method));
    let kept = kept.iter().filter_map(|name| catalog.class(name));
    kept.filter(|&class| areas::may_compile(catalog.jdk, class)).for_each(|class| reachability.keep(class));
}

/// The methods that every run starts with.
pub fn start_up_methods(catalog: &Catalog, snapshot: &Snapshot) -> FxHashSet<Method> {
    let find = |(class, index): &(String, u16)| Some(Method { class: catalog.class(class)?, index: *index });
    snapshot.start_up.iter().filter_map(find).collect()
}
