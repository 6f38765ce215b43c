//! Builds the runtime. It needs a profile of its own and artifact dependencies are unstable, so this runs a second cargo.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use super::toolchain::Toolchain;

const SOURCES: &[&str] =
    &["Cargo.lock", "Cargo.toml", "abi", "classfile", "codegen", "frontend", "gc", "ir", "optimize", "rt"];

pub struct Built {
    pub library: PathBuf,
    /// The folders of the crates that are in it, apart from jaot's own.
    pub crates: BTreeSet<PathBuf>,
}

/// One cargo builds for all targets, so that it can work on several at once.
pub fn build_runtimes(workspace: &Path, folder: &Path, toolchains: &[Toolchain]) -> Vec<Built> {
    SOURCES.iter().for_each(|name| super::watch(&workspace.join(name)));
    let mut command = Command::new(env::var_os("CARGO").expect("cargo sets it"));
    command.current_dir(workspace).args(["build", "--package=jaot-rt", "--profile=runtime"]);
    command.args(toolchains.iter().map(|toolchain| format!("--target={}", toolchain.triple)));
    command.args(["--message-format=json-render-diagnostics", "--target-dir"]).arg(folder);
    // Panic messages name source files, and those of dependencies are under the builder's home.
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let remap = cargo_home.map(|home| format!("--remap-path-prefix={}=cargo", home.display()));
    command.env("CARGO_ENCODED_RUSTFLAGS", remap.unwrap_or_default()).env("CARGO_BUILD_BUILD_DIR", folder);
    let output = command.stderr(Stdio::inherit()).output().expect("cargo runs");
    assert!(output.status.success(), "the runtime does not build");

    let messages: Vec<Value> = serde_json::Deserializer::from_slice(&output.stdout).into_iter().flatten().collect();
    let built = |toolchain: &Toolchain| {
        let folder = folder.join(&toolchain.triple);
        let crates = messages.iter().filter_map(|message| foreign_crate(message, &folder)).collect();
        Built { library: folder.join("runtime/libjaot_rt.a"), crates }
    };
    toolchains.iter().map(built).collect()
}

/// The folder of a crate's sources, if the message says that it was compiled into `folder`. Macros are not.
fn foreign_crate(message: &Value, folder: &Path) -> Option<PathBuf> {
    let path = |value: &Value| value.as_str().map(PathBuf::from);
    let is_foreign = !message["package_id"].as_str()?.starts_with("path+");
    let is_linked = path(&message["filenames"][0])?.starts_with(folder);
    Some(path(&message["manifest_path"]).filter(|_| is_foreign && is_linked)?.parent()?.to_owned())
}
