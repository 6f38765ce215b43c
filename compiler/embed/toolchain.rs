//! What building for a target takes: Rust's standard library for it, and a C compiler with its C library.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use jaot_abi::processor::Processor;

use super::watch;

pub struct Toolchain {
    pub processor: Processor,
    pub triple: String,
    /// The one that also compiles zlib and zstd.
    compiler: cc::Tool,
}

impl Toolchain {
    /// An error says what is missing. Cargo then watches the place where that would be installed.
    pub fn find(processor: Processor) -> Result<Self, String> {
        let triple = processor.triple().to_owned();
        let targets = rust_sysroot().join("lib/rustlib");
        if !targets.join(&triple).join("lib").exists() {
            watch(&targets);
            return Err(format!("Rust lacks that target: run `rustup target add {triple}`"));
        }
        for variable in [format!("CC_{}", triple.replace('-', "_")), "CC".into()] {
            println!("cargo::rerun-if-env-changed={variable}");
        }
        let compiler = cc::Build::new().target(&triple).cargo_metadata(false).cargo_warnings(false).try_get_compiler();
        let found = compiler.ok().map(|compiler| Self { processor, triple, compiler });
        found.filter(Self::has_c_library).ok_or_else(|| {
            let prefix = format!("{}-linux-gnu", processor.name());
            ["bin", &prefix].iter().for_each(|folder| watch(&Path::new("/usr").join(folder)));
            format!("there is no C compiler for it, such as {prefix}-gcc, with the development files of glibc")
        })
    }

    /// `CC` may name a compiler that is only for the host, so this asks for the one file whose name tells.
    fn has_c_library(&self) -> bool {
        self.file("libc_nonshared.a").is_some() && self.file(self.loader_name()).is_some()
    }

    /// The dynamic linker's path, which is the same in every distribution.
    pub fn loader(&self) -> &'static str {
        match self.processor {
            Processor::X86_64 => "/lib64/ld-linux-x86-64.so.2",
            Processor::Aarch64 => "/lib/ld-linux-aarch64.so.1",
        }
    }

    pub fn loader_name(&self) -> &'static str {
        self.loader().rsplit_once('/').expect("the path is absolute").1
    }

    /// The file that the C compiler would link by this name.
    pub fn file(&self, name: &str) -> Option<PathBuf> {
        let path = PathBuf::from(output_of(self.compiler.to_command().arg(format!("-print-file-name={name}")))?);
        let path = path.is_absolute().then_some(path)?.canonicalize().ok()?;
        watch(&path);
        // On x86-64 `libm.a` is a linker script, which names the archive and then that of the vector functions.
        let script = String::from_utf8(super::read(&path)).unwrap_or_default();
        let named = script.split_once("GROUP").and_then(|(_, group)| group.split_whitespace().nth(1));
        named.map_or(Some(path), |named| self.file(named.rsplit('/').next()?))
    }
}

pub fn rust_sysroot() -> PathBuf {
    let mut rustc = Command::new(env::var_os("RUSTC").expect("cargo sets it"));
    output_of(rustc.arg("--print=sysroot")).expect("rustc runs").into()
}

/// What a command prints, if it succeeds.
pub fn output_of(command: &mut Command) -> Option<String> {
    let output = command.output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8(output.stdout).ok()?.trim_end().to_owned())
}
