//! Seeded random inputs, on which jaot must agree with the reference JVM. `JAOT_SEEDS=100..200` picks other seeds.

#[path = "../support/mod.rs"]
mod support;

use std::env;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use support::heat::{Heat, eager_options};
use support::jaot::Executable;
use support::jdk;
use support::machine::Machine;
use support::process::{BUILD_LIMIT, run};

const METHODS_PER_SEED: usize = 100;
/// Starting a JVM costs more than what it does for one seed, so each does this many.
const SEEDS_PER_PROCESS: usize = 20;
const MUTANTS_PER_SEED: usize = 2000;

fn seeds() -> Range<u64> {
    let Ok(text) = env::var("JAOT_SEEDS") else { return 0..2 };
    let bounds = text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    bounds.expect("JAOT_SEEDS is a range such as 100..200")
}

fn batches() -> Vec<Vec<u64>> {
    seeds().collect::<Vec<_>>().chunks(SEEDS_PER_PROCESS).map(<[_]>::to_vec).collect()
}

/// The reference JVM, set up for a short run.
fn java(class_path: &str, main_class: &str) -> Command {
    let mut java = jdk::tool("java");
    java.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", class_path, main_class]);
    java
}

/// The classes of `tests/differential/java`.
fn tools() -> TempDir {
    let classes = support::scratch();
    jdk::javac(&support::repository().join("tests/differential/java"), classes.path());
    classes
}

fn output(command: &mut Command) -> String {
    run(command, Machine::chosen().patience(BUILD_LIMIT)).expect_success().stdout
}

/// Gives the folder of each seed's program.
fn generate(class_path: &str, seeds: &[u64], parent: &Path) -> Vec<PathBuf> {
    let folders: Vec<_> = seeds.iter().map(|seed| parent.join(seed.to_string())).collect();
    output(java(class_path, "Generator").arg(METHODS_PER_SEED.to_string()).args(&folders));
    folders
}

#[track_caller]
fn assert_agrees(what: &str, ours: &str, reference: &str) {
    let differing = ours.lines().zip(reference.lines()).filter(|(ours, theirs)| ours != theirs);
    let differing: Vec<_> = differing.take(10).collect();
    assert!(ours == reference, "{what} differs from the JVM, whose line is the second of each pair: {differing:#?}");
}

/// Calls `check` with each seed, the folder of its program, and what the JVM printed for it.
fn for_each_program(way: &str, class_path: &str, check: impl Fn(u64, &Path, &str)) {
    for seeds in batches() {
        let scratch = support::scratch();
        let folders = generate(class_path, &seeds, scratch.path());
        let reference = output(java(class_path, "Runner").arg(class_path).args(&folders));
        let lines: Vec<_> = reference.split_inclusive('\n').collect();
        assert_eq!(lines.len(), seeds.len() * METHODS_PER_SEED);

        for ((&seed, folder), reference) in seeds.iter().zip(&folders).zip(lines.chunks(METHODS_PER_SEED)) {
            check(seed, folder, &reference.concat());
        }
        println!("{way}: {} methods agree, up to seed {}", lines.len(), seeds[seeds.len() - 1]);
    }
}

#[test]
fn generated_programs_agree_when_interpreted() {
    let tools = tools();
    let class_path = tools.path().display().to_string();
    let interpreter = Executable::interpreted(["--class-path", &class_path, "--main-class", "Runner"]);
    for_each_program("Interpreted", &class_path, |seed, folder, reference| {
        let ours = output(interpreter.command().arg(&class_path).arg(folder));
        assert_agrees(&format!("seed {seed}, interpreted,"), &ours, reference);
    });
}

fn check_programs_at(heat: Heat) {
    let tools = tools();
    for_each_program(&format!("{heat:?}"), &tools.path().display().to_string(), |seed, folder, reference| {
        let jar = folder.with_extension("jar");
        for shape in support::entries(tools.path()).iter().filter(|it| it.to_string_lossy().contains("/Shapes")) {
            fs::copy(shape, folder.join(shape.file_name().expect("a file has a name"))).expect("it can be copied");
        }
        jdk::jar(folder, &["Main-Class: Generated"], &jar);
        let check = |command: &mut Command, options: &str| {
            let ours = output(command.env("JAOT_OPTIONS", options));
            assert_agrees(&format!("seed {seed}, {heat:?} {options},"), &ours, reference);
        };
        let compiled = heat.build(&jar, &[], |instrumented| check(instrumented, ""));
        check(&mut compiled.command(), "");
        check(&mut compiled.command(), "-XX:CollectEvery=4096");
    });
}

#[test]
fn generated_programs_agree_when_compiled() {
    check_programs_at(Heat::Usual);
}

#[test]
fn generated_programs_agree_when_quick() {
    check_programs_at(Heat::Quick);
}

#[test]
fn generated_programs_agree_when_sparing() {
    check_programs_at(Heat::Sparing);
}

#[test]
fn generated_programs_agree_when_profiled() {
    check_programs_at(Heat::Profiled);
}

#[test]
fn generated_programs_agree_when_warming() {
    check_programs_at(Heat::AtRunTime);
}

/// This needs no build for each seed, and so gets through many more. A method is compiled within its first round.
#[test]
fn generated_programs_agree_when_loaded_at_run_time() {
    const ROUNDS: &str = "-Drounds=2";
    let tools = tools();
    let class_path = tools.path().display().to_string();
    let runner = Executable::compiled(["--class-path", &class_path, "--main-class", "Runner", ROUNDS]);
    let options = format!("{} -XX:CompileThresholdScaling=0.001 -XX:+PrintCompilation", eager_options().join(" "));
    for seeds in batches() {
        let scratch = support::scratch();
        let folders = generate(&class_path, &seeds, scratch.path());
        let mut reference = java(&class_path, "Runner");
        let reference = output(reference.env("JDK_JAVA_OPTIONS", ROUNDS).arg(&class_path).args(&folders));
        let logged = output(runner.command().env("JAOT_OPTIONS", &options).arg(&class_path).args(&folders));

        // The log's lines start with the only brackets, and may come in the middle of others.
        let (mut ours, mut rest, mut compiled) = (String::new(), &*logged, 0);
        while let Some((before, after)) = rest.split_once('[') {
            let (line, after) = after.split_once('\n').expect("a line ends");
            compiled +=
                usize::from(line.contains(" Generated.m") && line.contains(")J: ") && line.contains(" bytes, "));
            (ours, rest) = (ours + before, after);
        }
        assert_agrees(&format!("one of the seeds {seeds:?}"), &(ours + rest), &reference);
        let methods = seeds.len() * METHODS_PER_SEED;
        assert!(compiled > methods * 4 / 5, "only {compiled} of {methods} methods were compiled");
        println!(
            "Loaded at run time: {methods} methods agree, with {compiled} compilations of them, up to seed {}",
            seeds[seeds.len() - 1]
        );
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
    for seeds in batches() {
        let arguments = [seeds[0].to_string(), (seeds.len() * MUTANTS_PER_SEED).to_string()];
        let judge = |command: &mut Command| output(command.args(&arguments).args(&specimens));
        let reference = judge(&mut java(&class_path, "Mutants"));
        assert!(reference.contains("accepted") && reference.contains("rejected"));
        assert_agrees(&format!("Mutants {}", arguments.join(" ")), &judge(&mut executable.command()), &reference);
        println!("{} damaged classes agree, up to seed {}", arguments[1], seeds[seeds.len() - 1]);
    }
}
