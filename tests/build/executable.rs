use std::os::unix::fs::{PermissionsExt, symlink};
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
fn linking_it_takes_no_program_but_lld() {
    let project = Project::new().with("tools/nothing", "");
    let lld = which::which("ld.lld-22").or_else(|_| which::which("ld.lld")).unwrap();
    symlink(lld, project.path("tools/ld.lld")).unwrap();
    for arguments in ["app.jar", "app.jar --static"] {
        run(project.command(arguments).env("PATH", project.path("tools")), BUILD_LIMIT).expect_success();
        run(&mut Command::new(project.path("app")), RUN_LIMIT).expect_success();
    }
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
    let versions = headers.split("@GLIBC_2.").skip(1).filter_map(|rest| rest.split(['.', ' ']).next()?.parse().ok());
    assert_eq!(versions.max(), Some(28), "{headers}");
    let imports: Vec<_> = lines_with(" UND ").filter(|line| line.contains("GLOBAL")).collect();
    assert!(!imports.is_empty() && imports.iter().all(|line| line.contains("@GLIBC_2.")), "{headers}");
    let c_library = ["[libc.", "[libm.", "[libdl.", "[libpthread.", "[ld-linux"];
    assert!(lines_with("(NEEDED)").all(|line| c_library.iter().any(|name| line.contains(name))), "{headers}");
}
