//! The options of an executable, written as for `java`. The build checks them and the runtime obeys them.

mod hotspot;
mod log;

use std::num::NonZeroUsize;

pub use hotspot::Lack;
pub use log::{Decorators, LogForm, STANDARD_ERROR, STANDARD_OUTPUT};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JavaOption<'a> {
    Property {
        key: &'a str,
        value: &'a str,
    },
    MaxHeapSize(NonZeroUsize),
    /// The heap starts small whatever this says, but its limit is no lower.
    InitialHeapSize(usize),
    /// The memory that the heap gets a share of, in place of the machine's or the container's.
    MaxRam(NonZeroUsize),
    /// That share, unless the heap has a size.
    MaxRamPercentage(f64),
    /// The share if there is little memory.
    MinRamPercentage(f64),
    MaxDirectMemorySize(usize),
    /// `None` restores the default, here and for the processors.
    StackSize(Option<NonZeroUsize>),
    ProcessorCount(Option<NonZeroUsize>),
    Switch(Switch, bool),
    EnablePreview,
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
    /// A list of paths, for the property of `--module-path` or `--upgrade-module-path`.
    ModulePath {
        property: &'static str,
        paths: &'a str,
    },
    BootClassPath(&'a str),
    Agent {
        jar: &'a str,
        options: Option<&'a str>,
    },
    ShowVersion {
        on_standard_error: bool,
    },
    ShowSettings,
    Text(Text, &'a str),
    /// The output is a file, or the name of a standard stream.
    GcLog {
        output: &'a str,
        form: LogForm,
    },
    /// It undoes those before it.
    NoLogs,
    /// How many milliseconds a program is idle before it gives memory back.
    IdleDelay(usize),
    CollectEvery(NonZeroUsize),
    /// A factor for all that the run-time compiler waits for. Zero turns it off.
    CompileThresholdScaling(f64),
    /// The most memory that its code may take.
    CodeCacheSize(usize),
    /// The number of a compilation that is to fail, for tests.
    CrashCompilerAt(usize),
    /// It tunes a part of HotSpot that an executable does not have.
    Tuning,
    Unsupported(Lack),
}

/// What `-XX:+Name` turns on, and `-XX:-Name` off.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Switch {
    BackgroundCompilation,
    CrashOnOutOfMemory,
    DisableAttach,
    DisableExplicitGc,
    ExitOnOutOfMemory,
    ExplainNulls,
    HeapDumpOnOutOfMemory,
    IgnoreUnrecognized,
    ManagementAgent,
    PerfMap,
    PrintCompilation,
    ReportInterpreted,
    StartAttachListener,
    UseCompiler,
    UseContainer,
    VerboseGc,
    VerifyHeap,
    VerifySsa,
}

const SWITCHES: [(&str, Switch); 19] = [
    ("BackgroundCompilation", Switch::BackgroundCompilation),
    ("CrashOnOutOfMemoryError", Switch::CrashOnOutOfMemory),
    ("DisableAttachMechanism", Switch::DisableAttach),
    ("DisableExplicitGC", Switch::DisableExplicitGc),
    ("DumpPerfMapAtExit", Switch::PerfMap),
    ("ExitOnOutOfMemoryError", Switch::ExitOnOutOfMemory),
    ("HeapDumpOnOutOfMemoryError", Switch::HeapDumpOnOutOfMemory),
    ("IgnoreUnrecognizedVMOptions", Switch::IgnoreUnrecognized),
    ("ManagementServer", Switch::ManagementAgent),
    ("PrintCompilation", Switch::PrintCompilation),
    ("PrintGC", Switch::VerboseGc),
    ("PrintGCDetails", Switch::VerboseGc),
    ("ReportInterpreted", Switch::ReportInterpreted),
    ("ShowCodeDetailsInExceptionMessages", Switch::ExplainNulls),
    ("StartAttachListener", Switch::StartAttachListener),
    ("UseCompiler", Switch::UseCompiler),
    ("UseContainerSupport", Switch::UseContainer),
    ("VerifyHeap", Switch::VerifyHeap),
    ("VerifySSA", Switch::VerifySsa),
];

/// What `-XX:Name=text` sets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Text {
    ErrorFile,
    HeapDumpPath,
    OnError,
    OnOutOfMemory,
    RecorderOptions,
    StartRecording,
}

pub const TEXTS: [(&str, Text); 6] = [
    ("ErrorFile", Text::ErrorFile),
    ("FlightRecorderOptions", Text::RecorderOptions),
    ("HeapDumpPath", Text::HeapDumpPath),
    ("OnError", Text::OnError),
    ("OnOutOfMemoryError", Text::OnOutOfMemory),
    ("StartFlightRecording", Text::StartRecording),
];

