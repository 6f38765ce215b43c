//! The options of an executable, written as for `java`. The build checks them and the runtime obeys them.

use std::num::NonZeroUsize;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JavaOption<'a> {
    Property {
        key: &'a str,
        value: &'a str,
    },
    MaxHeapSize(NonZeroUsize),
    /// The largest heap as a share of the machine's or the container's memory, unless it has a size.
    MaxRamPercentage(f64),
    MaxDirectMemorySize(NonZeroUsize),
    StackSize(NonZeroUsize),
    ProcessorCount(NonZeroUsize),
    ExitOnOutOfMemory(bool),
    EnablePreview,
    VerboseGc,
    /// The target is a class, or a package followed by `...`; without one it is every class outside the boot loader.
    Assertions {
        target: Option<&'a str>,
        are_enabled: bool,
    },
    SystemAssertions {
        are_enabled: bool,
    },
    /// One of [`MODULE_OPTIONS`], whose values the JDK reads from numbered properties.
    Modules {
        property: &'static str,
        value: &'a str,
    },
    CollectEvery(NonZeroUsize),
    VerifyHeap,
    ReportInterpreted,
}

pub const ENABLE_PREVIEW: &str = "--enable-preview";
pub const ADD_EXPORTS: &str = "jdk.module.addexports";
pub const ADD_OPENS: &str = "jdk.module.addopens";

/// Each option's flag, its property, and the form of its value.
pub const MODULE_OPTIONS: [(&str, &str, &str); 5] = [
    ("--add-exports", ADD_EXPORTS, "<module>/<package>=<module>"),
    ("--add-opens", ADD_OPENS, "<module>/<package>=<module>"),
    ("--add-reads", "jdk.module.addreads", "<module>=<module>"),
    ("--add-modules", "jdk.module.addmods", "<module>"),
    ("--enable-native-access", "jdk.module.enable.native.access", "<module>"),
];

/// Options that choose a policy of the JDK's: the flag, its property, and the choices.
const POLICIES: [(&str, &str, &[&str]); 2] = [
    ("--illegal-native-access", "jdk.module.illegal.native.access", &["allow", "warn", "deny"]),
    ("--sun-misc-unsafe-memory-access", "sun.misc.unsafe.memory.access", &["allow", "warn", "debug", "deny"]),
];

impl<'a> JavaOption<'a> {
    /// The cure for an unknown option.
    pub const USAGE: &'static str = "use -Xmx<size>, -Xss<size>, -ea, -da, -esa, -dsa, -D<key>=<value>, \
                                     --add-opens, --add-exports, --add-reads, --add-modules, --enable-preview, \
                                     --enable-native-access, --illegal-native-access, \
                                     --sun-misc-unsafe-memory-access, -verbose:gc, -XX:MaxRAMPercentage=<number>, \
                                     -XX:MaxDirectMemorySize=<size>, -XX:ActiveProcessorCount=<number>, \
                                     -XX:+ExitOnOutOfMemoryError, \
                                     -XX:CollectEvery=<size>, -XX:+VerifyHeap or -XX:+ReportInterpreted";

    /// Whether the next argument is this one's value. Joined by `=`, the two are one option.
    pub fn takes_next(argument: &str) -> bool {
        MODULE_OPTIONS.iter().any(|&(flag, ..)| flag == argument)
    }

