//! Builds a runtime for each target, and gathers all else that a link needs. The outcome is the source of a slice of
//! `jaot::runtime::Runtime`, which the `jaot` binary includes.

mod cargo;
mod glibc;
mod notices;
mod stub;
mod toolchain;

use std::path::{Path, PathBuf};
use std::{env, fs};

use jaot_abi::processor::Processor;

use self::cargo::Built;
use self::glibc::Glibc;
use self::toolchain::Toolchain;

/// Names the targets to build for, besides the host, in place of all those whose tools are installed.
const TARGETS: &str = "JAOT_TARGETS";

const LIBGCC: &[&str] = &["libgcc.a", "libgcc_eh.a"];
/// What a C compiler adds for `-static-pie`, in its order.
const STATIC_GLIBC: &[&str] = &["rcrt1.o", "crti.o", "crtbeginS.o", "libm.a", "libc.a", "crtendS.o", "crtn.o"];

#[derive(Default)]
pub struct Runtimes {
    /// The elements of the slice.
    pub source: String,
    /// The static library of the host's.
    pub of_host: Vec<u8>,
}

pub fn runtimes(workspace: &Path, out: &Path) -> Runtimes {
    let toolchains = toolchains();
    // Beside `debug` and `release`, so that they share it.
    let folder = out.ancestors().nth(4).expect("OUT_DIR is in the target folder").join("embedded");
    let built = cargo::build_runtimes(workspace, &folder, &toolchains);
    let source = toolchains.iter().zip(&built).map(|(toolchain, built)| describe(toolchain, built, out)).collect();
    Runtimes { source, of_host: read(&built[0].library) }
}

/// The host's comes first.
fn toolchains() -> Vec<Toolchain> {
    let host = env::var("CARGO_CFG_TARGET_ARCH").expect("cargo sets it");
    let host = Processor::ALL.into_iter().find(|it| it.name() == host).expect("jaot runs on x86-64 and arm64 only");
    let others = Processor::ALL.into_iter().filter(|&it| it != host);
    let require = |it| Toolchain::find(it).unwrap_or_else(|lack| panic!("cannot build for {it}: {lack}"));

    println!("cargo::rerun-if-env-changed={TARGETS}");
    let Ok(named) = env::var(TARGETS) else {
        return [require(host)].into_iter().chain(others.filter_map(|it| Toolchain::find(it).ok())).collect();
    };
    let parse = |name: &str| name.parse().unwrap_or_else(|error| panic!("{TARGETS} has {name}: {error}"));
    let named: Vec<Processor> = named.split(',').filter(|name| !name.is_empty()).map(parse).collect();
    [host].into_iter().chain(others.filter(|it| named.contains(it))).map(require).collect()
}

fn describe(toolchain: &Toolchain, built: &Built, out: &Path) -> String {
    let processor = toolchain.processor;
    let libgcc: Vec<_> = LIBGCC.iter().filter_map(|&name| Some((name, toolchain.file(name)?))).collect();
    // Some distributions have a package of its own for this.
    let static_glibc = STATIC_GLIBC.iter().map(|&name| Some((name, toolchain.file(name)?)));
    let static_glibc: Vec<_> = static_glibc.collect::<Option<_>>().unwrap_or_default();

    let glibc = Glibc::read(toolchain);
    let unwinder = toolchain.file("libgcc_eh.a").expect("the C compiler has GCC's unwinder, libgcc_eh.a");
    let substituted = glibc.check_imports(&[&built.library, &unwinder]);
    let write = |(name, stub): (&'static str, Vec<u8>)| {
        let path = out.join(format!("{}-{name}", processor.name()));
        fs::write(&path, stub).expect("the output folder is writable");
        (name, path)
    };
    let stubs: Vec<_> = glibc.stubs().map(write).collect();

    let mut notices = [notices::of_rust(), built.crates.iter().flat_map(|it| notices::of_crate(it)).collect()].concat();
    notices.extend(notices::of_system("libgcc", &unwinder));
    let archive = static_glibc.iter().find(|(name, _)| *name == "libc.a");
    let glibc_notices = archive.map(|(_, path)| notices::of_system("glibc", path)).unwrap_or_default();

    let (library, loader) = (&built.library, toolchain.loader());
    let [libgcc, stubs, static_glibc] = [&libgcc, &stubs, &static_glibc].map(|files| included(files));
    format!(
        "jaot::runtime::Runtime {{
            processor: jaot_abi::processor::Processor::{processor:?},
            library: include_bytes!({library:?}),
            libgcc: &[{libgcc}],
            loader: {loader:?},
            stubs: &[{stubs}],
            substituted: &{substituted:?},
            static_glibc: &[{static_glibc}],
            notices: &{notices:?},
            glibc_notices: &{glibc_notices:?},
        }},"
    )
}

fn included(files: &[(&str, PathBuf)]) -> String {
    files.iter().map(|(name, path)| format!("({name:?}, include_bytes!({path:?})),")).collect()
}

fn read(path: &Path) -> Vec<u8> {
    fs::read(path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
}

/// Has cargo run this script again when the file, or anything in the folder, changes.
pub fn watch(path: &Path) {
    // One that is missing would count as changed in every build.
    if path.exists() {
        println!("cargo::rerun-if-changed={}", path.display());
    }
}
