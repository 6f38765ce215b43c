//! Seeded random inputs, on which jaot must agree with the reference JVM. `JAOT_SEEDS=100..200` picks other seeds.

#[path = "../support/mod.rs"]
mod support;

use std::env;
use std::fs;
use std::ops::Range;
use std::process::Command;

use tempfile::TempDir;

use support::jaot::Executable;
use support::jdk;
use support::process::{BUILD_LIMIT, run};

const METHODS_PER_PROGRAM: &str = "100";
const MUTANTS_PER_SEED: &str = "2000";

fn seeds() -> Range<u64> {
    let Ok(text) = env::var("JAOT_SEEDS") else { return 0..2 };
    let bounds = text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    bounds.expect("JAOT_SEEDS is a range such as 100..200")
}

/// The classes of `tests/differential/java`.
fn tools() -> TempDir {
    let classes = support::scratch();
    jdk::javac(&support::repository().join("tests/differential/java"), classes.path());
    classes
}

fn output(command: &mut Command) -> String {
    run(command, BUILD_LIMIT).expect_success().stdout
}

#[track_caller]
fn assert_agrees(what: &str, ours: &str, reference: &str) {
    let differing = ours.lines().zip(reference.lines()).filter(|(ours, theirs)| ours != theirs);
    let differing: Vec<_> = differing.take(10).collect();
    assert!(ours == reference, "{what} differs from the JVM, whose line is the second of each pair: {differing:#?}");
}

#[test]
fn generated_programs_compute_what_they_do_on_the_jvm() {
    let (tools, program) = (tools(), support::scratch());
    let class_path = format!("{}:{}", program.path().display(), tools.path().display());
    let build = ["--class-path", &class_path, "--main-class", "Generated"];
    let java = || {
        let mut java = jdk::tool("java");
        java.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", &class_path]);
        java
    };
    for seed in seeds() {
        output(java().args(["Generator", &seed.to_string(), METHODS_PER_PROGRAM]).arg(program.path()));
        let reference = output(java().arg("Generated"));
        for (mode, executable) in
            [("interpreted", Executable::interpreted(build)), ("compiled", Executable::compiled(build))]
        {
            assert_agrees(&format!("seed {seed}, {mode},"), &output(&mut executable.command()), &reference);
        }
    }
}

#[test]
fn damaged_classes_are_rejected_exactly_when_the_jvm_rejects_them() {
    let tools = tools();
    let class_path = tools.path().display().to_string();
    let executable = Executable::interpreted(["--class-path", &class_path, "--main-class", "Mutants"]);
    // Before version 50 there are no stack maps, and types are inferred.
    let mut old = fs::read(tools.path().join("Shapes$Keeping.class")).expect("it was just compiled");
    old[7] = 49;
    support::write(&tools.path().join("Old.class"), old);
    let specimens = ["Specimen", "Specimen", "Specimen", "Old"].map(|name| tools.path().join(format!("{name}.class")));
    for seed in seeds() {
        let judge =
            |command: &mut Command| output(command.args([&seed.to_string(), MUTANTS_PER_SEED]).args(&specimens));
        let reference = judge(jdk::tool("java").args(["-cp", &class_path, "Mutants"]));
        assert!(reference.contains("accepted") && reference.contains("rejected"));
        assert_agrees(&format!("seed {seed}"), &judge(&mut executable.command()), &reference);
    }
}
