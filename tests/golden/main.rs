//! Golden tests: every program in `tests/programs` and `examples` must do what the reference JVM did.
//!
//! Each program is eight tests, `<group>/<Name>::compiled`, `::interpreted`, `::collecting`, `::quick`, `::sparing`,
//! `::profiled`, `::warming` and `::replacing`. Four of them take most of the time, so only programs that are about the
//! compilers run all four by default. Other programs run one, and have the rest marked as ignored.
//!
//! When goldenfile is told to update its files, those are not listed at all and `::reference` runs `java`
//! instead, so that jaot's own output can never become the expectation. With `RECORD_SEEDS` set, the programs only
//! serve to measure the [`seeds`].

#[path = "../support/mod.rs"]
mod support;

mod jars;
mod program;
mod seeds;

use std::io::Write;
use std::process::{Command, ExitCode};
use std::sync::{Arc, LazyLock};
use std::{env, fs};

use goldenfile::Mint;
use libtest_mimic::{Arguments, Trial};

use program::Program;
use support::heat::{Heat, eager_options};
use support::jaot::Executable;
use support::jdk;
use support::machine::Machine;
use support::process::{Outcome, RUN_LIMIT, run_with_input};

/// The groups whose programs were written to find faults in compiled code.
const ABOUT_COMPILERS: [&str; 3] = ["bytecode/", "compiling/", "optimizer/"];
/// Each needs a build of its own.
const COSTLY: [(&str, Heat); 4] =
    [("quick", Heat::Quick), ("sparing", Heat::Sparing), ("profiled", Heat::Profiled), ("warming", Heat::AtRunTime)];

fn main() -> ExitCode {
    if env::var_os("RECORD_SEEDS").is_some() {
        let programs = Program::all();
        jars::build_missing(&Vec::from_iter(&programs));
        seeds::record(&programs);
        return ExitCode::SUCCESS;
    }
    let arguments = Arguments::from_args();
    let recording = ["UPDATE_GOLDENFILES", "REGENERATE_GOLDENFILES"].iter().any(|name| env::var_os(name).is_some());
    assert!(!recording || !Machine::chosen().is_emulated(), "the reference JVM runs on this machine only");

    let mut trials = Vec::new();
    let mut selected = Vec::new();
    for (position, program) in Program::all().leak().iter().enumerate() {
        let own = if recording { vec![reference_trial(program)] } else { jaot_trials(program, position) };
        if own.iter().any(|trial| !arguments.is_filtered_out(trial)) {
            selected.push(program);
        }
        trials.extend(own);
    }
    if !arguments.list {
        jars::build_missing(&selected);
    }
    libtest_mimic::run(&arguments, trials).exit_code()
}

fn reference_trial(program: &'static Program) -> Trial {
    trial(program, "reference", move || {
        check(program, jdk::tool("java").args(&program.options).arg("-jar").arg(jars::path(program)));
    })
}

/// JVM options reach the compiled program at build time and the interpreted one at run time, to cover both ways.
fn jaot_trials(program: &'static Program, position: usize) -> Vec<Trial> {
    // Built by whichever of its tests runs first, and deleted after the last.
    let compiled = Arc::new(LazyLock::new(move || build(program, Heat::Usual)));
    let [collecting, replacing] = [(); 2].map(|()| Arc::clone(&compiled));
    let mut trials = vec![
        trial(program, "compiled", move || check(program, &mut compiled.command())),
        trial(program, "interpreted", move || compare(program, &run_interpreted(program, ""))),
        trial(program, "collecting", move || check_collecting(program, &collecting)),
        trial(program, "replacing", move || {
            check(program, replacing.command().env("JAOT_OPTIONS", replacing_options(program)))
        }),
    ];
    let runs_all = ABOUT_COMPILERS.iter().any(|group| program.name.starts_with(group));
    trials.extend(COSTLY.into_iter().enumerate().map(|(turn, (mode, heat))| {
        trial(program, mode, move || check_collecting(program, &build(program, heat)))
            .with_ignored_flag(!runs_all && turn != position % COSTLY.len())
    }));
    trials
}

fn build(program: &Program, heat: Heat) -> Executable {
    heat.build(&jars::path(program), &program.options, |instrumented| check(program, instrumented))
}

fn check_collecting(program: &Program, executable: &Executable) {
    let options = format!("-XX:CollectEvery={} -XX:+VerifyHeap", program.collect_every);
    check(program, executable.command().env("JAOT_OPTIONS", options));
}

/// Sampling begins with a collection.
fn replacing_options(program: &Program) -> String {
    format!("{} -XX:CollectEvery={}", eager_options().join(" "), program.collect_every)
}

fn trial(program: &Program, mode: &str, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(format!("{}::{mode}", program.name), move || {
        test();
        Ok(())
    })
}

fn run_interpreted(program: &Program, more_options: &str) -> Outcome {
    // A build refuses a main class that it could not launch.
    let preview = program.options.iter().filter(|option| *option == "--enable-preview");
    let executable = Executable::interpreted(preview.map(Into::into).chain([jars::path(program)]));
    let options = format!("{} {more_options}", program.options.join(" "));
    run(program, executable.command().env("JAOT_OPTIONS", options.trim()))
}

/// Runs the program in an empty folder.
fn run(program: &Program, command: &mut Command) -> Outcome {
    let folder = support::scratch();
    run_with_input(
        command.args(&program.arguments).current_dir(&folder),
        &program.stdin,
        Machine::chosen().patience(RUN_LIMIT),
    )
}

fn check(program: &Program, command: &mut Command) {
    compare(program, &run(program, command));
}

/// Holds what the program did against its golden file.
fn compare(program: &Program, outcome: &Outcome) {
    let expected = program.source.with_extension("expected");
    if Machine::chosen().is_emulated() && !program.changed_by_emulator.is_empty() {
        let recorded = fs::read_to_string(&expected).expect("the program has been recorded");
        let [ours, recorded] = [transcript(outcome), recorded].map(|text| program.without_changed_lines(&text));
        assert_eq!(ours, recorded, "stderr of {}:\n{}", program.name, outcome.stderr);
        return;
    }
    let mut mint = Mint::new(expected.parent().expect("a file has a folder"));
    let mut golden = mint.new_goldenfile(expected.file_name().expect("a file has a name")).expect("a temporary file");
    golden.write_all(transcript(outcome).as_bytes()).expect("a temporary file is writable");

    // The mint compares when it is dropped. A crash explains itself on stderr, which the comparison leaves out.
    if let Err(difference) = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| drop(mint))) {
        eprintln!("stderr of {}:\n{}", program.name, outcome.stderr);
        std::panic::resume_unwind(difference);
    }
}

/// The part of an outcome that is compared. Warnings on stderr are the JVM's own business; an uncaught exception's
/// trace is the program's.
fn transcript(Outcome { status, stdout, stderr }: &Outcome) -> String {
    let trace = if stderr.starts_with("Exception in thread") { format!("--- stderr\n{stderr}") } else { String::new() };
    format!("{stdout}{trace}--- {status}\n")
}
