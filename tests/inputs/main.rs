//! The ways in which a program reaches `jaot build`. Each executable must do what `java` does with the same input,
//! and must still do it when the input is gone.

#[path = "../support/mod.rs"]
mod support;

mod agents;
mod installation;
mod java_home;
mod modules;
mod native_libraries;
mod signed;

use std::fs;
use std::io::{Cursor, Write};
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use tempfile::TempDir;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use support::jaot::Executable;
use support::jdk;
use support::process::{RUN_LIMIT, run};

/// A folder in which a test lays out its jars and classes.
struct Inputs(TempDir);

impl Inputs {
    fn new() -> Self {
        Self(support::scratch())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Copies the fixture `tests/inputs/<fixture>` to `folder`, with its Java files compiled against `app`.
    fn classes(&self, fixture: &str, folder: &str) {
        let sources = support::repository().join("tests/inputs").join(fixture);
        jdk::javac_against(&self.path("app"), &sources, &self.path(folder));
        for file in support::files_under(&sources).iter().filter(|file| file.extension().is_none_or(|it| it != "java"))
        {
            let name = file.strip_prefix(&sources).expect("the file is in the fixture");
            support::write(&self.path(folder).join(name), fs::read(file).expect("the fixture is readable"));
        }
    }

    fn jar(&self, folder: &str, manifest: &[&str], jar: &str) {
        fs::create_dir_all(self.path(jar).with_file_name("")).expect("the folder can be made");
        jdk::jar(&self.path(folder), manifest, &self.path(jar));
    }

    fn check_jar(self, jar: &str) {
        let jar = self.path(jar).display().to_string();
        self.check(&["-jar", &jar], &[&jar]);
    }

    fn check_class_path(self, entries: &[&str], main_class: &str) {
        let entries: Vec<_> = entries.iter().map(|entry| self.path(entry).display().to_string()).collect();
        let class_path = entries.join(":");
        self.check(&["-cp", &class_path, main_class], &["--class-path", &class_path, "--main-class", main_class]);
    }

    fn check(self, java_arguments: &[&str], build_arguments: &[&str]) {
        let reference = run(jdk::tool("java").args(java_arguments), RUN_LIMIT).expect_success();
        let executable = Executable::compiled(build_arguments);
        drop(self);
        assert_eq!(run(&mut executable.command(), RUN_LIMIT), reference);
    }
}

/// The application in the folder `app`, and a library that provides it a service in `library`.
fn application_and_library() -> Inputs {
    let inputs = Inputs::new();
    inputs.classes("app", "app");
    inputs.classes("library", "library");
    inputs
}

#[test]
fn class_folders_with_resources_and_service_files() {
    application_and_library().check_class_path(&["app", "library"], "app.Main");
}

#[test]
fn the_first_entry_of_the_class_path_wins() {
    let inputs = application_and_library();
    inputs.jar("library", &[], "library.jar");
    inputs.check_class_path(&["library.jar", "app"], "app.Main");
}

#[test]
fn manifest_class_path_is_transitive_relative_and_may_name_missing_jars() {
    let inputs = application_and_library();
    inputs.jar("library", &["Class-Path: ../app.jar"], "lib dir/library.jar");
    let manifest =
        ["Main-Class: app.Main", "Class-Path: missing.jar lib%20dir/library.jar", "Implementation-Version: 1.2"];
    inputs.jar("app", &manifest, "app.jar");
    inputs.check_jar("app.jar");
}

#[test]
fn resources_are_found_as_frameworks_look_for_them() {
    let inputs = application_and_library();
    inputs.classes("scanner", "scanner");
    let manifest =
        ["Implementation-Title: scanner", "Implementation-Version: 2", "", "Name: scan/found/", "Sealed: true"];
    inputs.jar("scanner", &manifest, "scanner.jar");
    inputs.jar("library", &["Implementation-Title: library"], "a library.jar");
    inputs.jar("app", &[], "app.jar");
    inputs.check_class_path(&["scanner.jar", "a library.jar", "app.jar"], "scan.Scanner");
}

#[test]
fn classes_that_only_reflection_reaches_are_compiled_if_there_is_a_hint() {
    let inputs = Inputs::new();
    inputs.classes("hints/library", "app");
    inputs.classes("hints/main", "main");
    let class_path = ["main", "app"].map(|folder| inputs.path(folder).display().to_string()).join(":");
    let executable = Executable::compiled(["--class-path", &class_path, "--main-class", "Main"]);

    let hinted = ["Annotated", "Conditional", "Configured", "Imported", "Listed", "OldFormat", "SqlDriver", "Subclass"];
    let others = ["Nullable", "Unhinted", "UnmetCondition"];
    let mut command = executable.command();
    let outcome = run(command.args(hinted).args(others).env("JAOT_OPTIONS", "-Xint -XX:+ReportInterpreted"), RUN_LIMIT);
    let report = outcome.expect_success().stderr;
    let mut interpreted: Vec<_> = report.split("parts/Parts$").skip(1).filter_map(|it| it.split('.').next()).collect();
    interpreted.sort_unstable();
    interpreted.dedup();
    assert_eq!(interpreted, others);
}

#[test]
fn nested_jars_are_compiled_and_right_whatever_their_loader_does() {
    let inputs = Inputs::new();
    inputs.classes("nested/launcher", "outer");
    inputs.classes("nested/program", "program");
    inputs.classes("nested/rival", "rival");
    inputs.jar("program", &[], "outer/lib/program.jar");
    inputs.jar("rival", &[], "rival.jar");
    // Under this name the build cannot take it for a jar.
    fs::copy(inputs.path("rival.jar"), inputs.path("outer/lib/rival")).expect("the jar can be copied");
    inputs.jar("outer", &["Main-Class: Launcher", "Start-Class: program.Program"], "app.jar");
    let executable = Executable::compiled([inputs.path("app.jar")]);

    let (plain, mixed) = ("lib/program.jar", "lib/rival:lib/program.jar");
    for runs in [[plain, mixed], [mixed, plain], [plain, plain], ["program/Discount.class!lib/program.jar", plain]] {
        let reference = run(jdk::tool("java").arg("-jar").arg(inputs.path("app.jar")).args(runs), RUN_LIMIT);
        assert_eq!(run(executable.command().args(runs), RUN_LIMIT), reference.expect_success());
    }
    let is_interpreted = |class_path| {
        let mut command = executable.command();
        let report = run(command.arg(class_path).env("JAOT_OPTIONS", "-Xint -XX:+ReportInterpreted"), RUN_LIMIT).stderr;
        report.contains("program/")
    };
    assert_eq!([plain, mixed].map(is_interpreted), [false, true]);
}

#[test]
fn a_loader_that_runs_compiled_code_of_nested_jars_is_unloaded_when_nothing_needs_it() {
    let inputs = Inputs::new();
    inputs.classes("nested/host", "outer");
    inputs.classes("nested/plugin", "plugin");
    inputs.jar("plugin", &[], "outer/lib/plugin.jar");
    inputs.jar("outer", &["Main-Class: Host", "Start-Class: plugin.Plugin"], "app.jar");
    let executable = Executable::compiled([inputs.path("app.jar")]);

    // Only the first loader of a process adopts the code, so each has a run of its own.
    for hold in ["nothing", "instance", "array", "lambda", "class", "trace", "frame", "suspended"] {
        let reference = run(jdk::tool("java").arg("-jar").arg(inputs.path("app.jar")).arg(hold), RUN_LIMIT);
        let options = "-XX:+VerifyHeap -XX:CollectEvery=256k";
        let outcome = run(executable.command().arg(hold).env("JAOT_OPTIONS", options), RUN_LIMIT).expect_success();
        assert_eq!(outcome.stdout, reference.expect_success().stdout, "{hold}");
    }
    let report = run(executable.command().arg("stay").env("JAOT_OPTIONS", "-Xint -XX:+ReportInterpreted"), RUN_LIMIT);
    assert!(!report.expect_success().stderr.contains("plugin/"));
}

/// A module, with a class of a foreign name and less some that it can do without.
fn awkward_classes() -> Inputs {
    let inputs = Inputs::new();
    inputs.classes("awkward", "classes");
    for optional in ["Optional", "Marker"] {
        fs::remove_file(inputs.path(&format!("classes/awkward/Main${optional}.class"))).expect("it was just compiled");
    }
    inputs
}

impl Inputs {
    /// Packs `others` and then the folder `classes`, storing each. The classes have Zip64 sizes, which the launcher of
    /// `java` cannot read in a manifest.
    fn stored_archive(&self, others: &[(&str, &str)]) -> Vec<u8> {
        let options = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Stored);
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        let mut add = |name: &str, contents: &[u8]| {
            writer.start_file(name, options.large_file(name.ends_with(".class"))).expect("the name is new");
            writer.write_all(contents).expect("memory is writable");
        };
        others.iter().for_each(|(name, text)| add(name, text.as_bytes()));
        for file in support::files_under(&self.path("classes")) {
            let name = file.strip_prefix(self.path("classes")).expect("it is in the folder").display().to_string();
            add(&name, &fs::read(&file).expect("it was just compiled"));
        }
        writer.finish().expect("memory is writable").into_inner()
    }
}

