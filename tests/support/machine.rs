//! The machine that executables are built for and run on: this one, or one that qemu-user emulates.
//!
//! `JAOT_TEST_TARGET=aarch64-linux` chooses another for the golden and differential tests, and `JAOT_TEST_PAGE=65536` gives
//! it another size of page.

use std::env;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use jaot_abi::processor::Processor;

use super::process::isolated;

/// About how many times longer a program takes under the emulator.
const SLOWDOWN: u32 = 10;

#[derive(Clone, Copy)]
pub struct Machine {
    pub processor: Processor,
    /// In bytes, if the emulator is to show another than this machine's.
    pub page: Option<usize>,
}

impl Machine {
    /// The one that the environment asks for.
    pub fn chosen() -> Self {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let processor = variable("JAOT_TEST_TARGET").map(|it| it.parse().expect("JAOT_TEST_TARGET is a target"));
        let page = variable("JAOT_TEST_PAGE").map(|it| it.parse().expect("JAOT_TEST_PAGE is a number of bytes"));
        Self { processor: processor.unwrap_or(Processor::HOST), page }
    }

    /// One whose processor is not this machine's.
    pub fn foreign() -> Self {
        let processor = Processor::ALL.into_iter().find(|&it| it != Processor::HOST);
        Self { processor: processor.expect("there are two"), page: None }
    }

    pub fn is_emulated(self) -> bool {
        self.processor != Processor::HOST || self.page.is_some()
    }

    /// As Debian names the folder of its C library, and the start of its tools.
    fn debian_triple(self) -> String {
        format!("{}-linux-gnu", self.processor.name())
    }

    pub fn c_compiler(self) -> String {
        if self.processor == Processor::HOST { "cc".into() } else { format!("{}-gcc", self.debian_triple()) }
    }

    pub fn emulator(self) -> Command {
        isolated(format!("qemu-{}", self.processor.name()))
    }

    /// A command that runs an executable there.
    pub fn command(self, executable: &Path) -> Command {
        if !self.is_emulated() {
            return isolated(executable);
        }
        let mut emulator = self.emulator();
        emulator.arg("-L").arg(Path::new("/usr").join(self.debian_triple()));
        emulator.args(self.page.iter().flat_map(|bytes| ["-p".into(), bytes.to_string()])).arg(executable);
        emulator
    }

    /// How long to wait there for what may take `limit` here.
    pub fn patience(self, limit: Duration) -> Duration {
        if self.is_emulated() { limit * SLOWDOWN } else { limit }
    }
}
