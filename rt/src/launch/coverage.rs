//! Holds the runtime's natives against those that the JDK declares. `UPDATE_GOLDENFILES=1` records the list anew.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use jaot_abi::package::jimage::Jimage;
use jaot_classfile::{Access, ClassFile};

use crate::Runtime;
use crate::interpreter::Natives;

/// `java.base`, and the other modules whose natives a headless program is likely to reach.
const MODULES: &[&str] = &[
    "java.base",
    "java.management",
    "java.prefs",
    "java.rmi",
    "jdk.jfr",
    "jdk.management",
    "jdk.management.agent",
    "jdk.net",
    "jdk.security.auth",
];

/// Why the runtime lacks the natives whose names start so.
const REASONS: &[(&str, &[&str])] = &[
    ("for archives of classes", &["java/lang/invoke/LambdaProxyClassArchive.", "jdk/internal/misc/CDS."]),
    ("for platforms without a linker", &["jdk/internal/foreign/abi/fallback/"]),
    (
        "for Windows",
        &["sun/nio/ch/IOUtil.randomBytes", "sun/nio/ch/Net.discardOOB", "com/sun/security/auth/module/NTSystem."],
    ),
    (
        "for HotSpot's tools and counters",
        &[
            "jdk/internal/misc/Unsafe.getUncompressedObject",
            "jdk/internal/perf/Perf.",
            "jdk/internal/platform/CgroupMetrics.isContainerized0",
            "sun/management/HotspotThread.",
            "sun/management/VMManagementImpl.",
        ],
    ),
    (
        "internal, and the JDK never calls it",
        &[
            "jdk/internal/reflect/ConstantPool.",
            "com/sun/management/internal/OperatingSystemImpl.getHostTotalCpuTicks0",
        ],
    ),
    (
        "this runtime never leads the JDK to it",
        &[
            "java/lang/invoke/MethodHandleNatives.",
            "jdk/internal/misc/Unsafe.writeback",
            "jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor.",
            "sun/net/spi/DefaultProxySelector.getSystemProxies",
        ],
    ),
    ("for flags that cannot be changed", &["com/sun/management/internal/Flag.set"]),
    ("for the event classes that HotSpot rewrites, and for its log", &["jdk/jfr/internal/JVM."]),
    ("for nested continuations", &["java/lang/StackStreamFactory$AbstractStackWalker.setContinuation"]),
    ("for the Sockets Direct Protocol, which Linux lacks", &["sun/net/sdp/"]),
];

fn reason_for_lacking(method: &str) -> &'static str {
    let reason = REASONS.iter().find(|(_, names)| names.iter().any(|name| method.starts_with(name)));
    reason.unwrap_or_else(|| panic!("the runtime lacks {method}")).0
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn classes_of(modules: &[&str]) -> Vec<ClassFile<'static>> {
    let home = String::from_utf8(Command::new(repository().join("scripts/find-jdk")).output().unwrap().stdout).unwrap();
    let image = Jimage::parse(std::fs::read(Path::new(home.trim_end()).join("lib/modules")).unwrap().leak()).unwrap();
    let locations = image.used_location_offsets().map(|offset| image.location(offset).unwrap());
    let classes =
        locations.filter(|it| matches!(image.name(it).unwrap(), [own, _, _, "class"] if modules.contains(&own)));
    classes.map(|location| ClassFile::parse(image.stored(&location).unwrap()).unwrap()).collect()
}

#[test]
fn every_native_is_accounted_for() {
    let mut lines = Vec::new();
    for class in classes_of(MODULES) {
        for method in class.methods.iter().filter(|method| method.access.contains(Access::NATIVE)) {
            let (owner, name, descriptor) = (&class.name, &method.name, &method.descriptor);
            let receiver = (!method.is_static()).then_some(jaot_classfile::Kind::Reference);
            let declared: Vec<_> =
                receiver.into_iter().chain(method.method_type().parameters().map(|it| it.kind())).map(Some).collect();
            let status = match Runtime::find(owner, name, descriptor) {
                Some(native) => {
                    assert!(declared.starts_with(native.parameters), "{owner}.{name} takes {:?}", native.parameters);
                    "present"
                }
                None if Runtime::find_script(owner, name).is_some() => "present",
                // The interpreter links calls of these itself.
                None if owner == "java/lang/invoke/MethodHandle" => "present",
                None => reason_for_lacking(&format!("{owner}.{name}")),
            };
            lines.push((format!("{owner}.{name}{descriptor}"), status));
        }
    }
    lines.sort();
    let mut mint = goldenfile::Mint::new(repository().join("tests"));
    let mut list = mint.new_goldenfile("natives.txt").unwrap();
    lines.iter().for_each(|(method, status)| writeln!(list, "{method}: {status}").unwrap());
}
