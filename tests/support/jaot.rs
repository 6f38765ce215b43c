//! The `jaot` command under test, and the executables that it makes.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Once;

use tempfile::TempDir;

use super::process::{BUILD_LIMIT, Outcome, isolated, run};
use super::{cache_folder, jdk, scratch};

/// `jaot`, pointed at the reference JDK and at a cache of the tests' own.
pub fn command() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_jaot"));
    command.env("JAVA_HOME", jdk::home()).env("JAOT_CACHE", cache_folder("jaot-cache")).env_remove("JAOT_OPTIONS");
    command
}

/// A built program. It is large, so it is deleted when dropped.
pub struct Executable {
    folder: TempDir,
}

impl Executable {
    /// Runs `jaot build` with these arguments. Fails the test if the build fails.
    pub fn compiled(arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        static FIRST_BUILD: Once = Once::new();
        Self::build(command().arg("build").args(arguments), &FIRST_BUILD)
    }

    /// Runs `jaot build --interpret` with these arguments. Fails the test if the build fails.
    pub fn interpreted(arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        static FIRST_BUILD: Once = Once::new();
        Self::build(command().args(["build", "--interpret"]).args(arguments), &FIRST_BUILD)
    }

    /// The first build of a kind fills the cache, so the others wait for it instead of repeating its work.
    fn build(command: &mut Command, first_build: &Once) -> Self {
        let executable = Self { folder: scratch() };
        command.arg("-o").arg(executable.path());
        let mut outcome: Option<Outcome> = None;
        first_build.call_once(|| outcome = Some(run(command, BUILD_LIMIT)));
        outcome.unwrap_or_else(|| run(command, BUILD_LIMIT)).expect_success();
        executable
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("app")
    }

    /// A command that runs the program with no JDK in its environment.
    pub fn command(&self) -> Command {
        isolated(self.path())
    }
}
