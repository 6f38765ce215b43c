//! The module path and the options that go with it, given to the build or to a run.

use std::sync::LazyLock;

use crate::support::jaot::{self, Executable};
use crate::support::process::{BUILD_LIMIT, Outcome, RUN_LIMIT, run};
use crate::support::{self, bare_root, jdk};

/// A folder with `mods`, in which `tax` is exploded and `plain` is automatic, and with the patches and the class path.
static FOLDER: LazyLock<std::path::PathBuf> = LazyLock::new(|| {
    let (folder, sources) = (support::cache_folder("modular"), support::repository().join("tests/inputs/modular"));
    _ = std::fs::remove_dir_all(folder.join("mods"));
    let tool = |name: &str, line: &str| {
        let words = line.split(' ').map(|word| word.replace("SOURCES", sources.to_str().unwrap()));
        run(jdk::tool(name).current_dir(&folder).args(words), BUILD_LIMIT).expect_success();
    };
    let compile = |name: &str, to: &str, options: &str| {
        let files = support::files_under(&sources.join(name)).into_iter().map(|it| it.display().to_string());
        let files: Vec<_> = files.filter(|it| it.ends_with(".java")).collect();
        tool("javac", &format!("-J-XX:TieredStopAtLevel=1 -d {to} {options} {}", files.join(" ")));
    };
    compile("plain", "plain", "-g");
    tool("jar", "-c -f mods/plain-1.5.jar -C plain .");
    compile("stock", "stock", "-g");
    tool(
        "jar",
        "-c -f mods/stock.jar --module-version 2.1 -C stock . -C SOURCES/stock top.txt -C SOURCES/stock stock/inner/notes.txt",
    );
    compile("tax", "mods/tax", "-p mods");
    compile("spare", "mods/spare", "-g");
    compile(
        "app",
        "app",
        "-p mods --add-exports stock/stock.inner=app --add-modules java.sql --add-reads app=java.sql",
    );
    tool("jar", "-c -f mods/app.jar --main-class shop.Main -C app .");
    compile("patch", "patch", "-g");
    tool("jar", "-c -f patch.jar -C patch . -C SOURCES/patch top.txt");
    compile("outside", "outside", "-g");
    compile("base_patch", "base_patch", "--patch-module java.base=SOURCES/base_patch");
    compile("compiler_upgrade", "upgrades/compiler", "-g");
    folder
});

fn java(line: &str) -> Outcome {
    run(jdk::tool("java").current_dir(&*FOLDER).args(line.split(' ')), RUN_LIMIT).expect_success()
}

fn build(line: &str) -> Executable {
    Executable::build(jaot::command().current_dir(&*FOLDER).arg("build").args(line.split(' ')))
}

fn run_with(executable: &Executable, options: &str) -> Outcome {
    run(executable.command().current_dir(&*FOLDER).env("JAOT_OPTIONS", options), RUN_LIMIT)
}

const PLAIN: &str = "-p mods -m app";
const ADJUSTED: &str = "--add-exports stock/stock.inner=app --add-opens stock/stock.api=app --add-reads app=java.sql \
                        --add-modules spare,java.sql --patch-module stock=patch.jar";

#[test]
fn a_modular_program_runs_in_a_root_with_no_jdk_and_takes_more_options_there() {
    let (reference, executable) = (java(PLAIN), build(PLAIN));
    assert!(reference.stdout.contains("frame: stock@2.1/stock.api.Shelf.place"), "{}", reference.stdout);
    assert!(reference.stdout.contains("not exported fails: java.lang.IllegalAccessError"), "{}", reference.stdout);
    assert_eq!(run(&mut bare_root::Root::new(&executable).command(), RUN_LIMIT), reference);
    assert_eq!(run_with(&executable, ADJUSTED), java(&format!("{ADJUSTED} {PLAIN}")));

    let interpreted = run_with(&executable, "-XX:+ReportInterpreted").stderr;
    assert!(!interpreted.contains("tax/Standard") && !interpreted.contains("Resolver"), "{interpreted}");
    let refused = run_with(&executable, "--patch-module java.base=base_patch").stderr;
    assert!(refused.contains("java.base is compiled into this executable"), "{refused}");
}

#[test]
fn options_given_to_the_build_need_no_resolution_at_start() {
    let line = format!("{ADJUSTED} {PLAIN}/shop.Main");
    let (reference, executable) = (java(&line), build(&line));
    assert!(reference.stdout.contains("origin: the patch\n") && reference.stdout.contains("not exported: 19\n"));
    assert_eq!(run_with(&executable, ""), reference);
    assert!(!run_with(&executable, "-XX:+ReportInterpreted").stderr.contains("Resolver"));
    assert_eq!(run_with(&build(&format!("--interpret {line}")), ""), reference);
}

#[test]
fn the_jdks_modules_can_be_patched_and_upgraded() {
    let options = "--patch-module java.base=base_patch --upgrade-module-path upgrades --limit-modules java.sql";
    let line = format!("{options} --add-modules java.compiler,stock,plain,tax {PLAIN}");
    let reference = java(&line);
    assert!(reference.stdout.contains("checksum: true\nupgraded: module java.compiler\n"), "{}", reference.stdout);
    assert_eq!(run_with(&build(&format!("--interpret {line}")), ""), reference);
}

#[test]
fn a_module_hides_its_package_on_the_class_path_whenever_it_is_given() {
    let modules = "-p mods/spare --add-modules spare";
    let hidden = java(&format!("{modules} -cp outside Outside"));
    assert_eq!(hidden.stdout, "the module, named: true\n");
    assert_eq!(run_with(&build(&format!("{modules} -cp outside --main-class Outside")), ""), hidden);

    let plain = build("-cp outside --main-class Outside");
    assert_eq!(run_with(&plain, modules), hidden);
    assert_eq!(run_with(&plain, "-p mods/spare"), java("-p mods/spare -cp outside Outside"));
}

#[test]
fn errors_come_when_building_in_the_words_of_java() {
    for line in ["-p mods/app.jar -m app", "-p mods -m absent", "-p mods -m stock", "-p mods -m app/shop.Absent"] {
        let java = run(jdk::tool("java").current_dir(&*FOLDER).args(line.split(' ')), RUN_LIMIT);
        let built =
            run(jaot::command().current_dir(&*FOLDER).args(["build", "-o", "out"]).args(line.split(' ')), BUILD_LIMIT);
        let words = [java.stdout, java.stderr].concat().replace("Error: ", "").replace(" -m ", " --module ");
        // Which of two missing modules is found first differs from run to run.
        let words = words.lines().last().unwrap().replace("Module plain", "Module stock");
        assert!(built.stderr.replace("Module plain", "Module stock").contains(&words), "{words}: {built:?}");
        assert_eq!(built.status.code(), Some(1));
    }
}
