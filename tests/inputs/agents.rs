//! Agents, given to the build, given to a run, or named by the main jar.

use std::path::PathBuf;
use std::sync::LazyLock;

use crate::support::jaot::{self, Executable};
use crate::support::process::{BUILD_LIMIT, Outcome, RUN_LIMIT, run};
use crate::support::{self, jdk};

/// A folder with `app.jar`, `tracer.jar` and the `boot.jar` that it names, and `both.jar`, which is its own agent.
static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let (folder, sources) = (support::cache_folder("agents"), support::repository().join("tests/inputs/agent"));
    let (boot, both) = (folder.join("boot"), folder.join("both"));
    for (name, classes) in [("boot", &boot), ("tracer", &folder.join("tracer")), ("watched", &folder.join("app"))] {
        jdk::javac_against(&boot, &sources.join(name), classes);
        for file in support::files_under(classes).iter().filter(|_| name != "boot") {
            support::write(&both.join(file.strip_prefix(classes).unwrap()), std::fs::read(file).unwrap());
        }
    }
    let pack = |name: &str, manifest: &[&str]| {
        jdk::jar(&folder.join(name), manifest, &folder.join(name).with_extension("jar"))
    };
    pack("boot", &[]);
    pack("app", &["Main-Class: Watched"]);
    pack("tracer", &["Premain-Class: tracer.Tracer", "Boot-Class-Path: boot.jar", "Can-Retransform-Classes: true"]);
    pack("both", &["Main-Class: Watched", "Launcher-Agent-Class: tracer.Tracer", "Boot-Class-Path: boot.jar"]);
    folder
});

/// The JVM's warning is that an agent's boot class path turns off its archive of classes.
fn java(line: &str) -> String {
    let line = format!("-Xshare:off {line}");
    run(jdk::tool("java").current_dir(&*FOLDER).args(line.split(' ')), RUN_LIMIT).expect_success().stdout
}

fn build(line: &str) -> Executable {
    Executable::build(jaot::command().current_dir(&*FOLDER).arg("build").args(line.split(' ')))
}

fn run_with(executable: &Executable, options: &str) -> Outcome {
    run(executable.command().current_dir(&*FOLDER).env("JAOT_OPTIONS", options), RUN_LIMIT)
}

/// How often the report says that a method was interpreted, if it still is.
fn interpreted_calls(report: &str, method: &str) -> Option<u32> {
    report.lines().find(|line| line.contains(method))?.split_whitespace().next()?.parse().ok()
}

#[test]
fn an_agent_of_one_run_sees_each_class_at_its_first_use_and_only_code_that_relies_on_a_changed_one_is_lost() {
    let executable = build("app.jar");
    assert_eq!(run_with(&executable, "").stdout, java("-jar app.jar"));
    for (target, is_inlining_lost) in [("Nothing", false), ("Factor", true)] {
        let agent = format!("-javaagent:tracer.jar={target}");
        let (reference, outcome) =
            (java(&format!("{agent} -jar app.jar")), run_with(&executable, &agent).expect_success());
        assert!(reference.contains("main has begun\nloading Factor") && !reference.contains("Unused"), "{reference}");
        assert_eq!(outcome.stdout, reference);

        let report = run_with(&executable, &format!("{agent} -XX:+ReportInterpreted")).stderr;
        assert_eq!(interpreted_calls(&report, "Inlining.scale"), is_inlining_lost.then_some(500), "{report}");
        assert_eq!(interpreted_calls(&report, "Apart.mix"), None, "{report}");
        assert_eq!(interpreted_calls(&report, "Waiting.add"), None, "{report}");
    }
    let hot =
        "-javaagent:tracer.jar=Factor -XX:CompileThresholdScaling=0.001 -Xbatch -XX:+VerifySSA -XX:CollectEvery=256k";
    assert_eq!(run_with(&executable, hot).expect_success().stdout, java("-javaagent:tracer.jar=Factor -jar app.jar"));

    let mut changing = executable.command();
    changing.current_dir(&*FOLDER).env("JAOT_OPTIONS", "-javaagent:tracer.jar").arg("change");
    let refusals = "can redefine: false, modifiable: false\nredefining is unsupported\nthe class is unmodifiable\n";
    assert!(run(&mut changing, RUN_LIMIT).expect_success().stdout.ends_with(refusals));

    for (agent, message) in [("absent.jar", "the agent absent.jar cannot be read"), ("app.jar", "has no Premain-Class")]
    {
        let outcome = run_with(&executable, &format!("-javaagent:{agent}"));
        assert!(outcome.status.code() == Some(1) && outcome.stderr.contains(message), "{outcome:?}");
    }
}

#[test]
fn an_agent_given_to_the_build_is_carried_with_its_boot_class_path() {
    let executable = build("-javaagent:tracer.jar=Factor app.jar");
    let outcome = run(&mut executable.command(), RUN_LIMIT).expect_success();
    assert_eq!(outcome.stdout, java("-javaagent:tracer.jar=Factor -jar app.jar"));

    let refused = run(
        jaot::command().current_dir(&*FOLDER).args(["build", "-javaagent:boot.jar", "app.jar", "-o", "out"]),
        BUILD_LIMIT,
    );
    assert!(refused.stderr.contains("boot.jar is no agent"), "{refused:?}");
}

#[test]
fn a_jar_can_be_its_own_agent() {
    assert_eq!(run(&mut build("both.jar").command(), RUN_LIMIT).expect_success().stdout, java("-jar both.jar"));
}
