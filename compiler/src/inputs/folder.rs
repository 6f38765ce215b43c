//! Turns a folder of classes into a jar, whose bytes depend only on the files' names and contents.

use std::fs::File;
use std::io::{self, Cursor};
use std::path::Path;

use anyhow::{Result, ensure};
use walkdir::WalkDir;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// Zips the files that `wanted` accepts, as long as they add up to no more than `limit` bytes.
pub fn zip(folder: &Path, limit: u64, wanted: impl Fn(&Path) -> Result<bool>) -> Result<Vec<u8>> {
    let options = SimpleFileOptions::DEFAULT.compression_method(zip::CompressionMethod::Deflated);
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    let mut total = 0;
    for entry in WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name() {
        let entry = match entry {
            // A link that loops or leads nowhere has nothing to add.
            Err(error) if error.io_error().is_none_or(|error| error.kind() == io::ErrorKind::NotFound) => continue,
            entry => entry?,
        };
        // Java cannot ask for a name that is not Unicode.
        let Some(name) = entry.path().strip_prefix(folder)?.to_str() else { continue };
        if entry.file_type().is_dir() {
            writer.add_directory(name, options)?;
        } else if entry.file_type().is_file() && wanted(entry.path())? {
            total += entry.metadata()?.len();
            ensure!(total <= limit, "it takes the class path over its limit");
            writer.start_file(name, options)?;
            io::copy(&mut File::open(entry.path())?, &mut writer)?;
        }
    }
    Ok(writer.finish()?.into_inner())
}
