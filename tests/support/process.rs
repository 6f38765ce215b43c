//! Running a command to its end, or to a deadline.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::os::fd::FromRawFd;
use std::process::{Child, Command, ExitStatus};
use std::ptr::{null, null_mut};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

/// How long a Java program may run.
pub const RUN_LIMIT: Duration = Duration::from_secs(120);
/// How long a compiler may run: the first build compiles the JDK's share too.
pub const BUILD_LIMIT: Duration = Duration::from_secs(1200);

const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// What a finished process left behind.
#[derive(Debug, PartialEq, Eq)]
pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Fails the test unless the process exited with code 0.
    #[track_caller]
    pub fn expect_success(self) -> Self {
        assert!(self.status.success(), "{}\n{}{}", self.status, self.stdout, self.stderr);
        self
    }
}

/// A command that inherits nothing from the developer's environment, so that it prints the same everywhere.
pub fn isolated(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs([("PATH", "/usr/bin:/bin"), ("LANG", "C.UTF-8"), ("TZ", "UTC")]);
    command
}

/// Runs a command with empty input. Fails the test if it outlasts `limit`.
#[track_caller]
pub fn run(command: &mut Command, limit: Duration) -> Outcome {
    run_with_input(command, "", limit)
}

/// Runs a command that reads `input`. Fails the test if it outlasts `limit`.
#[track_caller]
pub fn run_with_input(command: &mut Command, input: &str, limit: Duration) -> Outcome {
    // Files, unlike pipes, never fill up and are not held open by a stray grandchild.
    let streams = super::scratch();
    let [stdin, stdout, stderr] = ["stdin", "stdout", "stderr"].map(|name| streams.path().join(name));
    super::write(&stdin, input);
    command.stdin(File::open(&stdin).expect("the file was just written"));
    command.stdout(File::create(&stdout).expect("the scratch folder is writable"));
    command.stderr(File::create(&stderr).expect("the scratch folder is writable"));

    let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let deadline = Instant::now() + limit;
    let mut timed_out = false;
    while child.try_wait().expect("the child is ours").is_none() {
        if Instant::now() > deadline {
            timed_out = true;
            child.kill().expect("the child is ours");
        }
        thread::sleep(POLL_INTERVAL);
    }
    let status = child.wait().expect("the child has ended");

    let [stdout, stderr] = [stdout, stderr]
        .map(|path| String::from_utf8_lossy(&fs::read(path).expect("the file was just written")).into_owned());
    assert!(!timed_out, "{command:?} was still running after {limit:?}\n{stdout}{stderr}");
    Outcome { status, stdout, stderr }
}

/// A terminal: the end that a user sits at, and the program's.
pub fn new_terminal() -> (File, File) {
    let (mut user, mut program) = (0, 0);
    // SAFETY: the pointers are valid or null, and the descriptors are new.
    unsafe {
        assert_eq!(libc::openpty(&mut user, &mut program, null_mut(), null(), null()), 0);
        (File::from_raw_fd(user), File::from_raw_fd(program))
    }
}

/// A process whose output is read as it comes. It is killed when dropped.
pub struct Conversation {
    pub child: Child,
    output: Receiver<u8>,
}

impl Conversation {
    /// `output` is the other end of what the command writes to.
    pub fn start(command: &mut Command, output: impl Read + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || BufReader::new(output).bytes().map_while(Result::ok).try_for_each(|it| sender.send(it)));
        Self { child: command.spawn().expect("the program starts"), output: receiver }
    }

    /// The next output, up to and including `end`.
    #[track_caller]
    pub fn read_until(&mut self, end: &str) -> String {
        let mut bytes = Vec::new();
        while !bytes.ends_with(end.as_bytes()) {
            let next = self.output.recv_timeout(RUN_LIMIT);
            bytes.push(next.unwrap_or_else(|_| panic!("no {end:?} after {:?}", String::from_utf8_lossy(&bytes))));
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

impl Drop for Conversation {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
