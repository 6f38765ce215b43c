//! What the `jaot` binary holds for each target: the runtime, and all else that a link needs. `build.rs` gathers it.

use anyhow::{Context, Result};
use jaot_abi::processor::Processor;

/// Each with its name.
pub type Files = &'static [(&'static str, &'static [u8])];
/// Each a title and the text of a licence.
pub type Notices = &'static [(&'static str, &'static str)];

pub struct Runtime {
    pub processor: Processor,
    /// The static library that every executable contains.
    pub library: &'static [u8],
    /// The C compiler's own libraries, one of which has the unwinder that Rust's standard library needs.
    pub libgcc: Files,

    /// The path of the dynamic linker.
    pub loader: &'static str,
    /// Shared libraries with no code, which export what those of glibc 2.28 do.
    pub stubs: Files,
    /// The functions of glibc that the library has substitutes for.
    pub substituted: &'static [&'static str],

    /// The start files and archives of a static executable. Empty if the machine that built jaot had none.
    pub static_glibc: Files,

    /// For the library and libgcc.
    pub notices: Notices,
    pub glibc_notices: Notices,
}

#[derive(Clone, Copy)]
pub struct Runtimes(pub &'static [Runtime]);

impl Runtimes {
    /// The one for programs that the build itself runs.
    pub fn host(self) -> &'static Runtime {
        self.get(Processor::HOST).expect("the host's is always built")
    }

    pub fn get(self, processor: Processor) -> Result<&'static Runtime> {
        self.0.iter().find(|runtime| runtime.processor == processor).with_context(|| {
            let packages = match processor {
                Processor::X86_64 => "gcc-x86-64-linux-gnu libc6-dev-amd64-cross",
                Processor::Aarch64 => "gcc-aarch64-linux-gnu libc6-dev-arm64-cross",
            };
            format!(
                "this jaot has no runtime for {processor}: use the archive of `make dist`, or run `rustup target add {}`, install \
                 a C compiler for it (on Debian, `apt install {packages}`) and build jaot again",
                processor.triple()
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_target_is_told_how_to_get() {
        let message = Runtimes(&[]).get(Processor::Aarch64).err().unwrap().to_string();
        for part in ["aarch64-linux:", "rustup target add aarch64-unknown-linux-gnu", "gcc-aarch64-linux-gnu"] {
            assert!(message.contains(part), "{message}");
        }
    }
}
