//! Gets the [boot snapshot](jaot_abi::snapshot), by running the JDK's boot once for each JDK and runtime.

use std::fs;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
pub use jaot_abi::snapshot::Snapshot;

use crate::cache;
use crate::executable::{self, Linker};
use crate::inputs::Jdk;

pub fn get(jdk: &Jdk, runtime: &[u8]) -> Result<Snapshot> {
    let name = format!("snapshot/{}-{}", env!("JAOT_RUNTIME_HASH"), jdk.fingerprint());
    let path = cache::get_or_make(&name, || take(jdk, runtime))?;
    let stored = fs::read(&path).ok().and_then(|bytes| decode(&bytes));
    stored.map_or_else(
        || {
            let bytes = take(jdk, runtime)?;
            cache::write_atomically(&path, &bytes)?;
            decode(&bytes).context("the runtime wrote a damaged snapshot")
        },
        Ok,
    )
}

/// The snapshot follows its checksum.
fn decode(bytes: &[u8]) -> Option<Snapshot> {
    let (checksum, rest) = bytes.split_first_chunk()?;
    postcard::from_bytes(rest).ok().filter(|_| blake3::hash(rest) == *checksum)
}

/// Only the JDK's code runs, and it sees nothing of this process's environment.
pub fn take(jdk: &Jdk, runtime: &[u8]) -> Result<Vec<u8>> {
    // The folder for temporary files may not allow running any.
    let scratch = tempfile::tempdir_in(cache::directory()?)?;
    let program = scratch.path().join("boot");
    Linker::find()?.link(&executable::boot_object(jdk)?, runtime, &executable::library_object(jdk)?, &program)?;
    let mut command = Command::new(&program);
    let output = command.env_clear().env("JAOT_OPTIONS", "-Xmx32m").current_dir("/").stdin(Stdio::null()).output();
    let output = output.map_err(|error| {
        anyhow!("cannot run {} ({error}): set JAOT_CACHE to a folder that allows running programs", program.display())
    })?;
    let message = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "the JDK in {} does not boot: {}", jdk.home().display(), message.trim());
    Ok([blake3::hash(&output.stdout).as_bytes(), &output.stdout[..]].concat())
}
