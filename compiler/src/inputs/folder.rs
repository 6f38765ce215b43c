//! Turns a folder of the class path into a jar.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{env, io};

use anyhow::{Context, Result, ensure};
use jaot_classfile::ClassFile;
use jaot_jar::{Budget, JarWriter, MAX_CLASS_SIZE};
use walkdir::{DirEntry, WalkDir};

use super::class_path::too_large;

/// The files and folders in which version control keeps its records.
const VERSION_CONTROL: &[&str] =
    &[".bzr", ".fslckout", ".git", ".hg", ".jj", ".pijul", ".sl", ".svn", "CVS", "_FOSSIL_", "_darcs"];

/// What is to be carried of a folder. Each entry is a name, and a path unless it is a folder's.
#[derive(Default)]
pub struct Listing {
    entries: Vec<(String, Option<PathBuf>)>,
    /// Whether the folder has more than that.
    pub has_more: bool,
    /// The names of the links through which files from outside the folder are carried.
    pub links_out: Vec<String>,
}

/// Why a folder, given by its canonical path, is likely to hold more than is meant to be shipped. The text completes a
/// sentence about the folder.
pub fn sign_of_a_workplace(folder: &Path) -> Result<Option<&'static str>> {
    let current = env::current_dir().unwrap_or_default();
    if current.starts_with(folder) {
        return Ok(Some(if current == folder { "is the current folder" } else { "holds the current folder" }));
    }
    let mut budget = Budget::default();
    for entry in walk(folder).into_iter().flatten() {
        budget.count_entry()?;
        if VERSION_CONTROL.iter().any(|&name| entry.file_name() == name) {
            return Ok(Some("has version control in it"));
        }
        if link_target(&entry).is_some_and(|target| target != folder && current.starts_with(target)) {
            return Ok(Some("has a link to the current folder"));
        }
    }
    Ok(None)
}

impl Listing {
    /// The files that `wanted` accepts.
    pub fn of_all(folder: &Path, wanted: impl Fn(&Path) -> Result<bool>) -> Result<Self> {
        let (mut listing, mut budget) = (Self::default(), Budget::default());
        for entry in walk(folder) {
            budget.count_entry()?;
            let entry = match entry {
                // A link that loops or leads nowhere has nothing to add.
                Err(error) if error.io_error().is_none_or(|error| error.kind() == io::ErrorKind::NotFound) => continue,
                entry => entry?,
            };
            let Some(name) = name_in(folder, &entry) else { continue };
            let is_file = entry.file_type().is_file() && wanted(entry.path())?;
            if is_file || entry.file_type().is_dir() {
                listing
                    .links_out
                    .extend(link_target(&entry).filter(|it| !it.starts_with(folder)).map(|_| name.clone()));
                listing.entries.push((name, is_file.then(|| entry.into_path())));
            }
        }
        Ok(listing)
    }

    /// Those of them that a loader could define a class from, and their packages.
    pub fn of_classes(folder: &Path, wanted: impl Fn(&Path) -> Result<bool>) -> Result<Self> {
        let (mut listing, mut budget) = (Self::default(), Budget::default());
        let (mut entries, mut packages) = (walk(folder).into_iter(), Vec::new());
        while let Some(entry) = entries.next() {
            budget.count_entry()?;
            // What cannot be read is no class to `java` either.
            let Ok(entry) = entry else { continue };
            let name = name_in(folder, &entry).unwrap_or_default();
            packages.truncate(entry.depth() - 1);
            if entry.file_type().is_dir() && !name.is_empty() && !name.contains('.') {
                packages.push(Some(name));
            } else if is_class_file(&name, &entry) && wanted(entry.path())? {
                listing.entries.extend(packages.iter_mut().filter_map(Option::take).map(|name| (name, None)));
                listing.entries.push((name, Some(entry.into_path())));
            } else {
                listing.has_more = true;
                if entry.file_type().is_dir() {
                    entries.skip_current_dir();
                }
            }
        }
        Ok(listing)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Packs the files. More than `room` bytes of them are refused before any is read.
    pub fn pack(&self, room: u64) -> Result<Vec<u8>> {
        let sizes = self.entries.iter().flat_map(|(_, file)| file).map(|file| Ok(file.metadata()?.len()));
        ensure!(sizes.sum::<io::Result<u64>>()? <= room, too_large());
        let (mut writer, latest) = (JarWriter::default(), latest_date()?);
        for (name, file) in &self.entries {
            match file {
                Some(file) => writer.add_file(name, File::open(file)?, date_of(file, latest))?,
                None => writer.add_folder(&format!("{name}/"))?,
            }
        }
        writer.finish()
    }
}

/// What `SOURCE_DATE_EPOCH` says, by which reproducible builds keep the time of the build out of what they make.
fn latest_date() -> Result<Option<SystemTime>> {
    let Some(text) = env::var_os("SOURCE_DATE_EPOCH").filter(|text| !text.is_empty()) else { return Ok(None) };
    let date = text.to_str().and_then(|text| UNIX_EPOCH.checked_add(Duration::from_secs(text.parse().ok()?)));
    date.map(Some).with_context(|| format!("SOURCE_DATE_EPOCH is {text:?}, and not a number of seconds"))
}

fn date_of(file: &Path, latest: Option<SystemTime>) -> Option<SystemTime> {
    file.metadata().and_then(|it| it.modified()).ok().into_iter().chain(latest).min()
}

fn walk(folder: &Path) -> WalkDir {
    WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name()
}

/// Java cannot ask for a name that is not Unicode.
fn name_in(folder: &Path, entry: &DirEntry) -> Option<String> {
    entry.path().strip_prefix(folder).ok()?.to_str().map(String::from)
}

fn link_target(entry: &DirEntry) -> Option<PathBuf> {
    entry.path_is_symlink().then(|| entry.path().canonicalize().ok())?
}

/// A class in another's place, such as one in `target/test-classes`, is none of this folder's. One that is damaged or
/// too new counts, so that using it gives the error that says so.
fn is_class_file(name: &str, entry: &DirEntry) -> bool {
    let is_plausible = || entry.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_CLASS_SIZE);
    let Some(class) = name.strip_suffix(".class").filter(|_| is_plausible()) else { return false };
    let bytes = fs::read(entry.path()).unwrap_or_default();
    bytes.starts_with(b"\xca\xfe\xba\xbe") && ClassFile::parse(&bytes).ok().is_none_or(|file| file.name == class)
}
