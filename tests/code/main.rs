//! What shapes the compiled code besides the program: the boot snapshot, profiles and the target processor.

#[path = "../support/mod.rs"]
mod support;

mod frames;
mod loops;

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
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
fn a_profile_is_never_wrong() {
    let folder = scratch();
    let profile = folder.path().join("profile");
    let [usual, other] = ["usual", "other"].map(|argument| output(java("Shapes").arg(argument)));
    let instrumented = build("Shapes", &["--instrument".as_ref()]);
    assert_eq!(output(instrumented.command().arg("usual").env("JAOT_PROFILE", &profile)), usual);

    let text = fs::read_to_string(&profile).unwrap();
    assert!(text.lines().any(|line| line.starts_with("receiver") && line.ends_with("\t20000\tShapes$Square")));
    let stale = text.replace("Shapes$Square", "java/lang/String").replace("java/util/ArrayList$Itr", "Gone");
    for text in [text, stale] {
        fs::write(&profile, text).unwrap();
        let optimized = build("Shapes", &["--profile".as_ref(), profile.as_ref()]);
        assert_eq!(output(optimized.command().arg("usual")), usual);
        assert_eq!(output(optimized.command().arg("other")), other);
    }
}

#[test]
fn a_profile_of_the_first_format_is_read() {
    let profile = repository().join("tests/code/format-1.profile");
    let optimized = build("Shapes", &["--profile".as_ref(), profile.as_ref()]);
    assert_eq!(output(optimized.command().arg("other")), output(java("Shapes").arg("other")));
}

#[test]
fn lambdas_keep_the_names_that_stored_profiles_have_for_them() {
    let names = output(&mut build("Listeners", &[]).command());
    let [lambda, reference, repeated] = names.lines().collect::<Vec<_>>()[..] else { panic!("{names}") };
    assert_eq!([lambda, reference], ["Listeners$$Lambda/0x0007", "Listeners$$Lambda/0x000b"]);
    assert_ne!(repeated, reference);
}

#[test]
fn a_file_that_is_no_profile_is_refused() {
    let folder = scratch();
    for (text, cause) in [("PK", "does not start with"), ("jaot profile 1\nblock\tmany\n", "line 2 is malformed")] {
        fs::write(folder.path().join("bad"), text).unwrap();
        let mut command = jaot::command();
        command.current_dir(&folder).arg("build").args(inputs("Shapes")).args(["--profile", "bad"]);
        let outcome = run(&mut command, BUILD_LIMIT);
        assert_eq!(outcome.status.code(), Some(1));
        assert!(outcome.stderr.contains(cause) && outcome.stderr.contains("--instrument"), "{}", outcome.stderr);
    }
}
