//! The options that `java` would take, from all their [sources].

pub mod code;
pub mod command_line;
mod monitoring;
mod sources;
mod words;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::sync::LazyLock;
use std::time::Duration;

use jaot_abi::options::{ADD_MODULES, JavaOption, Switch};
use jaot_gc::machine::{self, HeapShare};

use super::{code_space, embedded};
use crate::fatal;
use code::Code;
use monitoring::Monitoring;
use sources::Source;

/// HotSpot's on Linux x86-64.
const DEFAULT_STACK_SIZE: usize = 1 << 20;
pub const MIN_STACK_SIZE: usize = 128 << 10;

/// How the keys start of the properties through which the VM hands the module options to the JDK.
#[rustfmt::skip]
const RESERVED_PROPERTIES: &[&str] = &[
    "addexports", "addmods", "addopens", "addreads", "enable.native.access", "illegal.native.access", "limitmods",
    "patch", "path", "upgrade.path",
];

#[derive(Debug, Default)]
pub struct Options {
    /// As they were given, less those that `java` keeps from the VM.
    pub arguments: Vec<String>,
    pub heap: jaot_gc::Options,
    pub compiler: Compiler,
    pub code: Code,
    pub monitoring: Monitoring,
    pub stack_size: usize,
    pub properties: Vec<(String, String)>,
    pub assertions: Assertions,
    pub report_interpreted: bool,
    pub enable_preview: bool,
    pub disable_explicit_gc: bool,
    pub plain_null_messages: bool,
    pub ignore_container: bool,
    /// If the version is to be shown, whether that is on standard error.
    pub show_version: Option<bool>,
    /// The option that asks for settings to be shown.
    pub show_settings: Option<String>,
    pub initial_heap_size: usize,
    max_ram: Option<usize>,
    pub heap_share: HeapShare,
}

/// Those of the run-time compiler.
#[derive(Debug)]
pub struct Compiler {
    /// Without a choice it is on, unless the build has compiled nothing either.
    pub is_on: Option<bool>,
    pub threshold_scaling: f64,
    pub code_size: usize,
    /// Whether a thread goes on while what it has asked for is compiled.
    pub is_in_background: bool,
    pub is_logged: bool,
    pub writes_perf_map: bool,
    pub verifies: bool,
    pub crash_at: Option<usize>,
}

impl Default for Compiler {
    fn default() -> Self {
        Self {
            is_on: None,
            threshold_scaling: 1.0,
            code_size: code_space::CAPACITY,
            is_in_background: true,
            is_logged: false,
            writes_perf_map: false,
            verifies: false,
            crash_at: None,
        }
    }
}

#[derive(Debug, Default)]
pub struct Assertions {
    pub by_default: bool,
    in_boot_classes: bool,
    /// Later entries override earlier ones.
    pub classes: Vec<(String, bool)>,
    pub packages: Vec<(String, bool)>,
}

impl Assertions {
    fn set(&mut self, target: Option<&str>, is_enabled: bool) {
        match target.map(|target| (target, target.strip_suffix("..."))) {
            None => self.by_default = is_enabled,
            Some((_, Some(package))) => self.packages.push((package.to_owned(), is_enabled)),
            Some((class, None)) => self.classes.push((class.to_owned(), is_enabled)),
        }
    }

    /// The class is named as by `Class.getName`.
    pub fn are_enabled(&self, class: &str, is_boot: bool) -> bool {
        let setting = |list: &[(String, bool)], name: &str| list.iter().rev().find(|it| it.0 == name).map(|it| it.1);
        let parent = |name: &str| name.rfind('.');
        let package = &class[..parent(class).unwrap_or(0)];
        let mut packages = std::iter::successors(Some(package), |name| parent(name).map(|end| &name[..end]));
        let specific =
            setting(&self.classes, class).or_else(|| packages.find_map(|name| setting(&self.packages, name)));
        specific.unwrap_or(if is_boot { self.in_boot_classes } else { self.by_default })
    }
}

