//! Writes relocatable ELF files for x86-64.

use anyhow::Result;
use gimli::write::RelocationTarget;
use jaot_abi::image::{CODE_SYMBOL, IMAGE_END_SYMBOL, IMAGE_SYMBOL};
use jaot_abi::package::Table;
use object::write::{Object, Relocation, SectionId, Symbol, SymbolId, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope,
};
use rustc_hash::FxHashMap;

use super::{NativeCode, debug_info, unwind};

const PAGE_SIZE: usize = 4096;
/// Not a `.text` section, which the linker would merge with the runtime's.
pub const CODE_SECTION: &str = ".jaot.code";
const CODE_ALIGNMENT: u64 = 64;

pub struct ObjectFile<'a>(Object<'a>);

impl<'a> ObjectFile<'a> {
    pub fn new() -> Self {
        let mut file = Self(Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little));
        // Says that the stack need not be executable.
        file.add_section(".note.GNU-stack", SectionKind::Metadata);
        file
    }

    pub fn add_code(&mut self, code: &'a NativeCode) -> Result<()> {
        let section = self.add_section(CODE_SECTION, SectionKind::Text);
        self.0.set_section_data(section, &code.text[..], CODE_ALIGNMENT);
        let start = self.add_symbol(CODE_SYMBOL, SymbolSection::Section(section), 0);
        self.add_unwind_table(section, code.text.len() as u32)?;
        self.add_debug_info(code, start)?;
        for function in &code.symbols {
            self.0.add_symbol(Symbol {
                size: function.size.into(),
                kind: SymbolKind::Text,
                scope: SymbolScope::Compilation,
                ..symbol(&function.name, SymbolSection::Section(section), function.offset.into())
            });
        }
        let mut imported = FxHashMap::default();
        for import in &code.imports {
            let name = import.symbol;
            let symbol = *imported.entry(name).or_insert_with(|| self.add_symbol(name, SymbolSection::Undefined, 0));
            // For a symbol in the executable this is the same as `PC32`; it also reaches the C library's functions.
            let flags = RelocationFlags::Elf { r_type: object::elf::R_X86_64_PLT32 };
            let relocation = Relocation { offset: import.offset.into(), symbol, addend: import.addend, flags };
            self.0.add_relocation(section, relocation)?;
        }
        Ok(())
    }

    fn add_unwind_table(&mut self, code: SectionId, size: u32) -> Result<()> {
        let section = self.add_section(unwind::SECTION, SectionKind::ReadOnlyData);
        let (table, offset) = unwind::table(size)?;
        self.0.set_section_data(section, table, 8);
        let (symbol, flags) =
            (self.0.section_symbol(code), RelocationFlags::Elf { r_type: object::elf::R_X86_64_PC32 });
        Ok(self.0.add_relocation(section, Relocation { offset, symbol, addend: 0, flags })?)
    }

    fn add_debug_info(&mut self, code: &NativeCode, start: SymbolId) -> Result<()> {
        let (sections, mut added) = (debug_info::sections(&code.symbols)?, Vec::new());
        sections.for_each(|id, contents| {
            if !contents.writer.slice().is_empty() {
                let section = self.add_section(id.name(), SectionKind::Debug);
                self.0.set_section_data(section, contents.writer.slice().to_vec(), 1);
                added.push((id, section, contents));
            }
            anyhow::Ok(())
        })?;
        for &(_, section, contents) in &added {
            for reference in &contents.relocations {
                let target = added.iter().find(|it| reference.target == RelocationTarget::Section(it.0));
                let symbol = target.map_or(start, |&(_, target, _)| self.0.section_symbol(target));
                let r_type = if reference.size == 8 { object::elf::R_X86_64_64 } else { object::elf::R_X86_64_32 };
                let (offset, addend, flags) =
                    (reference.offset as u64, reference.addend, RelocationFlags::Elf { r_type });
                self.0.add_relocation(section, Relocation { offset, symbol, addend, flags })?;
            }
        }
        Ok(())
    }

    /// The image gets whole pages to itself, so that the runtime can move them.
    pub fn add_image(&mut self, image: &[u8]) {
        let size = image.len().max(1).next_multiple_of(PAGE_SIZE);
        let mut pages = image.to_vec();
        pages.resize(size, 0);
        let section = self.add_section(&section_of(IMAGE_SYMBOL), SectionKind::Data);
        self.0.set_section_data(section, pages, PAGE_SIZE as u64);
        self.add_symbol(IMAGE_SYMBOL, SymbolSection::Section(section), 0);
        self.add_symbol(IMAGE_END_SYMBOL, SymbolSection::Section(section), size as u64);
    }

    pub fn add_table(&mut self, name: &str, table: &'a [u8]) {
        let section = self.add_section(&section_of(name), SectionKind::ReadOnlyData);
        self.0.set_section_data(section, table, Table::ALIGNMENT as u64);
        self.add_symbol(name, SymbolSection::Section(section), 0);
    }

    pub fn finish(self) -> Result<Vec<u8>> {
        Ok(self.0.write()?)
    }

    fn add_section(&mut self, name: &str, kind: SectionKind) -> SectionId {
        self.0.add_section(Vec::new(), name.into(), kind)
    }

    fn add_symbol(&mut self, name: &str, section: SymbolSection, offset: u64) -> SymbolId {
        self.0.add_symbol(symbol(name, section, offset))
    }
}

/// The name of the section that a symbol has to itself.
pub fn section_of(symbol: &str) -> String {
    format!(".{}", symbol.replace('_', "."))
}

fn symbol(name: &str, section: SymbolSection, offset: u64) -> Symbol {
    // Only a symbol of default visibility may come from a shared library.
    let (kind, scope) = match section {
        SymbolSection::Undefined => (SymbolKind::Unknown, SymbolScope::Dynamic),
        _ => (SymbolKind::Label, SymbolScope::Linkage),
    };
    // A Java name may hold a zero, which would end an ELF one.
    let name = name.replace('\0', "?").into();
    Symbol { name, value: offset, size: 0, kind, scope, weak: false, section, flags: SymbolFlags::None }
}
