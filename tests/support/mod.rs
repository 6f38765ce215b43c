//! What every end-to-end test needs: the reference JDK, the `jaot` command, and processes that cannot hang.

#![allow(dead_code, reason = "each test binary uses its own part of this module")]

pub mod bare_root;
pub mod heat;
pub mod jaot;
pub mod jdk;
pub mod machine;
pub mod process;

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

/// The root of the repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the package is inside the repository")
}

/// A folder under `target` that lasts from one test run to the next.
pub fn cache_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&folder).expect("the target folder is writable");
    folder
}

/// An empty folder that is deleted when dropped.
pub fn scratch() -> TempDir {
    TempDir::new_in(cache_folder("scratch")).expect("the target folder is writable")
}

/// Writes a file, and the folders that lead to it.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().expect("a file has a folder")).expect("the folder can be made");
    fs::write(path, contents).expect("the file can be written");
}

/// The entries of a folder, in order of name.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let listing = fs::read_dir(folder).unwrap_or_else(|error| panic!("cannot list {}: {error}", folder.display()));
    let mut paths: Vec<_> = listing.map(|entry| entry.expect("the folder is readable").path()).collect();
    paths.sort();
    paths
}

/// The files in a folder and all folders below it, in order of path.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    entries(folder).into_iter().flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// The text must have these parts, in this order.
#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    let rest = parts.iter().try_fold(text, |rest, part| Some(rest.split_once(part)?.1));
    assert!(rest.is_some(), "expected {parts:?} in:\n{text}");
}
