//! Packs the application: its jars, the JDK's data files and how to launch it.

use std::borrow::Cow;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use jaot_abi::image::ClassFileSource;
use jaot_abi::package::{Application, JAR_FOLDER, JAVA_HOME, JIMAGE_PATH, Launch, Table, join_list};
use jaot_jar::Budget;
use rustc_hash::{FxHashMap, FxHashSet};
use walkdir::WalkDir;

use crate::inputs::{Inputs, Jar, Jdk, Location};
use crate::trim::{Modules, Selection};

/// The files and folders of a JDK that its class library reads, where the JDK has them. `lib/security` is not
/// taken whole, since people keep their own key stores there.
const JDK_FILES: &[&str] = &[
    "conf/chronology",
    "conf/jaxp.properties",
    "conf/jndi.properties",
    "conf/logging.properties",
    "conf/net.properties",
    "conf/security",
    "conf/sound.properties",
    "conf/stax.properties",
    "lib/currency.properties",
    "lib/fstypes.properties",
    "lib/psfontj2d.properties",
    "lib/security/blocked.certs",
    "lib/security/cacerts",
    "lib/security/jssecacerts",
    "lib/security/public_suffix_list.dat",
    "lib/tzdb.dat",
    "release",
];

/// A carried file that says which jaot made the executable.
pub const VERSION_PATH: &str = "/proc/jaot/version";

type CarriedFile = (String, Cow<'static, [u8]>);

/// The class path's jars as the executable is to have them, each with its path.
pub struct CarriedJars(Vec<(String, &'static Jar)>);

impl CarriedJars {
    pub fn new(inputs: &'static Inputs, selection: &Selection) -> Result<Self> {
        let mut names = FxHashSet::default();
        let carry = |jar: &'static Jar| {
            let trimmed =
                trim(jar, selection).map_err(|error| anyhow!("{} is corrupt ({error}): pack it again", jar.name()));
            Ok((format!("{JAR_FOLDER}{}", unique_name(jar.name(), &mut names)), trimmed?))
        };
        inputs.class_path.jars().iter().map(carry).collect::<Result<_>>().map(Self)
    }

    /// Where the first class file of each name is.
    pub fn class_files(&self) -> FxHashMap<&str, ClassFileSource> {
        let mut found = FxHashMap::default();
        for (jar, (_, carried)) in (1..).zip(&self.0) {
            for entry in carried.files() {
                let Some((class, packed)) = entry.name.strip_suffix(".class").zip(entry.packed().ok()) else {
                    continue;
                };
                let offset = (packed.as_ptr().addr() - carried.bytes().as_ptr().addr()) as u32;
                let deflated_size = if entry.is_stored() { 0 } else { packed.len() as u32 };
                found.entry(class).or_insert(ClassFileSource { jar, offset, size: entry.size as u32, deflated_size });
            }
        }
        found
    }

    /// As [`Launch::class_path`] has them.
    fn spell<'a>(&'a self, locations: &'a [Location]) -> Vec<&'a str> {
        let spell = |location: &'a Location| match location {
            Location::Carried(index) => self.0[*index].0.as_str(),
            Location::Outside(place) => place,
        };
        locations.iter().map(spell).collect()
    }
}

pub fn pack_application(
    inputs: &Inputs,
    carried: &CarriedJars,
    selection: &Selection,
    java_options: &[String],
) -> Result<Vec<u8>> {
    let mut others = jdk_files(inputs.jdk.home(), selection)?;
    others.push((VERSION_PATH.to_owned(), crate::VERSION.as_bytes().into()));
    let CarriedJars(jars) = carried;
    let launch = Launch {
        main_class: &inputs.main_class,
        jars: jars.iter().map(|(path, _)| &**path).collect(),
        class_path: carried.spell(&inputs.class_path.locations),
        modules: &selection.modules.to_list(),
        options: java_options.iter().map(String::as_str).collect(),
        add_exports: inputs.manifest.get("Add-Exports").unwrap_or_default(),
        add_opens: inputs.manifest.get("Add-Opens").unwrap_or_default(),
        enable_native_access: inputs.manifest.get("Enable-Native-Access").is_some(),
    };
    let encode = || {
        let others = others.iter().map(|(path, contents)| (path, &**contents));
        let files = Table::encode(jars.iter().map(|(path, jar)| (path, jar.bytes())).chain(others))?;
        let lists = inputs.class_path.manifests.iter().map(|locations| join_list(&carried.spell(locations)));
        let manifests = Table::encode(launch.jars.iter().zip(lists))?;
        Application { launch, files: Table::new(&files)?, manifests: Table::new(&manifests)? }.encode()
    };
    encode().context("the application is too large for an executable: trim the class path")
}

pub fn encode_empty(jdk: &Jdk, selection: &Selection, modules: &Modules) -> Result<Vec<u8>> {
    let launch = Launch { modules: &modules.to_list(), ..Launch::default() };
    let files = Table::encode(jdk_files(jdk.home(), selection)?);
    let manifests = Table::encode::<&str, &str>([]);
    let encode = || {
        Application { launch, files: Table::new(files.as_ref()?)?, manifests: Table::new(manifests.as_ref()?)? }
            .encode()
    };
    encode().context("the JDK's data files are too large")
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

fn jdk_files(home: &Path, selection: &Selection) -> Result<Vec<CarriedFile>> {
    let mut files = vec![(JIMAGE_PATH.to_owned(), Cow::default())];
    let entries = JDK_FILES
        .iter()
        .filter(|name| selection.has_jdk_file(name))
        .flat_map(|name| WalkDir::new(home.join(name)).follow_links(true))
        .flatten();
    for entry in entries.filter(|entry| entry.file_type().is_file()) {
        let path = entry.path();
        let contents = fs::read(path)
            .map_err(|error| anyhow!("cannot read {} ({error}): check the JDK's permissions", path.display()))?;
        files.push((format!("{JAVA_HOME}/{}", path.strip_prefix(home)?.display()), contents.into()));
    }
    Ok(files)
}
