//! What must not pass between a build and the machine that it runs on.

use std::os::unix::fs::symlink;
use std::path::PathBuf;

use crate::project::{CLASSES, MANIFEST, Project, zip};
use crate::support::jaot::SECRET;
use crate::support::process::{BUILD_LIMIT, RUN_LIMIT, isolated, run};
use crate::support::{files_under, jdk, repository, scratch};

#[test]
fn the_name_of_an_entry_never_becomes_a_path() {
    let project = Project::new().with("work/temporary/.keep", "");
    let absolute = project.path("absolute").display().to_string();
    let names = ["../up", "../../up", "a/../beside", "..\\windows", &absolute, "../Up.class", "../up.jar", "folder/"];
    let inner = zip(&names.map(|name| (name, &b""[..])));
    let own = [(MANIFEST, &b"Main-Class: Plain\n"[..]), ("Plain.class", &CLASSES["Plain"])];
    let project = project.with("work/names.jar", zip(&[&own[..], &names.map(|name| (name, &inner[..]))].concat()));
    let before = files_under(&project.path(""));

    let mut build = project.jaot("build names.jar --report");
    let (work, temporary) = (project.path("work"), project.path("work/temporary"));
    run(build.current_dir(&work).env("TMPDIR", temporary), BUILD_LIMIT).expect_success();
    run(isolated(work.join("names")).current_dir(&work), RUN_LIMIT).expect_success();
    let new: Vec<PathBuf> = files_under(&project.path("")).into_iter().filter(|it| !before.contains(it)).collect();
    assert_eq!(new, ["names", "names.html"].map(|name| work.join(name)));
}

#[test]
fn a_build_runs_no_code_of_the_application() {
    let traces = scratch();
    let source = r#"
        public class Eager implements Runnable {
            static final int[] TABLE = {leave("table")};
            static { leave("initializer"); }
            enum Constant { ONLY; Constant() { leave("enum"); } }
            interface Holder { Object VALUE = "" + leave("interface"); }

            static int leave(String trace) { return new java.io.File("TRACES", trace).mkdir() ? 1 : 0; }
            public static void premain(String options) { leave("agent"); }
            public void run() { leave("service"); }
            public static void main(String[] args) {
                System.out.println(TABLE[0] + " " + Constant.ONLY + " " + Holder.VALUE);
                java.util.ServiceLoader.load(Runnable.class).forEach(Runnable::run);
            }
        }"#;
    let source = source.replace("TRACES", traces.path().to_str().unwrap());
    let project =
        Project::new().with("source/Eager.java", source).with("classes/META-INF/services/java.lang.Runnable", "Eager");
    jdk::javac(&project.path("source"), &project.path("classes"));
    jdk::jar(&project.path("classes"), &["Main-Class: Eager", "Premain-Class: Eager"], &project.path("eager.jar"));

    let count = || traces.path().read_dir().unwrap().count();
    run(&mut project.jaot("build eager.jar"), BUILD_LIMIT).expect_success();
    assert_eq!(count(), 0);
    assert_eq!(run(&mut isolated(project.path("eager")), RUN_LIMIT).expect_success().stdout, "1 ONLY 1\n");
    assert_eq!(count(), 5);
}

#[test]
fn the_executable_holds_nothing_of_the_builders_environment() {
    let elsewhere = Project::new();
    let home = elsewhere.path("").display().to_string();
    let mut build = elsewhere.jaot("build -o app");
    build.arg(elsewhere.path("app.jar")).envs([("HOME", &*home), ("TMPDIR", &home), ("USER", SECRET)]);
    build.envs([("LC_ALL", "tr_TR.UTF-8"), ("TZ", "Asia/Tokyo")]);
    build.envs(["JAOT_OPTIONS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"].map(|name| (name, format!("-Dkey={SECRET}"))));
    run(&mut build, BUILD_LIMIT).expect_success();
    let plain = Project::new();
    run(&mut plain.jaot("build app.jar"), BUILD_LIMIT).expect_success();
    assert!(elsewhere.read("app") == plain.read("app"));

    // What comes from the cache is the same in both, whatever it holds.
    let text = String::from_utf8_lossy(&plain.read("app")).into_owned();
    let real_home = std::env::home_dir().unwrap();
    for private in [SECRET.as_ref(), repository(), jdk::home(), &real_home.join(".cargo"), &real_home.join(".rustup")] {
        assert!(!text.contains(private.to_str().unwrap()), "it holds {}", private.display());
    }
}

#[test]
fn a_key_store_that_is_kept_in_the_jdk_is_not_carried() {
    let project = Project::new().with("jdk/lib/security/keys-of-the-builder.p12", "secret");
    for name in ["release", "conf", "lib/modules", "lib/tzdb.dat", "lib/security/cacerts"] {
        symlink(jdk::home().join(name), project.path("jdk").join(name)).unwrap();
    }
    project.builds("app.jar --jdk jdk");
    let text = String::from_utf8_lossy(&project.read("app")).into_owned();
    assert!(text.contains("/jdk/lib/security/cacerts") && !text.contains("keys-of-the-builder"));
}
