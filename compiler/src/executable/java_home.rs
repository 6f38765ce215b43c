//! The files that an executable has under `java.home`.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use jaot_abi::package::native_libraries::{FOLDER, VM_FUNCTIONS, path_of};
use jaot_abi::package::{JAVA_HOME, JIMAGE_PATH, SYMBOLS_PATH, TOOL_FOLDER, TOOLS, is_compressed};
use jaot_jar::{Budget, Jar, JarWriter};
use object::elf::DT_NEEDED;
use object::read::elf::{Dyn, ElfFile64};
use object::{Endianness, Object, ObjectSymbol, ReadCache};
use rayon::prelude::*;
use walkdir::WalkDir;
use zstd::bulk::Compressor;

use crate::cache::{self, Key};
use crate::inputs::Jdk;
use crate::trim::Selection;

/// The files and folders of a JDK that its class library reads, where the JDK has them. `lib/security` is not
/// taken whole, since people keep their own key stores there.
const DATA_FILES: &[&str] = &[
    "conf/accessibility.properties",
    "conf/chronology",
    "conf/jaxp.properties",
    "conf/jndi.properties",
    "conf/logging.properties",
    "conf/net.properties",
    "conf/security",
    "conf/sound.properties",
    "conf/stax.properties",
    "conf/swing.properties",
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

/// Those that only one module reads. `conf/management` is where people keep passwords.
const MODULE_FILES: &[(&str, &str)] = &[
    ("jdk.jfr", "lib/jfr"),
    ("jdk.management.agent", "conf/management/jmxremote.access"),
    ("jdk.management.agent", "conf/management/management.properties"),
];

const LIBRARY_LEVEL: i32 = 19;
/// That is too slow for `ct.sym`, which gains more from a window that takes in all of it.
const SYMBOLS_LEVEL: i32 = 16;
const WINDOW_LOG: u32 = 25;

#[derive(Default)]
pub struct JavaHome {
    /// By their absolute paths.
    pub files: BTreeMap<String, Vec<u8>>,
    /// For each native library, the others that it is linked against.
    pub needed_libraries: BTreeMap<String, Vec<String>>,
}

impl JavaHome {
    pub fn new(jdk: &Jdk, selection: &Selection) -> Result<Self> {
        let mut home = Self::default();
        let of_modules = MODULE_FILES.iter().filter(|(module, _)| selection.modules.contains(module)).map(|it| &it.1);
        let names = DATA_FILES.iter().filter(|name| selection.has_jdk_file(name)).chain(of_modules);
        let entries = names.flat_map(|name| WalkDir::new(jdk.home().join(name)).follow_links(true)).flatten();
        for entry in entries.filter(|entry| entry.file_type().is_file()) {
            let name = entry.path().strip_prefix(jdk.home())?;
            home.files.insert(format!("{JAVA_HOME}/{}", name.display()), jdk.file(name)?);
        }
        let tools =
            TOOLS.iter().filter(|(_, target)| selection.modules.iter().any(|it| target.split('/').next() == Some(it)));
        let tools = tools.map(|it| it.0).chain(["java"]).map(|tool| format!("{TOOL_FOLDER}{tool}"));
        home.files.extend(tools.chain([JIMAGE_PATH.into()]).map(|path| (path, Vec::new())));
        // The JDK's has a second reader of the jimage, for other JVMs. A loader that finds none in it takes the JDK's own.
        let mut empty = JarWriter::default();
        empty.add_file("META-INF/MANIFEST.MF", &b"Manifest-Version: 1.0\r\n\r\n"[..], None)?;
        home.files.insert(format!("{JAVA_HOME}/lib/jrt-fs.jar"), empty.finish()?);

        let mut large: Vec<_> = home.files.extract_if(.., |path, _| is_compressed(path.as_bytes())).collect();
        for library in selection.native_libraries().into_iter().filter(|_| jdk.has_libraries_for_target()) {
            home.add_library(jdk, path_of(library), &mut large)?;
        }
        let symbols = Path::new("lib/ct.sym");
        if selection.has_symbols() && jdk.home().join(symbols).exists() {
            large.push((SYMBOLS_PATH.into(), jdk.file(symbols)?));
        }
        let compressed = large.into_par_iter().map(|(path, bytes)| Ok((path.clone(), compress(&path, &bytes)?)));
        home.files.extend(compressed.collect::<Result<Vec<_>>>()?);
        Ok(home)
    }

    /// Tells whether the JDK has the library. Where a JDK is built to use the machine's in place of one, it has not.
    fn add_library(&mut self, jdk: &Jdk, path: String, contents: &mut Vec<(String, Vec<u8>)>) -> Result<bool> {
        let name = Path::new("lib").join(&path[FOLDER.len()..]);
        let file = jdk.home().join(&name);
        let exists = path.ends_with(".so") && file.is_file();
        if exists && self.needed_libraries.insert(path.clone(), Vec::new()).is_none() {
            let (bytes, mut carried) = (jdk.file(&name)?, Vec::new());
            let needed =
                needed_by(&bytes).with_context(|| format!("{} is damaged: install the JDK again", file.display()))?;
            for other in needed.into_iter().map(|name| format!("{FOLDER}{name}")) {
                carried.extend(self.add_library(jdk, other.clone(), contents)?.then_some(other));
            }
            self.needed_libraries.insert(path.clone(), carried);
            contents.push((path, bytes));
        }
        Ok(exists)
    }
}

/// The names of the libraries that one is linked against.
fn needed_by(library: &[u8]) -> Option<Vec<&str>> {
    let file = ElfFile64::<Endianness>::parse(library).ok()?;
    let (sections, endian) = (file.elf_section_table(), file.endian());
    let (entries, strings) = sections.dynamic(endian, library).ok()??;
    let strings = sections.strings(endian, library, strings).ok()?;
    let needed = entries.iter().filter(|entry| entry.tag(endian) == DT_NEEDED);
    needed.map(|entry| str::from_utf8(entry.string(endian, strings).ok()?).ok()).collect()
}

fn compress(path: &str, bytes: &[u8]) -> Result<Vec<u8>> {
    let level = if path == SYMBOLS_PATH { SYMBOLS_LEVEL } else { LIBRARY_LEVEL };
    let frame = cache::get_or_make(&format!("library/{}", Key::of(&(level, WINDOW_LOG, blake3::hash(bytes)))), || {
        let inflated = (path == SYMBOLS_PATH).then(|| inflate_entries(bytes)).transpose()?;
        let mut compressor = Compressor::new(level)?;
        compressor.long_distance_matching(true)?;
        compressor.window_log(WINDOW_LOG)?;
        Ok(compressor.compress(inflated.as_deref().unwrap_or(bytes))?)
    });
    Ok(frame?.into())
}

/// Its entries are so alike that together they compress to a fifth of what they do one by one.
fn inflate_entries(archive: &[u8]) -> Result<Vec<u8>> {
    let archive = Jar::open("ct.sym".into(), archive, &mut Budget::default());
    let (archive, mut copy) =
        (archive.context("the JDK's lib/ct.sym is damaged: install the JDK again")?, JarWriter::default());
    archive.entries().iter().try_for_each(|entry| copy.add_inflated(entry))?;
    copy.finish()
}

/// The functions that libraries may import from the JDK's `libjvm.so`, and that the runtime lacks.
pub fn missing_vm_functions(jdk: &Jdk) -> Vec<String> {
    let exports = |file: File| {
        let file = ReadCache::new(file);
        let library = ElfFile64::<Endianness, _>::parse(&file).ok()?;
        let exports = library.dynamic_symbols().filter(ObjectSymbol::is_definition);
        Some(exports.filter_map(|symbol| symbol.name().ok().map(String::from)).collect::<Vec<_>>())
    };
    let mut names = File::open(jdk.home().join("lib/server/libjvm.so")).ok().and_then(exports).unwrap_or_default();
    names.retain(|name| name.starts_with("JVM_") && !VM_FUNCTIONS.contains(&&**name));
    names
}
