//! What an executable does that no recording from the JVM can show: its diagnostics, and how it meets its surroundings.

#[path = "../support/mod.rs"]
mod support;

mod diagnostics;
mod surroundings;

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use support::jaot::Executable;
use support::process::isolated;
use support::{cache_folder, jdk, repository};

/// The folder with the classes of `Subject.java`.
static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
    let classes = cache_folder("running").join("classes");
    jdk::javac(&repository().join("tests/running"), &classes);
    classes
});

/// Runs `Subject`, compiled once for all the tests.
fn subject(action: &str) -> Command {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| {
        let classes = CLASSES.to_str().unwrap();
        let built =
            Executable::compiled(["--enable-native-access=ALL-UNNAMED", "-cp", classes, "--main-class", "Subject"]);
        let path = cache_folder("running").join("subject");
        std::fs::rename(built.path(), &path).unwrap();
        path
    });
    let mut command = isolated(&*PATH);
    command.arg(action);
    command
}

/// The text must have these parts, in this order.
#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    let rest = parts.iter().try_fold(text, |rest, part| Some(rest.split_once(part)?.1));
    assert!(rest.is_some(), "expected {parts:?} in:\n{text}");
}
