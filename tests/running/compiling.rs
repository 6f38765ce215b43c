//! The run-time compiler, as it shows from outside.

use std::fs;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::thread::sleep;
use std::time::Duration;

use crate::support::process::{BUILD_LIMIT, Conversation, RUN_LIMIT, run};
use crate::support::{jaot, scratch};
use crate::{CLASSES, assert_has, build_main, command};

const LOG: &str = "-XX:+PrintCompilation";
/// Makes what is compiled independent of how fast the machine is.
const EAGER: &str = "-XX:+PrintCompilation -Xbatch -XX:CompileThresholdScaling=0.01";
const GENERATED: &str = ".applyAsLong(J)J: ";
const BUILT: &str = " Heated.total(Ljava/util/List;Z)I: ";

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| build_main("Heated", "heated", &[]));

fn heated(program: &Path, action: &str, options: &str) -> Command {
    let mut command = command(program, action);
    command.env("JAOT_OPTIONS", options);
    command
}

/// The output of a run that keeps a class of its own making hot for a moment.
fn run_generated(command: &mut Command) -> String {
    let output = run(command.arg("300"), RUN_LIMIT).expect_success().stdout;
    assert!(output.contains("done\n"), "{output}");
    output
}

fn compiles_generated(program: &Path, options: &str) -> bool {
    let output = run_generated(&mut heated(program, "generated", options));
    output.lines().any(|line| line.contains(GENERATED) && line.contains(" bytes, "))
}

fn converse(command: &mut Command) -> Conversation {
    let (reader, writer) = std::io::pipe().unwrap();
    Conversation::start(command.stdin(Stdio::piped()).stdout(writer), reader)
}

fn finish(mut program: Conversation) {
    drop(program.child.stdin.take());
    program.read_until("done\n");
    assert!(program.child.wait().unwrap().success());
}

/// What Linux says of the compiler's thread, if there is one.
fn compiler_status(program: &Conversation) -> Option<String> {
    let threads = fs::read_dir(format!("/proc/{}/task", program.child.id())).unwrap();
    let mut statuses = threads.filter_map(|thread| fs::read_to_string(thread.ok()?.path().join("status")).ok());
    statuses.find(|status| status.starts_with("Name:\tjaot compiler"))
}

#[test]
fn a_short_run_starts_no_thread() {
    let mut program = converse(&mut heated(&PROGRAM, "brief", ""));
    program.read_until("ready\n");
    assert_eq!(compiler_status(&program), None);
    finish(program);
}

#[test]
fn an_idle_program_is_left_in_peace_and_no_page_is_writable_and_executable() {
    let mut program = converse(heated(&PROGRAM, "generated", EAGER).arg("300"));
    assert_has(&program.read_until("ready\n"), &[GENERATED]);
    let switches = || compiler_status(&program).unwrap().split_once("voluntary_ctxt").unwrap().1.to_owned();
    let is_asleep = || {
        let before = switches();
        sleep(Duration::from_millis(300));
        switches() == before
    };
    assert!((0..20).any(|_| is_asleep()), "the compiler's thread keeps waking");
    let maps = fs::read_to_string(format!("/proc/{}/maps", program.child.id())).unwrap();
    assert!(!maps.contains(" rwx"), "{maps}");
    finish(program);
}

#[test]
fn a_loop_that_never_ends_is_compiled_and_named_for_perf() {
    let mut program = converse(&mut heated(&PROGRAM, "endless", &format!("{LOG} -XX:+DumpPerfMapAtExit")));
    program.read_until(".applyAsLong(J)J loop at ");
    let path = format!("/tmp/perf-{}.map", program.child.id());
    let is_named = || {
        sleep(Duration::from_millis(50));
        fs::read_to_string(&path).is_ok_and(|map| map.contains(" Heated$Generated/"))
    };
    assert!((0..200).any(|_| is_named()));
    fs::remove_file(path).unwrap();
}

#[test]
fn built_code_is_replaced_under_running_and_parked_threads_and_follows_a_change_of_phase() {
    let (folder, mut command) = (scratch(), heated(&PROGRAM, "built", LOG));
    let profile = folder.path().join("profile");
    let mut program = converse(command.env("JAOT_PROFILE", &profile));
    program.read_until(BUILT);
    program.child.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
    program.read_until(BUILT);
    finish(program);

    let text = fs::read_to_string(&profile).unwrap();
    let counts = text.split("method\t").find(|it| it.starts_with("Heated\ttotal\t")).unwrap();
    assert!(["\tHeated$Triangle\n", "\tHeated$Square\n"].iter().all(|class| counts.contains(class)), "{counts}");
    let mut build = jaot::command();
    build.args(["build", "--main-class", "Heated", "-cp"]).arg(&*CLASSES).arg("--profile").arg(&profile);
    let outcome = run(build.arg("-o").arg(folder.path().join("app")), BUILD_LIMIT).expect_success();
    assert_has(&(outcome.stdout + &outcome.stderr), &["matches in 100% of its counts"]);
}

#[test]
fn a_run_that_has_learnt_nothing_keeps_the_profile_that_is_there() {
    let folder = scratch();
    let profile = folder.path().join("profile");
    let run_briefly = || {
        run(heated(&PROGRAM, "brief", "").env("JAOT_PROFILE", &profile), RUN_LIMIT).expect_success();
        fs::read_to_string(&profile).unwrap()
    };
    assert!(run_briefly().starts_with("jaot"));
    fs::write(&profile, "trained").unwrap();
    assert_eq!(run_briefly(), "trained");
}