pub const ENABLE_PREVIEW: &str = "--enable-preview";
/// Among an executable's own options, it says that there are to be no others.
pub const NO_ENV_OPTIONS: &str = "--no-env-options";
pub const ADD_EXPORTS: &str = "jdk.module.addexports";
pub const ADD_OPENS: &str = "jdk.module.addopens";
pub const ADD_READS: &str = "jdk.module.addreads";
pub const ADD_MODULES: &str = "jdk.module.addmods";
pub const LIMIT_MODULES: &str = "jdk.module.limitmods";
pub const PATCH_MODULE: &str = "jdk.module.patch";
pub const MODULE_PATH: &str = "jdk.module.path";
pub const UPGRADE_MODULE_PATH: &str = "jdk.module.upgrade.path";
pub const SHOW_RESOLUTION: &str = "jdk.module.showModuleResolution";

/// Each option's flag, its property, and the form of its value.
pub const MODULE_OPTIONS: [(&str, &str, &str); 6] = [
    ("--add-exports", ADD_EXPORTS, "<module>/<package>=<module>"),
    ("--add-opens", ADD_OPENS, "<module>/<package>=<module>"),
    ("--add-reads", ADD_READS, "<module>=<module>"),
    ("--add-modules", ADD_MODULES, "<module>"),
    ("--enable-native-access", "jdk.module.enable.native.access", "<module>"),
    ("--patch-module", PATCH_MODULE, "<module>=<path>"),
];

const PATH_OPTIONS: [(&str, &str); 2] =
    [("--module-path", MODULE_PATH), ("--upgrade-module-path", UPGRADE_MODULE_PATH)];

/// Options that choose a policy of the JDK's: the flag, its property, and the choices.
const POLICIES: [(&str, &str, &[&str]); 2] = [
    ("--illegal-native-access", "jdk.module.illegal.native.access", &["allow", "warn", "deny"]),
    ("--sun-misc-unsafe-memory-access", "sun.misc.unsafe.memory.access", &["allow", "warn", "debug", "deny"]),
];

impl<'a> JavaOption<'a> {
    /// The cure for an unknown option.
    pub const USAGE: &'static str = "check its spelling against the options of JDK 25's `java`";

    /// Whether the next argument is this one's value. Joined by `=`, the two are one option.
    pub fn takes_next(argument: &str) -> bool {
        MODULE_OPTIONS.iter().any(|&(flag, ..)| flag == argument)
            || PATH_OPTIONS.iter().any(|&(flag, _)| flag == argument)
            || argument == "--limit-modules"
    }

    /// Whether unknown options are to be passed over. The last word on that holds for those before it too.
    pub fn ignores_unknown(arguments: impl DoubleEndedIterator<Item = &'a str>) -> bool {
        let setting = |argument| match Self::switch(argument)? {
            Self::Switch(Switch::IgnoreUnrecognized, is_on) => Some(is_on),
            _ => None,
        };
        arguments.rev().find_map(setting).unwrap_or(false)
    }

