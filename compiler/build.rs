//! Builds the runtime library, which the `jaot` binary embeds, and fingerprints the compiler for its cache.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const SOURCES: &[&str] = &["Cargo.toml", "abi", "classfile", "codegen", "frontend", "gc", "ir", "optimize", "rt"];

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
    let archive = if env::var_os("CLIPPY_ARGS").is_some() {
        // Clippy makes no binary, so any file will do.
        let empty = out.join("empty.a");
        fs::write(&empty, "").expect("the output folder is writable");
        empty
    } else {
        for source in SOURCES.iter().map(|name| workspace.join(name)).filter(|source| source.exists()) {
            println!("cargo::rerun-if-changed={}", source.display());
        }
        // Beside `debug` and `release`, so that they share it.
        let target = out.ancestors().nth(4).expect("OUT_DIR is in the target folder").join("embedded");
        build_runtime(&variable("CARGO"), &workspace, &target)
    };
    println!("cargo::rustc-env=JAOT_RUNTIME_ARCHIVE={}", archive.display());
    let runtime = blake3::hash(&fs::read(&archive).expect("the runtime was just built"));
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

/// It needs a profile of its own and artifact dependencies are unstable, so this runs a second cargo.
fn build_runtime(cargo: &Path, workspace: &Path, target: &Path) -> PathBuf {
    let mut command = Command::new(cargo);
    command.current_dir(workspace).args(["build", "--package=jaot-rt", "--profile=runtime", "--target-dir"]);
    // Panic messages name source files, and those of dependencies are under the builder's home.
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let remap = cargo_home.map(|home| format!("--remap-path-prefix={}=cargo", home.display()));
    command.arg(target).env("CARGO_ENCODED_RUSTFLAGS", remap.unwrap_or_default());
    command.env_remove("CARGO_BUILD_TARGET").env("CARGO_BUILD_BUILD_DIR", target);
    assert!(command.status().expect("cargo runs").success(), "the runtime does not build");
    target.join("runtime/libjaot_rt.a")
}
