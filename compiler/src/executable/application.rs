//! Packs the application: its jars, the JDK's data files and how to launch it.

use std::borrow::Cow;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use jaot_abi::image::ClassFileSource;
use jaot_abi::package::{Application, JAVA_HOME, JIMAGE_PATH, Launch, ROOT, Table};
use jaot_jar::{Budget, Jar};
use rustc_hash::FxHashMap;
use walkdir::WalkDir;

use crate::inputs::{Inputs, Jdk, resolve_url};
use crate::trim::{Modules, Selection};

/// The files and folders of a JDK that its class library reads, where the JDK has them.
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
    "lib/security",
    "lib/tzdb.dat",
    "release",
];

/// A carried file that says which jaot made the executable.
pub const VERSION_PATH: &str = "/proc/jaot/version";

type CarriedFile = (String, Cow<'static, [u8]>);

/// The class path, as the executable is to have it.
pub struct CarriedJars(Vec<CarriedFile>);

impl CarriedJars {
    pub fn new(inputs: &Inputs, selection: &Selection) -> Result<Self> {
        let jars = inputs.class_path.jars().iter().enumerate();
        Ok(Self(jars.map(|(position, jar)| carry_jar(position, jar, selection)).collect::<Result<_>>()?))
    }

    /// Where the first class file of each name is.
    pub fn class_files(&self) -> Result<FxHashMap<&str, ClassFileSource>> {
        let mut found = FxHashMap::default();
        for (jar, (path, bytes)) in (1..).zip(&self.0) {
            for entry in Jar::open(path.clone(), bytes, &mut Budget::default())?.files() {
                let Some((class, packed)) = entry.name.strip_suffix(".class").zip(entry.packed().ok()) else {
                    continue;
                };
                let offset = (packed.as_ptr().addr() - bytes.as_ptr().addr()) as u32;
                let deflated_size = if entry.is_stored() { 0 } else { packed.len() as u32 };
                found.entry(class).or_insert(ClassFileSource { jar, offset, size: entry.size as u32, deflated_size });
            }
        }
        Ok(found)
    }
}

pub fn pack_application(
    inputs: &Inputs,
    CarriedJars(jars): &CarriedJars,
    selection: &Selection,
    java_options: &[String],
) -> Result<Vec<u8>> {
    let mut others = jdk_files(inputs.jdk.home(), selection)?;
    others.push((VERSION_PATH.to_owned(), crate::VERSION.as_bytes().into()));
    let launch = Launch {
        main_class: &inputs.main_class,
        class_path: jars.iter().map(|(path, _)| &**path).collect(),
        modules: &selection.modules.to_list(),
        options: java_options.iter().map(String::as_str).collect(),
        add_exports: inputs.manifest.get("Add-Exports").unwrap_or_default(),
        add_opens: inputs.manifest.get("Add-Opens").unwrap_or_default(),
        enable_native_access: inputs.manifest.get("Enable-Native-Access").is_some(),
    };
    let encode = || {
        let files = Table::encode(jars.iter().chain(&others).map(|(path, contents)| (path, contents)))?;
        Application { launch, files: Table::new(&files)? }.encode()
    };
    encode().context("the application is too large for an executable: trim the class path")
}

pub fn encode_empty(jdk: &Jdk, selection: &Selection, modules: &Modules) -> Result<Vec<u8>> {
    let launch = Launch { modules: &modules.to_list(), ..Launch::default() };
    let files = Table::encode(jdk_files(jdk.home(), selection)?);
    let encoded = files.and_then(|files| Application { launch, files: Table::new(&files)? }.encode());
    encoded.context("the JDK's data files are too large")
}

/// Each jar has a folder to itself, so names cannot clash, and its manifest's `Class-Path`, which the build has
/// already followed, finds nothing more. One that leads out of the carried files is removed.
fn carry_jar(position: usize, jar: &Jar<'static>, selection: &Selection) -> Result<CarriedFile> {
    // A colon would split `java.class.path`.
    let path = format!("{ROOT}/app/{position}/{}", jar.name().replace(':', "_"));
    let urls = jar.manifest().get("Class-Path").unwrap_or_default().split_ascii_whitespace();
    let stays_inside = urls.filter_map(|url| resolve_url(path.as_ref(), url)).all(|target| target.starts_with(ROOT));
    let carry = || {
        let bytes = if stays_inside { jar.bytes().into() } else { Cow::from(jar.without_class_path()?) };
        let is_left_out = |file: &str| file.strip_suffix(".class").is_some_and(|class| !selection.has_class(class));
        if !jar.files().any(|file| is_left_out(file.name)) {
            return anyhow::Ok(bytes);
        }
        Ok(Jar::open(path.clone(), &bytes, &mut Budget::default())?.without(is_left_out)?.into())
    };
    let bytes = carry().map_err(|error| anyhow!("{} is corrupt ({error}): pack it again", jar.name()))?;
    Ok((path, bytes))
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
