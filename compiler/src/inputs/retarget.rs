//! Makes the JDK of one processor into that of another.
//!
//! A JDK has the classes for every processor. Its build only writes the name of one into a few files, so exchanging two
//! processors' names there turns either's JDK into the other's. What that leaves is dealt with elsewhere:
//!
//! - Two flags for opening files have other values, which javac has folded into `sun.nio.fs`. The runtime translates them.
//! - Native libraries cannot be converted, and are not carried.

use anyhow::{Context, Result, ensure};
use jaot_abi::package::jimage::Jimage;
use jaot_abi::processor::Processor;
use jaot_classfile::{ClassFile, columns};

/// The class in which the JDK's build says what it was for.
const PLATFORM_CLASS: &str = "jdk/internal/util/PlatformProps";

/// The texts of class files that stand for a processor.
struct Names {
    architecture: &'static str,
    /// The field and the method that are true for it, and false for all others.
    field: &'static str,
    method: &'static str,
    /// What its modules are for.
    platform: &'static str,
}

impl Names {
    fn of(processor: Processor) -> Self {
        match processor {
            Processor::X86_64 => {
                Self { architecture: "x64", field: "TARGET_ARCH_IS_X64", method: "isX64", platform: "linux-amd64" }
            }
            Processor::Aarch64 => Self {
                architecture: "aarch64",
                field: "TARGET_ARCH_IS_AARCH64",
                method: "isAARCH64",
                platform: "linux-aarch64",
            },
        }
    }

    fn all(self) -> [&'static [u8]; 4] {
        [self.architecture, self.field, self.method, self.platform].map(str::as_bytes)
    }
}

/// The processor that a JDK is for, by its `lib/modules`.
pub fn processor_of(image: Jimage) -> Result<Processor> {
    let bytes = image.find_class("java.base", PLATFORM_CLASS).and_then(|location| image.stored(&location));
    let class = bytes.and_then(|bytes| ClassFile::parse(bytes).ok());
    let text = |name| constant_text(class.as_ref()?, name);
    let (system, architecture) = (text("CURRENT_OS_STRING").zip(text("CURRENT_ARCH_STRING")))
        .with_context(|| format!("its class {PLATFORM_CLASS} cannot be read"))?;
    ensure!(system == "linux", "it is for {system}, not Linux");
    let processor = Processor::ALL.into_iter().find(|&it| Names::of(it).architecture == architecture);
    processor.with_context(|| format!("it is for {architecture}, a processor that jaot does not know"))
}

fn constant_text<'a>(class: &'a ClassFile, field: &str) -> Option<&'a str> {
    let field = class.fields.iter().find(|it| it.name == field)?;
    str::from_utf8(class.pool.string(field.attributes.find_index(&class.pool, "ConstantValue")?).ok()?).ok()
}

/// A file of `lib/modules`, given by its module, folder, base and extension, as the JDK for `to` has it. `None` if that is
/// no different.
pub fn library_file(name: [&str; 4], bytes: &[u8], from: Processor, to: Processor) -> Option<Vec<u8>> {
    let names_processor = match name {
        [_, "", "module-info", "class"] => true,
        ["java.base", "jdk/internal/module", class, "class"] => class.starts_with("SystemModules$"),
        ["java.base", "jdk/internal/util", "Architecture" | "PlatformProps", "class"] => true,
        _ => false,
    };
    (names_processor && from != to).then(|| {
        let [from, to] = [from, to].map(|processor| Names::of(processor).all());
        let exchanges = || from.into_iter().zip(to).flat_map(|(one, other)| [(one, other), (other, one)]);
        columns::replace_texts(bytes, |text| exchanges().find(|it| it.0 == text).map(|it| it.1.into()))
    })
}

/// The `release` file, as the JDK for `to` has it.
pub fn release_file(text: &str, from: Processor, to: Processor) -> String {
    let [from, to] = [from, to].map(|processor| format!("OS_ARCH=\"{}\"", processor.name()));
    text.replace(&from, &to)
}
