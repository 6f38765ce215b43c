//! The folder of work that builds share. A file in it is whole or absent, whatever happens to its writer.

use std::env;
use std::fs::{self, File};
use std::io::Write;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;
use walkdir::WalkDir;

use crate::report::human_size;

/// Each subfolder, and what it holds.
const PARTS: [(&str, &str); 3] =
    [("code", "compiled methods"), ("library", "packed class libraries"), ("snapshot", "boot snapshots")];

const CURE: &str = "set JAOT_CACHE to a writable folder with free space";

/// `JAOT_CACHE`, else `jaot` in the user's cache folder. The path is absolute.
pub fn directory() -> Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let user_cache = || {
        variable("XDG_CACHE_HOME").filter(|path| path.is_absolute()).or_else(|| Some(env::home_dir()?.join(".cache")))
    };
    let directory = variable("JAOT_CACHE").or_else(|| Some(user_cache()?.join("jaot")));
    Ok(path::absolute(directory.with_context(|| format!("there is no home folder for the cache: {CURE}"))?)?)
}

/// Writes a file, and its folder if need be, so that no reader ever sees a part of it.
pub fn write_atomically(path: &Path, contents: &[u8]) -> Result<()> {
    writing(path, |folder| {
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(contents)?;
        file.persist(path)?;
        Ok(())
    })
}

/// The path of the entry `name`, which is made first if it is missing. Of concurrent builds, only one makes it.
pub fn get_or_make(name: &str, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<PathBuf> {
    let path = directory()?.join(name);
    if !path.exists() {
        let _lock = lock(&path.with_extension("lock"))?;
        if !path.exists() {
            write_atomically(&path, &make()?)?;
        }
    }
    Ok(path)
}

/// The folder, once it has been seen to take a file.
pub fn check_writable() -> Result<PathBuf> {
    let folder = directory()?;
    writing(&folder.join("file"), |folder| tempfile::tempfile_in(folder).map(drop))?;
    Ok(folder)
}

/// The files that builds have left in one part of the cache, with their sizes. `JAOT_CACHE` may name a folder that
/// holds other things too, so only a file that is named by a hash counts.
fn entries(part: &str) -> Result<impl Iterator<Item = (PathBuf, usize)> + use<>> {
    const SHORTEST_HASH: usize = 32;
    let is_hash =
        |stem: &[u8]| stem.len() >= SHORTEST_HASH && stem.iter().all(|&it| it.is_ascii_hexdigit() || it == b'-');
    let files = WalkDir::new(directory()?.join(part)).max_depth(2).into_iter().flatten();
    Ok(files.filter_map(move |file| {
        let (path, size) = (file.path(), file.metadata().ok().filter(|it| it.is_file())?.len() as usize);
        let is_entry = path.extension().is_none_or(|it| it == "pack" || it == "o")
            && is_hash(path.file_stem()?.as_encoded_bytes());
        is_entry.then(|| (file.into_path(), size))
    }))
}

/// What `jaot cache` prints.
pub fn describe() -> Result<String> {
    let mut text = format!("{}\n", directory()?.display());
    for (part, description) in PARTS {
        text += &format!("{:>10}  {description}\n", human_size(entries(part)?.map(|(_, size)| size).sum()));
    }
    Ok(text)
}

/// Deletes every entry. The locks stay, since a build may be holding one.
pub fn clear() -> Result<String> {
    let mut freed = 0;
    for (part, _) in PARTS {
        for (path, size) in entries(part)? {
            fs::remove_file(&path)
                .with_context(|| format!("cannot delete {}: check its permissions", path.display()))?;
            freed += size;
        }
    }
    Ok(format!("Deleted {} from {}\n", human_size(freed), directory()?.display()))
}

/// Waits for other builds to let go of a lock, and holds it until the file is dropped.
pub fn lock(path: &Path) -> Result<File> {
    let lock = writing(path, |_| File::create(path))?;
    // Where the file system has no locks, work is merely repeated.
    lock.lock().ok();
    Ok(lock)
}

fn writing<T>(path: &Path, write: impl FnOnce(&Path) -> std::io::Result<T>) -> Result<T> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)
        .and_then(|()| write(folder))
        .map_err(|error| anyhow::anyhow!("cannot write to the cache in {} ({error}): {CURE}", folder.display()))
}
