//! The vector API, as the run-time compiler makes instructions of it.

#[path = "../support/mod.rs"]
mod support;

use std::sync::LazyLock;

use tempfile::TempDir;

use support::jaot::Executable;
use support::process::{BUILD_LIMIT, run};
use support::{files_under, heat, jdk, repository, scratch};

const MODULE: &str = "--add-modules=jdk.incubator.vector";

static CLASSES: LazyLock<TempDir> = LazyLock::new(|| {
    let (classes, mut sources) = (scratch(), files_under(&repository().join("tests/vectors")));
    sources.retain(|path| path.extension().is_some_and(|it| it == "java"));
    run(jdk::tool("javac").args([MODULE, "-d"]).arg(classes.path()).args(sources), BUILD_LIMIT).expect_success();
    classes
});

/// The output of `java`, and an executable.
fn prepare(main_class: &str, java_option: &str, arguments: &[&str]) -> (String, Executable) {
    let inputs = [MODULE, "-cp", CLASSES.path().to_str().unwrap()];
    let reference = run(jdk::tool("java").arg(java_option).args(inputs).arg(main_class).args(arguments), BUILD_LIMIT);
    (reference.expect_success().stdout, Executable::compiled([&inputs[..], &["--main-class", main_class]].concat()))
}

#[test]
fn each_operation_gives_what_the_jdks_java_code_does() {
    // A prime, so that each operation and each species get their turns.
    let step = if heat::is_long() { "1" } else { "7" };
    let (expected, executable) = prepare("Operations", "-XX:TieredStopAtLevel=1", &[step]);
    let options = "-Xbatch -XX:CompileThresholdScaling=0.01 -XX:+VerifySSA";
    let actual = run(executable.command().arg(step).env("JAOT_OPTIONS", options), BUILD_LIMIT).expect_success().stdout;
    let different: Vec<_> = actual.lines().zip(expected.lines()).filter(|(one, other)| one != other).collect();
    assert_eq!((different, actual.lines().count()), (Vec::new(), expected.lines().count()));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn hot_loops_allocate_nothing() {
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        let (expected, executable) = prepare("Products", "-Xmx256m", &[]);
        assert_eq!(run(&mut executable.command(), support::process::RUN_LIMIT).expect_success().stdout, expected);
    }
}
