use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::project::Project;
use crate::support::process::{BUILD_LIMIT, RUN_LIMIT, run};

#[test]
fn its_bytes_depend_only_on_the_inputs() {
    let [first, second] = [(); 2].map(|()| {
        let project = Project::new().with_classes();
        // The dates of a folder's files are inputs too.
        let mut build = project.command("--class-path classes:app.jar --main-class Plain");
        run(build.env("SOURCE_DATE_EPOCH", "1700000000"), BUILD_LIMIT).expect_success();
        project.read("plain")
    });
    assert!(first == second);
}

#[test]
fn earlier_outputs_in_a_class_folder_are_not_inputs() {
    let project = Project::new().with_classes();
    let [first, second] = [(); 2].map(|()| {
        project.builds("--class-path classes --main-class Plain -o classes/app --report");
        project.read("classes/app")
    });
    assert!(first == second);
}

#[test]
fn its_symbols_name_functions_and_no_local_data() {
    let project = Project::new();
    run(&mut project.jaot("build app.jar"), BUILD_LIMIT).expect_success();
    let listed = run(Command::new("nm").arg("--demangle").arg(project.path("app")), RUN_LIMIT).expect_success();
    assert_eq!(listed.stderr, "");
    for function in [" t java.lang.Thread.exit\n", " t jaot_rt::launch::"] {
        assert!(listed.stdout.contains(function), "{function}");
    }
    assert!(!listed.stdout.contains("GCC_except_table"));
}

#[test]
fn it_is_position_independent_and_needs_only_the_c_library() {
    let project = Project::new();
    project.builds("app.jar");
    assert_ne!(project.path("app").metadata().unwrap().permissions().mode() & 0o100, 0);
    let mut readelf = Command::new("readelf");
    readelf.env("LC_ALL", "C").args(["--wide", "--segments", "--dynamic", "--dyn-syms"]).arg(project.path("app"));
    let headers = run(&mut readelf, RUN_LIMIT).expect_success().stdout;
    let lines_with = |word| headers.lines().filter(move |line| line.contains(word));
    assert!(lines_with("(FLAGS_1)").any(|line| line.contains("PIE")), "{headers}");
    assert!(lines_with("GNU_STACK").any(|line| line.contains(" RW ")), "{headers}");
    assert_eq!(lines_with("_dl_find_object").next(), None, "glibc 2.34 lacks it");
    let c_library = ["[libc.", "[libm.", "[ld-linux"];
    assert!(lines_with("(NEEDED)").all(|line| c_library.iter().any(|name| line.contains(name))), "{headers}");
}
