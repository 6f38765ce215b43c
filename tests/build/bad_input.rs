use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use jaot_abi::processor::Processor;

use crate::project::{CLASSES, MANIFEST, Project, jar_of, zip};
use crate::support::jdk;
use crate::support::process::{BUILD_LIMIT, RUN_LIMIT, run};

#[track_caller]
fn refuses_jar(jar: impl AsRef<[u8]>, cause: &str, cure: &str) {
    Project::new().with("app.jar", jar).refuses("app.jar", cause, cure);
}

fn plain_with(offset: usize, bytes: &[u8]) -> Vec<u8> {
    let mut class = CLASSES["Plain"].clone();
    class[offset..][..bytes.len()].copy_from_slice(bytes);
    class
}

#[test]
fn no_such_file() {
    let project = Project::new();
    project.refuses("gone.jar -o app", "gone.jar (No such file", "check the path");
    project.refuses("-cp app.jar:gone --main-class Plain -o app", "gone (No such file", "check the path");
    project.refuses("-cp gone/* --main-class Plain -o app", "gone/* (No such file", "correct the class path");
}

#[test]
fn not_a_jar() {
    let jar = jar_of(&CLASSES["Plain"]);
    for bytes in [&[][..], b"text", &CLASSES["Plain"], &jar[..jar.len() / 2]] {
        refuses_jar(bytes, "app.jar is not a jar", "give a whole jar");
    }
}

#[test]
fn a_jar_that_java_cannot_open() {
    let with = |offset: usize, byte: u8| {
        let mut jar = jar_of(&CLASSES["Plain"]);
        let record = jar.windows(4).rposition(|it| it == b"PK\x01\x02").unwrap();
        jar[record + offset] = byte;
        jar
    };
    refuses_jar(with(8, 1), "\"Plain.class\" is encrypted", "pack it again");
    refuses_jar(with(10, 12), "\"Plain.class\" is compressed by method 12", "pack it again");
    refuses_jar(with(46, 0xe9), "is not UTF-8", "pack it again");
}

#[test]
fn bad_manifest() {
    let with_manifest = |text: &str| zip(&[(MANIFEST, text.as_bytes()), ("Plain.class", &CLASSES["Plain"])]);
    refuses_jar(zip(&[]), "no manifest with a Main-Class", "--main-class");
    refuses_jar(with_manifest("Main-Class: Plain"), "on a line that ends in a line break", "--main-class");
    refuses_jar(with_manifest(&format!("Class-Path: {}\n", "a".repeat(500))), "longer than 511", "starts with a space");
    refuses_jar(with_manifest("Main-Class:Plain\n"), "bad manifest", "`Name: value`");
    refuses_jar(with_manifest("Main-Class: Plain\nEnable-Native-Access: all\n"), "Enable-Native-Access", "ALL-UNNAMED");
}

#[test]
fn a_missing_agent_is_not_passed_over_in_silence() {
    let manifest = b"Main-Class: Plain\nLauncher-Agent-Class: p.Agent\n";
    let project = Project::new().with("app.jar", zip(&[(MANIFEST, manifest), ("Plain.class", &CLASSES["Plain"])]));
    let warning = run(&mut project.command("app.jar"), BUILD_LIMIT).expect_success().stderr;
    assert!(warning.starts_with("warning: the agent \"p.Agent\" is not on the class path"), "{warning}");
}

#[test]
fn no_main_class() {
    let project = Project::new().with("classes/TryInheritedStatic.class", &CLASSES["TryInheritedStatic"]);
    project.refuses("--class-path app.jar -o app", "no main class", "--main-class");
    project.refuses("app.jar --main-class p.Gone", "p.Gone is not on the class path", "check its name");
    project.refuses("-cp classes --main-class TryInheritedStatic -o app", "supertype Plain is not on", "add the jar");
    refuses_jar(jar_of(&CLASSES["TryNone"]), "Plain holds TryNone", "give that name");
}

#[test]
fn no_main_method() {
    let project = Project::new().with_classes();
    project.refuses("-cp classes --main-class TryNone -o app", "TryNone has no main method", "add `void main");
    project.refuses("-cp classes --main-class TryAbstract -o app", "TryAbstract is abstract", "make main static");
}

#[test]
fn builds_exactly_the_classes_that_java_launches() {
    let project = Project::new().with_classes();
    for class in CLASSES.keys().filter(|name| name.starts_with("Try")) {
        let java = run(jdk::tool("java").arg("-cp").arg(project.path("classes")).arg(class), RUN_LIMIT);
        let jaot = run(&mut project.command(&format!("-cp classes --main-class {class} -o app")), BUILD_LIMIT);
        assert_eq!(jaot.status.code(), java.status.code(), "{class}: {jaot:?} {java:?}");
    }
}

