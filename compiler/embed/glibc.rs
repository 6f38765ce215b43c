//! Works out what glibc 2.28 exports, from the glibc of the target's C compiler.
//!
//! glibc never drops a version of a symbol, and names each after the release that brought it. So a later one tells
//! what an earlier one has.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use object::elf::{FileHeader64, Machine, SHN_ABS, SHT_DYNSYM, STT_TLS, Sym64};
use object::read::archive::ArchiveFile;
use object::read::elf::{ElfFile64, FileHeader, Sym};
use object::{LittleEndian, Object, ObjectSymbol};

use super::stub::{self, Export};
use super::toolchain::Toolchain;

const ENDIAN: LittleEndian = LittleEndian;

/// The oldest release that executables run with.
const OLDEST: &[u32] = &[2, 28];
/// These releases moved the functions of other libraries into libc, and gave each a new version.
const MERGERS: [&[u32]; 2] = [&[2, 32], &[2, 34]];

const LIBC: &str = "libc.so.6";
const LIBDL: &str = "libdl.so.2";
const LIBPTHREAD: &str = "libpthread.so.0";
const LIBM: &str = "libm.so.6";

/// The linker sends the calls of a function to the one whose name has this before it.
const SUBSTITUTE: &str = "__wrap_";

pub struct Glibc {
    machine: Machine,
    /// What each library of the oldest release exports, in the order in which they are searched.
    libraries: Vec<(&'static str, BTreeMap<String, Export>)>,
    /// All that a C compiler's link would find.
    names: BTreeSet<String>,
}

impl Glibc {
    pub fn read(toolchain: &Toolchain) -> Self {
        let read = |name| super::read(&toolchain.file(name).unwrap_or_else(|| panic!("the C compiler has no {name}")));
        let files = [LIBPTHREAD, LIBDL, LIBM, LIBC, toolchain.loader_name()];
        let mut glibc = Self {
            machine: FileHeader64::<LittleEndian>::parse(&*read(LIBC)).expect("it is ELF").e_machine(ENDIAN),
            libraries: files.map(|file| (file, BTreeMap::new())).into(),
            names: Symbols::of(&[read("libc_nonshared.a")]).defined,
        };
        for file in files {
            let exports = exports(&read(file)).unwrap_or_else(|error| panic!("{file} is malformed: {error}"));
            exports.into_iter().for_each(|(name, versions)| glibc.add(file, name, versions));
        }
        glibc
    }

    fn add(&mut self, file: &str, name: String, versions: BTreeMap<Vec<u32>, Export>) {
        self.names.insert(name.clone());
        // What is kept only for old programs may have moved without a trace.
        if versions.values().all(|export| !export.is_default) {
            return;
        }
        let has_moved = file == LIBC && MERGERS.iter().any(|&release| versions.contains_key(release));
        let home = match &*name {
            _ if !has_moved => file,
            "__libc_start_main" => LIBC,
            name if name.starts_with("dl") => LIBDL,
            name if name.contains("pthread_") || name.starts_with("sem_") => LIBPTHREAD,
            // Executables do not load librt and the like.
            _ => return,
        };
        if let Some((_, export)) = versions.into_iter().rfind(|(release, _)| **release <= *OLDEST) {
            self.libraries.iter_mut().find(|it| it.0 == home).expect("it is one of them").1.insert(name, export);
        }
    }

    /// The name and the contents of a stub for each library.
    pub fn stubs(&self) -> impl Iterator<Item = (&'static str, Vec<u8>)> {
        let write = |name, exports| stub::write(self.machine, name, exports).expect("a stub is small");
        self.libraries.iter().map(move |(name, exports)| (*name, write(name, exports)))
    }

    /// Fails if the archives need something that the oldest release lacks. Gives the names that they have substitutes
    /// for. A weak import needs none: the dynamic linker binds it if it can.
    pub fn check_imports(&self, archives: &[&Path]) -> Vec<String> {
        let Symbols { defined, needed } = Symbols::of(&archives.iter().map(|it| super::read(it)).collect::<Vec<_>>());
        let substituted: Vec<_> = defined.iter().filter_map(|it| Some(it.strip_prefix(SUBSTITUTE)?.into())).collect();
        let is_old = |name: &String| self.libraries.iter().any(|(_, exports)| exports.contains_key(name));
        let is_too_new = |name: &&String| self.names.contains(*name) && !is_old(name) && !substituted.contains(*name);
        let too_new: Vec<_> = needed.difference(&defined).filter(is_too_new).collect();
        assert!(too_new.is_empty(), "glibc 2.28 lacks {too_new:?}: add substitutes in rt/src/os/glibc");
        substituted
    }
}

/// Each name that a shared library exports, with its versions by their releases.
fn exports(library: &[u8]) -> object::Result<BTreeMap<String, BTreeMap<Vec<u32>, Export>>> {
    let sections = FileHeader64::<LittleEndian>::parse(library)?.sections(ENDIAN, library)?;
    let symbols = sections.symbols(ENDIAN, library, SHT_DYNSYM)?;
    let versions = sections.versions(ENDIAN, library)?.unwrap_or_default();
    // An absolute symbol only names a version.
    let is_export =
        |it: &Sym64<_>| !it.is_undefined(ENDIAN) && it.st_shndx(ENDIAN) != SHN_ABS && it.st_type() != STT_TLS;
    let mut exports = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (index, &symbol) in symbols.enumerate().filter(|(_, symbol)| is_export(symbol)) {
        let index = versions.version_index(ENDIAN, index);
        let Some(version) = versions.version(index.index())? else { continue };
        let [name, version] = [symbols.symbol_name(ENDIAN, &symbol)?, version.name()].map(String::from_utf8_lossy);
        if let Some(release) = release_of(&version) {
            let export = Export { version: version.into(), is_default: !index.is_hidden(), symbol };
            exports.entry(name.into()).or_default().insert(release, export);
        }
    }
    Ok(exports)
}

/// `GLIBC_PRIVATE` is of none.
fn release_of(version: &str) -> Option<Vec<u32>> {
    version.strip_prefix("GLIBC_")?.split('.').map(|number| number.parse().ok()).collect()
}

/// The global symbols of some archives.
#[derive(Default)]
struct Symbols {
    defined: BTreeSet<String>,
    needed: BTreeSet<String>,
}

impl Symbols {
    fn of(archives: &[Vec<u8>]) -> Self {
        let mut symbols = Self::default();
        archives.iter().try_for_each(|archive| symbols.add(archive)).expect("archives have ELF objects");
        symbols
    }

    fn add(&mut self, archive: &[u8]) -> object::Result<()> {
        for member in ArchiveFile::parse(archive)?.members() {
            let object = ElfFile64::<LittleEndian>::parse(member?.data(archive)?)?;
            for symbol in object.symbols().filter(ObjectSymbol::is_global) {
                if !symbol.is_undefined() {
                    self.defined.insert(symbol.name()?.into());
                } else if !symbol.is_weak() {
                    self.needed.insert(symbol.name()?.into());
                }
            }
        }
        Ok(())
    }
}
