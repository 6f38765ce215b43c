//! One jar, held in memory. Entries are inflated only when asked for.

use std::io::{Cursor, Read, Write};

use anyhow::{Context, Result, anyhow, ensure};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::{JAVA_VERSION, Manifest};

/// Limits far above real use, which bound the memory that a jar can make a build take.
pub(super) const MAX_ENTRIES: usize = 1_000_000;
const MAX_ENTRY_SIZE: u64 = 64 << 20;
pub(super) const MAX_SIZE_OF_CLASSES: u64 = 2 << 30;

const MANIFEST: &str = "META-INF/MANIFEST.MF";
/// The oldest folder of `META-INF/versions` that the JDK looks in.
const BASE_VERSION: u32 = 8;

pub struct Jar {
    name: String,
    bytes: &'static [u8],
    archive: ZipArchive<Cursor<&'static [u8]>>,
    manifest: Manifest,
    /// The folder that is the root of its names, with a final slash; empty for a whole jar.
    root: String,
}

impl Jar {
    /// `name` is the jar's file name. An error's text completes a sentence about the jar.
    pub(super) fn new(name: String, bytes: Vec<u8>) -> Result<Self> {
        let bytes: &[u8] = bytes.leak();
        let archive = ZipArchive::new(Cursor::new(bytes))
            .map_err(|error| anyhow!("is not a jar ({error}): give a whole jar, or a folder of classes"))?;
        let mut jar = Self { name, bytes, archive, manifest: Manifest::default(), root: String::new() };
        jar.check_limits()?;
        if let Some(index) = jar.manifest_index() {
            let manifest = jar.read(index).and_then(|bytes| Manifest::parse(&bytes));
            jar.manifest = manifest.map_err(|error| anyhow!("has a bad manifest ({error:#}): correct it"))?;
        }
        Ok(jar)
    }

    /// One of its folders, as a jar.
    pub(super) fn folder(&self, root: &str) -> Self {
        let (bytes, archive) = (self.bytes, self.archive.clone());
        Self { name: root.into(), bytes, archive, manifest: Manifest::default(), root: root.into() }
    }

    fn check_limits(&self) -> Result<()> {
        ensure!(self.archive.len() <= MAX_ENTRIES, "has more than the limit of {MAX_ENTRIES} entries: split it");
        let mut total = 0;
        for (index, name) in self.names().filter(|(_, name)| name.ends_with(".class")) {
            let size = self.archive.by_index_data(index)?.size();
            ensure!(size <= MAX_ENTRY_SIZE, "has {name}, over the limit of {} MiB: remove it", MAX_ENTRY_SIZE >> 20);
            total += size;
        }
        let limit = MAX_SIZE_OF_CLASSES >> 30;
        ensure!(total <= MAX_SIZE_OF_CLASSES, "has more than the limit of {limit} GiB of classes: split it");
        Ok(())
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many entries it has, and how large its class files are once inflated.
    pub(super) fn extent(&self) -> (usize, u64) {
        let classes = self.names().filter(|(_, name)| name.ends_with(".class"));
        (self.archive.len(), classes.flat_map(|(index, _)| self.archive.by_index_data(index)).map(|it| it.size()).sum())
    }

    /// Whether it stands for a folder within another jar.
    pub fn is_folder(&self) -> bool {
        !self.root.is_empty()
    }

    pub fn bytes(&self) -> &'static [u8] {
        self.bytes
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Each entry's index and name. Names are UTF-8 whatever the entry's flags say, and the last duplicate counts.
    fn names(&self) -> impl Iterator<Item = (usize, &str)> {
        let names = self.archive.file_names_raw().enumerate();
        names.filter_map(|(index, name)| Some((index, str::from_utf8(name).ok()?.strip_prefix(&self.root)?)))
    }

    fn manifest_index(&self) -> Option<usize> {
        self.names().filter(|(_, name)| name.eq_ignore_ascii_case(MANIFEST)).last().map(|(index, _)| index)
    }

    /// The files that a class loader sees, by index and name. Where a name repeats, the first is the one.
    pub(super) fn files(&self) -> Vec<(usize, &str)> {
        let is_multi_release = self.manifest.get("Multi-Release").is_some_and(|v| v.eq_ignore_ascii_case("true"));
        let mut files = Vec::new();
        for (index, name) in self.names().filter(|(_, name)| !name.ends_with('/')) {
            files.push((0, index, name));
            if is_multi_release && let Some((version, name)) = versioned(name) {
                files.push((version, index, name));
            }
        }
        files.sort_by_key(|&(version, ..)| std::cmp::Reverse(version));
        files.into_iter().map(|(_, index, name)| (index, name)).collect()
    }

    pub(super) fn read(&self, index: usize) -> Result<Vec<u8>> {
        self.read_up_to(index, MAX_ENTRY_SIZE)
    }

    pub(super) fn read_up_to(&self, index: usize, limit: u64) -> Result<Vec<u8>> {
        let mut archive = self.archive.clone();
        let entry = archive.by_index(index)?;
        let size = entry.size();
        ensure!(size <= limit, "it is over the limit of {} MiB", limit >> 20);
        let mut bytes = Vec::with_capacity(size as usize);
        entry.take(size + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 == size, "its size is not what the jar says");
        Ok(bytes)
    }

    /// A copy whose manifest has no `Class-Path`. That would break its signatures, so it has none.
    pub fn without_class_path(&self) -> Result<Vec<u8>> {
        let manifest = self.manifest_index().context("the jar has no manifest")?;
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        writer.start_file(MANIFEST, SimpleFileOptions::DEFAULT)?;
        writer.write_all(&self.manifest.remove("Class-Path", &self.read(manifest)?))?;
        let mut archive = self.archive.clone();
        for (index, name) in
            self.names().filter(|(_, name)| !name.eq_ignore_ascii_case(MANIFEST) && !is_signature(name))
        {
            writer.raw_copy_file_rename(archive.by_index_raw(index)?, name)?;
        }
        Ok(writer.finish()?.into_inner())
    }
}

/// The version and the plain name of a multi-release jar's entry, if it applies to our version of Java.
fn versioned(entry: &str) -> Option<(u32, &str)> {
    let (folder, name) = entry.strip_prefix("META-INF/versions/")?.split_once('/')?;
    let version = folder.parse().ok().filter(|_| !folder.starts_with(['0', '+']))?;
    ((BASE_VERSION..=JAVA_VERSION).contains(&version) && !name.starts_with("META-INF/")).then_some((version, name))
}

fn is_signature(entry: &str) -> bool {
    entry.to_ascii_uppercase().strip_prefix("META-INF/").is_some_and(|name| {
        !name.contains('/') && [".SF", ".RSA", ".DSA", ".EC"].iter().any(|extension| name.ends_with(extension))
    })
}
