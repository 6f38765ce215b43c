//! The processors that executables run on. Each one's module gives the [conventions](crate::calls) their registers.

pub mod aarch64;
pub mod x86_64;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Processor {
    X86_64,
    Aarch64,
}

impl Processor {
    pub const ALL: [Self; 2] = [Self::X86_64, Self::Aarch64];

    /// The one that this code is running on.
    #[cfg(target_arch = "x86_64")]
    pub const HOST: Self = Self::X86_64;
    #[cfg(target_arch = "aarch64")]
    pub const HOST: Self = Self::Aarch64;

    /// As `uname -m` prints it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::X86_64 => "x86_64",
            Self::Aarch64 => "aarch64",
        }
    }

    /// As `--target` takes it.
    pub const fn target(self) -> &'static str {
        match self {
            Self::X86_64 => "x86_64-linux",
            Self::Aarch64 => "aarch64-linux",
        }
    }

    /// As Rust and LLVM know it.
    pub const fn triple(self) -> &'static str {
        match self {
            Self::X86_64 => "x86_64-unknown-linux-gnu",
            Self::Aarch64 => "aarch64-unknown-linux-gnu",
        }
    }

    /// The frame pointer's number in DWARF and in LLVM's stack maps, and that of the return address.
    pub const fn link_registers(self) -> [u16; 2] {
        match self {
            Self::X86_64 => [6, 16],
            Self::Aarch64 => [29, 30],
        }
    }

    /// A multiple of every size of page that Linux may use on it.
    pub const fn largest_page(self) -> usize {
        match self {
            Self::X86_64 => 4 << 10,
            Self::Aarch64 => 64 << 10,
        }
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.target())
    }
}

impl FromStr for Processor {
    type Err = String;

    fn from_str(target: &str) -> Result<Self, String> {
        let unknown = || format!("the targets are {}", Self::ALL.map(Self::target).join(" and "));
        Self::ALL.into_iter().find(|it| it.target() == target).ok_or_else(unknown)
    }
}
