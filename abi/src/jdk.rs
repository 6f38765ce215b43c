//! Where jaot gives the JDK's classes another meaning than their files do: the methods that it replaces, the fields that
//! it adds, and the classes that stand in for call sites. The compiler checks the first two against the user's JDK.
//!
//! Much else in jaot knows the JDK by name, and keeps its meaning: the runtime's natives, the compiler's intrinsics, the
//! [kernels](crate::kernels), the classes of the [snapshot](crate::snapshot), and the [plans](crate::reflection) that
//! run in place of a proxy's bytecode.

use jaot_classfile::{ClassFile, Storage};

/// Methods that have bytecode, but which the runtime implements as if they were native: class, name, descriptor.
pub const REPLACED_METHODS: &[(&str, &str, &str)] = &[
    // The carried class library is compressed in a way of its own.
    (
        "jdk/internal/jimage/decompressor/Decompressor",
        "decompressResource",
        "(Ljava/nio/ByteOrder;Ljdk/internal/jimage/decompressor/ResourceDecompressor$StringsProvider;[B)[B",
    ),
    // An object is finalized only if this has run (JLS 12.6.1).
    ("java/lang/Object", "<init>", "()V"),
    // The C library's are faster, and closer to HotSpot's.
    ("java/lang/Math", "sin", "(D)D"),
    ("java/lang/Math", "cos", "(D)D"),
    ("java/lang/Math", "tan", "(D)D"),
    ("java/lang/Math", "exp", "(D)D"),
    ("java/lang/Math", "log", "(D)D"),
    ("java/lang/Math", "pow", "(DD)D"),
    // The constant would be in the snapshot, and pages differ between machines.
    ("jdk/internal/misc/Unsafe", "pageSize", "()I"),
    // No class loader saw a compiled class being defined, so its code source and package are made on demand.
    ("java/lang/Class", "getProtectionDomain", "()Ljava/security/ProtectionDomain;"),
    ("java/lang/Class", "getSigners", "()[Ljava/lang/Object;"),
    ("java/lang/Class", "getPackage", "()Ljava/lang/Package;"),
    ("java/lang/ClassLoader", "getDefinedPackage", "(Ljava/lang/String;)Ljava/lang/Package;"),
    ("java/lang/ClassLoader", "packages", "()Ljava/util/stream/Stream;"),
    // What a carried jar's manifest names does not lie where the manifest says.
    ("jdk/internal/loader/URLClassPath$JarLoader", "getClassPath", "()[Ljava/net/URL;"),
    // Of the JDK's modules, only the carried ones can be found.
    (SYSTEM_MODULE_FINDER, "find", "(Ljava/lang/String;)Ljava/util/Optional;"),
    (SYSTEM_MODULE_FINDER, "findAll", "()Ljava/util/Set;"),
    // The snapshot knows neither where a carried module seems to lie, nor how to read a patched one.
    ("jdk/internal/loader/BuiltinClassLoader$LoadedModule", "codeSourceURL", "()Ljava/net/URL;"),
    (MODULE_REFERENCE, "open", "()Ljava/lang/module/ModuleReader;"),
    // Reflection calls methods and reaches fields directly, where the JDK would first build a method handle for each.
    // The accessors' methods are intrinsics too, and leave only the unusual cases to the runtime.
    (
        "jdk/internal/reflect/ReflectionFactory",
        "newMethodAccessor",
        "(Ljava/lang/reflect/Method;Z)Ljdk/internal/reflect/MethodAccessor;",
    ),
    (
        ACCESSOR_FACTORY,
        "newConstructorAccessor",
        "(Ljava/lang/reflect/Constructor;)Ljdk/internal/reflect/ConstructorAccessorImpl;",
    ),
    (
        ACCESSOR_FACTORY,
        "newSerializableConstructorAccessor",
        "(Ljava/lang/Class;Ljava/lang/reflect/Constructor;)Ljdk/internal/reflect/ConstructorAccessorImpl;",
    ),
    (ACCESSOR_FACTORY, "newFieldAccessor", "(Ljava/lang/reflect/Field;Z)Ljdk/internal/reflect/FieldAccessorImpl;"),
    (METHOD_ACCESSOR, "invokeImpl", "(Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/Object;"),
    (CONSTRUCTOR_ACCESSOR, "invokeImpl", "([Ljava/lang/Object;)Ljava/lang/Object;"),
    ("jdk/internal/reflect/MethodHandleBooleanFieldAccessorImpl", "getBoolean", "(Ljava/lang/Object;)Z"),
    ("jdk/internal/reflect/MethodHandleBooleanFieldAccessorImpl", "setBoolean", "(Ljava/lang/Object;Z)V"),
    ("jdk/internal/reflect/MethodHandleByteFieldAccessorImpl", "getByte", "(Ljava/lang/Object;)B"),
    ("jdk/internal/reflect/MethodHandleByteFieldAccessorImpl", "setByte", "(Ljava/lang/Object;B)V"),
    ("jdk/internal/reflect/MethodHandleCharacterFieldAccessorImpl", "getChar", "(Ljava/lang/Object;)C"),
    ("jdk/internal/reflect/MethodHandleCharacterFieldAccessorImpl", "setChar", "(Ljava/lang/Object;C)V"),
    ("jdk/internal/reflect/MethodHandleShortFieldAccessorImpl", "getShort", "(Ljava/lang/Object;)S"),
    ("jdk/internal/reflect/MethodHandleShortFieldAccessorImpl", "setShort", "(Ljava/lang/Object;S)V"),
    ("jdk/internal/reflect/MethodHandleIntegerFieldAccessorImpl", "getInt", "(Ljava/lang/Object;)I"),
    ("jdk/internal/reflect/MethodHandleIntegerFieldAccessorImpl", "setInt", "(Ljava/lang/Object;I)V"),
    ("jdk/internal/reflect/MethodHandleLongFieldAccessorImpl", "getLong", "(Ljava/lang/Object;)J"),
    ("jdk/internal/reflect/MethodHandleLongFieldAccessorImpl", "setLong", "(Ljava/lang/Object;J)V"),
    ("jdk/internal/reflect/MethodHandleFloatFieldAccessorImpl", "getFloat", "(Ljava/lang/Object;)F"),
    ("jdk/internal/reflect/MethodHandleFloatFieldAccessorImpl", "setFloat", "(Ljava/lang/Object;F)V"),
    ("jdk/internal/reflect/MethodHandleDoubleFieldAccessorImpl", "getDouble", "(Ljava/lang/Object;)D"),
    ("jdk/internal/reflect/MethodHandleDoubleFieldAccessorImpl", "setDouble", "(Ljava/lang/Object;D)V"),
    ("jdk/internal/reflect/MethodHandleObjectFieldAccessorImpl", "get", "(Ljava/lang/Object;)Ljava/lang/Object;"),
    ("jdk/internal/reflect/MethodHandleObjectFieldAccessorImpl", "set", "(Ljava/lang/Object;Ljava/lang/Object;)V"),
    // `EventFactory`'s classes override this, although it is final.
    (PUBLIC_EVENT, "set", "(ILjava/lang/Object;)V"),
    // The JDK would parse the method's annotations, and define a proxy class for each.
    ("jdk/internal/reflect/Reflection", "isCallerSensitive", "(Ljava/lang/reflect/Method;)Z"),
];

