//! Where options come from: the environment, the files that it names, and the build, which stands for the command line.

use std::fs::File;
use std::io::{self, Read, Write};

use jaot_abi::options::{JavaOption, NO_ENV_OPTIONS};

use super::{command_line, words};
use crate::os::machine;
use crate::program::embedded;

/// The most bytes that a file of options may have.
const FILE_LIMIT: u64 = 16 << 20;

/// With these, `java` would run another program or none.
#[rustfmt::skip]
const FINAL_OPTIONS: &[&str] = &[
    "--dry-run", "--full-version", "--help", "--help-extra", "--module", "--version", "-?", "-X", "-fullversion", "-h",
    "-help", "-jar", "-m", "-version",
];

/// The `java` command deals with these itself, and the VM does not know them. Each is the start of an option.
#[rustfmt::skip]
const LAUNCHER_OPTIONS: &[&str] = &[
    "--show-", "-Xdiag", "-XshowSettings", "-client", "-noverify", "-server", "-showversion", "-splash:", "-verify",
];

/// In order: a later one overrides those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Source {
    ToolVariable,
    LauncherVariable,
    Build,
    /// In the build's place, if the executable runs as [`java`](command_line).
    CommandLine,
    OverridingVariable,
    OwnVariable,
}

impl Source {
    fn name(self) -> &'static str {
        match self {
            Self::ToolVariable => "JAVA_TOOL_OPTIONS",
            Self::LauncherVariable => "JDK_JAVA_OPTIONS",
            Self::Build => "the options of the build",
            Self::CommandLine => "the command line",
            Self::OverridingVariable => "_JAVA_OPTIONS",
            Self::OwnVariable => "JAOT_OPTIONS",
        }
    }

    /// Whether it holds a part of a command line, as opposed to options for the VM alone.
    pub fn is_command_line(self) -> bool {
        !matches!(self, Self::ToolVariable | Self::OverridingVariable)
    }

    pub fn locate(self, message: String) -> String {
        format!("in {}, {message}", self.name())
    }

    /// The variable's value. As `java` does, this says that it has been found.
    fn pick_up(self) -> Option<String> {
        let text = machine::trusted_variable(self.name())?.to_string_lossy().into_owned();
        if self != Self::OwnVariable {
            let prefix = if self == Self::LauncherVariable { "NOTE: " } else { "" };
            _ = io::stderr().write_all(format!("{prefix}Picked up {}: {text}\n", self.name()).as_bytes());
        }
        Some(text)
    }

    fn arguments(self, text: &str) -> Result<Vec<String>, String> {
        let mut words = words::of_variable(text)?;
        if self == Self::OwnVariable {
            words.retain(|word| !word.is_empty());
        }
        self.options_in(if self.is_command_line() { expand_argument_files(words)? } else { words })
    }

    fn options_in(self, mut words: Vec<String>) -> Result<Vec<String>, String> {
        if self.is_command_line() {
            words = self.as_launcher(words)?;
        }
        let mut arguments = Vec::new();
        for word in words {
            match word.strip_prefix("-XX:VMOptionsFile=") {
                Some(path) => arguments.extend(words::of_variable(&read(path)?)?),
                None => arguments.push(word),
            }
        }
        Ok(arguments)
    }

    /// Makes each option one word, in the form that the VM takes.
    fn as_launcher(self, words: Vec<String>) -> Result<Vec<String>, String> {
        let (mut options, mut words) = (Vec::new(), words.into_iter());
        // The command line's class path replaces one from this variable.
        let drops_class_path = self == Self::LauncherVariable;
        while let Some(word) = words.next() {
            let mut value = || words.next().ok_or_else(|| format!("{word} needs a value"));
            match word.as_str() {
                "-cp" | "-classpath" | "--class-path" if drops_class_path => _ = value()?,
                _ if drops_class_path && word.starts_with("--class-path=") => {}
                "-p" => options.push(format!("--module-path={}", value()?)),
                flag if JavaOption::takes_next(flag) => options.push(format!("{flag}={}", value()?)),
                _ if FINAL_OPTIONS.contains(&word.split('=').next().unwrap_or_default()) => {
                    return Err(match self {
                        Self::CommandLine => format!("{word} is more than jaot's executables can do for `java`"),
                        _ => format!("{word} is not allowed: the executable runs its own main class"),
                    });
                }
                _ if !word.starts_with('-') => {
                    return Err(format!("{word:?} is not an option: the executable runs its own main class"));
                }
                _ if ["-mx", "-ms", "-ss"].iter().any(|old| word.starts_with(old)) => {
                    options.push(word.replacen('-', "-X", 1));
                }
                _ => options.push(word),
            }
        }
        Ok(options)
    }
}

pub fn is_for_launcher(argument: &str) -> bool {
    JavaOption::takes_next(argument) || LAUNCHER_OPTIONS.iter().any(|start| argument.starts_with(start))
}

/// Every option of this run, in the order in which they take effect.
pub fn gather() -> Result<Vec<(Source, String)>, String> {
    use Source::*;
    let built_in = &embedded::launch().options;
    let own = built_in.iter().filter(|&&option| option != NO_ENV_OPTIONS);
    let mut options: Vec<_> = match command_line::get() {
        Some(given) => CommandLine.options_in(given.options.clone())?.into_iter().map(|it| (CommandLine, it)).collect(),
        None => own.map(|&option| (Build, option.to_owned())).collect(),
    };
    if built_in.contains(&NO_ENV_OPTIONS) {
        return Ok(options);
    }
    // The notes come in this order under `java`.
    for source in [LauncherVariable, ToolVariable, OverridingVariable, OwnVariable] {
        let Some(text) = source.pick_up() else { continue };
        let arguments = source.arguments(&text).map_err(|error| source.locate(error))?;
        let place = options.partition_point(|(earlier, _)| *earlier < source);
        options.splice(place..place, arguments.into_iter().map(|argument| (source, argument)));
    }
    Ok(options)
}

/// Replaces each `@file` by its words, which are not expanded again.
pub(super) fn expand_argument_files(words: Vec<String>) -> Result<Vec<String>, String> {
    const STOP: &str = "--disable-@files";
    let (mut expanded, mut is_stopped) = (Vec::new(), false);
    for word in words {
        let start = expanded.len();
        match word.strip_prefix('@').filter(|rest| !is_stopped && !rest.is_empty()) {
            Some(escaped) if escaped.starts_with('@') => expanded.push(escaped.to_owned()),
            Some(path) => expanded.extend(words::of_argument_file(&read(path)?)),
            None => expanded.push(word),
        }
        is_stopped |= expanded[start..].iter().any(|word| word == STOP);
    }
    expanded.retain(|word| word != STOP);
    Ok(expanded)
}

fn read(path: &str) -> Result<String, String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(FILE_LIMIT + 1).read_to_end(&mut bytes));
    if read.map_err(|error| format!("{path} cannot be read: {error}"))? as u64 > FILE_LIMIT {
        return Err(format!("{path} is too large for a file of options: the limit is {} MiB", FILE_LIMIT >> 20));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
