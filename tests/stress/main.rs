//! Workloads that strain the collector and the memory model. They are brief unless `JAOT_LONG` is set.

#[path = "../support/mod.rs"]
mod support;

mod collector;
mod memory_model;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use support::jaot::Executable;
use support::process::{BUILD_LIMIT, Outcome, isolated, run};
use support::{cache_folder, jdk, repository, scratch};

/// `Stress.java`, compiled once for all the tests by each code generator.
static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| build("optimised", None));
static QUICK_PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| build("quick", Some("--quick")));

fn build(name: &str, option: Option<&str>) -> PathBuf {
    let (classes, path) = (scratch(), cache_folder("stress").join(name));
    jdk::javac(&repository().join("tests/stress/java"), classes.path());
    let arguments = ["-cp", classes.path().to_str().unwrap(), "--main-class", "Stress"];
    fs::rename(Executable::compiled(arguments.into_iter().chain(option)).path(), &path).unwrap();
    path
}

fn is_long() -> bool {
    env::var_os("JAOT_LONG").is_some()
}

fn sized(brief: usize, long: usize) -> usize {
    if is_long() { long } else { brief }
}

/// Fails the test unless the workload, which checks itself, succeeds.
#[track_caller]
fn stress(options: &str, workload: &[&str], size: usize) -> Outcome {
    stress_with(&PROGRAM, options, workload, size)
}

#[track_caller]
fn stress_with(program: &Path, options: &str, workload: &[&str], size: usize) -> Outcome {
    finish(isolated(program).env("JAOT_OPTIONS", options).args(workload).arg(size.to_string()))
}

#[track_caller]
fn finish(command: &mut Command) -> Outcome {
    run(command, BUILD_LIMIT).expect_success()
}