#[test]
fn observing_a_recursion_does_not_overflow_the_stack() {
    let mut program = converse(&mut heated(&PROGRAM, "deep", &format!("{LOG} -XX:CompileThresholdScaling=0.1")));
    program.read_until(" Heated.descend(II)I: ");
    finish(program);
}

#[test]
fn it_can_be_turned_off_or_left_out() {
    assert!(compiles_generated(&PROGRAM, EAGER));
    for off in ["-Xint", "-XX:-UseCompiler", "-XX:CompileThresholdScaling=0"] {
        assert!(!compiles_generated(&PROGRAM, &format!("{EAGER} {off}")), "{off}");
    }
    let without = build_main("Heated", "heated-without", &["--no-jit"]);
    assert!(!compiles_generated(&without, &format!("{EAGER} -XX:+UseCompiler")));
    let size = |path: &Path| path.metadata().unwrap().len();
    assert!(size(&without) + 500_000 < size(&PROGRAM));
}

#[test]
fn it_works_in_a_static_executable_with_a_closed_world() {
    let program = build_main("Heated", "heated-closed", &["--static", "--closed-world"]);
    assert!(compiles_generated(&program, EAGER));
}

#[test]
fn only_what_is_still_interpreted_is_reported_so() {
    let is_listed = |options: &str| {
        let mut command = heated(&PROGRAM, "generated", &format!("{options} -XX:+ReportInterpreted"));
        run(command.arg("300"), RUN_LIMIT).expect_success().stderr.contains(".applyAsLong(J)J")
    };
    assert_eq!([EAGER, "-Xint"].map(is_listed), [false, true]);
}

#[test]
fn the_memory_for_code_has_a_limit_and_is_used_again() {
    let full = run_generated(&mut heated(&PROGRAM, "generated", &format!("{EAGER} -XX:ReservedCodeCacheSize=1")));
    assert_has(&full, &[GENERATED, "not compiled, because the memory for code is full"]);
    assert!(full.matches(GENERATED).count() < 10, "it keeps trying: {full}");

    let mut program = converse(&mut heated(&PROGRAM, "many", &format!("{EAGER} -XX:+DumpPerfMapAtExit")));
    program.read_until("done\n");
    let path = format!("/tmp/perf-{}.map", program.child.id());
    let map = fs::read_to_string(&path).unwrap();
    fs::remove_file(path).unwrap();
    let mut starts: Vec<_> =
        map.lines().filter(|it| it.contains("$Generated/")).map(|it| it.split(' ').next()).collect();
    let compiled = starts.len();
    starts.sort_unstable();
    starts.dedup();
    assert!(compiled >= 250 && starts.len() < compiled / 2, "{compiled} functions in {} places", starts.len());
}

#[test]
fn a_program_outlives_a_fault_in_the_compiler() {
    let output = run_generated(&mut heated(&PROGRAM, "generated", &format!("{EAGER} -XX:CrashCompilerAt=1")));
    assert_has(&output, &["the compiler has panicked", "#1 ", "not compiled, because the compiler has failed"]);
    let mut program = converse(&mut heated(&PROGRAM, "built", &format!("{EAGER} -XX:CrashCompilerAt=1")));
    program.read_until("the compiler has failed");
    program.read_until(" bytes, ");
    finish(program);
}

/// `forbid` runs in the child, before it becomes the program.
fn runs_without_executable_memory(forbid: fn() -> libc::c_int) {
    let mut command = heated(&PROGRAM, "generated", EAGER);
    // SAFETY: the closure only makes system calls.
    unsafe { command.pre_exec(move || if forbid() == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) }) };
    let output = run_generated(&mut command);
    assert!(output.contains("nothing will be compiled") && !output.contains(GENERATED), "{output}");
}

#[test]
fn it_does_without_where_no_memory_may_become_executable() {
    // SAFETY: this only reads a flag of the process. Linux has had that since 6.3.
    if unsafe { libc::prctl(libc::PR_GET_MDWE, 0usize, 0usize, 0usize, 0usize) } >= 0 {
        // SAFETY: this only sets it.
        runs_without_executable_memory(|| unsafe {
            libc::prctl(libc::PR_SET_MDWE, libc::PR_MDWE_REFUSE_EXEC_GAIN as usize, 0usize, 0usize, 0usize)
        });
    }
}

#[test]
fn it_does_without_under_a_seccomp_filter() {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, seccomp_data, sock_filter, sock_fprog};
    runs_without_executable_memory(|| {
        let step = |code: u32, k: u32, jf: u8| sock_filter { code: code as u16, jt: 0, jf, k };
        let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0);
        let mut filter = [
            load(std::mem::offset_of!(seccomp_data, nr)),
            step(BPF_JMP | BPF_JEQ, libc::SYS_mprotect as u32, 3),
            load(std::mem::offset_of!(seccomp_data, args) + 2 * size_of::<u64>()),
            step(BPF_JMP | BPF_JSET, libc::PROT_EXEC as u32, 1),
            step(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32, 0),
            step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
        ];
        let program = sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
        // SAFETY: the filter outlives the call, which copies it.
        unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize)
                | libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER as usize, &raw const program)
        }
    });
}
