//! What an executable does that no recording from the JVM can show: its diagnostics, and how it meets its surroundings.

#[path = "../support/mod.rs"]
mod support;

mod compiling;
mod diagnostics;
mod launching;
mod surroundings;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use support::jaot::Executable;
use support::process::isolated;
use support::{assert_has, cache_folder, jdk, repository};

/// The folder with the classes of the programs here.
static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
    let classes = cache_folder("running").join("classes");
    jdk::javac(&repository().join("tests/running"), &classes);
    classes
});

fn build(name: &str, options: &[&str]) -> PathBuf {
    build_main("Subject", name, options)
}

fn build_main(main_class: &str, name: &str, options: &[&str]) -> PathBuf {
    let inputs = ["--enable-native-access=ALL-UNNAMED", "-cp", CLASSES.to_str().unwrap(), "--main-class", main_class];
    let (built, path) = (Executable::compiled([&inputs, options].concat()), cache_folder("running").join(name));
    std::fs::rename(built.path(), &path).unwrap();
    path
}

fn command(program: &Path, action: &str) -> Command {
    let mut command = isolated(program);
    command.arg(action);
    command
}

/// Runs `Subject`, compiled once for all the tests.
fn subject(action: &str) -> Command {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| build("subject", &[]));
    command(&PROGRAM, action)
}

fn static_subject(action: &str) -> Command {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| build("static-subject", &["--static"]));
    command(&PROGRAM, action)
}
