//! The application's jars: those of the class path, in the order that the JDK searches them, and then those that are
//! *apart* from it, such as modules. Classes are named in internal form.

mod depth;
mod nested;
mod opening;
mod places;
mod signatures;

use std::borrow::Cow;
use std::sync::OnceLock;

use jaot_classfile::package_of;
use jaot_jar::Entry;
use rustc_hash::{FxHashMap, FxHashSet};

pub use opening::{Opening, Outputs, expand, too_large};
pub use places::{Location, resolve_url};

use super::Jar;
use super::modules::ModuleGraph;

/// How many bytes of resources one search inflates.
const MAX_SEARCH_SIZE: u64 = 128 << 20;

#[derive(Default)]
pub struct ClassPath {
    jars: Vec<Jar>,
    /// How many of those are not apart.
    pub searched: usize,
    pub modules: ModuleGraph,
    /// The classes that the JDK calls by name: agents, and the providers of modules' services.
    pub entry_points: Vec<String>,
    /// The file that the application class loader finds for each name.
    files: FxHashMap<&'static str, File>,
    nested: OnceLock<Box<ClassPath>>,
    /// Whether its classes may use preview features.
    pub has_previews: bool,
    /// The entries of `java.class.path`.
    pub locations: Vec<Location>,
    /// For each jar, what its manifest's `Class-Path` stands for.
    pub manifests: Vec<Vec<Location>>,
    /// The classes that must not be compiled, because of their [signatures].
    withheld: FxHashSet<&'static str>,
    /// What a build has to tell its user.
    pub(super) warnings: Vec<String>,
}

struct File {
    jar: usize,
    entry: Entry<'static>,
    contents: OnceLock<Result<&'static [u8], String>>,
}

impl ClassPath {
    fn of(jars: Vec<Jar>, searched: usize) -> Self {
        let mut class_path = Self { jars, searched, ..Self::default() };
        (0..searched).for_each(|jar| class_path.add_files(jar, |_| true));
        class_path
    }

    fn add_files(&mut self, jar: usize, is_wanted: impl Fn(&str) -> bool) {
        for entry in self.jars[jar].files().filter(|entry| is_wanted(entry.name)) {
            self.files.entry(entry.name).or_insert(File { jar, entry, contents: OnceLock::new() });
        }
    }

    /// The classes of a module's package come from that module alone.
    pub(super) fn add_modules(&mut self, graph: ModuleGraph) {
        let module_of = |file: &str| graph.name_for(package_of(class_name(file)?));
        self.files.retain(|name, _| module_of(name).is_none());
        for module in &graph.modules {
            module.jars.iter().for_each(|&jar| self.add_files(jar, |file| module_of(file) == Some(&module.name)));
            self.entry_points.extend(module.info.iter().flat_map(|it| &it.provides).flat_map(|it| it.1.clone()));
        }
        self.modules = graph;
    }

    /// Whether a manifest names a jar that is missing now, and that the executable may find with any classes in it.
    pub fn awaits_jars(&self) -> bool {
        self.manifests.iter().flatten().any(|it| matches!(it, Location::Outside(place) if !place.ends_with('/')))
    }

    pub fn jars(&self) -> &[Jar] {
        &self.jars
    }

    /// The first class file of this name, unless it cannot be read. It may not be valid.
    pub fn class_file(&self, name: &str) -> Option<&'static [u8]> {
        self.read(&format!("{name}.class"))?.ok()
    }

    pub fn has_class(&self, name: &str) -> bool {
        self.files.contains_key(&*format!("{name}.class"))
    }

    pub fn is_withheld(&self, class: &str) -> bool {
        self.withheld.contains(class)
    }

    /// As Java code names it.
    pub fn first_withheld(&self) -> Option<String> {
        Some(self.withheld.iter().min()?.replace('/', "."))
    }

    /// Every class, in order of name.
    pub fn class_names(&self) -> impl Iterator<Item = &str> {
        let mut names: Vec<&str> = self.files.keys().filter_map(|name| class_name(name)).collect();
        names.sort_unstable();
        names.into_iter()
    }

    /// Every class, with the index of the jar that it is taken from.
    pub fn code_sources(&self) -> impl Iterator<Item = (&str, usize)> {
        self.files.iter().filter_map(|(name, file)| Some((class_name(name)?, file.jar)))
    }

    /// The files of all jars, hidden by earlier ones or not, that have a wanted name, can be read and are not too long.
    pub fn every_resource(
        &self,
        is_wanted: impl Fn(&str) -> bool,
        limit: usize,
    ) -> impl Iterator<Item = (&str, Cow<'static, [u8]>)> {
        let mut room = MAX_SEARCH_SIZE;
        let files = self.jars.iter().flat_map(Jar::files);
        let wanted = files.filter(move |it| is_wanted(it.name) && it.size <= limit as u64 && within(&mut room, it));
        wanted.filter_map(|entry| Some((entry.name, entry.read().ok()?)))
    }

    /// The first file of this name, or why it cannot be read. It is kept, and only a class file's size has a limit.
    pub(super) fn read(&self, name: &str) -> Option<Result<&'static [u8], &str>> {
        let file = self.files.get(name)?;
        let contents = file.contents.get_or_init(|| file.entry.read().map(leak).map_err(|error| format!("{error:#}")));
        Some(contents.as_ref().copied().map_err(String::as_str))
    }
}

/// Takes an entry's size from `room`, if it fits. That comes before reading, which costs as much when it fails.
fn within(room: &mut u64, entry: &Entry) -> bool {
    room.checked_sub(entry.size).map(|rest| *room = rest).is_some()
}

fn leak(contents: Cow<'static, [u8]>) -> &'static [u8] {
    match contents {
        Cow::Borrowed(bytes) => bytes,
        Cow::Owned(bytes) => bytes.leak(),
    }
}

fn class_name(file: &str) -> Option<&str> {
    file.strip_suffix(".class").filter(|name| !name.starts_with("META-INF/") && *name != "module-info")
}

#[cfg(test)]
mod tests;
