//! Options from the environment, and what else `java` does before `main`, compared with `java` as the test runs.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::jaot::Executable;
use crate::support::process::{Outcome, RUN_LIMIT, isolated, run};
use crate::support::{self, cache_folder, jdk, scratch};
use crate::{CLASSES, assert_has};

const TOOL: &str = "JAVA_TOOL_OPTIONS";
const LAUNCHER: &str = "JDK_JAVA_OPTIONS";
const OVERRIDING: &str = "_JAVA_OPTIONS";
const OWN: &str = "JAOT_OPTIONS";

/// Given to the build, and to `java` on its command line.
const COMMAND_LINE: [&str; 2] = ["-Dc=build", "-Dd=build"];

type Variables<'a> = &'a [(&'a str, &'a str)];

/// The classes of `Launched.java`, less one.
static CLASS_PATH: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = cache_folder("running").join("launched");
    for name in ["Launched.class", "Launched$Noting.class"] {
        support::write(&folder.join(name), fs::read(CLASSES.join(name)).unwrap());
    }
    folder
});

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let path = cache_folder("running").join("launched-program");
    fs::rename(Executable::compiled(inputs()).path(), &path).unwrap();
    path
});

fn inputs() -> Vec<&'static str> {
    [&COMMAND_LINE[..], &["-cp", CLASS_PATH.to_str().unwrap(), "--main-class", "Launched"]].concat()
}

fn ask(mut command: Command, variables: Variables, questions: &[&str]) -> Outcome {
    run(command.envs(variables.iter().copied()).args(questions), RUN_LIMIT)
}

fn ours(variables: Variables, questions: &[&str]) -> Outcome {
    ask(isolated(&*PROGRAM), variables, questions)
}

fn theirs(variables: Variables, questions: &[&str]) -> Outcome {
    let mut java = jdk::tool("java");
    java.args(COMMAND_LINE).arg("-cp").arg(&*CLASS_PATH).arg("Launched");
    ask(java, variables, questions)
}

/// Both succeed, and print the same on both streams.
#[track_caller]
fn assert_same(variables: Variables, questions: &[&str]) {
    assert_eq!(ours(variables, questions), theirs(variables, questions).expect_success());
}

fn naming(file: &Path, prefix: &str, contents: &str) -> String {
    support::write(file, contents);
    format!("'{prefix}{}'", file.display())
}

#[test]
fn each_source_overrides_those_before_it() {
    let variables = [
        (TOOL, "-Da=tool -Db=tool -Dc=tool -Dd=tool -Xmx32m"),
        (LAUNCHER, "-Db=launcher -Dc=launcher -Dd=launcher -Xmx64m"),
        (OVERRIDING, "-Dd=overriding"),
    ];
    assert_same(&variables, &["a", "b", "c", "d", "heap", "options"]);
    assert_same(&[(TOOL, ""), (LAUNCHER, " ")], &["options"]);
    let outcome = ours(&[&variables[..], &[(OWN, "-Da=own -Dd=own")]].concat(), &["a", "c", "d"]);
    assert_eq!(outcome.stdout, "a: own\nc: build\nd: own\n");
}

#[test]
fn words_are_quoted_as_for_java() {
    let words = "\t-Da='one \"two\"'\" 3\"\n\x0b'-Db=back\\slash #' -De=\u{a0}x -Df= -D ";
    for variable in [TOOL, LAUNCHER] {
        assert_same(&[(variable, words)], &["a", "b", "e", "f", "options"]);
    }
}

#[test]
fn files_of_options_are_read_as_by_java() {
    let folder = scratch();
    let text = "# comment\r\n-Da=\"x\\ty\\\\z\\q # kept\" -Db=c:\\plain # -Db=no\n\"-De=one \\\n   two\" -Dlost=1#x\n\
                '-Df=open\n--add-opens\njava.base/java.lang=ALL-UNNAMED\x0c-Dg='last'";
    let arguments = naming(&folder.path().join("argument file"), "@", text);
    let flags = naming(&folder.path().join("flags"), "-XX:VMOptionsFile=", "-Dh='a\\t b'\n-Xmx48m\n");
    let questions = ["a", "b", "e", "f", "g", "h", "lost", "opened", "heap", "options"];
    assert_same(&[(LAUNCHER, &arguments), (TOOL, &flags)], &questions);
}

#[test]
fn the_launchers_variable_takes_the_launchers_options() {
    let options =
        "-server -cp /nowhere --class-path=/none --add-opens java.base/java.lang=ALL-UNNAMED --disable-@files";
    let variables = [(LAUNCHER, options), (TOOL, "-Djava.class.path=/nowhere")];
    assert_same(&variables, &["opened", "on the class path", "options"]);
    assert_has(&ours(&[(LAUNCHER, "--show-version")], &["c"]).stdout, &[" 25", "Runtime Environment", "c: build"]);
    assert_has(&ours(&[(LAUNCHER, "-XshowSettings:vm -Xmx64m")], &[]).stderr, &["Max. Heap Size", "64.00M"]);
}

