//! The `jaot` command under test, and the executables that it makes.

use std::env;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

use jaot_abi::processor::Processor;
use tempfile::TempDir;

use super::machine::Machine;
use super::process::{BUILD_LIMIT, run};
use super::{cache_folder, jdk, scratch};

/// A value in the environment of every build, and so of those that fill the cache, that no executable may hold.
pub const SECRET: &str = "secret-of-the-builder";

/// The cache that all tests share.
pub fn cache() -> PathBuf {
    cache_folder("jaot-cache")
}

/// `jaot`, pointed at the reference JDK and at the tests' [`cache`]. It verifies the SSA form after every pass.
/// `JAOT_UNDER_TEST` may give the absolute path of another than the one that was built with the tests.
pub fn command() -> Command {
    let mut command = Command::new(env::var_os("JAOT_UNDER_TEST").unwrap_or(env!("CARGO_BIN_EXE_jaot").into()));
    command.env("JAVA_HOME", jdk::home()).env("JAOT_CACHE", cache()).env_remove("JAOT_OPTIONS");
    command.env("JAOT_TEST_SECRET", SECRET).env("JAOT_VERIFY_SSA", "1");
    command
}

/// A built program. It is large, so it is deleted when dropped.
pub struct Executable {
    folder: TempDir,
    machine: Machine,
}

impl Executable {
    /// Runs `jaot build` with these arguments. Fails the test if the build fails.
    pub fn compiled(arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        Self::build(command().arg("build").args(arguments))
    }

    /// Runs `jaot build --interpret` with these arguments. Fails the test if the build fails.
    pub fn interpreted(arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        Self::build(command().args(["build", "--interpret"]).args(arguments))
    }

    /// Runs a `jaot build` that has yet to be told its output. Fails the test if it fails.
    pub fn build(command: &mut Command) -> Self {
        Self::build_for(Machine::chosen(), command)
    }

    /// Like [`Self::build`], whichever machine the environment asks for.
    pub fn build_for(machine: Machine, command: &mut Command) -> Self {
        let executable = Self { folder: scratch(), machine };
        if machine.processor != Processor::HOST {
            command.args(["--target", machine.processor.target()]);
        }
        run(command.arg("-o").arg(executable.path()), BUILD_LIMIT).expect_success();
        executable
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("app")
    }

    /// A command that runs the program with no JDK in its environment.
    pub fn command(&self) -> Command {
        self.machine.command(&self.path())
    }
}
