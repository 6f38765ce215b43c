//! Packs the application: its jars, the JDK's data files and how to launch it.

use std::borrow::Cow;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use jaot_abi::package::{Application, JAVA_HOME, JIMAGE_PATH, Launch, ROOT, Table};
use walkdir::WalkDir;

use crate::inputs::{Inputs, Jar, Jdk, resolve_url};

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

pub fn encode(inputs: &Inputs, java_options: &[String]) -> Result<Vec<u8>> {
    let jars = inputs.class_path.jars().iter().enumerate().map(carry_jar).collect::<Result<Vec<_>>>()?;
    let mut others = jdk_files(inputs.jdk.home())?;
    others.push((VERSION_PATH.to_owned(), crate::VERSION.as_bytes().into()));
    let launch = Launch {
        main_class: &inputs.main_class,
        class_path: jars.iter().map(|(path, _)| &**path).collect(),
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

pub fn encode_empty(jdk: &Jdk) -> Result<Vec<u8>> {
    let files = Table::encode(jdk_files(jdk.home())?);
    let encoded =
        files.and_then(|files| Application { launch: Launch::default(), files: Table::new(&files)? }.encode());
    encoded.context("the JDK's data files are too large")
}

/// Each jar has a folder to itself, so names cannot clash, and its manifest's `Class-Path`, which the build has
/// already followed, finds nothing more. One that leads out of the carried files is removed.
fn carry_jar((index, jar): (usize, &Jar)) -> Result<CarriedFile> {
    // A colon would split `java.class.path`.
    let path = format!("{ROOT}/app/{index}/{}", jar.name().replace(':', "_"));
    let urls = jar.manifest().get("Class-Path").unwrap_or_default().split_ascii_whitespace();
    if urls.filter_map(|url| resolve_url(path.as_ref(), url)).all(|target| target.starts_with(ROOT)) {
        return Ok((path, jar.bytes().into()));
    }
    let copy =
        jar.without_class_path().map_err(|error| anyhow!("{} is corrupt ({error}): pack it again", jar.name()))?;
    Ok((path, copy.into()))
}

fn jdk_files(home: &Path) -> Result<Vec<CarriedFile>> {
    let mut files = vec![(JIMAGE_PATH.to_owned(), Cow::default())];
    let entries = JDK_FILES.iter().flat_map(|name| WalkDir::new(home.join(name)).follow_links(true)).flatten();
    for entry in entries.filter(|entry| entry.file_type().is_file()) {
        let path = entry.path();
        let contents = fs::read(path)
            .map_err(|error| anyhow!("cannot read {} ({error}): check the JDK's permissions", path.display()))?;
        files.push((format!("{JAVA_HOME}/{}", path.strip_prefix(home)?.display()), contents.into()));
    }
    Ok(files)
}