const MANIFEST: (&str, &str) = ("META-INF/MANIFEST.MF", "Main-Class: awkward.Main\n");

#[test]
fn a_jar_may_be_a_script_with_stored_zip64_entries_and_an_untidy_manifest() {
    let inputs = awkward_classes();
    let manifest = "main-CLASS: awkward.\r\n Main \rimplementation-title: un\n tidy\n";
    let archive = inputs.stored_archive(&[(MANIFEST.0, manifest), ("note.txt", "stored")]);
    let jar = "a folder/приложение #1 100%+.jar";
    let script = b"#!/bin/sh\nexec java -jar \"$0\"\n";
    support::write(&inputs.path(jar), [&script[..], &archive].concat());
    inputs.check_jar(jar);
}

#[test]
fn the_last_of_duplicate_entries_counts() {
    let inputs = awkward_classes();
    let twins = [MANIFEST, ("note.txt", "first"), ("NOTE.txt", "last"), ("AWKWARD/Main.class", "hidden")];
    let mut archive = inputs.stored_archive(&twins);
    for name in [&b"NOTE"[..], b"AWKWARD"] {
        while let Some(start) = archive.windows(name.len()).position(|window| window == name) {
            archive[start..][..name.len()].make_ascii_lowercase();
        }
    }
    support::write(&inputs.path("app.jar"), archive);
    inputs.check_jar("app.jar");
}