/// The annotation of a field of the JDK's that keeps the first value other than zero that it gets.
pub const STABLE: &str = "Ljdk/internal/vm/annotation/Stable;";
pub const VECTOR_PACKAGE: &str = "jdk/incubator/vector";
pub const SYSTEM_MODULE_FINDER: &str = "jdk/internal/module/SystemModuleFinders$SystemModuleFinder";
pub const MODULE_REFERENCE: &str = "jdk/internal/module/ModuleReferenceImpl";
const ACCESSOR_FACTORY: &str = "jdk/internal/reflect/MethodHandleAccessorFactory";
pub const METHOD_ACCESSOR: &str = "jdk/internal/reflect/DirectMethodHandleAccessor";
pub const CONSTRUCTOR_ACCESSOR: &str = "jdk/internal/reflect/DirectConstructorHandleAccessor";
pub const FIELD_ACCESSOR: &str = "jdk/internal/reflect/MethodHandleFieldAccessorImpl";
/// Bits of a field accessor's `fieldFlags`.
pub const FIELD_IS_READ_ONLY: i32 = 1;
pub const FIELD_IS_STATIC: i32 = 2;

pub fn is_replaced(class: &str, name: &str, descriptor: &str) -> bool {
    REPLACED_METHODS.contains(&(class, name, descriptor)) || is_for_recorder(class, name)
}

