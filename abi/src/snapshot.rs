//! The boot snapshot: the part of the JDK's start-up that is the same everywhere, done once at build time.
//!
//! The compiler runs the JDK's boot in a runtime with nothing compiled, which writes a [`Snapshot`]. Executables get
//! its objects as their first heap, and its classes start out initialised.
//!
//! Nothing may be listed here whose initialiser reads a property, a clock or the machine, or changes another class.
//! Everything else, such as `System`, the threads and the salt of `Set.of`, is set up by each run as on the JVM.

use serde::{Deserialize, Serialize};

/// The classes that are initialised at build time. The superclass of each is here too, or has no initialiser.
pub const INITIALIZED: &[&str] = &[
    "java/lang/AbstractStringBuilder",
    "java/lang/Boolean",
    "java/lang/Byte",
    "java/lang/Byte$ByteCache",
    "java/lang/Character",
    "java/lang/Character$CharacterCache",
    "java/lang/CharacterData00",
    "java/lang/CharacterDataLatin1",
    "java/lang/Double",
    "java/lang/Enum",
    "java/lang/Float",
    "java/lang/Integer",
    "java/lang/Integer$IntegerCache",
    "java/lang/Long",
    "java/lang/Long$LongCache",
    "java/lang/Math",
    "java/lang/Module$ArchivedData",
    "java/lang/Number",
    "java/lang/Short",
    "java/lang/Short$ShortCache",
    "java/lang/StrictMath",
    "java/lang/String",
    "java/lang/StringBuilder",
    "java/lang/StringConcatHelper",
    "java/lang/StringLatin1",
    "java/lang/StringUTF16",
    "java/lang/Throwable",
    "java/lang/Void",
    "java/lang/module/ModuleDescriptor$Exports$Modifier",
    "java/lang/module/ModuleDescriptor$Modifier",
    "java/lang/module/ModuleDescriptor$Requires$Modifier",
    "java/nio/ByteOrder",
    "java/util/ArrayDeque",
    "java/util/ArrayList",
    "java/util/Arrays",
    "java/util/Collections",
    "java/util/Collections$EmptyIterator",
    "java/util/ComparableTimSort",
    "java/util/Comparators$NaturalOrderComparator",
    "java/util/HashMap",
    "java/util/HashSet",
    "java/util/IdentityHashMap",
    "java/util/LinkedHashMap",
    "java/util/Optional",
    "java/util/Spliterators",
    "java/util/TimSort",
    "java/util/TreeMap",
    "java/util/TreeSet",
    "java/util/concurrent/ConcurrentHashMap",
    "java/util/concurrent/ConcurrentHashMap$TreeBin",
    "java/util/concurrent/TimeUnit",
    "java/util/concurrent/atomic/AtomicInteger",
    "java/util/concurrent/atomic/AtomicLong",
    "java/util/concurrent/locks/AbstractQueuedSynchronizer",
    "java/util/concurrent/locks/AbstractQueuedSynchronizer$Node",
    "java/util/concurrent/locks/LockSupport",
    "java/util/regex/ASCII",
    "java/util/stream/AbstractPipeline",
    "java/util/stream/StreamOpFlag",
    "java/util/stream/StreamOpFlag$Type",
    "java/util/stream/StreamShape",
    "jdk/internal/loader/ArchivedClassLoaders",
    "jdk/internal/misc/Unsafe",
    "jdk/internal/misc/UnsafeConstants",
    "jdk/internal/module/ArchivedBootLayer",
    "jdk/internal/util/ArraysSupport",
    "jdk/internal/util/DecimalDigits",
    "jdk/internal/util/Preconditions",
];

/// Static fields of other classes, which those look in for archived objects when each run initialises them.
pub const ARCHIVE_FIELDS: &[(&str, &str)] = &[
    ("java/lang/ModuleLayer", "EMPTY_LAYER"),
    ("java/lang/module/Configuration", "EMPTY_CONFIGURATION"),
    ("java/util/ImmutableCollections", "archivedObjects"),
];

/// The one field of those classes that tells of the machine. It is zero in the snapshot, and each run sets it.
pub const PROCESSOR_COUNT: (&str, &str) = ("java/util/concurrent/ConcurrentHashMap", "NCPU");

pub const MODULE_BOOTSTRAP: &str = "jdk/internal/module/ModuleBootstrap";

/// The methods of that class which obey `--add-opens` and its like. What they do is kept in weak maps, and so cannot be
/// in the snapshot: each run calls them with the boot layer.
pub const MODULE_ADJUSTMENTS: [&str; 3] = ["addExtraReads", "addExtraExportsAndOpens", "addEnableNativeAccess"];

pub fn is_initialized(class: &str) -> bool {
    INITIALIZED.binary_search(&class).is_ok()
}

/// Zero for null, or else one more than an index into [`Snapshot::objects`].
pub type Reference = u32;

#[derive(Default, Serialize, Deserialize)]
pub struct Snapshot {
    pub objects: Vec<Object>,
    pub statics: Vec<Statics>,
    /// The modules of the boot layer.
    pub modules: Vec<Module>,
    /// The methods that every run starts with, as a class's name and an index into its methods.
    pub start_up: Vec<(String, u16)>,
}

#[derive(Serialize, Deserialize)]
pub enum Object {
    /// Its bytes, less its class and with zeros for its references, which are listed by offset.
    Plain { class: String, bytes: Vec<u8>, references: Vec<(u32, Reference)> },
    /// An interned string, in modified UTF-8.
    Literal(Vec<u8>),
    /// The `Class` of this class, array class or primitive type. Each run makes its own.
    Mirror(String),
}

/// The static fields of a class.
#[derive(Serialize, Deserialize)]
pub struct Statics {
    pub class: String,
    /// With the flag that says whether it is initialised.
    pub values: Vec<u8>,
    pub references: Vec<Reference>,
}

#[derive(Serialize, Deserialize)]
pub struct Module {
    pub name: String,
    /// The position of its loader among boot, platform and application.
    pub loader: u32,
    pub object: Reference,
    /// In internal form, unless it is one of the JDK's modules, whose packages the carried library knows.
    pub packages: Option<Vec<String>>,
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_list_can_be_searched() {
        assert!(super::INITIALIZED.is_sorted());
    }
}