    /// `None` if the argument is not an option of `java`'s or jaot's; an error if it is one, but malformed.
    pub fn parse(argument: &'a str) -> Result<Option<Self>, String> {
        let no_size = || format!("{argument} needs a size such as 4096, 512k, 64m or 2g");
        let size = |text| parse_number(text).ok_or_else(no_size);
        let positive_size = |text| parse_number(text).and_then(NonZeroUsize::new).ok_or_else(no_size);
        let (flag, target) = argument.split_once(':').map_or((argument, None), |(flag, target)| (flag, Some(target)));
        let (name, value) = argument.split_once('=').unwrap_or((argument, ""));
        let percentage = || {
            let number = value.parse().ok().filter(|it| (0.0..=100.0).contains(it));
            number.ok_or_else(|| format!("{argument} needs a number from 0 to 100"))
        };
        let option = if let Some(&(_, property, form)) = MODULE_OPTIONS.iter().find(|it| it.0 == name) {
            if !has_form(value, form) {
                return Err(format!("{argument} is malformed: write {name} {form}"));
            }
            Self::Modules { property, value }
        } else if let Some(&(_, property)) = PATH_OPTIONS.iter().find(|it| it.0 == name) {
            Self::ModulePath { property, paths: value }
        } else if let Some(jar) = name.strip_prefix("-javaagent:") {
            Self::Agent { jar, options: (name != argument).then_some(value) }
        } else if let Some(paths) = argument.strip_prefix("-Xbootclasspath/a:") {
            Self::BootClassPath(paths)
        } else if let Some(&(_, key, choices)) = POLICIES.iter().find(|it| it.0 == name) {
            if !choices.contains(&value) {
                return Err(format!("{argument} is malformed: write {name}={}", choices.join("|")));
            }
            Self::Property { key, value }
        } else if let Some(key) = name.strip_prefix("-D") {
            Self::Property { key, value }
        } else if let Some(text) = argument.strip_prefix("-Xmx") {
            Self::MaxHeapSize(positive_size(text)?)
        } else if let Some(text) = argument.strip_prefix("-Xms") {
            Self::InitialHeapSize(size(text)?)
        } else if let Some(text) = argument.strip_prefix("-Xmn") {
            size(text).map(|_| Self::Tuning)?
        } else if let Some(text) = argument.strip_prefix("-Xss") {
            Self::StackSize(NonZeroUsize::new(size(text)?))
        } else if let Some(option) = Self::switch(argument).or_else(|| Self::text(argument)) {
            option
        } else {
            match (name, flag, target) {
                ("--limit-modules", ..) => Self::Property { key: LIMIT_MODULES, value },
                ("-XX:ActiveProcessorCount", ..) => {
                    let count = value.parse::<i32>().map_err(|_| format!("{argument} needs a whole number"))?;
                    Self::ProcessorCount(NonZeroUsize::new(count.max(0) as usize))
                }
                ("-XX:CollectEvery", ..) => Self::CollectEvery(positive_size(value)?),
                ("-XX:CompileThresholdScaling", ..) => {
                    let factor = value.parse().ok().filter(|it| (0.0..f64::INFINITY).contains(it));
                    Self::CompileThresholdScaling(factor.ok_or_else(|| format!("{argument} needs a number from 0 up"))?)
                }
                ("-XX:CrashCompilerAt", ..) => Self::CrashCompilerAt(size(value)?),
                ("-XX:G1PeriodicGCInterval", ..) => Self::IdleDelay(size(value)?),
                ("-XX:InitialHeapSize", ..) => Self::InitialHeapSize(size(value)?),
                ("-XX:MaxDirectMemorySize", ..) => Self::MaxDirectMemorySize(size(value)?),
                ("-XX:MaxHeapSize", ..) => Self::MaxHeapSize(positive_size(value)?),
                ("-XX:MaxRAM", ..) => Self::MaxRam(positive_size(value)?),
                ("-XX:MaxRAMPercentage", ..) => Self::MaxRamPercentage(percentage()?),
                ("-XX:MinRAMPercentage", ..) => Self::MinRamPercentage(percentage()?),
                ("-XX:ReservedCodeCacheSize", ..) => Self::CodeCacheSize(size(value)?),
                ("-XX:ThreadStackSize", ..) => {
                    Self::StackSize(NonZeroUsize::new(size(value)?.checked_mul(1 << 10).ok_or_else(no_size)?))
                }
                (_, "-ea" | "-enableassertions", _) => Self::Assertions { target, are_enabled: true },
                (_, "-da" | "-disableassertions", _) => Self::Assertions { target, are_enabled: false },
                (_, "-esa" | "-enablesystemassertions", None) => Self::SystemAssertions { are_enabled: true },
                (_, "-dsa" | "-disablesystemassertions", None) => Self::SystemAssertions { are_enabled: false },
                (_, "-Xbatch", None) => Self::Switch(Switch::BackgroundCompilation, false),
                (_, "-Xint" | "-Xmixed", None) => Self::Switch(Switch::UseCompiler, flag == "-Xmixed"),
                (_, ENABLE_PREVIEW, None) => Self::EnablePreview,
                (_, "-showversion", None) => Self::ShowVersion { on_standard_error: true },
                (_, "--show-version", None) => Self::ShowVersion { on_standard_error: false },
                (_, "-XshowSettings", _) => Self::ShowSettings,
                (_, "--show-module-resolution", None) => Self::Property { key: SHOW_RESOLUTION, value: "true" },
                (_, "-verbose", Some("gc")) => Self::Switch(Switch::VerboseGc, true),
                (_, "-Xloggc", Some(output)) => Self::GcLog { output, form: LogForm::PLAIN },
                (_, "-Xlog", Some("disable")) => Self::NoLogs,
                (_, "-Xlog", Some(log)) => {
                    let option = log::parse(log).map_err(|fault| format!("{argument} is malformed: {fault}"))?;
                    return option.map_or_else(|| hotspot::parse(argument), |option| Ok(Some(option)));
                }
                _ => return hotspot::parse(argument),
            }
        };
        Ok(Some(option))
    }

