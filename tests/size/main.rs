//! What an executable carries: by default, and with `--modules`, `--locales` and `--closed-world`.

#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use tempfile::TempDir;

use support::jaot::{self, Executable};
use support::process::{BUILD_LIMIT, Outcome, RUN_LIMIT, run};
use support::{jdk, repository, scratch};

/// A folder for each program, since all of a class path has a say in what is carried.
fn classes(main_class: &str) -> PathBuf {
    static FOLDERS: LazyLock<TempDir> = LazyLock::new(|| {
        let (all, folders) = (scratch(), scratch());
        jdk::javac(&repository().join("tests/size/java"), all.path());
        for file in support::entries(all.path()) {
            let class = file.file_stem().unwrap();
            support::write(&folders.path().join(class).join(file.file_name().unwrap()), fs::read(&file).unwrap());
        }
        folders
    });
    FOLDERS.path().join(main_class)
}

fn arguments(main_class: &str, options: &[&str]) -> Vec<String> {
    let class_path = classes(main_class).display().to_string();
    [&["--class-path", &class_path, "--main-class", main_class], options].concat().into_iter().map(Into::into).collect()
}

fn build(main_class: &str, options: &[&str]) -> Executable {
    Executable::compiled(arguments(main_class, options))
}

fn java(main_class: &str, options: &[&str]) -> Command {
    let mut command = jdk::tool("java");
    command.args(options).arg("-cp").arg(classes(main_class)).arg(main_class);
    command
}

fn outcome(mut command: Command, questions: &[&str]) -> Outcome {
    run(command.args(questions), RUN_LIMIT)
}

fn answers(command: Command, questions: &[&str]) -> String {
    outcome(command, questions).expect_success().stdout
}

#[test]
fn hello_world_is_small_and_can_still_fail() {
    let closed: [(&[&str], u64); 2] =
        [(&["--closed-world"], 14_000_000), (&["--closed-world", "--no-jit"], 12_000_000)];
    for (options, limit) in [(&[][..], 28_000_000)].into_iter().chain(closed) {
        let executable = build("Hello", options);
        let size = fs::metadata(executable.path()).unwrap().len();
        assert!(size <= limit, "with {options:?} it takes {size} bytes");
        let [ours, theirs] = [executable.command(), java("Hello", &[])].map(|it| outcome(it, &["too far"]));
        assert_eq!((ours.stdout, ours.stderr), (theirs.stdout, theirs.stderr));
    }
}

#[test]
fn a_program_that_loads_classes_by_name_gets_the_modules_that_it_does_not_name() {
    let questions = ["sql", "class=java.beans.SimpleBeanInfo", "class=javax.naming.CompositeName", "locale=ja-JP"];
    assert_eq!(answers(build("Probe", &[]).command(), &questions), answers(java("Probe", &[]), &questions));
}

#[test]
fn a_program_that_names_no_tool_carries_none() {
    let modules = answers(build("Probe", &[]).command(), &["modules"]);
    assert!(modules.contains("java.compiler") && !modules.contains("jdk.compiler"), "{modules}");
}

#[test]
fn services_have_the_providers_that_they_have_on_the_jvm() {
    for main_class in ["Tools", "Remote", "SystemCompiler"] {
        let executable = Executable::interpreted(arguments(main_class, &[]));
        assert_eq!(answers(executable.command(), &[]), answers(java(main_class, &[]), &[]));
    }
}

#[test]
fn javac_can_check_comments_but_only_javadoc_brings_the_files_of_its_pages() {
    let folder = scratch();
    let source = folder.path().join("Sample.java");
    support::write(&source, "/** A <b>sample. */\npublic class Sample {}\n");
    let check = |command| outcome(command, &["-Xdoclint:html", source.to_str().unwrap()]);
    let javac = Executable::interpreted(["--main-class", "com.sun.tools.javac.Main"]);
    let expected = check(jdk::tool("javac"));
    assert!(expected.stderr.contains("element not closed: b"), "{}", expected.stderr);
    assert_eq!(check(javac.command()), expected);

    let size = |executable: Executable| fs::metadata(executable.path()).unwrap().len();
    let javadoc = Executable::interpreted(["--main-class", "jdk.javadoc.internal.tool.Main"]);
    assert!(size(javadoc) > size(javac) + 3_000_000);
}

#[test]
fn named_modules_are_carried_whole_and_others_are_absent() {
    let modules = "java.logging,java.prefs";
    let (executable, limited) =
        (build("Probe", &["--modules", modules]), || java("Probe", &["--limit-modules", modules]));
    let questions = ["modules", "files=java.logging", "files=java.base/java/util", "locale=de"];
    assert_eq!(answers(executable.command(), &questions), answers(limited(), &questions));

    let complaint = outcome(executable.command(), &["sql"]).stderr;
    assert!(outcome(limited(), &["sql"]).stderr.contains("NoClassDefFoundError: java/sql/Date"));
    assert!(
        complaint.contains("NoClassDefFoundError: java/sql/Date (this executable lacks the module java.sql"),
        "{complaint}"
    );
}

#[test]
fn named_languages_are_carried_with_their_regions_and_parents() {
    let executable = build("Probe", &["--modules", "jdk.localedata", "--locales", "de-AT,nb"]);
    let questions = ["locale=de", "locale=de-CH", "locale=nb-NO", "locale=en-US"];
    assert_eq!(answers(executable.command(), &questions), answers(java("Probe", &[]), &questions));
    // Any other is like a language that the JDK does not know.
    assert_eq!(answers(executable.command(), &["locale=fr"]), answers(java("Probe", &[]), &["locale=qq"]));
    let languages = answers(executable.command(), &["languages"]);
    assert!(languages.contains("de") && !languages.contains("fr"), "{languages}");
}

#[test]
fn a_closed_world_names_what_it_lacks_and_keeps_what_it_is_told_to() {
    let questions = ["sql", "locale=fr", "class=java.util.concurrent.Phaser"];
    let closed = build("Probe", &["--closed-world"]);
    assert_eq!(answers(closed.command(), &questions[..2]), answers(java("Probe", &[]), &questions[..2]));
    let complaint = outcome(closed.command(), &questions).stderr;
    assert!(complaint.contains("NoClassDefFoundError: java.util.concurrent.Phaser was left out"), "{complaint}");
    assert!(complaint.contains("--keep 'java.util.concurrent.Phaser'"), "{complaint}");

    let kept = build("Probe", &["--closed-world", "--keep", "java.util.concurrent.Phaser"]);
    assert_eq!(answers(kept.command(), &questions), answers(java("Probe", &[]), &questions));
}

#[test]
fn a_name_that_means_nothing_is_refused() {
    for (option, name) in [("--modules", "java.bass"), ("--locales", "qq"), ("--keep", "nowhere.**")] {
        let folder = scratch();
        let outcome = run(
            jaot::command().current_dir(&folder).arg("build").args(arguments("Hello", &[option, name])),
            BUILD_LIMIT,
        );
        assert_eq!(outcome.status.code(), Some(1));
        assert!(outcome.stderr.contains(name) && outcome.stderr.contains(option), "{}", outcome.stderr);
    }
}
