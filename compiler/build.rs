//! Builds the runtimes, which the `jaot` binary embeds, and fingerprints the compiler for its cache.

mod embed;

use std::path::{Path, PathBuf};
use std::{env, fs};

/// The sources that decide the machine code for a given SSA function, and those that decide the function.
const BACKEND: &[&str] =
    &["abi/src", "codegen/src", "compiler/src/llvm", "compiler/src/compile/code_cache.rs", "ir/src"];
const COMPILER: &[&str] =
    &["abi/src", "classfile/src", "codegen/src", "compiler/src", "frontend/src", "ir/src", "optimize/src"];

fn main() {
    let variable = |name| PathBuf::from(env::var_os(name).expect("cargo sets it"));
    let out = variable("OUT_DIR");
    let workspace = variable("CARGO_MANIFEST_DIR").join("..");

    println!("cargo::rerun-if-env-changed=CLIPPY_ARGS");
    // Clippy makes no binary, so it needs none.
    let is_clippy = env::var_os("CLIPPY_ARGS").is_some();
    let runtimes = if is_clippy { embed::Runtimes::default() } else { embed::runtimes(&workspace, &out) };
    fs::write(out.join("runtimes.rs"), format!("&[{}]", runtimes.source)).expect("the output folder is writable");
    // The others have the same sources, and which of them there are must not change an executable.
    let runtime = blake3::hash(&runtimes.of_host);
    println!("cargo::rustc-env=JAOT_RUNTIME_HASH={:.16}", runtime.to_hex().as_str());
    println!("cargo::rustc-env=JAOT_BACKEND_HASH={}", fingerprint(&workspace, BACKEND));
    println!("cargo::rustc-env=JAOT_COMPILER_HASH={}", fingerprint(&workspace, COMPILER));
}

fn fingerprint(workspace: &Path, sources: &[&str]) -> String {
    let mut hasher = blake3::Hasher::new();
    for source in sources.iter().map(|name| workspace.join(name)) {
        println!("cargo::rerun-if-changed={}", source.display());
        let entries = walkdir::WalkDir::new(source).sort_by_file_name().into_iter().flatten();
        for file in entries.filter(|entry| entry.file_type().is_file()) {
            hasher.update(&fs::read(file.path()).expect("the sources are readable"));
        }
    }
    hasher.finalize().to_hex()[..16].to_owned()
}
