//! The parts of the JDK that are compiled only for programs that ask for them.
//!
//! Through error paths, debug switches and services, the core of `java.base` can reach nearly the whole JDK. So the
//! rest is divided into *areas*, which are closed until the application, or a module that it uses, refers to them.
//! A module other than `java.base` is one area, less its parts. What is left out is interpreted if it does run.

use jaot_abi::jdk::PUBLIC_EVENT;
use jaot_abi::processor::Processor;

use crate::classes::{Class, Linked};
use crate::inputs::Jdk;

pub type Area = &'static str;

pub const BASE: &str = "java.base";

/// The area that nothing opens: what cannot run here at all, tools that run once and are very large, and the lists
/// of locales, which the build may change.
pub const NEVER: Area = "never";
/// No number of uses opens it, as no window can be shown. A closed world still has to follow its code.
const WINDOWS: Area = "windows";

struct Part {
    area: Area,
    /// How the names of its classes start. The first part that matches has the class.
    prefixes: &'static [&'static str],
    /// The areas that are opened with it.
    needs: &'static [Area],
}

/// Classes of the core that a part's prefixes would otherwise take.
const CORE: &[&str] = &[
    "java/security/Access",
    "java/security/BasicPermission",
    "java/security/CodeSource",
    "java/security/Permission",
    "java/security/ProtectionDomain",
    "java/security/SecureClassLoader",
];

const PARTS: &[Part] = &[
    Part { area: "beans", prefixes: &["com/sun/beans/", "java/beans/"], needs: &[] },
    Part {
        area: NEVER,
        prefixes: &[
            "com/sun/java/swing/",
            "com/sun/org/apache/bcel/",
            "com/sun/org/apache/xalan/internal/xsltc/compiler/",
            "java/applet/",
            "jdk/internal/foreign/abi/aarch64/macos/",
            "jdk/internal/foreign/abi/aarch64/windows/",
            "jdk/internal/foreign/abi/fallback/",
            "jdk/internal/foreign/abi/ppc64/",
            "jdk/internal/foreign/abi/riscv64/",
            "jdk/internal/foreign/abi/s390/",
            "jdk/internal/foreign/abi/x64/windows/",
            "sun/awt/X11/",
            "sun/java2d/opengl/",
            "sun/java2d/x11/",
            "sun/java2d/xr/",
            "sun/util/resources/cldr/provider/CLDRLocaleDataMetaInfo",
            "sun/util/resources/provider/NonBaseLocaleDataMetaInfo",
        ],
        needs: &[],
    },
    Part {
        area: WINDOWS,
        prefixes: &[
            "java/awt/AWTEvent",
            "java/awt/ActiveEvent",
            "java/awt/BorderLayout",
            "java/awt/Component",
            "java/awt/Container",
            "java/awt/Dialog",
            "java/awt/Event",
            "java/awt/FlowLayout",
            "java/awt/Frame",
            "java/awt/Grid",
            "java/awt/Menu",
            "java/awt/Window",
            "java/awt/dnd/",
            "java/awt/event/",
            "javax/swing/",
            "sun/swing/",
        ],
        needs: &[],
    },
    Part {
        area: "directories",
        prefixes: &["com/sun/jndi/", "javax/naming/directory/", "sun/security/provider/certpath/ldap/"],
        needs: &["java.naming"],
    },
    Part {
        area: "XML schemas",
        prefixes: &[
            "com/sun/org/apache/xerces/internal/impl/dv/xs/",
            "com/sun/org/apache/xerces/internal/impl/xs/",
            "com/sun/org/apache/xerces/internal/jaxp/validation/",
            "javax/xml/validation/SchemaFactory",
        ],
        needs: &["java.xml"],
    },
    Part {
        area: "TLS",
        prefixes: &["javax/net/ssl/", "sun/security/ssl/", "sun/net/www/protocol/https/"],
        needs: &["certificates", "sockets"],
    },
    Part {
        area: "certificates",
        prefixes: &[
            "java/security/KeyStore",
            "java/security/cert/",
            "sun/security/pkcs",
            "sun/security/provider/certpath/",
            "sun/security/validator/",
            "sun/security/x509/",
        ],
        needs: &["ciphers"],
    },
    Part {
        area: "ciphers",
        prefixes: &[
            "com/sun/crypto/",
            "java/security/Key",
            "java/security/Signature",
            "javax/crypto/",
            "sun/security/ec/",
            "sun/security/provider/DSA",
            "sun/security/provider/ML_",
            "sun/security/rsa/",
            "sun/security/util/math/",
        ],
        needs: &["digests"],
    },
    Part { area: "digests", prefixes: &["java/security/", "javax/security/", "sun/security/"], needs: &[] },
    Part {
        area: "HTTP",
        prefixes: &["java/net/HttpURLConnection", "sun/net/www/http/", "sun/net/www/protocol/http/"],
        needs: &["TLS"],
    },
    Part {
        area: "sockets",
        prefixes: &[
            "java/net/Datagram",
            "java/net/Inet",
            "java/net/NetworkInterface",
            "java/net/ServerSocket",
            "java/net/Socket",
            "java/net/Socks",
            "java/nio/channels/Datagram",
            "java/nio/channels/Select",
            "java/nio/channels/ServerSocket",
            "java/nio/channels/Socket",
            "sun/net/ftp/",
            "sun/net/spi/",
            "sun/nio/ch/DefaultSelectorProvider",
            "sun/nio/ch/Poller",
        ],
        needs: &[],
    },
    Part {
        area: "calendars",
        prefixes: &[
            "java/text/DateFormat",
            "java/text/SimpleDateFormat",
            "java/time/format/",
            "java/util/Calendar",
            "java/util/GregorianCalendar",
            "java/util/JapaneseImperialCalendar",
            "sun/util/BuddhistCalendar",
        ],
        needs: &[],
    },
    Part {
        area: "Unicode",
        prefixes: &["java/text/BreakIterator", "java/text/Collator", "java/text/Normalizer", "jdk/internal/icu/"],
        needs: &[],
    },
    Part { area: "foreign", prefixes: &["java/lang/foreign/", "jdk/internal/foreign/abi/"], needs: &[] },
    Part { area: "serialization", prefixes: &["java/io/ObjectInput", "java/io/ObjectOutput"], needs: &[] },
    Part {
        area: "module paths",
        prefixes: &[
            "java/lang/module/Resolver",
            "jdk/internal/module/ModuleInfo",
            "jdk/internal/module/ModulePatcher$",
            "jdk/internal/module/ModulePath",
            "jdk/internal/module/SystemModules$",
        ],
        needs: &[],
    },
    Part {
        area: "class checking",
        prefixes: &["jdk/internal/classfile/impl/ClassPrinterImpl", "jdk/internal/classfile/impl/verifier/"],
        needs: &[],
    },
];

