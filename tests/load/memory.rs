//! The programs of `Memory.java`, under limits that count memory which is mapped but never touched.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use libc::{RLIMIT_AS, RLIMIT_DATA};

use crate::support::process::{RUN_LIMIT, run};
use crate::support::scratch;
use crate::{Platform, compare};

fn run_limited(mut command: Command, resource: libc::__rlimit_resource_t, mebibytes: u64) -> String {
    let limit = libc::rlimit { rlim_cur: mebibytes << 20, rlim_max: mebibytes << 20 };
    // SAFETY: the child only makes a system call, which reads one limit.
    unsafe {
        command.pre_exec(
            move || if libc::setrlimit(resource, &limit) < 0 { Err(io::Error::last_os_error()) } else { Ok(()) },
        )
    };
    let folder = scratch();
    // Each of the C library's arenas takes 64 MiB of addresses, and their number depends on the machine.
    run(command.env("MALLOC_ARENA_MAX", "2").current_dir(&folder), RUN_LIMIT).expect_success().stdout
}

fn with_heap(platform: Platform, program: &str, size: &str) -> Command {
    let mut command = platform.command(program);
    command.env("JDK_JAVA_OPTIONS", format!("-Xmx{size}")).env("JAOT_OPTIONS", format!("-Xmx{size}"));
    command
}

#[test]
fn a_small_program_starts_under_ample_limits() {
    compare("allocated", |platform| run_limited(platform.command("small"), RLIMIT_AS, 8000));
    compare("allocated", |platform| run_limited(with_heap(platform, "small", "5g"), RLIMIT_AS, 8000));
    // Strict overcommit counts the same mappings as this limit.
    compare("allocated", |platform| run_limited(with_heap(platform, "small", "16g"), RLIMIT_DATA, 4000));
    assert!(run_limited(Platform::Jaot.command("small"), RLIMIT_DATA, 750).starts_with("allocated"));
}

/// HotSpot dies here, so there is nothing to compare with.
#[test]
fn memory_that_the_system_refuses_is_an_error_that_can_be_caught() {
    let report = run_limited(with_heap(Platform::Jaot, "fill", "1g"), RLIMIT_DATA, 1200);
    let totals: Vec<u32> = report.lines().map(|line| line.parse().unwrap()).collect();
    assert!(totals.len() == 3 && totals.iter().all(|total| (400..900).contains(total)), "{report}");
}

#[test]
fn a_thread_gets_as_large_a_stack_as_on_the_jvm() {
    let command = |platform, most: i64| {
        let mut command = with_heap(platform, "stacks", "64m");
        command.arg(most.to_string());
        command
    };
    compare("reached", |platform| run(&mut command(platform, i64::MAX), RUN_LIMIT).expect_success().stdout);
    compare("reached", |platform| run_limited(command(platform, 1 << 30), RLIMIT_DATA, 2000));
}
