//! Turns a folder of classes into a jar.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use jaot_jar::{Budget, JarWriter};
use walkdir::WalkDir;

use super::class_path::too_large;

/// Packs the files that `wanted` accepts, if they add up to no more than `room` bytes.
pub fn pack(folder: &Path, room: u64, wanted: impl Fn(&Path) -> Result<bool>) -> Result<Vec<u8>> {
    let mut writer = JarWriter::default();
    for (name, file) in list(folder, room, wanted)? {
        match file {
            Some(file) => writer.add_file(&name, File::open(file)?)?,
            None => writer.add_folder(&(name + "/"))?,
        }
    }
    writer.finish()
}

/// Each entry's name, with its path unless it is a folder. Nothing is read yet, so too much is refused quickly.
fn list(
    folder: &Path,
    mut room: u64,
    wanted: impl Fn(&Path) -> Result<bool>,
) -> Result<Vec<(String, Option<PathBuf>)>> {
    let (mut entries, mut budget) = (Vec::new(), Budget::default());
    for entry in WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name() {
        budget.count_entry()?;
        let entry = match entry {
            // A link that loops or leads nowhere has nothing to add.
            Err(error) if error.io_error().is_none_or(|error| error.kind() == io::ErrorKind::NotFound) => continue,
            entry => entry?,
        };
        // Java cannot ask for a name that is not Unicode.
        let Some(name) = entry.path().strip_prefix(folder)?.to_str().map(String::from) else { continue };
        if entry.file_type().is_dir() {
            entries.push((name, None));
        } else if entry.file_type().is_file() && wanted(entry.path())? {
            let size = entry.metadata()?.len();
            ensure!(size <= room, too_large());
            room -= size;
            entries.push((name, Some(entry.into_path())));
        }
    }
    Ok(entries)
}
