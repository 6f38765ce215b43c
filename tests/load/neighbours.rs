//! The programs of `Neighbours.java` must get along with C code as they do under `java`.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::support::process::{Outcome, RUN_LIMIT, run};
use crate::support::{cache_folder, jdk, repository, scratch};
use crate::{Platform, compare};

fn compile(name: &str, options: &[&str]) -> PathBuf {
    let (library, home) = (cache_folder("load").join(name), jdk::home());
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-Wall", "-Werror", "-o"])
        .arg(&library)
        .arg(repository().join("tests/load/neighbour.c"));
    for (option, folder) in [("-I", "include"), ("-I", "include/linux"), ("-L", "lib/server")] {
        cc.arg(option).arg(home.join(folder));
    }
    run(cc.args(options), RUN_LIMIT).expect_success();
    library
}

static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| compile("libneighbour.so", &[]));

fn run_in_scratch(command: &mut Command) -> Outcome {
    let folder = scratch();
    run(command.current_dir(&folder), RUN_LIMIT).expect_success()
}

fn preloaded(platform: Platform, program: &str, role: &str) -> Outcome {
    run_in_scratch(platform.command(program).env("ROLE", role).env("LD_PRELOAD", &*LIBRARY).env("NEIGHBOUR", &*LIBRARY))
}

#[test]
fn interfaces_and_resources_are_found_in_a_sandbox() {
    compare("127.0.0.1", |platform| preloaded(platform, "interfaces", "sandbox").stderr);
}

#[test]
fn earlier_handlers_get_their_signals_with_their_flags_and_masks() {
    compare("signal 7", |platform| preloaded(platform, "signals", "handlers").stdout);
}

#[test]
fn no_thread_calls_a_library_that_is_being_torn_down() {
    for how in ["return", "exit", "halt"] {
        compare("finished 1, stopped 1", |platform| {
            run_in_scratch(platform.command("exit").arg(how).env("NEIGHBOUR", &*LIBRARY)).stdout
        });
    }
}

#[test]
fn a_library_may_be_linked_against_the_jvm() {
    let library = compile("libneedy.so", &["-DNEEDS_JVM", "-Wl,-z,now", "-ljvm"]);
    compare("1 VM", |platform| {
        run_in_scratch(platform.command("exit").arg("return").env("NEIGHBOUR", &library)).stdout
    });
}

/// HotSpot crashes here, so there is nothing to compare with.
#[test]
fn atomics_checksums_and_zlib_survive_a_mapped_file_that_is_cut_short() {
    let report = run_in_scratch(&mut Platform::Jaot.command("cut-mapping")).stderr;
    assert_eq!(report.lines().filter(|line| line.contains("java.lang.InternalError: a fault")).count(), 9, "{report}");
}