impl Options {
    fn new(given: Vec<(Source, String)>) -> Result<Self, String> {
        let mut options = Self { stack_size: DEFAULT_STACK_SIZE, ..Self::default() };
        let ignores_unknown = JavaOption::ignores_unknown(given.iter().map(|(_, argument)| argument.as_str()));
        for (source, argument) in given {
            options.accept(source, argument, ignores_unknown).map_err(|error| source.locate(error))?;
        }
        options.code.finish();
        // It says where the lines go that the older flags ask for.
        options.monitoring.verbose_gc &= !options.arguments.iter().any(|it| it.starts_with("-Xloggc:"));
        options.fit_to_machine()?;
        Ok(options)
    }

    pub fn processor_count(&self) -> usize {
        self.heap.processors.map_or_else(|| *machine::PROCESSORS, NonZeroUsize::get)
    }

    fn accept(&mut self, source: Source, argument: String, ignores_unknown: bool) -> Result<(), String> {
        let is_for_launcher = sources::is_for_launcher(&argument);
        let option = if is_for_launcher && !source.is_command_line() {
            Err(format!("{argument} is an option of the command line: move it to JDK_JAVA_OPTIONS"))
        } else {
            JavaOption::parse(&argument)?.ok_or_else(|| format!("unknown option {argument}: {}", JavaOption::USAGE))
        };
        match option {
            Err(_) if ignores_unknown => {}
            Err(error) => return Err(error),
            Ok(_) if is_reserved(&argument) => warn(source, format!("{argument} is ignored: the property is reserved")),
            // The command line's class path replaces it.
            Ok(JavaOption::Property { key: "java.class.path", .. }) if source < Source::Build => return Ok(()),
            Ok(JavaOption::Modules { property: ADD_MODULES, value }) => self.add_modules(source, value)?,
            Ok(option) => {
                // The build has warned of its own.
                if let Some(lack) = option.lack(&argument).filter(|_| source != Source::Build) {
                    warn(source, lack.describe(&argument));
                }
                self.code.accept(source, option)?.inspect(|&option| self.apply(option, &argument));
            }
        }
        if !is_for_launcher {
            self.arguments.push(argument);
        }
        Ok(())
    }

    /// A program does not fail to start for want of a module that the build found no use for.
    fn add_modules(&mut self, source: Source, list: &str) -> Result<(), String> {
        for module in list.split(',') {
            if embedded::library::lacks_module(module) {
                warn(source, format!("{module} is not added: this executable lacks it, so add that to --modules"));
            } else {
                self.code.accept(source, JavaOption::Modules { property: ADD_MODULES, value: module })?;
            }
        }
        Ok(())
    }

    fn apply(&mut self, option: JavaOption, argument: &str) {
        self.monitoring.starts_management_agent |= option.starts_management_agent();
        match option {
            JavaOption::Property { key, value } => self.properties.push((key.to_owned(), value.to_owned())),
            JavaOption::MaxHeapSize(size) => self.heap.max_size = Some(size.get()),
            JavaOption::InitialHeapSize(size) => self.initial_heap_size = size,
            JavaOption::MaxRam(size) => self.max_ram = Some(size.get()),
            JavaOption::MaxRamPercentage(percentage) => self.heap_share.usual = percentage,
            JavaOption::MinRamPercentage(percentage) => self.heap_share.when_small = percentage,
            JavaOption::StackSize(size) => {
                self.stack_size = size.map_or(DEFAULT_STACK_SIZE, |size| size.get().max(MIN_STACK_SIZE));
            }
            JavaOption::Assertions { target, are_enabled } => self.assertions.set(target, are_enabled),
            JavaOption::SystemAssertions { are_enabled } => self.assertions.in_boot_classes = are_enabled,
            JavaOption::CollectEvery(size) => self.heap.collect_every = Some(size),
            JavaOption::CompileThresholdScaling(factor) => self.compiler.threshold_scaling = factor,
            JavaOption::CodeCacheSize(size) => self.compiler.code_size = size,
            JavaOption::CrashCompilerAt(number) => self.compiler.crash_at = Some(number),
            JavaOption::ProcessorCount(count) => self.heap.processors = count,
            JavaOption::MaxDirectMemorySize(size) => {
                self.properties.push(("sun.nio.MaxDirectMemorySize".to_owned(), size.to_string()));
            }
            JavaOption::Switch(switch, is_on) => self.set(switch, is_on),
            JavaOption::EnablePreview => self.enable_preview = true,
            JavaOption::ShowVersion { on_standard_error } => self.show_version = Some(on_standard_error),
            JavaOption::ShowSettings => self.show_settings = Some(argument.to_owned()),
            JavaOption::Text(text, value) => self.monitoring.texts.push((text, value.to_owned())),
            JavaOption::GcLog { output, form } => {
                self.monitoring.gc_logs.retain(|(earlier, _)| earlier != output);
                self.monitoring.gc_logs.push((output.to_owned(), form));
            }
            JavaOption::NoLogs => (self.monitoring.gc_logs, self.monitoring.verbose_gc) = (Vec::new(), false),
            JavaOption::IdleDelay(millis) => self.monitoring.idle_delay = Some(Duration::from_millis(millis as u64)),
            JavaOption::Tuning | JavaOption::Unsupported(_) => {}
            JavaOption::Modules { .. }
            | JavaOption::ModulePath { .. }
            | JavaOption::BootClassPath(_)
            | JavaOption::Agent { .. } => unreachable!("`Code` has taken it"),
        }
    }

