//! Finding the test programs, and reading the settings in their header comments.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{entries, files_under, repository};

/// Bytes allocated between collections in a `collecting` test, unless the program says otherwise.
const COLLECT_EVERY: u64 = 32 << 10;

pub struct Program {
    /// `<group>/<Name>`.
    pub name: String,
    /// The file of the main class.
    pub source: PathBuf,
    /// JVM options, from `// options:`.
    pub options: Vec<String>,
    /// The arguments of `main`, from `// arguments:`.
    pub arguments: Vec<String>,
    /// Standard input, a line from each `// stdin:`.
    pub stdin: String,
    /// From `// collect-every:`.
    pub collect_every: u64,
    /// How the lines of output start that the emulator changes, each from an `// emulator-changes:`.
    pub changed_by_emulator: Vec<String>,
}

impl Program {
    pub fn all() -> Vec<Self> {
        let mut groups = entries(&repository().join("tests/programs"));
        groups.push(repository().join("examples"));
        let files = groups.iter().flat_map(|group| entries(group));
        files.filter(|path| path.extension().is_some_and(|it| it == "java")).map(Self::read).collect()
    }

    fn read(source: PathBuf) -> Self {
        let text = fs::read_to_string(&source).expect("a program is UTF-8 text");
        let setting = |key: &'static str| {
            let header = text.lines().map_while(|line| line.strip_prefix("// "));
            header.filter_map(move |line| line.strip_prefix(key)).map(str::trim)
        };
        let words = |key| setting(key).flat_map(str::split_whitespace).map(String::from).collect();
        let stem = |path: &Path| path.file_stem().expect("a file has a name").display().to_string();
        Self {
            name: format!("{}/{}", stem(source.parent().expect("a file has a folder")), stem(&source)),
            options: words("options:"),
            arguments: words("arguments:"),
            stdin: setting("stdin:").map(|line| format!("{line}\n")).collect(),
            collect_every: setting("collect-every:")
                .next()
                .map_or(COLLECT_EVERY, |bytes| bytes.parse().expect("collect-every is a number of bytes")),
            changed_by_emulator: setting("emulator-changes:").map(String::from).collect(),
            source,
        }
    }

    /// The output, with only the start of each line that the emulator changes.
    pub fn without_changed_lines(&self, output: &str) -> Vec<String> {
        let start = |line: &str| self.changed_by_emulator.iter().find(|start| line.starts_with(*start)).cloned();
        output.lines().map(|line| start(line).unwrap_or_else(|| line.into())).collect()
    }

    /// The main source, and everything in the folder of the same name.
    pub fn files(&self) -> Vec<PathBuf> {
        let companions = self.source.with_extension("");
        let mut files = vec![self.source.clone()];
        if companions.is_dir() {
            files.extend(files_under(&companions));
        }
        files
    }
}