#[test]
fn what_java_refuses_is_refused() {
    let refusals = [
        (TOOL, "-XX:+UseG1GCC", "-XX:+UseG1GCC"),
        (TOOL, "-XX:+PrintNothing", "-XX:+PrintNothing"),
        (TOOL, "-XX:UseG1GC", "-XX:+UseG1GC"),
        (TOOL, "-XX:+MaxGCPauseMillis", "<number>"),
        (TOOL, "-XX:+IgnoreUnrecognizedVMOptions -XX:MaxMetaspaceSize=much", "<number>"),
        (TOOL, "-XX:+IgnoreUnrecognizedVMOptions -Xmz1g -XX:-IgnoreUnrecognizedVMOptions", "-Xmz1g"),
        (TOOL, "-Xms1gb", "needs a size"),
        (TOOL, "-Xms64m -Xmx32m", "lower -Xms"),
        (TOOL, "-Da='open", "not closed"),
        (TOOL, "--add-opens java.base/java.lang=ALL-UNNAMED", "move it to JDK_JAVA_OPTIONS"),
        (TOOL, "-server", "move it to JDK_JAVA_OPTIONS"),
        (TOOL, "@file", "unknown option @file"),
        (LAUNCHER, "-jar other.jar", "-jar is not allowed"),
        (LAUNCHER, "--version", "--version is not allowed"),
        (LAUNCHER, "--module=other", "is not allowed"),
        (LAUNCHER, "Other", "\"Other\" is not an option"),
        (LAUNCHER, "@/nowhere", "/nowhere cannot be read"),
    ];
    for (variable, options, complaint) in refusals {
        let outcomes = [ours, theirs].map(|side| side(&[(variable, options)], &["c"]));
        assert!(outcomes.iter().all(|it| it.status.code() == Some(1) && !it.stdout.contains("c: ")), "{outcomes:?}");
        assert_has(&outcomes[0].stderr, &["jaot: ", complaint]);
    }
    assert_has(&ours(&[(LAUNCHER, "@/dev/zero")], &[]).stderr, &["jaot: ", "too large"]);
}

#[test]
fn tuning_options_do_no_harm() {
    for options in [
        "-XX:+ExitOnOutOfMemoryError -XX:MaxDirectMemorySize=10M -Xmx409600K -XX:MaxMetaspaceSize=80000K -Xss1M \
         -XX:ReservedCodeCacheSize=240M -XX:+UnlockDiagnosticVMOptions -XX:+UseG1GC -XX:MaxGCPauseMillis=50",
        "-XX:+UseContainerSupport -Xms16m -Xmn8m -XX:CICompilerCount=2 -XX:+UseParallelGC -XX:GCTimeRatio=4 -Xss0 \
         -XX:InitialRAMPercentage=1.5 -XX:-OmitStackTraceInFastThrow -XX:-HeapDumpOnOutOfMemoryError -Xshare:auto \
         -XX:HeapDumpPath=/tmp -XX:TieredStopAtLevel=1 -Xlog:disable -Xlog:all=off -XX:ActiveProcessorCount=-1",
        "-XX:+UseConcMarkSweepGC -XX:MaxPermSize=1g -Xunknown -unknown -XX:+IgnoreUnrecognizedVMOptions",
    ] {
        assert_same(&[(TOOL, options)], &["processors", "options"]);
    }
}

#[test]
fn every_product_flag_of_the_jvm_is_known() {
    let listing = run(jdk::tool("java").args(["-XX:+PrintFlagsInitial", "-version"]), RUN_LIMIT).stdout;
    let setting = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        _ if !line.contains("product}") => None,
        // Zero stands for a default that HotSpot works out.
        [_, "MaxRAM", ..] => None,
        // It has no default: even with no value it starts a recording, as on the JVM.
        [_, "StartFlightRecording", ..] => None,
        ["bool", name, "=", value, ..] => Some(format!("-XX:{}{name}", if value == "true" { '+' } else { '-' })),
        [_, name, "=", value, ..] => Some(format!("-XX:{name}={}", if value.starts_with('{') { "" } else { value })),
        _ => None,
    };
    let settings: Vec<_> = listing.lines().filter_map(setting).collect();
    assert!(settings.len() > 400, "{listing}");
    assert_eq!(ours(&[(OWN, &settings.join(" "))], &["c"]).expect_success().stdout, "c: build\n");
}

