//! From the paths that the user gives to jars in memory.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use jaot_jar::{Budget, OverLimit};
use rustc_hash::FxHashMap;

use super::{ClassPath, Location, places};
use crate::inputs::Jar;
use crate::inputs::folder::{self, Listing};

/// Code reaches the executable's data by 32-bit distances.
const MAX_TOTAL_SIZE: u64 = 1 << 30;

/// The files that a command will overwrite, which are no inputs.
#[derive(Clone, Copy, Default)]
pub struct Outputs<'a> {
    pub executable: Option<&'a Path>,
    pub report: Option<&'a Path>,
}

impl ClassPath {
    /// Opens jars and folders, and all that their manifests add.
    pub fn open(paths: &[PathBuf], outputs: Outputs) -> Result<Self> {
        Opening::new(paths, outputs).map(Opening::finish)
    }
}

impl Opening {
    pub fn new(paths: &[PathBuf], outputs: Outputs) -> Result<Self> {
        let canonical = |path: Option<&Path>| path?.canonicalize().ok();
        let given = paths.iter().map(|path| path.canonicalize().map_err(|error| unreadable(path, error)));
        let given = given.collect::<Result<Vec<_>>>()?;
        let (output, report) = (canonical(outputs.executable), canonical(outputs.report));
        let mut opening = Self { given: given.clone(), output, report, ..Self::default() };
        let output_folder = canonical(outputs.executable.and_then(Path::parent));
        for (name, path) in paths.iter().zip(&given) {
            let place = match path.is_dir() {
                true => places::of_folder(name, path, output_folder.as_deref()),
                false => places::of_jar(path, &given[0]),
            };
            opening.add_with_dependencies(&Source {
                name: name.clone(),
                path: path.clone(),
                place,
                is_folder: path.is_dir(),
            })?;
        }
        Ok(opening)
    }

    /// Gives the index of the source's own jar, if it has one.
    fn add_with_dependencies(&mut self, source: &Source) -> Result<Option<usize>> {
        let Added { jar, outside, mut named } = self.add(source)?;
        self.locations.extend(outside);
        // What a manifest names comes directly after its jar.
        while let Some((jar, dependency)) = named.pop() {
            let added = self.add_dependency(&dependency)?;
            self.manifests[jar].extend(added.jar.map(Location::Carried).into_iter().chain(added.outside));
            named.extend(added.named);
        }
        self.searched = self.jars.len();
        Ok(jar)
    }

    /// Adds a jar that is searched after the class path, but is no part of `java.class.path`. None is [apart](Self::add_apart) yet.
    pub fn add_agent(&mut self, name: &Path) -> Result<usize> {
        let path = name.canonicalize().map_err(|error| unreadable(name, error))?;
        ensure!(!path.is_dir(), "{} is a folder: give -javaagent a jar", name.display());
        let (place, shown) = (places::of_jar(&path, self.given.first().unwrap_or(&path)), self.locations.len());
        let jar = self.add_with_dependencies(&Source { name: name.into(), path, place, is_folder: false })?;
        self.locations.truncate(shown);
        Ok(jar.expect("a file is carried"))
    }

    /// Adds a jar or a folder that the class path's loader does not search. Its manifest is not followed.
    pub fn add_apart(&mut self, name: &Path) -> Result<usize> {
        let path = name.canonicalize().map_err(|error| unreadable(name, error))?;
        ensure!(self.output.as_ref() != Some(&path), Overwrites(path));
        let (source, shown) =
            (Source { name: name.into(), place: PathBuf::new(), is_folder: path.is_dir(), path }, self.locations.len());
        let jar = match self.seen.get(&source.path) {
            Some(&(Some(jar), true)) => jar,
            _ if source.is_folder => self.add_folder_apart(&source)?,
            _ => self.add_jar(&source)?,
        };
        self.locations.truncate(shown);
        Ok(jar)
    }

    pub fn jar(&self, index: usize) -> &Jar {
        &self.jars[index]
    }

