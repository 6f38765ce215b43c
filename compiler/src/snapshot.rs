//! Gets the [boot snapshot](jaot_abi::snapshot), by running the JDK's boot once for each JDK, runtime and set of modules.

use std::env;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
pub use jaot_abi::snapshot::Snapshot;

use crate::cache::{self, Cache, Key};
use crate::executable::{self, Linker};
use crate::inputs::Jdk;
use crate::scratch::Scratch;
use crate::trim::Modules;

pub fn get(jdk: &Jdk, modules: &Modules, runtime: &[u8]) -> Result<Snapshot> {
    let name = format!("snapshot/{}", Key::of(&(env!("JAOT_RUNTIME_HASH"), jdk.fingerprint(), modules)));
    postcard::from_bytes(cache::get_or_make(&name, || take(jdk, modules, runtime))?)
        .context("the snapshot is malformed")
}

/// The one that code is compiled against. Those for other modules have the same classes and constants.
pub fn usual(jdk: &Jdk, runtime: &[u8]) -> Result<Snapshot> {
    get(jdk, &Modules::usual(jdk), runtime)
}

/// Only the JDK's code runs, and it sees nothing of this process's environment.
pub fn take(jdk: &Jdk, modules: &Modules, runtime: &[u8]) -> Result<Vec<u8>> {
    let linked = Linker::find()?.link(&executable::boot_object(jdk, modules)?, runtime)?;
    let boot_in = |folder: &Path| -> Result<Output> {
        let refusal = |error| {
            let folder = folder.display();
            anyhow!("cannot run a program in {folder} ({error}): set TMPDIR or JAOT_CACHE to a folder that allows it")
        };
        let scratch = Scratch::new_in(folder).map_err(refusal)?;
        let program = scratch.path().join("boot");
        executable::write_program(&program, &linked).map_err(refusal)?;
        let mut command = Command::new(program);
        command.env_clear().env("JAOT_OPTIONS", "-Xmx32m").current_dir("/").stdin(Stdio::null());
        command.output().map_err(refusal)
    };
    // Either may be full, or mounted `noexec`.
    let cache = Cache::find()?;
    let output = boot_in(&env::temp_dir()).or_else(|error| boot_in(cache.folder()).map_err(|_| error))?;
    let (home, message) = (jdk.home().display(), String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "the JDK in {home} does not boot ({}): {}", output.status, message.trim());
    Ok(output.stdout)
}
