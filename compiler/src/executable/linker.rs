//! Links with lld. All its inputs come from the `jaot` binary, so the machine needs no C compiler, and the version of
//! its C library does not matter.

use std::path::{self, PathBuf};
use std::process::Command;
use std::{env, fmt};

use anyhow::{Context, Result, anyhow, ensure};
use jaot_abi::package::native_libraries::{MISSING_FUNCTION, VM_FUNCTIONS};
use jaot_abi::processor::Processor;

use super::{start_up, symbols};
use crate::runtime::Runtime;
use crate::scratch::Scratch;

const FLAGS: &[&str] = &[
    "--pie",
    "--gc-sections",
    "--icf=all",
    "--build-id=fast",
    "--eh-frame-hdr",
    "--hash-style=gnu",
    "-znoexecstack",
    "-zrelro",
    "-znow",
];

const DYNAMIC_FLAGS: &[&str] = &[
    "--entry=jaot_start",
    "--as-needed",
    // To a JNI library that was linked against the JVM, the executable is that library, and is loaded already.
    "--soname=libjvm.so",
    "--undefined=JNI_GetCreatedJavaVMs",
    "--export-dynamic-symbol=JNI_*",
];
const STATIC_FLAGS: &[&str] = &["--static", "--no-dynamic-linker"];

/// Where the archive from `make dist` has lld, from the folder that it has jaot in.
const BUNDLED_LLD: &str = "../libexec/ld.lld";

pub struct Linker {
    lld: PathBuf,
    /// Whether the C library goes into the executable.
    pub is_static: bool,
    pub keeps_debug_info: bool,
    /// Whether the run-time compiler goes into the executable.
    pub has_compiler: bool,
    /// If it may load native libraries, the functions of HotSpot's that those may import and that the runtime lacks.
    pub missing_vm_functions: Option<Vec<String>>,
}

impl Linker {
    pub fn find() -> Result<Self> {
        let find = |names: &[&str]| names.iter().find_map(|name| path::absolute(which::which(name).ok()?).ok());
        let bundled = || env::current_exe().ok()?.parent()?.join(BUNDLED_LLD).canonicalize().ok();
        Ok(Self {
            is_static: false,
            keeps_debug_info: false,
            has_compiler: false,
            missing_vm_functions: None,
            lld: bundled().or_else(|| find(&["ld.lld-22", "ld.lld"])).context(
                "no linker: there is no `ld.lld` on the path: install lld (on Debian, `apt install lld-22`)",
            )?,
        })
    }

    /// Links an object file and the runtime, and gives the executable. lld does not get to write that, since on a full
    /// disk it crashes.
    pub fn link(&self, program: &[u8], runtime: &Runtime) -> Result<Vec<u8>> {
        let glibc = if self.is_static { runtime.static_glibc } else { runtime.stubs };
        ensure!(
            !glibc.is_empty(),
            "this jaot has no static C library for {}: install one (on Fedora, glibc-static) and build jaot again",
            runtime.processor
        );
        let inputs = [&[("program.o", program), ("runtime.a", runtime.library)], runtime.libgcc, glibc].concat();
        let script = start_up::linker_script();
        let scratch = Scratch::with_files(inputs.iter().copied().chain([("start-up.ld", script.as_bytes())]))?;

        let mut command = Command::new(&self.lld);
        command.current_dir(scratch.path()).args(["-o", "-", "--script=start-up.ld"]).args(self.flags(runtime));
        let lld = self.lld.display();
        let result = command.args(inputs.iter().map(|(name, _)| name)).output();
        let result = result.map_err(|error| anyhow!("cannot run {lld} ({error}): install lld again"))?;
        ensure!(
            result.status.success(),
            "the linker failed: check that {lld} is that of LLVM 22. It said:\n{}",
            String::from_utf8_lossy(&result.stderr).trim_end()
        );
        Ok((!self.keeps_debug_info).then(|| symbols::thin_out(&result.stdout)).flatten().unwrap_or(result.stdout))
    }

    fn flags(&self, runtime: &Runtime) -> Vec<String> {
        let of_kind = if self.is_static { STATIC_FLAGS } else { DYNAMIC_FLAGS };
        let mut flags: Vec<String> = FLAGS.iter().chain(of_kind).map(|&flag| flag.into()).collect();
        flags.extend(["max", "common"].map(|size| format!("-z{size}-page-size={}", runtime.processor.largest_page())));
        flags.extend((runtime.processor == Processor::Aarch64).then(|| "--fix-cortex-a53-843419".into()));
        flags.extend((!self.keeps_debug_info).then(|| "--strip-debug".into()));
        if !self.is_static {
            flags.push(format!("--dynamic-linker={}", runtime.loader));
            flags.extend(runtime.substituted.iter().map(|name| format!("--wrap={name}")));
        }
        // Nothing else leads to the compiler, so without it the linker drops all of that.
        let choice = if self.has_compiler { "jaot_with_compiler" } else { "jaot_without_compiler" };
        flags.extend([format!("--undefined={choice}"), format!("--defsym=jaot_compiler={choice}")]);
        if let Some(missing) = &self.missing_vm_functions {
            let export = |name| [format!("--undefined={name}"), format!("--export-dynamic-symbol={name}")];
            flags.extend(VM_FUNCTIONS.iter().flat_map(export));
            flags.extend([format!("--undefined={MISSING_FUNCTION}"), "--export-dynamic-symbol=JVM_*".into()]);
            flags.extend(missing.iter().map(|name| format!("--defsym={name}={MISSING_FUNCTION}")));
        }
        flags
    }
}

impl fmt::Display for Linker {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.lld.display().fmt(f)
    }
}