/// More entries than the end of a plain archive can count, before the classes.
fn crowded_archive(inputs: &Inputs) -> Vec<u8> {
    let names: Vec<_> = (0..=u16::MAX).map(|number| format!("filler/{number}")).collect();
    inputs.stored_archive(&[MANIFEST].into_iter().chain(names.iter().map(|name| (&**name, ""))).collect::<Vec<_>>())
}

#[test]
fn a_jar_may_have_a_zip64_directory() {
    let inputs = awkward_classes();
    support::write(&inputs.path("app.jar"), crowded_archive(&inputs));
    inputs.check_jar("app.jar");
}

#[test]
fn the_count_of_entries_may_have_overflowed_as_old_tools_let_it() {
    const ZIP64_END_AND_LOCATOR: usize = 56 + 20;
    let inputs = awkward_classes();
    let mut archive = crowded_archive(&inputs);
    let mut end = archive.split_off(archive.len() - 22);
    let zip64 = archive.split_off(archive.len() - ZIP64_END_AND_LOCATOR);
    // The low halves of the two counts, and of the directory's size and offset.
    end[8..20].copy_from_slice(&[&zip64[24..26], &zip64[32..34], &zip64[40..44], &zip64[48..52]].concat());
    support::write(&inputs.path("app.jar"), [archive, end].concat());
    inputs.check_jar("app.jar");
}