    fn set(&mut self, switch: Switch, is_on: bool) {
        match switch {
            Switch::BackgroundCompilation => self.compiler.is_in_background = is_on,
            Switch::CrashOnOutOfMemory => self.monitoring.crashes_on_out_of_memory = is_on,
            Switch::DisableAttach => self.monitoring.disables_attach = is_on,
            Switch::DisableExplicitGc => self.disable_explicit_gc = is_on,
            Switch::ExitOnOutOfMemory => self.monitoring.exits_on_out_of_memory = is_on,
            Switch::ExplainNulls => self.plain_null_messages = !is_on,
            Switch::HeapDumpOnOutOfMemory => self.monitoring.dumps_heap_on_out_of_memory = is_on,
            Switch::IgnoreUnrecognized => {}
            Switch::ManagementAgent => self.monitoring.starts_management_agent = is_on,
            Switch::PerfMap => self.compiler.writes_perf_map = is_on,
            Switch::PrintCompilation => self.compiler.is_logged = is_on,
            Switch::ReportInterpreted => self.report_interpreted = is_on,
            Switch::StartAttachListener => self.monitoring.starts_attach_listener = is_on,
            Switch::UseCompiler => self.compiler.is_on = Some(is_on),
            Switch::UseContainer => self.ignore_container = !is_on,
            Switch::VerboseGc => self.monitoring.verbose_gc = is_on,
            Switch::VerifyHeap => self.heap.verify = is_on,
            Switch::VerifySsa => self.compiler.verifies = is_on,
        }
    }

    /// Settles the heap's limit and the number of processors, which several options have a say in.
    fn fit_to_machine(&mut self) -> Result<(), String> {
        let memory = if self.ignore_container { machine::physical_memory } else { machine::available_memory };
        let share = || self.heap_share.of(self.max_ram.unwrap_or_else(memory)).max(self.initial_heap_size);
        let max_size = self.heap.max_size.unwrap_or_else(share);
        if self.initial_heap_size > max_size {
            return Err("the initial heap size is larger than the maximum: lower -Xms, or raise -Xmx".to_owned());
        }
        self.heap.max_size = Some(max_size);
        if self.ignore_container {
            self.heap.processors = self.heap.processors.or_else(|| NonZeroUsize::new(machine::allowed_processors()));
        }
        Ok(())
    }
}

fn is_reserved(argument: &str) -> bool {
    argument.strip_prefix("-Djdk.module.").is_some_and(|key| RESERVED_PROPERTIES.iter().any(|it| key.starts_with(it)))
}

fn warn(source: Source, message: String) {
    _ = writeln!(io::stderr(), "jaot: warning: {}", source.locate(message));
}

pub fn get() -> &'static Options {
    static OPTIONS: LazyLock<Options> =
        LazyLock::new(|| sources::gather().and_then(Options::new).unwrap_or_else(|error| fatal(error)));
    &OPTIONS
}
