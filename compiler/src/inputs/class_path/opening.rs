//! From the paths that the user gives to jars in memory.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use jaot_jar::{Budget, OverLimit};
use percent_encoding::percent_decode_str;
use rustc_hash::FxHashSet;

use super::ClassPath;
use crate::inputs::{Jar, folder};

/// Code reaches the executable's data by 32-bit distances.
const MAX_TOTAL_SIZE: u64 = 1 << 30;

impl ClassPath {
    /// Opens jars and folders, and all that their manifests add.
    pub fn open(paths: &[PathBuf], output: Option<&Path>) -> Result<Self> {
        let mut loader = Loader { output: output.and_then(|path| path.canonicalize().ok()), ..Loader::default() };
        for path in paths {
            let mut pending = loader.add(path)?;
            // What a manifest names comes directly after its jar.
            while let Some(dependency) = pending.pop() {
                match loader.add(&dependency) {
                    Ok(more) => pending.extend(more),
                    Err(error) if error.is::<Overwrites>() || error.is::<OverLimit>() => return Err(error),
                    Err(error) => eprintln!("warning: a manifest's Class-Path entry is ignored, since {error:#}"),
                }
            }
        }
        Ok(Self::of(loader.jars))
    }
}

/// The paths in a colon-separated list, with each `folder/*` replaced by the folder's jars in order of name.
pub fn expand(list: &OsStr) -> Result<Vec<PathBuf>> {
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
    budget: Budget,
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
            let bytes = folder::pack(&canonical, room, |file| self.is_wanted(file)).map_err(|error| match error {
                _ if error.is::<Overwrites>() => error,
                _ if error.is::<OverLimit>() => about(path, error),
                _ => anyhow!("cannot pack the folder {} ({error}): check its permissions", path.display()),
            })?;
            ("classes.jar".into(), bytes)
        } else if !metadata.is_file() {
            bail!("{} is not a regular file: give a jar, or a folder of classes", path.display());
        } else if metadata.len() > room {
            return Err(about(path, too_large().into()));
        } else {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            (name, fs::read(&canonical).map_err(unreadable)?)
        };
        let jar = Jar::open(name, bytes.leak(), &mut self.budget).map_err(|error| about(path, error))?;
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

/// Puts the subject before an error that completes a sentence. A limit's error stays one.
fn about(path: &Path, error: anyhow::Error) -> anyhow::Error {
    let sentence = format!("{} {error:#}", path.display());
    if error.is::<OverLimit>() { OverLimit(sentence).into() } else { anyhow!(sentence) }
}

pub fn too_large() -> OverLimit {
    OverLimit(format!("takes the class path over its limit of {} GiB: trim it", MAX_TOTAL_SIZE >> 30))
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
