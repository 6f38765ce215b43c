//! Packs the application: its jars, the JDK's data files and how to launch it.

use std::collections::BTreeSet;

use anyhow::{Context, Result, anyhow};
use jaot_abi::image::ClassFileSource;
use jaot_abi::options::JavaOption;
use jaot_abi::package::{Application, JAR_FOLDER, Launch, Table, join_list};
use jaot_jar::Budget;
use rustc_hash::{FxHashMap, FxHashSet};

use super::java_home::JavaHome;
use crate::inputs::{ClassPath, Inputs, Jar, Jdk, LAUNCHER_AGENT, Location};
use crate::trim::{Modules, Selection};

/// A carried file that says which jaot made the executable.
pub const VERSION_PATH: &str = "/proc/jaot/version";

/// The application's jars as the executable is to have them.
pub struct CarriedJars {
    /// Each with its path.
    jars: Vec<(String, &'static Jar)>,
    class_path: &'static ClassPath,
}

impl CarriedJars {
    pub fn new(inputs: &'static Inputs, selection: &Selection) -> Result<Self> {
        let (searched, apart) = inputs.class_path.jars().split_at(inputs.class_path.searched);
        let mut names = FxHashSet::default();
        let mut path_of = |jar: &Jar| format!("{JAR_FOLDER}{}", unique_name(jar.name(), &mut names));
        // An automatic module is named after its file, and has the packages that its files show. So those stay as they are.
        let apart: Vec<_> = apart.iter().map(|jar| Ok((path_of(jar), jar))).collect();
        let carry = |jar: &'static Jar| {
            let trimmed =
                trim(jar, selection).map_err(|error| anyhow!("{} is corrupt ({error}): pack it again", jar.name()));
            Ok((path_of(jar), trimmed?))
        };
        Ok(Self {
            jars: searched.iter().map(carry).chain(apart).collect::<Result<_>>()?,
            class_path: &inputs.class_path,
        })
    }

    /// Where the class file is that the application class loader finds for each name.
    pub fn class_files(&self) -> FxHashMap<&str, ClassFileSource> {
        let (mut found, sources) = (FxHashMap::default(), self.class_path.code_sources().collect::<FxHashMap<_, _>>());
        for (jar, (_, carried)) in (1..).zip(&self.jars) {
            for entry in carried.files() {
                let class = entry.name.strip_suffix(".class").filter(|it| sources.get(it) == Some(&(jar as usize - 1)));
                let Some((class, packed)) = class.zip(entry.packed().ok()) else { continue };
                let offset = (packed.as_ptr().addr() - carried.bytes().as_ptr().addr()) as u32;
                let deflated_size = if entry.is_stored() { 0 } else { packed.len() as u32 };
                found.entry(class).or_insert(ClassFileSource { jar, offset, size: entry.size as u32, deflated_size });
            }
        }
        found
    }

    fn options(&self, inputs: &Inputs, java_options: &[String]) -> Vec<String> {
        inputs.additions.options(java_options, |jar| &self.jars[jar].0)
    }

    /// As [`Launch::class_path`] has them.
    fn spell<'a>(&'a self, locations: &'a [Location]) -> Vec<&'a str> {
        let spell = |location: &'a Location| match location {
            Location::Carried(index) => self.jars[*index].0.as_str(),
            Location::Outside(place) => place,
        };
        locations.iter().map(spell).collect()
    }
}

/// All that decides what the boot layer is.
#[derive(Default, Hash)]
pub struct BootLayer {
    modules: Modules,
    /// The rest is empty for a plain class path.
    resolved: Vec<&'static str>,
    main_module: String,
    options: Vec<String>,
    /// The path and the bytes of each module and patch.
    jars: Vec<(String, &'static [u8])>,
}

impl BootLayer {
    pub fn plain(modules: Modules) -> Self {
        Self { modules, ..Self::default() }
    }

    pub fn new(inputs: &Inputs, carried: &CarriedJars, selection: &Selection, java_options: &[String]) -> Self {
        let mut options = carried.options(inputs, java_options);
        options.retain(|option| JavaOption::is_for_module_graph(option));
        let jars: BTreeSet<_> = inputs.additions.of_modules().collect();
        Self {
            modules: selection.modules.clone(),
            resolved: selection.modules.iter().filter(|it| inputs.jdk.is_resolved(it) == Some(true)).collect(),
            main_module: inputs.main_module.clone().unwrap_or_default(),
            options,
            jars: jars.into_iter().map(|jar| (carried.jars[jar].0.clone(), carried.jars[jar].1.bytes())).collect(),
        }
    }

