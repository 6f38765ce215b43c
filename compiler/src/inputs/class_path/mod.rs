//! The application's jars in the order that the JDK searches them. Classes are named in internal form.

mod nested;

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Result, anyhow, bail, ensure};
use percent_encoding::percent_decode_str;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Jar, folder};

/// Code reaches the executable's data by 32-bit distances.
const MAX_TOTAL_SIZE: u64 = 1 << 30;

/// How many bytes of resources one search inflates.
const MAX_SEARCH_SIZE: usize = 128 << 20;

pub struct ClassPath {
    jars: Vec<Jar>,
    /// The first file of each name.
    files: FxHashMap<Box<str>, Entry>,
    nested: OnceLock<Box<ClassPath>>,
    /// Whether its classes may use preview features.
    pub has_previews: bool,
}

struct Entry {
    jar: usize,
    index: usize,
    contents: OnceLock<Result<&'static [u8], String>>,
}

impl ClassPath {
    /// Opens jars and folders, and all that their manifests add.
    pub(super) fn open(paths: &[PathBuf], output: Option<&Path>) -> Result<Self> {
        let mut loader = Loader { output: output.and_then(|path| path.canonicalize().ok()), ..Loader::default() };
        for path in paths {
            let mut pending = loader.add(path)?;
            // What a manifest names comes directly after its jar.
            while let Some(dependency) = pending.pop() {
                match loader.add(&dependency) {
                    Ok(more) => pending.extend(more),
                    Err(error) if error.is::<Overwrites>() => return Err(error),
                    Err(error) => eprintln!("warning: a manifest's Class-Path entry is ignored, since {error:#}"),
                }
            }
        }
        Ok(Self::of(loader.jars))
    }

    fn of(jars: Vec<Jar>) -> Self {
        let mut files = FxHashMap::default();
        for (position, jar) in jars.iter().enumerate() {
            for (index, name) in jar.files() {
                files.entry(name.into()).or_insert(Entry { jar: position, index, contents: OnceLock::new() });
            }
        }
        Self { jars, files, nested: OnceLock::new(), has_previews: false }
    }

    /// Whether it is small enough to compile whole, and with effort, in a few seconds.
    pub fn is_small(&self) -> bool {
        const MAX_FILES: usize = 250;
        self.files.len() <= MAX_FILES && self.nested().files.len() <= MAX_FILES
    }

    pub fn jars(&self) -> &[Jar] {
        &self.jars
    }

    /// The first class file of this name, unless it cannot be read. It may not be valid.
    pub fn class_file(&self, name: &str) -> Option<&'static [u8]> {
        self.resource(&format!("{name}.class"))
    }

    pub fn has_class(&self, name: &str) -> bool {
        self.files.contains_key(&*format!("{name}.class"))
    }

    /// Every class, in order of name.
    pub fn class_names(&self) -> impl Iterator<Item = &str> {
        let mut names: Vec<&str> = self.files.keys().filter_map(|name| class_name(name)).collect();
        names.sort_unstable();
        names.into_iter()
    }

    /// Every class, with the index of the jar that it is taken from.
    pub fn code_sources(&self) -> impl Iterator<Item = (&str, usize)> {
        self.files.iter().filter_map(|(name, entry)| Some((class_name(name)?, entry.jar)))
    }

    /// The first file of this name, unless it cannot be read.
    pub fn resource(&self, name: &str) -> Option<&'static [u8]> {
        self.read(name)?.ok()
    }

    /// The files of all jars, hidden by earlier ones or not, that have a wanted name, can be read and are not too long.
    pub fn every_resource(&self, is_wanted: impl Fn(&str) -> bool, limit: usize) -> impl Iterator<Item = Vec<u8>> {
        let files = self.jars.iter().flat_map(|jar| jar.files().into_iter().map(move |file| (jar, file)));
        let wanted = files.filter(move |(_, (_, name))| is_wanted(name));
        let contents = wanted.filter_map(move |(jar, (index, _))| jar.read_up_to(index, limit as u64).ok());
        contents.scan(MAX_SEARCH_SIZE, |room, bytes| {
            *room = room.checked_sub(bytes.len())?;
            Some(bytes)
        })
    }

    /// The first file of this name, or why it cannot be read.
    pub(super) fn read(&self, name: &str) -> Option<Result<&'static [u8], &str>> {
        let entry = self.files.get(name)?;
        let inflate = || Ok(&*self.jars[entry.jar].read(entry.index).map_err(|error| format!("{error:#}"))?.leak());
        Some(entry.contents.get_or_init(inflate).as_ref().copied().map_err(String::as_str))
    }
}

fn class_name(file: &str) -> Option<&str> {
    file.strip_suffix(".class").filter(|name| !name.starts_with("META-INF/") && *name != "module-info")
}

