//! What an operator does with a running executable, with the JDK's own tools. Where the answers can be the same, they
//! are compared with those about `java`.

#[path = "../support/mod.rs"]
mod support;

mod attaching;
mod logs;
mod memory;
mod ports;
mod recording;
mod threads;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use support::jaot::Executable;
use support::process::{Conversation, Outcome, RUN_LIMIT, isolated, run, run_with_input};
use support::{assert_has, cache_folder, jdk, repository, scratch};
use tempfile::TempDir;

static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
    let classes = cache_folder("operating").join("classes");
    jdk::javac(&repository().join("tests/operating"), &classes);
    classes
});

static EXECUTABLE: LazyLock<PathBuf> = LazyLock::new(|| {
    let built = Executable::compiled(inputs());
    let path = cache_folder("operating").join("service");
    std::fs::rename(built.path(), &path).unwrap();
    path
});

fn inputs() -> [&'static str; 4] {
    ["-cp", CLASSES.to_str().unwrap(), "--main-class", "Service"]
}

fn with_options(program: &Path, options: &str) -> Command {
    let mut command = isolated(program);
    command.env("JAOT_OPTIONS", options);
    command
}

fn ours(options: &str) -> Command {
    with_options(&EXECUTABLE, options)
}

fn reference(options: &str) -> Command {
    let mut java = jdk::tool("java");
    java.args(options.split_whitespace()).arg("-cp").arg(&*CLASSES).arg("Service");
    java
}

/// Runs the service in a folder until it has done these tasks.
fn run_through(mut command: Command, folder: &TempDir, tasks: &[&str]) -> Outcome {
    run_with_input(
        command.current_dir(folder),
        &tasks.iter().map(|it| format!("{it}\n")).collect::<String>(),
        RUN_LIMIT,
    )
}

/// `Service`, running in a folder of its own.
struct Service {
    process: Conversation,
    folder: TempDir,
}

impl Service {
    fn start(command: Command) -> Self {
        Self::start_in(scratch(), command)
    }

    fn start_in(folder: TempDir, mut command: Command) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        let mut process =
            Conversation::start(command.current_dir(&folder).stdin(Stdio::piped()).stdout(writer), reader);
        drop(command);
        process.read_until("ready\n");
        Self { process, folder }
    }

    fn id(&self) -> String {
        self.process.child.id().to_string()
    }

    /// Gives what it has printed since its last task.
    fn perform(&mut self, task: &str) -> String {
        writeln!(self.process.child.stdin.as_ref().unwrap(), "{task}").unwrap();
        self.process.read_until("done\n")
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// One of the JDK's tools, with `PID` in its arguments for the service's.
    fn tool(&self, line: &str) -> Outcome {
        run_tool(&self.folder, &line.replace("PID", &self.id()))
    }

    #[track_caller]
    fn jcmd(&self, command: &str) -> String {
        self.tool(&format!("jcmd PID {command}")).expect_success().stdout
    }
}

/// A service that is killed cannot remove its socket.
impl Drop for Service {
    fn drop(&mut self) {
        drop(self.process.child.stdin.take());
        _ = self.process.child.wait();
    }
}

fn run_tool(folder: &TempDir, line: &str) -> Outcome {
    let mut words = line.split(' ');
    let mut tool = jdk::tool(words.next().unwrap());
    run(tool.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"]).args(words).current_dir(folder), RUN_LIMIT)
}
