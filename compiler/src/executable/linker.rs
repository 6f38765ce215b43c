//! Links with lld, through the system's C compiler, which knows where the C library is.

use std::os::unix::fs::symlink;
use std::path::{self, PathBuf};
use std::process::Command;
use std::{env, fmt};

use anyhow::{Context, Result, anyhow, ensure};
use jaot_abi::package::native_libraries::{MISSING_FUNCTION, VM_FUNCTIONS};

use super::{start_up, symbols};
use crate::scratch::{self, Scratch};

const FLAGS: &[&str] = &[
    "-static-libgcc",
    "-Wl,--gc-sections,--icf=all,--as-needed,--build-id=fast",
    "-Wl,-z,noexecstack,-z,relro,-z,now",
    "-lm",
];

const DYNAMIC_FLAGS: &[&str] = &[
    "-pie",
    // To a JNI library that was linked against the JVM, the executable is that library, and is loaded already.
    "-Wl,-soname,libjvm.so,--undefined=JNI_GetCreatedJavaVMs,--export-dynamic-symbol=JNI_*",
    // The runtime stands in for the only import that is newer than glibc 2.34.
    "-Wl,--wrap=_dl_find_object",
];
const STATIC_FLAGS: &[&str] = &["-static-pie"];

/// Where the archive from `make dist` has lld, from the folder that it has jaot in.
const BUNDLED_LLD: &str = "../libexec/ld.lld";

pub struct Linker {
    cc: PathBuf,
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
            cc: find(&["cc", "gcc", "clang"])
                .context("no linker: there is no `cc` on the path: install gcc (on Debian, `apt install gcc`)")?,
            lld: bundled().or_else(|| find(&["ld.lld-22", "ld.lld"])).context(
                "no linker: there is no `ld.lld` on the path: install lld (on Debian, `apt install lld-22`)",
            )?,
        })
    }

    /// Links an object file and the runtime's archive, and gives the executable. lld does not get to write that, since
    /// on a full disk it crashes.
    pub fn link(&self, program: &[u8], runtime: &[u8]) -> Result<Vec<u8>> {
        let script = start_up::linker_script();
        let scratch =
            Scratch::with_files([("program.o", program), ("runtime.a", runtime), ("start-up.ld", script.as_bytes())])?;
        // The one name under which `cc` looks for lld.
        symlink(&self.lld, scratch.path().join("ld.lld")).map_err(scratch::unwritable)?;
        let mut command = Command::new(&self.cc);
        command.current_dir(scratch.path()).args(["-B.", "-fuse-ld=lld", "-o", "-"]);
        command.args(["program.o", "runtime.a", "-Wl,--script=start-up.ld"]).args(FLAGS);
        command.args((!self.keeps_debug_info).then_some("-Wl,--strip-debug"));
        // Nothing else leads to the compiler, so without it the linker drops all of that.
        let choice = if self.has_compiler { "jaot_with_compiler" } else { "jaot_without_compiler" };
        command.arg(format!("-Wl,--undefined={choice},--defsym=jaot_compiler={choice}"));
        command.args(if self.is_static { STATIC_FLAGS } else { DYNAMIC_FLAGS });
        if let Some(missing) = &self.missing_vm_functions {
            command
                .args(VM_FUNCTIONS.iter().map(|name| format!("-Wl,--undefined={name},--export-dynamic-symbol={name}")));
            command.arg(format!("-Wl,--undefined={MISSING_FUNCTION},--export-dynamic-symbol=JVM_*"));
            command.args(missing.iter().map(|name| format!("-Wl,--defsym={name}={MISSING_FUNCTION}")));
        }
        let cc = self.cc.display();
        let result = command.output().map_err(|error| anyhow!("cannot run {cc} ({error}): install gcc again"))?;
        ensure!(
            result.status.success(),
            "the linker failed: check that the development files of glibc 2.34 or later are installed \
             (on Debian, libc6-dev). {cc} said:\n{}",
            String::from_utf8_lossy(&result.stderr).trim_end()
        );
        Ok((!self.keeps_debug_info).then(|| symbols::thin_out(&result.stdout)).flatten().unwrap_or(result.stdout))
    }
}

impl fmt::Display for Linker {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}, through {}", self.lld.display(), self.cc.display())
    }
}