    /// `None` if the argument is not one of these options; an error if it is one, but malformed.
    pub fn parse(argument: &'a str) -> Result<Option<Self>, String> {
        let size =
            |text| parse_size(text).ok_or_else(|| format!("{argument} needs a size such as 4096, 512k, 64m or 2g"));
        let (flag, target) = argument.split_once(':').map_or((argument, None), |(flag, target)| (flag, Some(target)));
        let (name, value) = argument.split_once('=').unwrap_or((argument, ""));
        let option = if let Some(&(_, property, form)) = MODULE_OPTIONS.iter().find(|it| it.0 == name) {
            if !has_form(value, form) {
                return Err(format!("{argument} is malformed: write {name} {form}"));
            }
            Self::Modules { property, value }
        } else if let Some(&(_, key, choices)) = POLICIES.iter().find(|it| it.0 == name) {
            if !choices.contains(&value) {
                return Err(format!("{argument} is malformed: write {name}={}", choices.join("|")));
            }
            Self::Property { key, value }
        } else if name == "-XX:MaxRAMPercentage" {
            let percentage = value.parse().ok().filter(|it| (0.0..=100.0).contains(it));
            Self::MaxRamPercentage(percentage.ok_or_else(|| format!("{argument} needs a number from 0 to 100"))?)
        } else if name == "-XX:ActiveProcessorCount" {
            Self::ProcessorCount(value.parse().map_err(|_| format!("{argument} needs a number from 1 up"))?)
        } else if name == "-XX:MaxDirectMemorySize" {
            Self::MaxDirectMemorySize(size(value)?)
        } else if let Some(property) = argument.strip_prefix("-D") {
            match property.split_once('=').unwrap_or((property, "")) {
                ("", _) => return Err(format!("{argument} names no property: write -D<key>=<value>")),
                (key, value) => Self::Property { key, value },
            }
        } else if let Some(text) = argument.strip_prefix("-Xmx") {
            Self::MaxHeapSize(size(text)?)
        } else if let Some(text) = argument.strip_prefix("-Xss") {
            Self::StackSize(size(text)?)
        } else if let Some(text) = argument.strip_prefix("-XX:CollectEvery=") {
            Self::CollectEvery(size(text)?)
        } else {
            match (flag, target) {
                ("-ea" | "-enableassertions", _) => Self::Assertions { target, are_enabled: true },
                ("-da" | "-disableassertions", _) => Self::Assertions { target, are_enabled: false },
                ("-esa" | "-enablesystemassertions", None) => Self::SystemAssertions { are_enabled: true },
                ("-dsa" | "-disablesystemassertions", None) => Self::SystemAssertions { are_enabled: false },
                (ENABLE_PREVIEW, None) => Self::EnablePreview,
                ("-verbose", Some("gc")) => Self::VerboseGc,
                ("-XX", Some("+ExitOnOutOfMemoryError")) => Self::ExitOnOutOfMemory(true),
                ("-XX", Some("-ExitOnOutOfMemoryError")) => Self::ExitOnOutOfMemory(false),
                ("-XX", Some("+VerifyHeap")) => Self::VerifyHeap,
                ("-XX", Some("+ReportInterpreted")) => Self::ReportInterpreted,
                _ => return Ok(None),
            }
        };
        Ok(Some(option))
    }
}

/// Whether `value` has the separators of `form`, with something around each.
fn has_form(value: &str, form: &str) -> bool {
    let is_separator = |c: char| "/=".contains(c);
    value.matches(is_separator).eq(form.matches(is_separator)) && !value.split(is_separator).any(str::is_empty)
}

fn parse_size(text: &str) -> Option<NonZeroUsize> {
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let power = ["", "k", "m", "g", "t"].iter().position(|name| name.eq_ignore_ascii_case(unit))?;
    NonZeroUsize::new(digits.parse::<usize>().ok()?.checked_mul(1 << (10 * power))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_sizes_properties_and_targets() {
        let parse = |argument| JavaOption::parse(argument).unwrap();
        assert_eq!(parse("-Xmx3G"), NonZeroUsize::new(3 << 30).map(JavaOption::MaxHeapSize));
        assert_eq!(parse("-Xss4096"), NonZeroUsize::new(4096).map(JavaOption::StackSize));
        assert_eq!(parse("-Dk=a=b:c"), Some(JavaOption::Property { key: "k", value: "a=b:c" }));
        assert_eq!(parse("-da:p..."), Some(JavaOption::Assertions { target: Some("p..."), are_enabled: false }));
        assert_eq!(parse("-eager"), None);
        assert_eq!(parse("--add-opens=m/p=a,b"), Some(JavaOption::Modules { property: ADD_OPENS, value: "m/p=a,b" }));
        assert!(["--add-opens", "--add-opens=m/p", "--add-reads=m="].iter().all(|it| JavaOption::parse(it).is_err()));
    }
}