/// The foreign linker's classes for each processor. Only the target's can run.
const LINKERS: [(Processor, &str); 2] =
    [(Processor::X86_64, "jdk/internal/foreign/abi/x64/"), (Processor::Aarch64, "jdk/internal/foreign/abi/aarch64/")];

/// Methods that lead straight into an area: class, name, area.
const GATEWAYS: &[(&str, &str, Area)] = &[
    ("java/nio/file/FileSystems", "newFileSystem", "jdk.zipfs"),
    ("java/nio/file/Files", "createTempDirectory", "digests"),
    ("java/nio/file/Files", "createTempFile", "digests"),
    ("java/io/File", "createTempFile", "digests"),
    ("java/net/HttpURLConnection", "getResponseCode", "HTTP"),
    ("java/util/Date", "toString", "calendars"),
    ("java/util/UUID", "nameUUIDFromBytes", "digests"),
    ("java/util/UUID", "randomUUID", "digests"),
];

/// Modules that a large application tends to mention for the sake of some optional feature.
const LARGE_MODULES: &[&str] = &[
    "directories",
    "java.desktop",
    "java.naming",
    "java.rmi",
    "java.security.jgss",
    "jdk.compiler",
    "jdk.javadoc",
    "jdk.jfr",
    "jdk.management.jfr",
];

/// How many different things an application must ask of an area to open it, if it can reach so many methods of its own.
/// A small one means all that it asks for. The larger it is, the more of it is features that few runs use.
pub fn threshold(area: Area, methods: usize) -> usize {
    const MAX_THRESHOLD: usize = 150;
    match area {
        WINDOWS => usize::MAX,
        _ if LARGE_MODULES.contains(&area) => methods.div_ceil(1_000).saturating_pow(2).clamp(1, MAX_THRESHOLD),
        _ => 1,
    }
}

/// `None` for the core, and for the application.
pub fn of_class(jdk: &Jdk, class: Class) -> Option<Area> {
    let is_among = |prefixes: &[&str]| prefixes.iter().any(|prefix| class.name().starts_with(prefix));
    match module(jdk, class)? {
        BASE if is_among(CORE) => None,
        BASE if LINKERS.iter().any(|&(processor, start)| processor != jdk.target && is_among(&[start])) => Some(NEVER),
        // Programs make events whether or not they ever record.
        _ if class.name() == PUBLIC_EVENT => None,
        module => {
            PARTS.iter().find(|it| is_among(it.prefixes)).map(|it| it.area).or((module != BASE).then_some(module))
        }
    }
}

/// Whether a class is the application's, or in an area: what it uses is used for a reason.
pub fn is_client(jdk: &Jdk, class: Class) -> bool {
    !class.is_library() || of_class(jdk, class).is_some()
}

pub fn may_compile(jdk: &Jdk, class: Class) -> bool {
    of_class(jdk, class) != Some(NEVER) && !jdk.lacks(class.name())
}

/// Whether a use of `class` in `user` is evidence that the program needs it. Within a module it is not.
pub fn may_open(jdk: &Jdk, user: Class, class: Class) -> bool {
    module(jdk, user).is_none_or(|own| own != BASE && Some(own) != module(jdk, class))
}

pub fn module(jdk: &Jdk, class: Class) -> Option<&'static str> {
    jdk.module_of_package(class.file().package())
}

pub fn behind(class: &str, method: &str) -> Option<Area> {
    GATEWAYS.iter().find(|gateway| (gateway.0, gateway.1) == (class, method)).map(|gateway| gateway.2)
}

pub fn all(jdk: &Jdk) -> impl Iterator<Item = Area> {
    PARTS.iter().map(|part| part.area).chain(jdk.modules())
}

pub fn needs(area: Area) -> &'static [Area] {
    PARTS.iter().find(|part| part.area == area).map_or(&[], |part| part.needs)
}