    pub fn finish(self) -> ClassPath {
        let Self { jars, searched, locations, manifests, warnings, .. } = self;
        ClassPath { locations, manifests, warnings, ..ClassPath::of(jars, searched) }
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

/// A jar or a folder that the command line or a manifest names.
struct Source {
    /// What messages call it.
    name: PathBuf,
    /// An absolute path, from which its manifest's URLs start.
    path: PathBuf,
    /// Its [place](places).
    place: PathBuf,
    is_folder: bool,
}

impl Source {
    /// What a URL in its manifest names.
    fn follow(&self, url: &str) -> Option<Self> {
        let (path, place) = (places::resolve_url(&self.path, url)?, places::resolve_url(&self.place, url)?);
        Some(Self { name: path.clone(), path, place, is_folder: places::names_folder(url) })
    }

    fn outside(&self) -> Option<Location> {
        Location::outside(&self.place, self.is_folder)
    }
}

/// What has become of a source.
#[derive(Default)]
struct Added {
    /// The index of the jar that is carried for it.
    jar: Option<usize>,
    /// Where the executable looks for the rest.
    outside: Option<Location>,
    /// What that jar's manifest names, last first, each with the jar's index.
    named: Vec<(usize, Source)>,
}

/// A class path that more may yet be added to.
#[derive(Default)]
pub struct Opening {
    /// The canonical paths of what the command line names.
    given: Vec<PathBuf>,
    /// Those of the files that will be overwritten, if they exist.
    output: Option<PathBuf>,
    report: Option<PathBuf>,
    /// For each canonical path, its jar and whether that is the whole of it.
    seen: FxHashMap<PathBuf, (Option<usize>, bool)>,
    jars: Vec<Jar>,
    /// How many of those are not apart.
    searched: usize,
    locations: Vec<Location>,
    manifests: Vec<Vec<Location>>,
    warnings: Vec<String>,
    budget: Budget,
}

impl Opening {
    /// What a manifest names may be missing, and may yet be there when the program runs.
    fn add_dependency(&mut self, source: &Source) -> Result<Added> {
        if source.path.metadata().is_ok_and(|it| it.is_dir() == source.is_folder) {
            match self.add(source) {
                Err(error) if !error.is::<Overwrites>() && !error.is::<OverLimit>() => {
                    self.warnings.push(format!("a manifest's Class-Path entry is not carried, since {error:#}"));
                }
                added => return added,
            }
        }
        Ok(Added { outside: source.outside(), ..Added::default() })
    }

    /// Adds a jar or a folder unless it is there already.
    fn add(&mut self, source: &Source) -> Result<Added> {
        let canonical = source.path.canonicalize().map_err(|error| unreadable(&source.name, error))?;
        ensure!(self.output.as_ref() != Some(&canonical), Overwrites(canonical));
        let mut named = Vec::new();
        let (jar, is_whole) = match self.seen.get(&canonical) {
            Some(&known) => known,
            None if source.is_folder => self.add_folder(source, &canonical)?,
            None => {
                let jar = self.add_jar(source)?;
                let urls = self.jars[jar].manifest().get("Class-Path").unwrap_or_default().split_ascii_whitespace();
                named.extend(urls.rev().filter_map(|url| Some((jar, source.follow(url)?))));
                (Some(jar), true)
            }
        };
        self.seen.insert(canonical, (jar, is_whole));
        Ok(Added { jar, outside: source.outside().filter(|_| !is_whole), named })
    }

    fn add_jar(&mut self, Source { name, path, .. }: &Source) -> Result<usize> {
        let metadata = path.metadata().map_err(|error| unreadable(name, error))?;
        if !metadata.is_file() {
            bail!("{} is not a regular file: give a jar, or a folder of classes", name.display());
        } else if metadata.len() > self.room() {
            return Err(about(name, too_large().into()));
        }
        let bytes = fs::read(path).map_err(|error| unreadable(name, error))?;
        self.push(&name.file_name().unwrap_or_default().to_string_lossy(), bytes).map_err(|error| about(name, error))
    }

    /// Only a folder that the command line names, and that is not someone's workplace, is carried whole.
    fn add_folder(&mut self, source: &Source, canonical: &PathBuf) -> Result<(Option<usize>, bool)> {
        let name = source.name.display();
        let (reason, listing) = self.list(source, canonical, self.given.contains(canonical))?;
        if let Some(reason) = reason.filter(|_| listing.has_more) {
            let place = match source.place.display() {
                _ if source.place == Path::new("") => "the executable's folder".to_owned(),
                place if source.place.is_absolute() => place.to_string(),
                place => format!("{place}/ beside the executable"),
            };
            self.warnings.push(format!(
                "the folder {name} {reason}, so only its classes are carried, and its other files are looked up at run \
                 time in {place}. To carry them, pack them in a jar, or name a folder that holds just them in --class-path"
            ));
        }
        let jar = (reason.is_none() || !listing.is_empty()).then(|| self.pack(source, &listing, "classes.jar"));
        Ok((jar.transpose()?, reason.is_none()))
    }

    fn add_folder_apart(&mut self, source: &Source) -> Result<usize> {
        let (reason, listing) = self.list(source, &source.path, true)?;
        if let Some(reason) = reason.filter(|_| listing.has_more) {
            let (name, cure) = (source.name.display(), "To carry its other files, pack them in a jar");
            self.warnings.push(format!("the folder {name} {reason}, so only its classes are carried. {cure}"));
        }
        let name = source.path.file_name().unwrap_or_default().to_string_lossy();
        self.pack(source, &listing, &format!("{name}.jar"))
    }

    /// What is to be carried of a folder and, if that is only its classes, why.
    fn list(&self, source: &Source, canonical: &Path, is_given: bool) -> Result<(Option<&'static str>, Listing)> {
        let list = || {
            let reason =
                if is_given { folder::sign_of_a_workplace(canonical)? } else { Some("is named by a manifest") };
            let list = if reason.is_some() { Listing::of_classes } else { Listing::of_all };
            Ok((reason, list(canonical, |file: &Path| self.is_wanted(file))?))
        };
        list().map_err(|error| unpackable(&source.name, error))
    }

    fn pack(&mut self, source: &Source, listing: &Listing, jar: &str) -> Result<usize> {
        let bytes = listing.pack(self.room()).map_err(|error| unpackable(&source.name, error))?;
        if let [first, others @ ..] = &listing.links_out[..] {
            let others = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
            let name = source.name.display();
            self.warnings
                .push(format!("files from outside the folder {name} are carried, through its link {first:?}{others}"));
        }
        self.push(jar, bytes).map_err(|error| about(&source.name, error))
    }

    fn push(&mut self, name: &str, bytes: Vec<u8>) -> Result<usize> {
        let index = self.jars.len();
        self.jars.push(Jar::open(name.into(), bytes.leak(), &mut self.budget)?);
        self.locations.push(Location::Carried(index));
        self.manifests.push(Vec::new());
        Ok(index)
    }

    fn room(&self) -> u64 {
        MAX_TOTAL_SIZE.saturating_sub(self.jars.iter().map(|jar| jar.bytes().len() as u64).sum())
    }

    /// A class folder may hold the executable and the report of an earlier build, which are not inputs.
    fn is_wanted(&self, file: &Path) -> Result<bool> {
        if self.report.is_some() && file.canonicalize().ok() == self.report {
            return Ok(false);
        }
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

fn unreadable(path: &Path, error: std::io::Error) -> anyhow::Error {
    anyhow!("cannot read {} ({error}): check the path", path.display())
}

fn unpackable(folder: &Path, error: anyhow::Error) -> anyhow::Error {
    match error {
        _ if error.is::<Overwrites>() => error,
        _ if error.is::<OverLimit>() => about(folder, error),
        _ => anyhow!("cannot pack the folder {} ({error}): check its permissions", folder.display()),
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
