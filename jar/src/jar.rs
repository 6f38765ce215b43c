//! One jar's directory. Entries are inflated only when asked for.

use std::cmp::Reverse;
use std::collections::HashMap;

use anyhow::{Result, anyhow, ensure};
use rawzip::ZipArchive;

use crate::{Budget, Entry, JAVA_VERSION, JarWriter, Manifest};

/// The oldest folder of `META-INF/versions` that the JDK looks in.
const BASE_VERSION: u32 = 8;
/// The record that ends an archive, with the longest comment.
const MAX_END_SIZE: u64 = 22 + u16::MAX as u64;

pub struct Jar<'a> {
    name: String,
    bytes: &'a [u8],
    entries: Vec<Entry<'a>>,
    manifest: Manifest,
    is_folder: bool,
}

impl<'a> Jar<'a> {
    /// `name` is the jar's file name. An error's text completes a sentence about the jar, and may be an
    /// [`OverLimit`](crate::OverLimit).
    pub fn open(name: String, bytes: &'a [u8], budget: &mut Budget) -> Result<Self> {
        let entries = read_directory(bytes, budget)?;
        let mut jar = Self { name, bytes, entries, manifest: Manifest::default(), is_folder: false };
        if let Some(entry) = jar.manifest_entry() {
            let manifest = entry.read().and_then(|bytes| Manifest::parse(&bytes));
            jar.manifest = manifest.map_err(|error| anyhow!("has a bad manifest ({error:#}): correct it"))?;
        }
        Ok(jar)
    }

    /// One of its folders, named with a final slash, as a jar.
    pub fn folder(&self, root: &str) -> Self {
        let within = self.entries.iter().filter_map(|entry| Some(entry.renamed(entry.name.strip_prefix(root)?)));
        let entries = within.filter(|entry| !entry.name.is_empty()).collect();
        Self { name: root.into(), bytes: self.bytes, entries, manifest: Manifest::default(), is_folder: true }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it stands for a folder within another jar.
    pub fn is_folder(&self) -> bool {
        self.is_folder
    }

    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// In the directory's order. Of several with one name, only the last counts.
    pub fn entries(&self) -> &[Entry<'a>] {
        &self.entries
    }

    fn manifest_entry(&self) -> Option<&Entry<'a>> {
        self.entries.iter().rfind(|entry| entry.is_manifest())
    }

    /// The files as a class loader names them. Where a name repeats, the first is the one.
    pub fn files(&self) -> impl Iterator<Item = Entry<'a>> {
        let files = self.entries.iter().copied().filter(|entry| !entry.is_folder());
        let is_multi_release = self.manifest.get("Multi-Release").is_some_and(|it| it.eq_ignore_ascii_case("true"));
        let mut versions: Vec<_> = files.clone().take_while(|_| is_multi_release).filter_map(versioned).collect();
        versions.sort_by_key(|&(version, _)| Reverse(version));
        versions.into_iter().map(|(_, entry)| entry).chain(files)
    }

    /// Whether it may be signed.
    pub fn has_signature_files(&self) -> bool {
        self.entries.iter().any(|entry| is_signature(entry.name))
    }

    /// A copy without the files that a class loader knows by some names. The signatures of the rest stay valid.
    pub fn without(&self, is_left_out: impl Fn(&str) -> bool) -> Result<Vec<u8>> {
        let (mut writer, mut copied) = (JarWriter::default(), 0);
        for entry in self.entries.iter().filter(|&&entry| !is_left_out(versioned(entry).map_or(entry, |it| it.1).name))
        {
            copied += entry.packed()?.len();
            ensure!(copied <= self.bytes.len(), "its entries overlap");
            writer.add(entry)?;
        }
        writer.finish()
    }
}

/// Like the JDK, this goes by the directory's length and not by its count, which old tools let overflow.
fn read_directory<'a>(bytes: &'a [u8], budget: &mut Budget) -> Result<Vec<Entry<'a>>> {
    let not_a_jar = |error| anyhow!("is not a jar ({error}): give a whole jar, or a folder of classes");
    let archive = ZipArchive::with_max_search_space(MAX_END_SIZE).locate_in_slice(bytes);
    let archive = archive.map_err(|(_, error)| not_a_jar(error))?;
    let (mut entries, mut positions) = (Vec::new(), HashMap::new());
    for record in archive.entries() {
        let entry = Entry::new(&archive, &record.map_err(not_a_jar)?);
        let entry = entry.map_err(|error| anyhow!("is not a jar ({error}): pack it again with `jar`"))?;
        budget.admit(&entry)?;
        match *positions.entry(entry.name).or_insert(entries.len()) {
            earlier if earlier < entries.len() => entries[earlier] = entry,
            _ => entries.push(entry),
        }
    }
    Ok(entries)
}

/// The version of a multi-release jar's entry, and the entry by its plain name, if it applies to our version of Java.
fn versioned(entry: Entry) -> Option<(u32, Entry)> {
    let (folder, name) = entry.name.strip_prefix("META-INF/versions/")?.split_once('/')?;
    let version = folder.parse().ok().filter(|_| !folder.starts_with(['0', '+']))?;
    let applies = (BASE_VERSION..=JAVA_VERSION).contains(&version) && !name.starts_with("META-INF/");
    applies.then(|| (version, entry.renamed(name)))
}

fn is_signature(entry: &str) -> bool {
    let Some((folder, name)) = entry.split_once('/') else { return false };
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    folder.eq_ignore_ascii_case("META-INF")
        && ["SF", "RSA", "DSA", "EC"].iter().any(|it| it.eq_ignore_ascii_case(extension))
}