/// The root of Flight Recorder's event classes, and that of the ones outside `java.base`.
pub const BASE_EVENT: &str = "jdk/internal/event/Event";
pub const PUBLIC_EVENT: &str = "jdk/jfr/Event";
/// The annotation of an event's method that the recorder asks whether to keep the event.
pub const SETTING_DEFINITION: &str = "Ljdk/jfr/SettingDefinition;";
/// A static field that the JDK sets once there is a recorder. The runtime clears it whenever nothing records any more.
pub const IS_RECORDING: (&str, &str) = ("java/lang/Throwable", "jfrTracing");

/// Whether it is one of the methods of an event that have empty bodies. HotSpot writes new ones for each event class.
pub fn is_for_recorder(class: &str, name: &str) -> bool {
    match class {
        BASE_EVENT | PUBLIC_EVENT => matches!(name, "begin" | "commit" | "end" | "isEnabled" | "shouldCommit"),
        _ if class.starts_with("jdk/internal/event/") || class.starts_with("jdk/jfr/events/") => {
            matches!(name, "commit" | "enabled" | "shouldCommit" | "shouldThrottleCommit" | "timestamp")
        }
        _ => false,
    }
}

/// A field that the VM adds to a class of the JDK, after those it declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InjectedField {
    pub class: &'static str,
    pub name: &'static str,
    pub storage: Storage,
}

/// The address of the record that a `Class` stands for.
pub const CLASS_RECORD: InjectedField =
    InjectedField { class: "java/lang/Class", name: "record", storage: Storage::Int };
/// That of the class of its arrays, once `Array.newInstance` has made one.
pub const ARRAY_RECORD: InjectedField =
    InjectedField { class: "java/lang/Class", name: "arrayRecord", storage: Storage::Int };
/// The bits of a resolved method's [`MethodId`](crate::calls::MethodId).
pub const METHOD_ID: InjectedField =
    InjectedField { class: "java/lang/invoke/ResolvedMethodName", name: "id", storage: Storage::Long };
/// Its [`Entry`](crate::calls::Entry), which `invokeBasic`, `linkToStatic` and `linkToSpecial` call.
pub const METHOD_ENTRY: InjectedField =
    InjectedField { class: "java/lang/invoke/ResolvedMethodName", name: "entry", storage: Storage::Int };
/// A resolved field's offset, or the slot by which a method is selected; -1 for a method that is called directly.
pub const MEMBER_INDEX: InjectedField =
    InjectedField { class: "java/lang/invoke/MemberName", name: "vmindex", storage: Storage::Long };
/// The runtime's own data for a class loader.
pub const LOADER_DATA: InjectedField =
    InjectedField { class: "java/lang/ClassLoader", name: "loaderData", storage: Storage::Long };
/// The runtime's own data for a module.
pub const MODULE_DATA: InjectedField =
    InjectedField { class: "java/lang/Module", name: "moduleData", storage: Storage::Long };
/// The `int[]` with an accessor's [`CallPlan`](crate::reflection::CallPlan), once it has one.
pub const METHOD_PLAN: InjectedField =
    InjectedField { class: METHOD_ACCESSOR, name: "plan", storage: Storage::Reference };
pub const CONSTRUCTOR_PLAN: InjectedField =
    InjectedField { class: CONSTRUCTOR_ACCESSOR, name: "plan", storage: Storage::Reference };
/// Where an accessor's field is, as `Unsafe` would have it.
pub const FIELD_OFFSET: InjectedField = InjectedField { class: FIELD_ACCESSOR, name: "offset", storage: Storage::Long };