    /// The same as [`Self::shapes_module_graph`], of an option that is still a text.
    pub fn is_for_module_graph(argument: &str) -> bool {
        matches!(JavaOption::parse(argument), Ok(Some(option)) if option.shapes_module_graph())
    }

    /// Whether it has a say in which modules the boot layer has, and what is in them.
    pub fn shapes_module_graph(self) -> bool {
        matches!(
            self,
            Self::ModulePath { .. }
                | Self::Modules { property: ADD_MODULES | PATCH_MODULE, .. }
                | Self::Property { key: LIMIT_MODULES, .. }
        )
    }

    /// Whether it asks for the JMX agent.
    pub fn starts_management_agent(self) -> bool {
        matches!(self, Self::Switch(Switch::ManagementAgent, true))
            || matches!(self, Self::Property { key, .. } if key.starts_with("com.sun.management"))
    }

    /// What the option, which was written as `argument`, asks for in vain.
    pub fn lack(self, argument: &str) -> Option<Lack> {
        match self {
            Self::Unsupported(lack) => Some(lack),
            Self::Property { .. } => Lack::of(argument),
            _ => None,
        }
    }

    fn switch(argument: &str) -> Option<Self> {
        let setting = argument.strip_prefix("-XX:")?;
        let name = setting.strip_prefix(['+', '-'])?;
        SWITCHES.iter().find(|it| it.0 == name).map(|it| Self::Switch(it.1, setting.starts_with('+')))
    }

    /// Flight Recorder's flags may have a colon for the equals sign, or no value.
    fn text(argument: &'a str) -> Option<Self> {
        let setting = argument.strip_prefix("-XX:")?;
        let (name, value) = setting.split_once(['=', ':']).unwrap_or((setting, ""));
        let &(_, text) = TEXTS.iter().find(|it| it.0 == name)?;
        (name.contains("FlightRecord") || setting[name.len()..].starts_with('=')).then_some(Self::Text(text, value))
    }
}

/// Whether `value` has the separators of `form`, with something around each. A path may have any more.
fn has_form(value: &str, form: &str) -> bool {
    if form.ends_with("=<path>") {
        return value.split_once('=').is_some_and(|(module, path)| !module.is_empty() && !path.is_empty());
    }
    let is_separator = |c: char| "/=".contains(c);
    value.matches(is_separator).eq(form.matches(is_separator)) && !value.split(is_separator).any(str::is_empty)
}

/// A decimal or hexadecimal number, perhaps with a unit.
pub fn parse_number(text: &str) -> Option<usize> {
    let (text, radix) = text.strip_prefix("0x").or(text.strip_prefix("0X")).map_or((text, 10), |rest| (rest, 16));
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_digit(radix)).unwrap_or(text.len()));
    let power = ["", "k", "m", "g", "t"].iter().position(|name| name.eq_ignore_ascii_case(unit))?;
    usize::from_str_radix(digits, radix).ok()?.checked_mul(1 << (10 * power))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_sizes_properties_and_targets() {
        let parse = |argument| JavaOption::parse(argument).unwrap();
        assert_eq!(parse("-Xmx3G"), NonZeroUsize::new(3 << 30).map(JavaOption::MaxHeapSize));
        assert_eq!(parse("-Xss4096"), Some(JavaOption::StackSize(NonZeroUsize::new(4096))));
        assert_eq!(parse("-XX:ThreadStackSize=0x10"), Some(JavaOption::StackSize(NonZeroUsize::new(16 << 10))));
        assert_eq!(parse("-Dk=a=b:c"), Some(JavaOption::Property { key: "k", value: "a=b:c" }));
        assert_eq!(parse("-da:p..."), Some(JavaOption::Assertions { target: Some("p..."), are_enabled: false }));
        assert_eq!(parse("-eager"), None);
        assert_eq!(parse("--add-opens=m/p=a,b"), Some(JavaOption::Modules { property: ADD_OPENS, value: "m/p=a,b" }));
        assert_eq!(parse("-javaagent:a.jar=k=v"), Some(JavaOption::Agent { jar: "a.jar", options: Some("k=v") }));
        assert_eq!(parse("-javaagent:a.jar"), Some(JavaOption::Agent { jar: "a.jar", options: None }));
        assert!(
            ["--add-opens", "--patch-module=m", "--add-opens=m/p", "--add-reads=m="]
                .iter()
                .all(|it| JavaOption::parse(it).is_err())
        );
    }
}
