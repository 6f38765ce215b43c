//! Gets the [boot snapshot](jaot_abi::snapshot), by running the JDK's boot once for each JDK, runtime and boot layer.

use std::env;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, anyhow, bail, ensure};
pub use jaot_abi::snapshot::Snapshot;

use crate::cache::{self, Cache, Key};
use crate::executable::{self, BootLayer, Linker};
use crate::inputs::Jdk;
use crate::runtime::Runtime;
use crate::scratch::Scratch;
use crate::trim::Modules;

pub fn get(jdk: &Jdk, layer: &BootLayer, host: &Runtime) -> Result<Snapshot> {
    let name = format!("snapshot/{}", Key::of(&(env!("JAOT_RUNTIME_HASH"), jdk.fingerprint(), layer)));
    postcard::from_bytes(cache::get_or_make(&name, || take(jdk, layer, host))?).context("the snapshot is malformed")
}

/// The one that code is compiled against. Those for other modules have the same classes and constants.
pub fn usual(jdk: &Jdk, host: &Runtime) -> Result<Snapshot> {
    get(jdk, &BootLayer::plain(Modules::usual(jdk)), host)
}

/// Only the JDK's code runs, and it sees nothing of this process's environment.
pub fn take(jdk: &Jdk, layer: &BootLayer, host: &Runtime) -> Result<Vec<u8>> {
    let linked = Linker::find()?.link(&executable::boot_object(jdk, layer)?, host)?;
    let boot_in = |folder: &Path| -> Result<Output> {
        let refusal = |error| {
            let folder = folder.display();
            anyhow!("cannot run a program in {folder} ({error}): set TMPDIR or JAOT_CACHE to a folder that allows it")
        };
        let scratch = Scratch::new_in(folder).map_err(refusal)?;
        let program = scratch.path().join("boot");
        executable::write_program(&program, &linked).map_err(refusal)?;
        let mut command = Command::new(program);
        // The snapshot lists what has been interpreted, which must not depend on how soon a compiler gets to it.
        command.env_clear().env("JAOT_OPTIONS", "-Xmx32m -Xint").current_dir("/").stdin(Stdio::null());
        command.output().map_err(refusal)
    };
    // Either may be full, or mounted `noexec`.
    let cache = Cache::find()?;
    let output = boot_in(&env::temp_dir()).or_else(|error| boot_in(cache.folder()).map_err(|_| error))?;
    let (home, message) = (jdk.home().display(), String::from_utf8_lossy(&output.stderr));
    // Some options are checked only now.
    if let Some((_, fault)) = message.split_once("Error occurred during initialization of boot layer") {
        let lines = fault.lines().filter(|line| !line.starts_with('\t'));
        bail!("the modules cannot be resolved:{}", lines.collect::<Vec<_>>().join("\n"));
    }
    ensure!(output.status.success(), "the JDK in {home} does not boot ({}): {}", output.status, message.trim());
    Ok(output.stdout)
}