#[test]
fn options_that_a_program_can_notice_are_obeyed() {
    for options in [
        "-XX:MaxHeapSize=40m -XX:ActiveProcessorCount=3 -XX:+DisableExplicitGC",
        "-XX:MaxRAM=1g -XX:MaxRAMPercentage=75 -XX:-ShowCodeDetailsInExceptionMessages",
        "-XX:MaxRAM=200m -XX:MaxRAMPercentage=75 -XX:MinRAMPercentage=40 -XX:-UseContainerSupport",
        "-XX:MaxRAM=1g -Xms512m",
    ] {
        assert_same(&[(TOOL, &format!("-XX:+UseG1GC {options}"))], &["heap", "processors", "collects", "null"]);
    }
    assert_has(&ours(&[(TOOL, "-Xlog:gc")], &["collects"]).stdout, &["[gc] GC(", "Pause Full"]);
}

#[test]
fn a_feature_that_is_lacking_gets_a_warning() {
    for (option, feature) in [
        ("-agentlib:jdwp=hidden", "agents"),
        ("-XX:+HeapDumpBeforeFullGC", "heap dumps"),
        ("-Xlog:class+load:file=hidden", "logs"),
        ("-Djava.lang.Integer.IntegerCache.high=1000", "cache of Integers"),
        ("-Djdk.module.limitmods=java.base", "reserved"),
        ("--add-modules=jdk.jshell", "--modules"),
    ] {
        let outcome = ours(&[(OWN, option)], &["c"]).expect_success();
        assert_has(&outcome.stderr, &["jaot: warning: in JAOT_OPTIONS, ", feature]);
        assert!(outcome.stdout == "c: build\n" && !outcome.stderr.contains("hidden"), "{outcome:?}");
    }
    assert_eq!(ours(&[(OWN, "--add-modules=jdk.jsell")], &["c"]).status.code(), Some(1));
}

#[test]
fn a_missing_agent_ends_the_run() {
    let outcome = ours(&[(OWN, "-javaagent:agent.jar=key=hidden")], &["c"]);
    assert_has(&outcome.stderr, &["the agent agent.jar cannot be read"]);
    assert!(outcome.status.code() == Some(1) && !outcome.stderr.contains("hidden"), "{outcome:?}");
}

const ALL_FOUR: Variables = &[(TOOL, "-Da=1"), (LAUNCHER, "-Db=2"), (OVERRIDING, "-Dc=3"), (OWN, "-Dd=4")];

#[track_caller]
fn assert_reads_no_variable(command: Command) {
    let outcome = ask(command, ALL_FOUR, &["options"]);
    assert_eq!((&*outcome.stdout, &*outcome.stderr), ("options: [-Dc=build, -Dd=build]\n", ""));
}

#[test]
fn a_build_can_opt_out() {
    assert_reads_no_variable(Executable::interpreted([inputs(), vec!["--no-env-options"]].concat()).command());
}

#[test]
fn a_privileged_process_reads_no_variable() {
    let folder = scratch();
    let copy = folder.path().join("copy");
    // Another process writes it, since this one's threads could leave it open in their children.
    run(Command::new("cp").arg(&*PROGRAM).arg(&copy), RUN_LIMIT).expect_success();
    // Root may give a file to any group, and others to one that they are in.
    let groups = run(Command::new("id").arg("-G"), RUN_LIMIT).stdout;
    let mut others = groups.split_whitespace().skip(1).map(|it| it.parse().unwrap()).chain([65534]);
    others.any(|group| chown(&copy, None, Some(group)).is_ok());
    fs::set_permissions(&copy, Permissions::from_mode(0o2750)).unwrap();
    if ask(isolated(&copy), &[], &["privileged"]).expect_success().stdout != "privileged: true\n" {
        return eprintln!("skipped: this user cannot run a set-group-id program here");
    }
    assert_reads_no_variable(isolated(&copy));
    let trusts = |program: &Path| ask(isolated(program), &[("SSL_CERT_FILE", "/dev/null")], &["trusts"]).stdout;
    assert_eq!([trusts(&PROGRAM), trusts(&copy)], ["trusts: false\n", "trusts: true\n"]);
}

#[test]
fn the_system_class_loader_is_asked_for_the_main_class() {
    let variables = [(LAUNCHER, "-Xshare:off -Djava.system.class.loader=Launched$Noting")];
    assert_same(&variables, &["asked", "context"]);
}

#[test]
fn the_launchers_properties_cannot_be_overridden() {
    let variables = [(TOOL, "-Dsun.java.command=x -Djava.vm.specification.version=8 -Djdk.debug=x")];
    assert_same(&variables, &["sun.java.command", "java.vm.specification.version", "jdk.debug", "two words"]);
}

#[test]
fn a_lambda_that_needs_a_missing_class_fails_when_it_is_made() {
    assert_same(&[], &["missing target", "missing parameter"]);
}
