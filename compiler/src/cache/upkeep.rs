//! Measuring the cache, keeping it to its limit, and clearing it.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Result, bail};

use super::{Cache, ENTRY, LOCK, PARTS};
use crate::report::human_size;
use crate::scratch;

pub(super) struct Entry {
    pub path: PathBuf,
    part: &'static str,
    size: u64,
    used: SystemTime,
}

impl Cache {
    /// What `jaot cache` prints.
    pub fn describe(&self) -> String {
        let entries = self.entries();
        let row = |size: u64, description: &str| format!("{:>10}  {description}\n", human_size(size as usize));
        let parts = PARTS.map(|(part, description)| {
            row(entries.iter().filter(|entry| entry.part == part).map(|entry| entry.size).sum(), description)
        });
        let limit = format!("in all, of at most {} (JAOT_CACHE_SIZE)", human_size(self.limit as usize));
        let total = row(entries.iter().map(|entry| entry.size).sum(), &limit);
        format!("{}\n{}{total}", self.folder.display(), parts.concat())
    }

    /// Deletes every entry, and gives what `jaot cache clear` prints.
    pub fn clear(&self) -> Result<String> {
        self.sweep();
        let mut freed = 0;
        for Entry { path, size, .. } in self.entries() {
            match fs::remove_file(&path) {
                Ok(()) => freed += size,
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => bail!("cannot delete {} ({error}): check its permissions", path.display()),
            }
        }
        Ok(format!("Deleted {} from {}\n", human_size(freed as usize), self.folder.display()))
    }

    /// Keeps the most recently used entries that fit the limit.
    pub(super) fn trim(&self) {
        self.sweep();
        let mut room = self.limit;
        for entry in self.entries() {
            match room.checked_sub(entry.size) {
                Some(rest) => room = rest,
                // Another build may have deleted it already.
                None => _ = fs::remove_file(entry.path),
            }
        }
    }

    /// Deletes what killed builds have left.
    fn sweep(&self) {
        scratch::sweep(&self.folder);
        for (_, path) in self.files(LOCK) {
            if File::open(&path).is_ok_and(|lock| lock.try_lock().is_ok()) {
                _ = fs::remove_file(path);
            }
        }
    }

    /// The most recently used comes first.
    pub(super) fn entries(&self) -> Vec<Entry> {
        let entry = |(part, path): (_, PathBuf)| {
            let metadata = path.metadata().ok()?;
            Some(Entry { path, part, size: metadata.len(), used: metadata.modified().ok()? })
        };
        let mut entries: Vec<_> = self.files(ENTRY).filter_map(entry).collect();
        entries.sort_by_key(|entry| Reverse(entry.used));
        entries
    }

    /// Each file of a kind, with its part.
    fn files(&self, extension: &str) -> impl Iterator<Item = (&'static str, PathBuf)> {
        let listing = |part| fs::read_dir(self.folder.join(part)).into_iter().flatten().flatten();
        let files = PARTS.into_iter().flat_map(move |(part, _)| listing(part).map(move |file| (part, file.path())));
        files.filter(move |(_, path)| path.extension().is_some_and(|it| it == extension) && path.is_file())
    }
}
