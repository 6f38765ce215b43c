//! What tools find under `java.home`.

use crate::Inputs;
use crate::support::jaot::Executable;
use crate::support::jdk;
use crate::support::process::{RUN_LIMIT, run};

#[test]
fn java_and_javac_can_be_started_and_a_compiler_finds_its_files() {
    let inputs = Inputs::new();
    inputs.classes("home/app", "app");
    inputs.classes("home/other", "other");
    inputs.jar("app", &["Main-Class: Home"], "app.jar");
    inputs.jar("other", &["Main-Class: Origin"], "work/other.jar");
    let (jar, work) = (inputs.path("app.jar").display().to_string(), inputs.path("work").display().to_string());
    let arguments = [&work, "-cp", "x", "Worker"];

    let reference =
        run(jdk::tool("java").args(["-Dbuilt=yes", "-jar", &jar]).args(arguments), RUN_LIMIT).expect_success();
    assert!(reference.stdout.contains("null null [] the other jar\nstatus 7\n"), "{}", reference.stdout);
    assert!(reference.stdout.contains("release 21: status 0\nrelease 17: status 1\n"), "{}", reference.stdout);
    let executable = Executable::compiled(["-Dbuilt=yes", &jar]);
    std::fs::remove_file(jar).unwrap();
    assert_eq!(run(executable.command().args(arguments), RUN_LIMIT), reference);
}