#[test]
fn a_jar_whose_class_path_is_absolute_keeps_its_entries() {
    let inputs = awkward_classes();
    support::write(&inputs.path("classes/note.txt"), "carried");
    inputs.jar("classes", &["Main-Class: awkward.Main", "Class-Path: /missing/optional.jar"], "app.jar");
    inputs.check_jar("app.jar");
}

#[test]
fn a_folders_files_keep_their_dates_up_to_the_source_date() {
    let (inputs, date) = (Inputs::new(), UNIX_EPOCH + Duration::from_secs(1_700_000_001));
    inputs.classes("dated", "classes");
    fs::File::open(inputs.path("classes/dated/Age.class")).unwrap().set_modified(date).unwrap();
    let mut build = support::jaot::command();
    build.args(["build", "--interpret", "--main-class", "dated.Age", "-cp"]).arg(inputs.path("classes"));
    let clamped = Executable::build(build.env("SOURCE_DATE_EPOCH", "1600000000"));
    assert_eq!(run(&mut clamped.command(), RUN_LIMIT).stdout, "1600000000000\n");
    inputs.check_class_path(&["classes"], "dated.Age");
}

#[test]
fn a_jar_that_must_be_copied_keeps_its_times_and_comments_and_can_be_streamed() {
    let inputs = Inputs::new();
    inputs.classes("dated", "classes");
    let jar = inputs.path("dated.jar");
    run(jdk::tool("java").arg("-cp").arg(inputs.path("classes")).arg("dated.Packer").arg(jar), RUN_LIMIT)
        .expect_success();
    let class_path = ["classes", "dated.jar"].map(|entry| inputs.path(entry).display().to_string()).join(":");
    let build = ["--class-path", &class_path, "--main-class", "dated.Main", "--closed-world"];
    inputs.check(&["-cp", &class_path, "dated.Main"], &build);
}

#[test]
fn classes_of_a_signed_jar_have_their_signers() {
    let inputs = awkward_classes();
    inputs.jar("classes", &[], "lib/signed.jar");
    inputs.use_key("keytool", "-genkeypair -keyalg EC -alias signer -dname CN=Signer");
    inputs.use_key("jarsigner", "lib/signed.jar signer");
    inputs.check_class_path(&["lib/*"], "awkward.Main");
}

#[test]
fn a_method_may_have_nearly_64_kb_of_code() {
    let inputs = Inputs::new();
    let steps: String =
        (0..1_700).map(|step| format!("if (x % 7 == {}) x += a[x & 3]++; else x ^= {step};", step % 7)).collect();
    let body = format!("int[] a = new int[4]; int x = 0; for (int i = 0; i < 9; i++) {{ {steps} }} IO.println(x);");
    support::write(&inputs.path("source/Lengthy.java"), format!("void main() {{ {body} }}"));
    jdk::javac(&inputs.path("source"), &inputs.path("classes"));
    inputs.check_class_path(&["classes"], "Lengthy");
}

/// A jar with a class and a resource for several releases of Java, one of them still to come.
fn versioned_jar(manifest: &[&str]) -> Inputs {
    let inputs = Inputs::new();
    inputs.classes("releases/base", "contents");
    inputs.classes("releases/newer", "contents/META-INF/versions/25");
    for release in ["9", "17", "26"] {
        support::write(&inputs.path(&format!("contents/META-INF/versions/{release}/release.txt")), release);
    }
    inputs.jar("contents", manifest, "app.jar");
    inputs
}

#[test]
fn multi_release_jar_gives_the_newest_version_up_to_25() {
    versioned_jar(&["Main-Class: Main", "Multi-Release: true"]).check_jar("app.jar");
}

#[test]
fn versions_are_ignored_unless_the_manifest_says_multi_release() {
    versioned_jar(&["Main-Class: Main"]).check_jar("app.jar");
}