    /// A program with no main class, which only boots the JDK.
    pub(super) fn pack(&self, jdk: &Jdk, selection: &Selection) -> Result<Vec<u8>> {
        let launch = Launch {
            main_module: &self.main_module,
            modules: &self.modules.to_list(),
            resolved_modules: self.resolved.clone(),
            options: self.options.iter().map(String::as_str).collect(),
            ..Launch::default()
        };
        encode(launch, self.jars.iter().map(|(path, bytes)| (&**path, *bytes)), [], &JavaHome::new(jdk, selection)?)
    }
}

pub fn pack_application(
    inputs: &Inputs,
    carried: &CarriedJars,
    selection: &Selection,
    layer: &BootLayer,
    java_options: &[String],
) -> Result<Vec<u8>> {
    let (jars, options) = (&carried.jars, carried.options(inputs, java_options));
    let launch = Launch {
        main_class: &inputs.main_class,
        main_module: &layer.main_module,
        jars: jars.iter().map(|(path, _)| &**path).collect(),
        class_path: carried.spell(&inputs.class_path.locations),
        modules: &layer.modules.to_list(),
        resolved_modules: layer.resolved.clone(),
        options: options.iter().map(String::as_str).collect(),
        add_exports: inputs.manifest.get("Add-Exports").unwrap_or_default(),
        add_opens: inputs.manifest.get("Add-Opens").unwrap_or_default(),
        enable_native_access: inputs.manifest.get("Enable-Native-Access").is_some(),
        has_launcher_agent: inputs.manifest.get(LAUNCHER_AGENT).is_some(),
    };
    let files =
        jars.iter().map(|(path, jar)| (&**path, jar.bytes())).chain([(VERSION_PATH, crate::VERSION.as_bytes())]);
    let lists = inputs.class_path.manifests.iter().map(|locations| join_list(&carried.spell(locations)));
    encode(launch, files, jars.iter().map(|it| &*it.0).zip(lists), &JavaHome::new(&inputs.jdk, selection)?)
}

fn encode<'a>(
    launch: Launch,
    files: impl Iterator<Item = (&'a str, &'a [u8])>,
    manifests: impl IntoIterator<Item = (&'a str, Vec<u8>)>,
    home: &'a JavaHome,
) -> Result<Vec<u8>> {
    let encode = || {
        let files = Table::encode(files.chain(home.files.iter().map(|(path, bytes)| (&**path, &**bytes))))?;
        let list = |paths: &[String]| join_list(&paths.iter().map(String::as_str).collect::<Vec<_>>());
        let needed = Table::encode(home.needed_libraries.iter().map(|(path, needed)| (path, list(needed))))?;
        let manifests = Table::encode(manifests)?;
        let (files, manifests, needed_libraries) = (Table::new(&files)?, Table::new(&manifests)?, Table::new(&needed)?);
        Application { launch, files, manifests, needed_libraries }.encode()
    };
    encode().context("the application is too large for an executable: trim the class path")
}

/// All jars appear in one folder, so the second `classes.jar` becomes `classes-2.jar`.
fn unique_name(name: &str, taken: &mut FxHashSet<String>) -> String {
    // A colon would split `java.class.path`, and leading dots are the runtime's to add.
    let name = name.strip_prefix('.').map_or(name.to_owned(), |rest| format!("_{rest}")).replace(':', "_");
    let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    let numbered = (2..).map(|number| format!("{stem}-{number}{extension}"));
    [name.clone()].into_iter().chain(numbered).find(|name| taken.insert(name.clone())).expect("the numbers never end")
}

/// The jar itself, or a copy without the classes that are left out.
fn trim(jar: &'static Jar, selection: &Selection) -> Result<&'static Jar> {
    let is_left_out = |file: &str| file.strip_suffix(".class").is_some_and(|class| !selection.has_class(class));
    if !jar.files().any(|file| is_left_out(file.name)) {
        return Ok(jar);
    }
    let copy = Jar::open(jar.name().into(), jar.without(is_left_out)?.leak(), &mut Budget::default())?;
    Ok(Box::leak(Box::new(copy)))
}
