//! The JDK 25 that compiles the test programs and defines their right behaviour.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use super::process::{BUILD_LIMIT, RUN_LIMIT, isolated, run};
use super::{files_under, repository};

/// The JDK's folder: the same one that `make` uses.
pub fn home() -> &'static Path {
    static HOME: LazyLock<PathBuf> = LazyLock::new(|| {
        let found = run(&mut Command::new(repository().join("scripts/find-jdk")), RUN_LIMIT);
        assert!(found.status.success(), "no JDK 25 found: set JAVA_HOME to one, or let `make test` install one");
        found.stdout.trim_end().into()
    });
    &HOME
}

/// One of the JDK's commands, such as `java`.
pub fn tool(name: &str) -> Command {
    isolated(home().join("bin").join(name))
}

/// Compiles every Java file under `sources`, or that one file, into the folder `classes`.
pub fn javac(sources: &Path, classes: &Path) {
    javac_against(classes, sources, classes);
}

/// Like [`javac`], for sources that use the classes in `library`.
pub fn javac_against(library: &Path, sources: &Path, classes: &Path) {
    let files = if sources.is_dir() { files_under(sources) } else { vec![sources.into()] };
    let files = files.into_iter().filter(|path| path.extension().is_some_and(|it| it == "java"));
    let mut javac = tool("javac");
    javac.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-cp"]).arg(library).arg("-d").arg(classes);
    run(javac.args(files), BUILD_LIMIT).expect_success();
}

/// Packs the folder `contents` as a jar. `manifest` holds lines such as `Main-Class: Main`.
pub fn jar(contents: &Path, manifest: &[&str], jar: &Path) {
    let scratch = super::scratch();
    let manifest_file = scratch.path().join("manifest");
    super::write(&manifest_file, manifest.join("\n") + "\n");
    let mut command = tool("jar");
    command.arg("--create").arg("--file").arg(jar).arg("--manifest").arg(manifest_file);
    run(command.arg("-C").arg(contents).arg("."), BUILD_LIMIT).expect_success();
}

/// Compiles `sources` into a jar that can be run.
pub fn program_jar(sources: &Path, main_class: &str, path: &Path) {
    let classes = super::scratch();
    javac(sources, classes.path());
    jar(classes.path(), &[&format!("Main-Class: {main_class}")], path);
}
