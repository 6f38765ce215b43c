//! What shapes the compiled code besides the program: the boot snapshot, profiles and the target processor.

#[path = "../support/mod.rs"]
mod support;

mod fences;
mod frames;
mod inlining;
mod loops;
mod profiles;

use std::collections::HashSet;
use std::ffi::OsStr;
use std::process::Command;
use std::sync::LazyLock;

use tempfile::TempDir;

use support::jaot::{self, Executable};
use support::process::{BUILD_LIMIT, RUN_LIMIT, isolated, run};
use support::{jdk, repository, scratch};

static CLASSES: LazyLock<TempDir> = LazyLock::new(|| {
    let classes = scratch();
    jdk::javac(&repository().join("tests/code"), classes.path());
    classes
});

fn inputs(main_class: &str) -> [&OsStr; 4] {
    ["--class-path".as_ref(), CLASSES.path().as_ref(), "--main-class".as_ref(), main_class.as_ref()]
}

fn build(main_class: &str, options: &[&OsStr]) -> Executable {
    Executable::compiled(inputs(main_class).iter().chain(options))
}

fn java(main_class: &str) -> Command {
    let mut command = jdk::tool("java");
    command.arg("-cp").arg(CLASSES.path()).arg(main_class);
    command
}

/// What `jaot inspect` shows of a method.
fn compiled_form(method: &str, view: &str) -> String {
    let mut inspect = jaot::command();
    inspect.args(["inspect", "--show", view, "--class-path"]).arg(CLASSES.path()).arg(method);
    run(&mut inspect, BUILD_LIMIT).expect_success().stdout
}

fn output(command: &mut Command) -> String {
    run(command, RUN_LIMIT).expect_success().stdout
}

#[test]
fn nothing_of_the_build_is_frozen_into_the_snapshot() {
    let (executable, folder) = (build("Surroundings", &[]), scratch());
    let on_one_processor = |command: Command| {
        let mut pinned = isolated(which::which("taskset").unwrap());
        pinned.args(["--cpu-list", "0"]).arg(command.get_program()).args(command.get_args()).current_dir(&folder);
        let options = "-Dcolour=green -Duser.language=tr";
        pinned.envs([
            ("TZ", "Asia/Tokyo"),
            ("WHERE", "there"),
            ("JAOT_OPTIONS", options),
            ("JAVA_TOOL_OPTIONS", options),
        ]);
        output(&mut pinned)
    };
    assert_eq!(on_one_processor(executable.command()), on_one_processor(java("Surroundings")));

    let orders: HashSet<_> = (0..20).map(|_| output(executable.command().arg("salt"))).collect();
    assert!(orders.len() > 1, "every run has the same salt");
}

#[test]
fn reflection_and_proxies_stay_in_compiled_code() {
    const ROUNDS: u32 = 50_000;
    let expected = output(java("Reflecting").arg(ROUNDS.to_string()));
    let executable = build("Reflecting", &[]);
    let outcome = run(
        executable.command().arg(ROUNDS.to_string()).env("JAOT_OPTIONS", "-Xint -XX:+ReportInterpreted"),
        RUN_LIMIT,
    )
    .expect_success();
    assert_eq!(outcome.stdout, expected);
    let busy = outcome.stderr.lines().filter_map(|row| {
        let [calls, _, method, ..] = row.split_whitespace().collect::<Vec<_>>()[..] else { return None };
        (calls.parse::<u32>().ok()? >= ROUNDS).then_some(method)
    });
    let mut busy: Vec<_> = busy.collect();
    busy.sort_unstable();
    // The one native that the program calls itself shows that natives are counted.
    assert_eq!(busy, ["Reflecting$Target.mix(JD)D", "java/lang/String.intern()Ljava/lang/String;"]);
}
