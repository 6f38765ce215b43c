//! Temporary folders that do not pile up when builds are killed.
//!
//! A build holds a lock on each of its own, and the kernel lets go of that when the build ends. So one that can be
//! locked is abandoned, and the next build to make a folder beside it deletes it.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{env, io};

use anyhow::{Result, anyhow};
use tempfile::TempDir;

const PREFIX: &str = ".jaot-scratch-";

/// Deleted when dropped.
pub struct Scratch {
    folder: TempDir,
    _lock: File,
}

impl Scratch {
    pub fn new_in(parent: &Path) -> io::Result<Self> {
        sweep(parent);
        let mut builder = tempfile::Builder::new();
        builder.prefix(PREFIX).permissions(PermissionsExt::from_mode(0o700));
        loop {
            let folder = builder.tempdir_in(parent)?;
            // Where the file system has no locks, nothing is swept either.
            let lock = File::open(folder.path()).inspect(|file| _ = file.lock());
            // Until now, another build could take it for abandoned.
            if folder.path().exists() {
                return Ok(Self { folder, _lock: lock? });
            }
        }
    }

    /// One in the system's temporary folder, with these files in it.
    pub fn with_files<'a>(files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Result<Self> {
        let scratch = Self::new_in(&env::temp_dir()).map_err(unwritable)?;
        for (name, contents) in files {
            fs::write(scratch.path().join(name), contents).map_err(unwritable)?;
        }
        Ok(scratch)
    }

    /// An absolute path.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// The error for a temporary file that cannot be made.
pub fn unwritable(error: io::Error) -> anyhow::Error {
    anyhow!("cannot write temporary files ({error}): set TMPDIR to a folder with room")
}

/// Deletes the abandoned ones in a folder.
pub fn sweep(parent: &Path) {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())) {
        // The dot refuses all but folders: opening a named pipe would wait for ever.
        if let Ok(lock) = File::open(entry.path().join("."))
            && lock.try_lock().is_ok()
        {
            _ = fs::remove_dir_all(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_abandoned_folders_are_swept() {
        let parent = tempfile::tempdir().unwrap();
        let live = Scratch::new_in(parent.path()).unwrap();
        let [abandoned, foreign] = [&format!("{PREFIX}killed"), ".jaot-cache"].map(|name| parent.path().join(name));
        [&abandoned, &foreign].iter().for_each(|folder| fs::create_dir_all(folder.join("draft")).unwrap());
        Scratch::new_in(parent.path()).unwrap();
        assert_eq!([live.path(), &abandoned, &foreign].map(Path::exists), [true, false, true]);
    }
}
