//! The executable as `java.home/bin/java`, or another of the JDK's commands. A program that starts one of those starts the
//! executable under that name, and only then are its arguments read as `java` reads them.

use std::collections::VecDeque;
use std::fs;
use std::sync::LazyLock;

use jaot_abi::options::JavaOption;
use jaot_abi::package::{TOOL_FOLDER, TOOLS};

use super::sources::expand_argument_files;
use crate::fatal;
use crate::os::machine;
use crate::program::run;

const SOURCE_LAUNCHER: &str = "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher";

pub struct CommandLine {
    pub options: Vec<String>,
    pub class_path: String,
    pub target: Target,
    pub arguments: Vec<String>,
}

pub enum Target {
    Class(String),
    Jar(String),
    /// Its name, perhaps with a slash and a class's.
    Module(String),
    /// Nothing is to run once the options have shown what they ask for.
    Nothing,
}

/// `None` if the executable is to run its own main class.
pub fn get() -> Option<&'static CommandLine> {
    static COMMAND_LINE: LazyLock<Option<CommandLine>> = LazyLock::new(|| {
        let tool = str::from_utf8(run::program_name()).ok()?.strip_prefix(TOOL_FOLDER)?;
        let words = run::given_arguments().iter().map(|word| String::from_utf8_lossy(word).into_owned());
        let words = match TOOLS.iter().find(|it| it.0 == tool) {
            Some((_, target)) => for_tool(target, words),
            None => (tool == "java").then(|| words.collect())?,
        };
        if machine::is_privileged() {
            fatal(format!("an executable with special privileges does not run as {tool}"));
        }
        Some(CommandLine::parse(words).unwrap_or_else(|error| fatal(error)))
    });
    COMMAND_LINE.as_ref()
}

/// A tool passes the options that start with `-J` on to `java`.
fn for_tool(target: &str, words: impl Iterator<Item = String>) -> VecDeque<String> {
    let (options, own): (Vec<_>, Vec<_>) = words.partition(|word| word.starts_with("-J"));
    let options = options.iter().map(|option| &option["-J".len()..]);
    options.chain(["--add-modules=ALL-DEFAULT", "-m", target]).map(String::from).chain(own).collect()
}

impl CommandLine {
    fn parse(mut words: VecDeque<String>) -> Result<Self, String> {
        let (mut options, mut class_path, mut is_jar) = (Vec::new(), None, false);
        // How many of the last words have not come from a file.
        let mut unexpanded = words.len();
        let mut next = |words: &mut VecDeque<String>| -> Result<Option<String>, String> {
            while words.len() == unexpanded && unexpanded != 0 {
                unexpanded -= 1;
                let expanded = expand_argument_files(words.pop_front().into_iter().collect())?;
                expanded.into_iter().rev().for_each(|word| words.push_front(word));
            }
            Ok(words.pop_front())
        };
        let target = loop {
            let word = next(&mut words)?.ok_or("java needs a main class, a jar or a module to run")?;
            let mut value = || next(&mut words)?.ok_or_else(|| format!("{word} needs a value"));
            match (word.as_str(), word.split_once('=')) {
                ("-cp" | "-classpath" | "--class-path", _) => class_path = Some(value()?),
                (_, Some(("--class-path", paths) | ("-Djava.class.path", paths))) => class_path = Some(paths.into()),
                ("-jar", _) => is_jar = true,
                ("-m" | "--module", _) => break Target::Module(value()?),
                (_, Some(("--module", module))) => break Target::Module(module.into()),
                ("-version" | "--version", _) => {
                    options.push(if word == "-version" { "-showversion" } else { "--show-version" }.into());
                    break Target::Nothing;
                }
                (flag, _) if flag == "-p" || JavaOption::takes_next(flag) => options.extend([word.clone(), value()?]),
                _ if word.starts_with('-') => options.push(word),
                _ if is_jar => break Target::Jar(word),
                _ if word.ends_with(".java") && fs::exists(&word).unwrap_or(false) => {
                    options.push("--add-modules=ALL-DEFAULT".into());
                    words.push_front(word);
                    break Target::Module(SOURCE_LAUNCHER.into());
                }
                _ => break Target::Class(word),
            }
        };
        let class_path = match (&target, class_path.or_else(|| std::env::var("CLASSPATH").ok())) {
            (Target::Jar(jar), _) => jar.clone(),
            (_, paths) => expand_wildcards(&paths.unwrap_or_default()),
        };
        Ok(Self { options, class_path, target, arguments: words.into() })
    }

    pub fn main_module(&self) -> Option<&str> {
        if let Target::Module(target) = &self.target { target.split('/').next() } else { None }
    }
}

/// Replaces each `folder/*` by the folder's jars. One with none stays as it is.
fn expand_wildcards(class_path: &str) -> String {
    let jars_for = |entry: &str| {
        let folder = entry.strip_suffix('*').filter(|folder| folder.is_empty() || folder.ends_with('/'))?;
        let names =
            fs::read_dir(format!("{folder}.")).ok()?.flatten().filter_map(|it| it.file_name().into_string().ok());
        let jars = names.filter(|name| name.ends_with(".jar") || name.ends_with(".JAR"));
        Some(jars.map(|name| format!("{folder}{name}")).collect::<Vec<_>>()).filter(|jars| !jars.is_empty())
    };
    let entries = class_path.split(':').flat_map(|entry| jars_for(entry).unwrap_or_else(|| vec![entry.into()]));
    entries.collect::<Vec<_>>().join(":")
}
