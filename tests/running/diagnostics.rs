use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use crate::support::process::{Conversation, Outcome, RUN_LIMIT, run};
use crate::support::scratch;
use crate::{assert_has, subject};

#[test]
fn a_crash_prints_the_java_stack() {
    for (action, address, frame) in
        [("crash-in-c", "0x0", "Subject.callWithNull(Subject.java:"), ("crash-in-java", "0x10", "\tat ")]
    {
        let folder = scratch();
        let outcome = run(subject(action).current_dir(&folder), RUN_LIMIT);
        assert_eq!(outcome.status.signal(), Some(libc::SIGSEGV), "{outcome:?}");
        assert_has(
            &outcome.stderr,
            &["SIGSEGV at address ", address, "thread \"main\"", frame, "Subject.main(Subject.java:"],
        );
    }
}

#[test]
fn threads_that_crash_together_leave_one_whole_report() {
    let folder = scratch();
    let outcome = run(subject("crash-together").current_dir(&folder), RUN_LIMIT);
    assert_eq!(outcome.status.signal(), Some(libc::SIGSEGV), "{outcome:?}");
    assert_eq!(outcome.stderr.matches("the process crashed").count(), 1, "{outcome:?}");
    assert_has(&outcome.stderr, &["thread \"one of four\"", "Subject.descend(", "java.lang.Thread.run("]);
}

#[test]
fn a_report_that_nobody_reads_still_ends_in_the_signal_of_the_crash() {
    let (_reader, mut writer) = std::io::pipe().unwrap();
    // SAFETY: this only asks about a descriptor that is open.
    let capacity = unsafe { libc::fcntl(writer.as_raw_fd(), libc::F_GETPIPE_SZ) };
    writer.write_all(&vec![0; capacity as usize]).unwrap();
    let folder = scratch();
    let status = subject("crash-in-java").current_dir(&folder).stderr(writer).status().unwrap();
    assert_eq!(status.signal(), Some(libc::SIGSEGV));
}

#[test]
fn sigquit_prints_every_thread_and_the_program_goes_on() {
    let (reader, writer) = std::io::pipe().unwrap();
    let mut program = Conversation::start(subject("hang").stdin(Stdio::piped()).stdout(writer), reader);
    program.read_until("ready\n");
    // SAFETY: the process is this test's child, and has not been waited for.
    unsafe { libc::kill(program.child.id() as i32, libc::SIGQUIT) };
    let dump = program.read_until("\"latecomer\"") + &program.read_until("\n\n");
    let lock = "(a java.lang.Class for Subject)";
    assert_has(
        &dump,
        &["\"main\" #3 [", "RUNNABLE", "/Native Method)", "Subject.hang(", "- locked", lock, "Subject.main("],
    );
    assert_has(
        &dump,
        &["\"latecomer\"", " daemon ", "BLOCKED", "\tat Subject.enter(Subject.java:", "- waiting to lock", lock],
    );
    assert_has(&dump, &["Continuation.run(", "Mounted virtual thread \"spinner\"", "Subject.spin("]);
    drop(program.child.stdin.take());
    assert!(program.child.wait().unwrap().success());
}

fn with_options(action: &str, options: &str) -> Outcome {
    run(subject(action).env("JAOT_OPTIONS", options), RUN_LIMIT)
}

#[test]
fn verbose_gc_prints_each_collection() {
    assert_eq!(with_options("collect", "").expect_success().stdout, "");
    let log = with_options("collect", "-verbose:gc").expect_success().stdout;
    assert_has(&log, &["s][info][gc] GC(0) Pause ", "Full (System.gc()) ", "M->", "ms\n"]);
}

#[test]
fn the_heap_can_be_a_share_of_memory() {
    let limit = |options| with_options("limit", options).expect_success().stdout.trim().parse::<f64>().unwrap();
    let ratio = limit("-XX:MaxRAMPercentage=25") / limit("-XX:MaxRAMPercentage=10");
    assert!((ratio - 2.5).abs() < 0.01, "{ratio}");
    assert_eq!(limit("-XX:MaxRAMPercentage=25"), limit(""));
    assert_eq!(limit("-Xmx32m -XX:MaxRAMPercentage=50"), f64::from(32 << 20));
    assert_has(&with_options("limit", "-XX:MaxRAMPercentage=101").stderr, &["JAOT_OPTIONS", "from 0 to 100"]);
}

#[test]
fn a_full_heap_can_end_the_process() {
    assert_eq!(with_options("exhaust", "-Xmx16m").expect_success().stdout, "caught\n");
    let outcome = with_options("exhaust", "-Xmx16m -XX:+ExitOnOutOfMemoryError");
    assert_eq!(outcome.status.code(), Some(3));
    assert_eq!(outcome.stdout, "Terminating due to java.lang.OutOfMemoryError: Java heap space\n");
}
