//! A folder in which a test lays out inputs and runs `jaot build`.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Write};
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use tempfile::TempDir;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::support::process::{BUILD_LIMIT, run};
use crate::support::{entries, jaot, jdk, repository, scratch, write};

/// The class files of `Mains.java`, by class name.
pub static CLASSES: LazyLock<BTreeMap<String, Vec<u8>>> = LazyLock::new(|| {
    let classes = scratch();
    jdk::javac(&repository().join("tests/build"), classes.path());
    let read = |path: PathBuf| (path.file_stem().unwrap().to_str().unwrap().into(), fs::read(&path).unwrap());
    entries(classes.path()).into_iter().map(read).collect()
});

pub const MANIFEST: &str = "META-INF/MANIFEST.MF";
const EARLIER_OUTPUT: &[u8] = b"\x7fELF, from an earlier build";

pub fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in entries {
        writer.start_file(name, SimpleFileOptions::DEFAULT.compression_level(Some(1))).unwrap();
        writer.write_all(contents).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// A jar whose main class, `Plain`, has these bytes.
pub fn jar_of(class: &[u8]) -> Vec<u8> {
    zip(&[(MANIFEST, b"Main-Class: Plain\n"), ("Plain.class", class)])
}

/// The output of a command that succeeds without a warning.
#[track_caller]
pub fn says(command: &mut Command) -> String {
    let outcome = run(command, BUILD_LIMIT).expect_success();
    assert_eq!(outcome.stderr, "");
    outcome.stdout
}

/// It starts with a good `app.jar`, and with `app` as an earlier build left it.
pub struct Project(TempDir);

impl Project {
    pub fn new() -> Self {
        Self(scratch()).with("app.jar", jar_of(&CLASSES["Plain"])).with("app", EARLIER_OUTPUT)
    }

    pub fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        write(&self.path(name), contents);
        self
    }

    /// Adds the folder `classes`.
    pub fn with_classes(self) -> Self {
        CLASSES.iter().fold(self, |project, (name, bytes)| project.with(&format!("classes/{name}.class"), bytes))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        self.jaot(&format!("build --interpret {arguments}"))
    }

    pub fn jaot(&self, arguments: &str) -> Command {
        let mut command = jaot::command();
        command.current_dir(&self.0).args(arguments.split(' '));
        command
    }

    #[track_caller]
    pub fn builds(&self, arguments: &str) {
        run(&mut self.command(arguments), BUILD_LIMIT).expect_success();
    }

    #[track_caller]
    pub fn refuses(&self, arguments: &str, cause: &str, cure: &str) {
        self.refuses_command(&mut self.command(arguments), cause, cure);
    }

    /// The build must fail with one message that has the cause and then the cure, and change nothing.
    #[track_caller]
    pub fn refuses_command(&self, command: &mut Command, cause: &str, cure: &str) {
        let before = entries(self.0.path());
        let outcome = run(command, BUILD_LIMIT);
        let message = outcome.stderr.lines().next().unwrap_or_default();
        assert_eq!(outcome.status.code(), Some(1), "{outcome:?}");
        assert!(message.starts_with("error: ") && outcome.stderr.matches("error: ").count() == 1, "{outcome:?}");
        assert!(message.split_once(cause).is_some_and(|(_, rest)| rest.contains(cure)), "{message}");
        assert!(self.read("app") == EARLIER_OUTPUT, "the output changed");
        assert_eq!(entries(self.0.path()), before);
    }
}
