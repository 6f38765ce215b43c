//! The JDK's own native libraries, which an executable carries.

use std::path::Path;

use crate::Inputs;
use crate::support::bare_root::Root;
use crate::support::jaot::{self, Executable};
use crate::support::process::{BUILD_LIMIT, RUN_LIMIT, isolated, run};
use crate::support::{self, jdk};

const FONT: &str = "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf";

#[test]
fn pictures_and_text_have_the_jvms_pixels_in_a_root_with_no_jdk() {
    let inputs = Inputs::new();
    inputs.classes("pictures", "app");
    let classes = inputs.path("app").display().to_string();
    let reference = run(jdk::tool("java").args(["-cp", &classes, "Pictures"]), RUN_LIMIT).expect_success().stdout;
    assert!(reference.contains("\nDejaVu Sans "), "{reference}");
    let executable = Executable::compiled(["-cp", &classes, "--main-class", "Pictures"]);

    let mut with_display = executable.command();
    with_display.env("DISPLAY", ":7").env("JAOT_OPTIONS", "-XX:+ReportInterpreted -XX:CollectEvery=1m");
    let outcome = run(&mut with_display, RUN_LIMIT).expect_success();
    assert_eq!(outcome.stdout, reference);
    assert!(!outcome.stderr.contains("sun/java2d/marlin/Renderer."), "{}", outcome.stderr);

    let closed = Executable::compiled(["-cp", &classes, "--main-class", "Pictures", "--closed-world"]);
    assert_eq!(run(&mut closed.command(), RUN_LIMIT).expect_success().stdout, reference);

    let system_libraries = Path::new("/usr/lib").join(format!("{}-linux-gnu", std::env::consts::ARCH));
    let (root, fontconfig) = (Root::new(&executable), system_libraries.join("libfontconfig.so.1"));
    root.add_libraries_of(&fontconfig);
    // The JDK's libraries name these parts of the C library, which are empty today.
    let parts = ["libdl.so.2", "libpthread.so.0"].map(|name| system_libraries.join(name));
    parts.iter().chain([&fontconfig, &FONT.into(), &"/etc/fonts/fonts.conf".into()]).for_each(|file| root.add(file));
    assert_eq!(run(&mut root.command(), RUN_LIMIT).expect_success().stdout, reference);
    assert_eq!(support::entries(&root.path("/tmp")), [] as [&Path; 0]);

    root.set_mode("/tmp", 0o777);
    let refused = run(&mut root.command(), RUN_LIMIT);
    assert!(refused.stderr.contains("other users could replace what is written there"), "{refused:?}");
}

#[test]
fn a_static_build_says_that_it_will_lack_them() {
    let inputs = Inputs::new();
    inputs.classes("pictures", "app");
    let mut build = jaot::command();
    build
        .current_dir(inputs.path(""))
        .args("build --static --interpret -cp app --main-class Pictures -o out".split(' '));
    let warning = run(&mut build, BUILD_LIMIT).expect_success().stderr;
    assert!(warning.contains("Pictures uses java.awt.") && warning.contains("--static"), "{warning}");
    let outcome = run(&mut isolated(inputs.path("out")), RUN_LIMIT);
    assert!(outcome.stderr.contains("UnsatisfiedLinkError: no awt: java.desktop needs that"), "{outcome:?}");
}

#[test]
fn a_library_may_be_linked_against_the_jdks() {
    let (inputs, home) = (Inputs::new(), jdk::home());
    inputs.classes("linked", "app");
    let (classes, library) = (inputs.path("app").display().to_string(), inputs.path("liblinked.so"));
    let mut compile = isolated("cc");
    compile.args(["-shared", "-fPIC", "-Wl,-z,now", "-o"]).arg(&library).arg(inputs.path("app/linked.c"));
    compile
        .args(["-I", "include", "-I", "include/linux", "-Llib", "-Llib/server", "-ljava", "-ljvm"])
        .current_dir(home);
    run(&mut compile, BUILD_LIMIT).expect_success();

    let access = "--enable-native-access=ALL-UNNAMED";
    let reference = run(jdk::tool("java").args([access, "-cp", &classes, "Linked"]).arg(&library), RUN_LIMIT);
    assert!(reference.stdout.ends_with("true\n"), "{reference:?}");
    let executable = Executable::interpreted([access, "-cp", &classes, "--main-class", "Linked"]);
    assert_eq!(run(executable.command().arg(&library), RUN_LIMIT), reference);
    let asking = run(executable.command().arg(&library).arg("ask"), RUN_LIMIT);
    assert!(asking.stderr.contains("UnsatisfiedLinkError: a native library has called one of HotSpot's"), "{asking:?}");
}
