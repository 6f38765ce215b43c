//! A few executables for the processor that this machine does not have, run under qemu-user. `make arm64` runs many more.

#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use jaot_abi::processor::Processor;
use object::{Architecture, Object, ObjectSection};
use tempfile::TempDir;

use support::heat::eager_options;
use support::jaot::{self, Executable};
use support::machine::Machine;
use support::process::{BUILD_LIMIT, RUN_LIMIT, run};
use support::{assert_has, jdk, repository, scratch};

const OPTIONS: [&str; 2] = ["--add-exports=java.base/jdk.internal.util=ALL-UNNAMED", "-Xss256k"];
const WITH_C: &str = "c";

static FOLDER: LazyLock<TempDir> = LazyLock::new(scratch);

/// A folder with the classes of one program, since those of another would change what is carried.
fn classes(main_class: &str) -> PathBuf {
    let classes = FOLDER.path().join(main_class);
    jdk::javac(&repository().join(format!("tests/emulated/{main_class}.java")), &classes);
    classes
}

static TOUR: LazyLock<PathBuf> = LazyLock::new(|| classes("Tour"));

fn build_tour(options: &[&str]) -> Executable {
    let mut build = jaot::command();
    build.args(["build", "--main-class", "Tour", "--modules", "jdk.unsupported", "-cp"]).arg(&*TOUR);
    Executable::build_for(Machine::foreign(), build.args(OPTIONS).args(options))
}

fn output(command: &mut Command) -> String {
    run(command.current_dir(&*FOLDER), Machine::foreign().patience(RUN_LIMIT)).expect_success().stdout
}

/// What `java` prints, but for the line that describes the machine.
fn expected_of_tour(machine: Machine, arguments: &[&str]) -> String {
    let reference = output(jdk::tool("java").args(OPTIONS).arg("-cp").arg(&*TOUR).arg("Tour").args(arguments));
    let (own, rest) = reference.split_once('\n').unwrap();
    let names = match machine.processor {
        Processor::X86_64 => "amd64 X64 \"x86_64\"",
        Processor::Aarch64 => "aarch64 AARCH64 \"aarch64\"",
    };
    let page = machine.page.map_or(own.rsplit(' ').next().unwrap().into(), |bytes| bytes.to_string());
    format!("{names} {page}\n{rest}")
}

/// Since version 9, the emulator ignores the option.
fn can_emulate_pages() -> bool {
    output(Machine::foreign().emulator().arg("-h")).contains("set the host page size")
}

#[test]
fn a_program_runs_with_each_size_of_page_and_with_code_that_is_compiled_as_it_runs() {
    let (machine, executable) = (Machine::foreign(), build_tour(&[]));
    let expected = expected_of_tour(machine, &[WITH_C]);
    assert_eq!(output(executable.command().arg(WITH_C)), expected);

    let with_pages = |bytes| {
        let is_possible = bytes <= machine.processor.largest_page() && can_emulate_pages();
        Machine { page: is_possible.then_some(bytes), ..machine }
    };
    let compiling = format!("{} -XX:CollectEvery=4m", eager_options().join(" "));
    for (machine, options) in [(with_pages(16 << 10), ""), (with_pages(64 << 10), &compiling)] {
        let mut command = machine.command(&executable.path());
        assert_eq!(output(command.env("JAOT_OPTIONS", options)), expected_of_tour(machine, &[]));
    }
}

#[test]
fn a_static_executable_with_source_lines_runs_without_the_c_library() {
    let (machine, executable) = (Machine::foreign(), build_tour(&["--static", "-g"]));
    let bytes = fs::read(executable.path()).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let architecture = match machine.processor {
        Processor::X86_64 => Architecture::X86_64,
        Processor::Aarch64 => Architecture::Aarch64,
    };
    assert_eq!(file.architecture(), architecture);
    assert!(file.section_by_name(".interp").is_none());
    let lines = file.section_by_name(".debug_line").unwrap().data().unwrap();
    assert!(memchr::memmem::find(lines, b"Tour.java").is_some());
    assert_eq!(output(machine.emulator().arg(executable.path())), expected_of_tour(machine, &[]));
}

#[test]
fn a_program_that_needs_the_jdks_libraries_is_told_how_to_get_them() {
    let (machine, path) = (Machine::foreign(), FOLDER.path().join("picture"));
    let mut build = jaot::command();
    build.args(["build", "--interpret", "--main-class", "Picture", "--modules", "java.desktop", "-cp"]);
    build.arg(classes("Picture")).args(["--target", machine.processor.target(), "-o"]).arg(&path);
    let warnings = run(&mut build, BUILD_LIMIT).expect_success().stderr;
    assert_has(&warnings, &["warning: Picture uses java.awt.image.", machine.processor.target(), "--target-jdk"]);

    let outcome = run(&mut machine.command(&path), machine.patience(RUN_LIMIT));
    assert_has(&outcome.stderr, &["UnsatisfiedLinkError: no awt: java.desktop needs that", "--target-jdk"]);
    fs::remove_file(path).unwrap();
}
