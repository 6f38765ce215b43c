//! The options that `java` would take: those given at build time, then those in `JAOT_OPTIONS`.

use std::sync::LazyLock;

use jaot_abi::options::JavaOption;

use crate::{embedded, fatal};

const VARIABLE: &str = "JAOT_OPTIONS";
/// HotSpot's on Linux x86-64.
const DEFAULT_STACK_SIZE: usize = 1 << 20;
pub const MIN_STACK_SIZE: usize = 128 << 10;

#[derive(Debug, Default)]
pub struct Options {
    /// As they were given.
    pub arguments: Vec<String>,
    pub heap: jaot_gc::Options,
    pub stack_size: usize,
    pub properties: Vec<(String, String)>,
    pub assertions: Assertions,
    pub report_interpreted: bool,
    pub enable_preview: bool,
    pub verbose_gc: bool,
    pub exit_on_out_of_memory: bool,
    pub processor_count: Option<usize>,
    max_ram_percentage: Option<f64>,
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
    fn parse(arguments: Vec<String>) -> Result<Self, String> {
        let mut options = Self { stack_size: DEFAULT_STACK_SIZE, ..Self::default() };
        let mut arguments = arguments.into_iter();
        while let Some(mut argument) = arguments.next() {
            if JavaOption::takes_next(&argument) {
                argument = format!("{argument}={}", arguments.next().unwrap_or_default());
            }
            options.apply(&argument)?;
            options.arguments.push(argument);
        }
        let share = |percentage| (jaot_gc::available_memory() as f64 * percentage / 100.0) as usize;
        options.heap.max_size = options.heap.max_size.or(options.max_ram_percentage.map(share));
        Ok(options)
    }

    /// Whether the boot layer may differ from the usual one.
    pub fn changes_modules(&self) -> bool {
        self.properties.iter().any(|(key, _)| key.starts_with("jdk.module."))
    }

    fn apply(&mut self, argument: &str) -> Result<(), String> {
        let option = JavaOption::parse(argument)?;
        match option.ok_or_else(|| format!("unknown option {argument}: {}", JavaOption::USAGE))? {
            JavaOption::Property { key, value } => self.properties.push((key.to_owned(), value.to_owned())),
            JavaOption::Modules { property, value } => {
                let number = self.properties.iter().filter(|(key, _)| key.starts_with(property)).count();
                self.properties.push((format!("{property}.{number}"), value.to_owned()));
            }
            JavaOption::MaxHeapSize(size) => self.heap.max_size = Some(size.get()),
            JavaOption::StackSize(size) => self.stack_size = size.get().max(MIN_STACK_SIZE),
            JavaOption::Assertions { target, are_enabled } => self.assertions.set(target, are_enabled),
            JavaOption::SystemAssertions { are_enabled } => self.assertions.in_boot_classes = are_enabled,
            JavaOption::CollectEvery(size) => self.heap.collect_every = Some(size),
            JavaOption::MaxRamPercentage(percentage) => self.max_ram_percentage = Some(percentage),
            JavaOption::ProcessorCount(count) => self.processor_count = Some(count.get()),
            JavaOption::MaxDirectMemorySize(size) => {
                self.properties.push(("sun.nio.MaxDirectMemorySize".to_owned(), size.to_string()));
            }
            JavaOption::ExitOnOutOfMemory(should_exit) => self.exit_on_out_of_memory = should_exit,
            JavaOption::EnablePreview => self.enable_preview = true,
            JavaOption::VerboseGc => self.verbose_gc = true,
            JavaOption::VerifyHeap => self.heap.verify = true,
            JavaOption::ReportInterpreted => self.report_interpreted = true,
        }
        Ok(())
    }
}

/// Splits at white space, except within single or double quotes, which are dropped.
fn split_words(text: &str) -> Result<Vec<String>, String> {
    let (mut words, mut word, mut quote) = (Vec::new(), String::new(), None);
    for character in text.chars().chain([' ']) {
        match (quote, character) {
            (Some(open), _) if character == open => quote = None,
            (None, '"' | '\'') => quote = Some(character),
            (None, _) if character.is_whitespace() => {
                words.extend((!word.is_empty()).then(|| std::mem::take(&mut word)))
            }
            _ => word.push(character),
        }
    }
    quote.map_or(Ok(words), |open| Err(format!("a {open} is not closed")))
}

pub fn get() -> &'static Options {
    static OPTIONS: LazyLock<Options> = LazyLock::new(|| {
        let built_in = embedded::launch().options.iter().map(|&option| option.to_owned());
        let given = split_words(&std::env::var_os(VARIABLE).unwrap_or_default().to_string_lossy());
        let options = given.and_then(|given| Options::parse(built_in.chain(given).collect()));
        options.unwrap_or_else(|error| fatal(format!("in {VARIABLE}, {error}")))
    });
    &OPTIONS
}