#[test]
fn corrupt_or_too_new_main_class() {
    refuses_jar(jar_of(&CLASSES["Plain"][..40]), "Plain is corrupt (truncated", "compile and pack it again");
    refuses_jar(jar_of(&plain_with(0, b"junk")), "Plain is corrupt (incompatible magic", "compile and pack it again");
    refuses_jar(jar_of(&plain_with(6, &[0, 70])), "too new (version 70, for Java 26)", "--release 25");
    refuses_jar(jar_of(&plain_with(4, &[255, 255])), "preview features", "with --enable-preview");
    refuses_jar(jar_of(&plain_with(4, &[255, 255, 0, 65])), "preview features of an earlier Java", "compile it again");

    let mut jar = zip(&[("Plain.class", &CLASSES["Plain"]), (MANIFEST, b"Main-Class: Plain\n")]);
    jar[60..70].fill(0xff);
    refuses_jar(jar, "Plain is corrupt", "compile and pack it again");
}

#[test]
fn other_unusable_classes_are_left_for_run_time() {
    let others = zip(&[("Junk.class", b"junk"), ("New.class", &plain_with(6, &[0, 99]))]);
    Project::new().with("others.jar", others).builds("-cp app.jar:others.jar --main-class Plain");
}

#[test]
fn no_jdk_25() {
    let project = Project::new().with("old/release", "JAVA_VERSION=\"17.0.2\"\n");
    project.refuses("app.jar --jdk old", "--jdk names old, which is a JDK 17", "JDK 25");
    project.refuses("app.jar --jdk .", "which is not a JDK", "JDK 25");
    let cause = "JAVA_HOME names gone, which does not exist";
    project.refuses_command(project.command("app.jar").env("JAVA_HOME", "gone"), cause, "JDK 25");

    let project = project.with("torn/release", "JAVA_VERSION=\"25\"\n").with("torn/lib/modules", "junk");
    project.refuses("app.jar --jdk torn", "lib/modules is damaged", "--jdk");
}

#[test]
fn no_linker_or_a_failing_one() {
    let project = Project::new();
    let tools = project.path("tools");
    fs::create_dir(&tools).unwrap();
    let refuses = |cause, cure| project.refuses_command(project.command("app.jar").env("PATH", &tools), cause, cure);
    refuses("no `ld.lld` on the path", "install lld");
    symlink(which::which("false").unwrap(), tools.join("ld.lld")).unwrap();
    refuses("the linker failed", "LLVM 22");
}

#[test]
fn unusable_output() {
    let project = Project::new().with_classes().with("top.jar", zip(&[(MANIFEST, b"Class-Path: app.jar\n")]));
    for arguments in ["app.jar -o ./app.jar", "top.jar -o app.jar", "-cp classes -o classes/Plain.class"] {
        project.refuses(&format!("{arguments} --main-class Plain"), "would overwrite the input", "-o");
    }
    project.refuses("app.jar -o classes", "not a regular file", "-o");
    project.refuses("app.jar -o gone/app", "cannot write", "-o");
}

#[test]
fn a_full_disk() {
    let project = Project::new().with("full/.keep", "");
    let build = project.command("app.jar -o full/app");
    let mount = "mount -t tmpfs -o size=1m tmpfs full";
    let on_small_disk = |script: &str| {
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", script]).current_dir(project.path(""));
        command.envs(build.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command
    };
    if !on_small_disk(mount).output().is_ok_and(|it| it.status.success()) {
        return eprintln!("skipped, since this machine allows no user namespaces");
    }
    let mut command = on_small_disk(&format!("{mount} && exec \"$0\" \"$@\""));
    command.arg(build.get_program()).args(build.get_args());
    project.refuses_command(&mut command, "full/app (no space left on its disk)", "free some disk space");
}

#[test]
fn unusable_cache() {
    let project = Project::new();
    project.refuses_command(project.command("app.jar").env("JAOT_CACHE", "app.jar"), "the cache", "JAOT_CACHE");
}

#[test]
fn bad_java_option() {
    Project::new().refuses("app.jar -Xmx1GB", "-Xmx1GB needs a size", "512k, 64m or 2g");
}

#[test]
fn a_target_jdk_that_is_not_the_targets() {
    let project = Project::new().with("old/release", "JAVA_VERSION=\"17.0.2\"\n");
    project.refuses("app.jar --target-jdk old", "--target-jdk names old, which is a JDK 17", "JDK 25");
    symlink(jdk::home(), project.path("host")).unwrap();
    let other = Processor::ALL.into_iter().find(|&it| it != Processor::HOST).unwrap();
    let cause = format!("--target-jdk names host, which is for {}", Processor::HOST);
    project.refuses(&format!("app.jar --target {other} --target-jdk host"), &cause, &format!("a JDK for {other}"));
}