/// When an event began and how long it took, in the recorder's ticks. Each is zero until it is known.
pub const EVENT_START: InjectedField = InjectedField { class: BASE_EVENT, name: "startTime", storage: Storage::Long };
pub const EVENT_DURATION: InjectedField = InjectedField { class: BASE_EVENT, name: "duration", storage: Storage::Long };

pub const INJECTED_FIELDS: &[InjectedField] = &[
    CLASS_RECORD,
    ARRAY_RECORD,
    METHOD_ID,
    METHOD_ENTRY,
    MEMBER_INDEX,
    LOADER_DATA,
    MODULE_DATA,
    // In the snapshot, what a patched module has in place of the lambda that opens it.
    InjectedField { class: MODULE_REFERENCE, name: "unpatched", storage: Storage::Reference },
    // What reflection's accessors have in place of method handles.
    InjectedField { class: METHOD_ACCESSOR, name: "method", storage: Storage::Reference },
    InjectedField { class: CONSTRUCTOR_ACCESSOR, name: "constructor", storage: Storage::Reference },
    InjectedField { class: CONSTRUCTOR_ACCESSOR, name: "instantiated", storage: Storage::Reference },
    METHOD_PLAN,
    CONSTRUCTOR_PLAN,
    FIELD_OFFSET,
    EVENT_START,
    EVENT_DURATION,
    // A suspended continuation's frames, and the references in them.
    InjectedField { class: "jdk/internal/vm/StackChunk", name: "words", storage: Storage::Reference },
    InjectedField { class: "jdk/internal/vm/StackChunk", name: "references", storage: Storage::Reference },
];

/// The name of the class that stands in for the `invokedynamic` at `bci` of the `method` of `host`, whose constant is
/// `index`, if the compiler made one. Its static method [`CALL_SITE_METHOD`] has the call site's descriptor and does
/// what the linked site would.
///
/// Each instruction is a call site of its own. Only lambdas show that, by their classes and their instances, so other
/// instructions that share a constant share a class. The first lambda of a constant is named by that alone, which is
/// how stored profiles know it.
pub fn call_site_class(host: &ClassFile, method: u16, bci: u16, index: u16) -> String {
    let is_repeated = makes_lambda(host, index) && is_used_earlier(host, method, bci, index);
    let place = if is_repeated { u64::from(method) << 16 | u64::from(bci) } else { 0 };
    format!("{}{CALL_SITE_INFIX}{:#06x}", host.name, place << 16 | u64::from(index))
}

/// The host and the constant that a name from [`call_site_class`] stands for.
pub fn call_site_of(class: &str) -> Option<(&str, u16)> {
    let (host, number) = class.rsplit_once(CALL_SITE_INFIX)?;
    Some((host, u64::from_str_radix(number.strip_prefix("0x")?, 16).ok()? as u16))
}

/// Other bytes that look like the instruction do no harm: they only make a name longer.
fn is_used_earlier(host: &ClassFile, method: u16, bci: u16, index: u16) -> bool {
    const INVOKEDYNAMIC: u8 = 0xba;
    let [high, low] = index.to_be_bytes();
    let bytecode = |method: usize| host.methods[method].code.as_ref().map_or(&[][..], |code| code.bytecode);
    let mut earlier = (0..method.into()).map(bytecode).chain([&bytecode(method.into())[..bci.into()]]);
    earlier.any(|bytes| bytes.windows(5).any(|it| it == [INVOKEDYNAMIC, high, low, 0, 0]))
}

fn makes_lambda(host: &ClassFile, index: u16) -> bool {
    let entry = host.pool.dynamic(index).ok().and_then(|it| host.bootstrap_methods.get(usize::from(it.bootstrap)));
    let bootstrap = entry.and_then(|entry| host.pool.method_handle(entry.handle).ok());
    bootstrap.is_some_and(|(_, method)| method.class == LAMBDA_METAFACTORY)
}

pub const LAMBDA_METAFACTORY: &str = "java/lang/invoke/LambdaMetafactory";

/// With this in its name, `Class.getName` looks as it does on HotSpot: `Host$$Lambda/0x002a`.
pub const CALL_SITE_INFIX: &str = "$$Lambda+";
pub const CALL_SITE_METHOD: &str = "call$site";