/// The paths in a colon-separated list, with each `folder/*` replaced by the folder's jars in order of name.
pub(super) fn expand(list: &OsStr) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for path in std::env::split_paths(list).filter(|path| path != Path::new("")) {
        if path.file_name() != Some("*".as_ref()) {
            paths.push(path);
            continue;
        }
        let files = fs::read_dir(path.with_file_name("."))
            .map_err(|error| anyhow!("cannot list {} ({error}): correct the class path", path.display()))?;
        let is_jar = |path: &PathBuf| path.extension().is_some_and(|end| end == "jar" || end == "JAR");
        let mut jars: Vec<_> =
            files.flatten().map(|file| path.with_file_name(file.file_name())).filter(is_jar).collect();
        jars.sort();
        paths.extend(jars);
    }
    Ok(paths)
}

#[derive(Default)]
struct Loader {
    /// The canonical path of the file that will be overwritten, if it exists.
    output: Option<PathBuf>,
    seen: FxHashSet<PathBuf>,
    jars: Vec<Jar>,
}

impl Loader {
    /// Adds a jar or a folder unless it is there already. Returns what its manifest names, last first.
    fn add(&mut self, path: &Path) -> Result<Vec<PathBuf>> {
        let unreadable = |error| anyhow!("cannot read {} ({error}): check the path", path.display());
        let canonical = path.canonicalize().map_err(unreadable)?;
        if !self.seen.insert(canonical.clone()) {
            return Ok(Vec::new());
        }
        ensure!(self.output.as_ref() != Some(&canonical), Overwrites(canonical));
        let metadata = canonical.metadata().map_err(unreadable)?;
        let room = MAX_TOTAL_SIZE.saturating_sub(self.jars.iter().map(|jar| jar.bytes().len() as u64).sum());
        let (name, bytes) = if metadata.is_dir() {
            let bytes = folder::zip(&canonical, room, |file| self.is_wanted(file)).map_err(|error| {
                if error.is::<Overwrites>() {
                    return error;
                }
                anyhow!("cannot pack the folder {} ({error}): give one with only classes and resources", path.display())
            })?;
            ("classes.jar".into(), bytes)
        } else if !metadata.is_file() {
            bail!("{} is not a regular file: give a jar, or a folder of classes", path.display());
        } else if metadata.len() > room {
            bail!("{} takes the class path over its limit of {} GiB: trim it", path.display(), MAX_TOTAL_SIZE >> 30);
        } else {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            (name, fs::read(&canonical).map_err(unreadable)?)
        };
        let jar = Jar::new(name, bytes).map_err(|error| anyhow!("{} {error:#}", path.display()))?;
        let urls = jar.manifest().get("Class-Path").filter(|_| metadata.is_file()).unwrap_or_default();
        let dependencies = urls.split_ascii_whitespace().rev().filter_map(|url| dependency(&canonical, url)).collect();
        self.jars.push(jar);
        Ok(dependencies)
    }

    /// A class folder may hold the executable of an earlier build, which is not an input.
    fn is_wanted(&self, file: &Path) -> Result<bool> {
        let Some(output) = &self.output else { return Ok(true) };
        if file.canonicalize()? != *output {
            return Ok(true);
        }
        let mut start = Vec::new();
        File::open(file)?.take(4).read_to_end(&mut start)?;
        ensure!(start == object::elf::ELFMAG, Overwrites(output.clone()));
        Ok(false)
    }
}

#[derive(Debug)]
struct Overwrites(PathBuf);

impl std::fmt::Display for Overwrites {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "the output would overwrite the input {}: choose another with -o", self.0.display())
    }
}

/// The jar or folder that a `Class-Path` URL names, if it exists. Only a URL that ends as a folder's does names one.
fn dependency(jar: &Path, url: &str) -> Option<PathBuf> {
    let path = resolve_url(jar, url)?;
    let names_folder = matches!(url.rsplit('/').next(), Some("" | "." | ".."));
    (path.metadata().ok()?.is_dir() == names_folder).then_some(path)
}

/// The path that a URL in the manifest of `jar` stands for, if it is a local one.
pub fn resolve_url(jar: &Path, url: &str) -> Option<PathBuf> {
    let mut rest = match url.split_once(':') {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file") => rest,
        Some((scheme, _)) if !scheme.contains('/') => return None,
        _ => url,
    };
    if let Some(with_host) = rest.strip_prefix("//") {
        rest = with_host.strip_prefix("localhost").unwrap_or(with_host);
        rest.strip_prefix('/')?;
    }
    let relative = PathBuf::from(OsString::from_vec(percent_decode_str(rest).collect()));
    let mut path = jar.parent()?.to_owned();
    for component in relative.components() {
        match component {
            Component::ParentDir => _ = path.pop(),
            Component::CurDir => {}
            _ => path.push(component),
        }
    }
    Some(path)
}

#[cfg(test)]
mod tests;
