//! The programs of `Scarcity.java` must get the exceptions that they get from `java`.

use std::fs::{self, File};
use std::io::{self, pipe};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use crate::support::process::{Conversation, RUN_LIMIT, run};
use crate::support::scratch;
use crate::{Platform, compare, send_signal};

/// `prepare` runs in the child, before the program does, and gives the result of a system call.
fn report_after(platform: Platform, program: &str, prepare: fn() -> libc::c_int) -> String {
    let (folder, mut command) = (scratch(), platform.command(program));
    // SAFETY: each caller only makes system calls.
    unsafe { command.pre_exec(move || if prepare() < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }) };
    run(command.current_dir(&folder), RUN_LIMIT).expect_success().stderr
}

#[test]
fn a_closed_pipe_is_an_exception_and_not_a_signal() {
    fn write_to_nobody() -> libc::c_int {
        let mut ends = [0; 2];
        // SAFETY: there is room for two descriptors. The reading end is closed when the program starts.
        unsafe { libc::pipe2(ends.as_mut_ptr(), libc::O_CLOEXEC).min(libc::dup2(ends[1], libc::STDOUT_FILENO)) }
    }
    compare("Broken pipe", |platform| report_after(platform, "readers", write_to_nobody));
}

#[test]
fn no_file_takes_the_place_of_a_closed_standard_stream() {
    // SAFETY: touches no memory.
    compare("file: x\n", |platform| report_after(platform, "streams", || unsafe { libc::close(libc::STDOUT_FILENO) }));
}

#[test]
fn exhausted_descriptors() {
    // SAFETY: the call reads one limit.
    let limit = || unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur: 64, rlim_max: 64 }) };
    compare("Too many open files", |platform| report_after(platform, "descriptors", limit));
}

#[test]
fn exhausted_threads_leave_a_thread_dump_possible() {
    compare("unable to create native thread", |platform| {
        let (folder, (reader, writer)) = (scratch(), pipe().unwrap());
        let (mut command, report) = (platform.command("threads"), folder.path().join("report"));
        command.stdin(Stdio::piped()).stdout(writer).stderr(File::create(&report).unwrap());
        let mut program = Conversation::start(&mut command, reader);
        drop(command);
        program.read_until("exhausted\n");
        send_signal(&program.child, libc::SIGQUIT);
        program.read_until("Scarcity.threads(");
        drop(program.child.stdin.take());
        assert!(program.child.wait().unwrap().success());
        fs::read_to_string(report).unwrap()
    });
}
