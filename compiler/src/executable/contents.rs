//! Reads back an executable that jaot made.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use jaot_abi::image::IMAGE_SYMBOL;
use jaot_abi::package::{APPLICATION_SYMBOL, Application, JAVA_HOME, LIBRARY_SYMBOL, Library, Table};
use jaot_abi::processor::Processor;
use memmap2::Mmap;
use object::read::elf::ElfFile64;
use object::{Architecture, Object, ObjectSection, ObjectSymbol};

use super::application::VERSION_PATH;
use super::elf::{CODE_SECTION, section_of};

pub struct Contents {
    file: ElfFile64<'static>,
    pub processor: Processor,
    pub size: usize,
    pub application: Application<'static>,
    pub library: Library<'static>,
}

impl Contents {
    pub fn open(path: &Path) -> Result<Self> {
        // SAFETY: a build replaces an executable by renaming another, and never changes one in place.
        let bytes = File::open(path).and_then(|file| unsafe { Mmap::map(&file) });
        let bytes = bytes.map_err(|error| anyhow!("cannot read {} ({error}): check the path", path.display()))?;
        Self::parse(Box::leak(Box::new(bytes))).with_context(|| {
            format!("{} is not an executable that this jaot can read: give one that `jaot build` made", path.display())
        })
    }

    fn parse(bytes: &'static [u8]) -> Option<Self> {
        let file = ElfFile64::parse(bytes).ok()?;
        let table = |symbol| Table::new(file.section_by_name(&section_of(symbol))?.data().ok()?);
        let (application, library) =
            (Application::decode(table(APPLICATION_SYMBOL)?)?, Library::decode(table(LIBRARY_SYMBOL)?)?);
        let processor = match file.architecture() {
            Architecture::X86_64 => Processor::X86_64,
            Architecture::Aarch64 => Processor::Aarch64,
            _ => return None,
        };
        Some(Self { file, processor, size: bytes.len(), application, library })
    }

    fn text(&self, path: &str) -> Option<&'static str> {
        str::from_utf8(self.application.files.get(path)?).ok()
    }

    /// The jaot that made it.
    pub fn version(&self) -> Option<&'static str> {
        self.text(VERSION_PATH)
    }

    /// A value in the JDK's `release` file.
    pub fn jdk_release(&self, key: &str) -> Option<&'static str> {
        let mut lines = self.text(&format!("{JAVA_HOME}/release"))?.lines();
        lines.find_map(|line| line.strip_prefix(key)?.strip_prefix('=')).map(|value| value.trim_matches('"'))
    }

    /// The name and the bytes of each jar, in the order of the class path.
    pub fn jars(&self) -> impl Iterator<Item = (&'static str, &'static [u8])> {
        let Application { launch, files, .. } = &self.application;
        let name = |path: &'static str| path.rsplit_once('/').map_or(path, |(_, name)| name);
        launch.jars.iter().map(move |&path| (name(path), files.get(path).unwrap_or_default()))
    }

    /// The name and the size of each compiled method, unless the executable has been stripped.
    pub fn methods(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let code = self.file.section_by_name(CODE_SECTION).map(|section| section.index());
        let symbols = self.file.symbols().filter(move |symbol| code.is_some() && symbol.section_index() == code);
        symbols
            .filter_map(|symbol| Some((symbol.name().ok().filter(|name| name.contains('.'))?, symbol.size() as usize)))
    }

    pub fn is_static(&self) -> bool {
        self.file.section_by_name(".interp").is_none()
    }

    /// What its size is made of.
    pub fn parts(&self) -> [(&'static str, usize); 5] {
        let size = |name: &str| self.file.section_by_name(name).map_or(0, |section| section.size() as usize);
        let (code, image, library) =
            (size(CODE_SECTION), size(&section_of(IMAGE_SYMBOL)), size(&section_of(LIBRARY_SYMBOL)));
        let jars = self.jars().map(|(_, bytes)| bytes.len()).sum();
        let rest = self.size.saturating_sub(code + image + library + jars);
        [("code", code), ("tables", image), ("class library", library), ("jars", jars), ("runtime and the rest", rest)]
    }
}
