//! A server under load, programs that run short of something, and programs that share their process with C code.

#[path = "../support/mod.rs"]
mod support;

mod client;
mod memory;
mod neighbours;
mod scarcity;
mod server;
mod soak;

use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::LazyLock;

use support::jaot::Executable;
use support::process::isolated;
use support::{cache_folder, jdk, repository};

const NATIVE_ACCESS: &str = "--enable-native-access=ALL-UNNAMED";

static JAR: LazyLock<PathBuf> = LazyLock::new(|| {
    let (classes, jar) = (support::scratch(), cache_folder("load").join("load.jar"));
    jdk::javac(&repository().join("tests/load"), classes.path());
    jdk::jar(classes.path(), &["Main-Class: Main"], &jar);
    jar
});

/// What runs the programs.
#[derive(Clone, Copy, Debug)]
enum Platform {
    Java,
    Jaot,
}

impl Platform {
    fn command(self, program: &str) -> Command {
        static EXECUTABLE: LazyLock<PathBuf> = LazyLock::new(|| {
            let built = Executable::compiled([JAR.as_os_str(), NATIVE_ACCESS.as_ref()]);
            let path = cache_folder("load").join("load");
            std::fs::rename(built.path(), &path).unwrap();
            path
        });
        let mut command = match self {
            Self::Jaot => isolated(&*EXECUTABLE),
            Self::Java => {
                let mut java = jdk::tool("java");
                // HotSpot logs each thread that it cannot start, and opens its container's files now and then.
                java.args(["-Xlog:disable", "-XX:-UseContainerSupport", NATIVE_ACCESS, "-jar"]).arg(&*JAR);
                java
            }
        };
        command.arg(program);
        command
    }
}

fn send_signal(child: &Child, signal: libc::c_int) {
    // SAFETY: the process is this test's child, and has not been waited for.
    assert_eq!(unsafe { libc::kill(child.id() as libc::pid_t, signal) }, 0);
}

/// `report` runs a program and gives what it wrote, in which `sign` shows that it met what the test is about.
#[track_caller]
fn compare(sign: &str, report: impl Fn(Platform) -> String) {
    let (expected, actual) = (report(Platform::Java), report(Platform::Jaot));
    assert!(expected.contains(sign), "{expected}");
    assert!(actual == expected, "java:\n{expected}\njaot:\n{actual}");
}
