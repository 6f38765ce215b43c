//! The folder of work that builds share.
//!
//! A file in it never changes once it has its name, and is read through a mapping, so any build may delete any file at
//! any time. What is missing or fails its checksum is made again, and what cannot be stored is still used.

mod pack;
mod store;
mod upkeep;

use std::env;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::sync::Once;
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow};
use memmap2::Mmap;
pub use pack::Key;
pub use store::Store;

use crate::report::human_size;
use crate::scratch::Scratch;

/// Each subfolder, and what it holds.
const PARTS: [(&str, &str); 4] = [
    ("code", "compiled methods"),
    ("library", "packed class libraries"),
    ("signatures", "checks of signed jars"),
    ("snapshot", "boot snapshots"),
];

/// `JAOT_CACHE` may name a folder that holds other things too, so only files with these extensions are the cache's.
const ENTRY: &str = "cached";
const LOCK: &str = "caching";

const DEFAULT_LIMIT: u64 = 2_000_000_000;
/// The cache leaves this much of its disk free, since the executable may have to go there too.
const RESERVE: u64 = 250_000_000;

const CURE: &str = "set JAOT_CACHE to a writable folder with free space";

/// The contents of the entry `name` in the user's cache: see [`Cache::get_or_make`].
pub fn get_or_make(name: &str, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<&'static [u8]> {
    Cache::find()?.get_or_make(name, make)
}

pub struct Cache {
    /// An absolute path.
    folder: PathBuf,
    /// How many bytes all entries together may take.
    limit: u64,
}

impl Cache {
    /// `JAOT_CACHE`, else `jaot` in the user's cache folder.
    pub fn find() -> Result<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let user_cache = || {
            let named = variable("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
            named.or_else(|| Some(env::home_dir()?.join(".cache")))
        };
        let folder = variable("JAOT_CACHE").map(PathBuf::from).or_else(|| Some(user_cache()?.join("jaot")));
        let folder = folder.with_context(|| format!("there is no home folder for the cache: {CURE}"))?;
        let limit = variable("JAOT_CACHE_SIZE").map_or(Ok(DEFAULT_LIMIT), |size| {
            parse_size::parse_size(size.as_encoded_bytes())
                .map_err(|_| anyhow!("JAOT_CACHE_SIZE is {size:?}, which is not a size: write one such as 500M or 5G"))
        })?;
        Ok(Self { folder: path::absolute(folder)?, limit })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The contents of the entry `name`, which starts with its part's folder. Of concurrent builds, only one makes it.
    pub fn get_or_make(&self, name: &str, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<&'static [u8]> {
        let path = self.path_of(name, ENTRY);
        let read = || {
            let (contents, stored) = map(&path)?.split_last_chunk()?;
            (*stored == checksum(name.as_bytes(), contents).to_le_bytes()).then(|| mark_used(&path)).map(|()| contents)
        };
        if let Some(contents) = read() {
            return Ok(contents);
        }
        let _lock = self.lock(name)?;
        if let Some(contents) = read() {
            return Ok(contents);
        }
        let contents = make()?;
        if self.keep(&path, &[&contents, &checksum(name.as_bytes(), &contents).to_le_bytes()]) {
            // Unlike the vector, the mapping takes no memory of this process's own.
            return Ok(read().unwrap_or_else(|| contents.leak()));
        }
        Ok(contents.leak())
    }

    /// Fails unless the cache can take an entry.
    pub fn check_writable(&self) -> Result<()> {
        self.scratch_for(0).map(drop).map_err(|error| self.unwritable(&error))
    }

    fn path_of(&self, name: &str, extension: &str) -> PathBuf {
        let part = name.split_once('/').map(|(part, _)| part);
        assert!(PARTS.iter().any(|&(known, _)| part == Some(known)), "{name} would escape the size limit");
        self.folder.join(name).with_added_extension(extension)
    }

    /// Writes an entry, and tells whether that worked. A build goes on without, but warns.
    fn keep(&self, path: &Path, pieces: &[&[u8]]) -> bool {
        static WARNING: Once = Once::new();
        let written = self.write(path, pieces);
        if let Err(error) = &written {
            WARNING.call_once(|| _ = writeln!(io::stderr(), "warning: {}", self.unwritable(error)));
        }
        self.trim();
        written.is_ok()
    }

    fn write(&self, path: &Path, pieces: &[&[u8]]) -> io::Result<()> {
        let scratch = self.scratch_for(pieces.iter().map(|piece| piece.len() as u64).sum())?;
        let draft = scratch.path().join("draft");
        let mut file = File::create(&draft)?;
        pieces.iter().try_for_each(|piece| file.write_all(piece))?;
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::rename(draft, path)
    }

    fn scratch_for(&self, size: u64) -> io::Result<Scratch> {
        fs::create_dir_all(&self.folder)?;
        let scratch = Scratch::new_in(&self.folder)?;
        let disk = rustix::fs::statvfs(&self.folder)?;
        // A file system with no fixed size reports no blocks at all.
        if disk.f_blocks != 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < size + RESERVE {
            return Err(io::Error::other(format!("that would leave less than {} free", human_size(RESERVE as usize))));
        }
        Ok(scratch)
    }

    /// Waits for other builds to let go of the lock `name`. Where there can be no lock, work is merely repeated.
    fn lock(&self, name: &str) -> Result<Lock> {
        use io::ErrorKind::{QuotaExceeded, StorageFull};
        if let Err(error) = fs::create_dir_all(&self.folder)
            && !matches!(error.kind(), StorageFull | QuotaExceeded)
        {
            return Err(self.unwritable(&error));
        }
        let path = self.path_of(name, LOCK);
        let file = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create(&path));
        Ok(Lock { _file: file.inspect(|file| _ = file.lock()).ok(), path })
    }

    fn unwritable(&self, error: &io::Error) -> anyhow::Error {
        anyhow!("cannot write to the cache in {} ({error}): {CURE}", self.folder.display())
    }
}

/// Its file is deleted with it. That lets two builds hold it at once, but only after the work that it guards is done.
struct Lock {
    path: PathBuf,
    _file: Option<File>,
}

impl Drop for Lock {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}

fn map(path: &Path) -> Option<&'static [u8]> {
    // SAFETY: an entry is replaced or deleted, but never changed.
    let mapping = unsafe { Mmap::map(&File::open(path).ok()?) }.ok()?;
    Some(Box::leak(Box::new(mapping)))
}

/// It covers the name, so that good contents in the wrong place fail too.
fn checksum(name: &[u8], contents: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(name);
    hasher.update(contents);
    hasher.finalize()
}

/// An entry's time is that of its last use. If it cannot be set, the entry is merely deleted sooner.
fn mark_used(path: &Path) {
    _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
}

#[cfg(test)]
mod tests;
