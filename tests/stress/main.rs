//! Workloads that strain the collector and the memory model. They are brief unless `JAOT_LONG` is set.

#[path = "../support/mod.rs"]
mod support;

mod collector;
mod memory_model;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use support::heat::{Heat, is_long};
use support::process::{BUILD_LIMIT, Outcome, isolated, run};
use support::{cache_folder, jdk, repository, scratch};

/// `Stress.java`, compiled once for all the tests at each heat.
static PROGRAMS: [OnceLock<PathBuf>; Heat::ALL.len()] = [const { OnceLock::new() }; _];

fn program(heat: Heat) -> &'static Path {
    PROGRAMS[heat as usize].get_or_init(|| {
        let (folder, path) = (scratch(), cache_folder("stress").join(format!("{heat:?}")));
        let jar = folder.path().join("stress.jar");
        jdk::program_jar(&repository().join("tests/stress/java"), "Stress", &jar);
        let train = |instrumented: &mut Command| drop(finish(instrumented.args(["training", "1"])));
        fs::rename(heat.build(&jar, &[], train).path(), &path).unwrap();
        path
    })
}

fn sized(brief: usize, long: usize) -> usize {
    if is_long() { long } else { brief }
}

/// Fails the test unless the workload, which checks itself, succeeds.
#[track_caller]
fn stress(options: &str, workload: &[&str], size: usize) -> Outcome {
    stress_with(program(Heat::Usual), options, workload, size)
}

#[track_caller]
fn stress_with(program: &Path, options: &str, workload: &[&str], size: usize) -> Outcome {
    finish(isolated(program).env("JAOT_OPTIONS", options).args(workload).arg(size.to_string()))
}

#[track_caller]
fn finish(command: &mut Command) -> Outcome {
    run(command, BUILD_LIMIT).expect_success()
}
