//! The options that `java` would take: those given at build time, then those in `JAOT_OPTIONS`.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use crate::{embedded, fatal};

const VARIABLE: &str = "JAOT_OPTIONS";
/// HotSpot's on Linux x86-64.
const DEFAULT_STACK_SIZE: usize = 1 << 20;
const MIN_STACK_SIZE: usize = 128 << 10;

#[derive(Debug, Default)]
pub struct Options {
    /// As they were given.
    pub arguments: Vec<String>,
    pub heap: jaot_gc::Options,
    pub stack_size: usize,
    pub properties: Vec<(String, String)>,
    pub assertions: Assertions,
    pub report_interpreted: bool,
}

#[derive(Debug, Default)]
pub struct Assertions {
    pub by_default: bool,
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
        specific.unwrap_or(self.by_default && !is_boot)
    }
}

impl Options {
    fn parse(arguments: Vec<String>) -> Result<Self, String> {
        let mut options = Self { stack_size: DEFAULT_STACK_SIZE, ..Self::default() };
        for argument in &arguments {
            options.apply(argument)?;
        }
        Ok(Self { arguments, ..options })
    }

    fn apply(&mut self, argument: &str) -> Result<(), String> {
        let size =
            |text| parse_size(text).ok_or_else(|| format!("{argument} needs a size such as 4096, 512k, 64m or 2g"));
        let (flag, target) = argument.split_once(':').map_or((argument, None), |(flag, target)| (flag, Some(target)));
        if let Some(property) = argument.strip_prefix("-D").filter(|it| !it.is_empty() && !it.starts_with('=')) {
            let (key, value) = property.split_once('=').unwrap_or((property, ""));
            self.properties.push((key.to_owned(), value.to_owned()));
        } else if let Some(text) = argument.strip_prefix("-Xmx") {
            self.heap.max_size = Some(size(text)?.get());
        } else if let Some(text) = argument.strip_prefix("-Xss") {
            self.stack_size = size(text)?.get().max(MIN_STACK_SIZE);
        } else if let Some(text) = argument.strip_prefix("-XX:CollectEvery=") {
            self.heap.collect_every = Some(size(text)?);
        } else {
            match (flag, target) {
                ("-ea" | "-enableassertions", _) => self.assertions.set(target, true),
                ("-da" | "-disableassertions", _) => self.assertions.set(target, false),
                ("-XX", Some("+VerifyHeap")) => self.heap.verify = true,
                ("-XX", Some("+ReportInterpreted")) => self.report_interpreted = true,
                _ => {
                    return Err(format!(
                        "unknown option {argument}: use -Xmx<size>, -Xss<size>, -ea, -da, -D<key>=<value>, \
                         -XX:CollectEvery=<size>, -XX:+VerifyHeap or -XX:+ReportInterpreted"
                    ));
                }
            }
        }
        Ok(())
    }
}

fn parse_size(text: &str) -> Option<NonZeroUsize> {
    let unit = "kmgt".find(text.chars().last()?.to_ascii_lowercase());
    let digits = if unit.is_some() { &text[..text.len() - 1] } else { text };
    NonZeroUsize::new(digits.parse::<usize>().ok()?.checked_mul(1 << unit.map_or(0, |unit| 10 * (unit + 1)))?)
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
