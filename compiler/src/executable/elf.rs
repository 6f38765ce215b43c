//! Writes relocatable ELF files.

use anyhow::Result;
use gimli::write::RelocationTarget;
use jaot_abi::image::{CODE_SYMBOL, IMAGE_END_SYMBOL, IMAGE_SYMBOL};
use jaot_abi::package::Table;
use jaot_abi::processor::Processor;
use jaot_codegen::Field;
use object::write::{Object, Relocation, SectionId, Symbol, SymbolId, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope, elf,
};
use rustc_hash::FxHashMap;

use super::{NativeCode, debug_info, unwind};

/// Not a `.text` section, which the linker would merge with the runtime's.
pub const CODE_SECTION: &str = ".jaot.code";

/// By the log2 of the access's size. A byte's has the same field as `add`.
pub const PAGE_OFFSETS: [elf::RelocationType; 5] = [
    elf::R_AARCH64_ADD_ABS_LO12_NC,
    elf::R_AARCH64_LDST16_ABS_LO12_NC,
    elf::R_AARCH64_LDST32_ABS_LO12_NC,
    elf::R_AARCH64_LDST64_ABS_LO12_NC,
    elf::R_AARCH64_LDST128_ABS_LO12_NC,
];

/// What a relocation is for.
enum Use {
    Instruction(Field),
    /// 32 bits, less their own address.
    Distance,
    Address,
    /// 32 bits.
    Offset,
}

pub struct ObjectFile<'a> {
    object: Object<'a>,
    processor: Processor,
}

impl<'a> ObjectFile<'a> {
    pub fn new(processor: Processor) -> Self {
        let architecture = match processor {
            Processor::X86_64 => Architecture::X86_64,
            Processor::Aarch64 => Architecture::Aarch64,
        };
        let mut file = Self { object: Object::new(BinaryFormat::Elf, architecture, Endianness::Little), processor };
        // Says that the stack need not be executable.
        file.add_section(".note.GNU-stack", SectionKind::Metadata);
        file
    }

    pub fn add_code(&mut self, code: &'a NativeCode) -> Result<()> {
        let section = self.add_section(CODE_SECTION, SectionKind::Text);
        // The image has counted the pages within the code. Elsewhere a line of the cache will do.
        let alignment = if self.processor == Processor::Aarch64 { Field::PAGE_SIZE } else { 64 };
        self.object.set_section_data(section, &code.text[..], alignment.into());
        let start = self.add_symbol(CODE_SYMBOL, SymbolSection::Section(section), 0);
        self.add_unwind_table(section, code.text.len() as u32)?;
        self.add_debug_info(code, start)?;
        for function in &code.symbols {
            self.object.add_symbol(Symbol {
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
            let flags = self.flags(Use::Instruction(import.field));
            let relocation = Relocation { offset: import.offset.into(), symbol, addend: import.addend, flags };
            self.object.add_relocation(section, relocation)?;
        }
        Ok(())
    }

    fn add_unwind_table(&mut self, code: SectionId, size: u32) -> Result<()> {
        let section = self.add_section(unwind::SECTION, SectionKind::ReadOnlyData);
        let (table, offset) = unwind::table(size, self.processor)?;
        self.object.set_section_data(section, table, 8);
        let (symbol, flags) = (self.object.section_symbol(code), self.flags(Use::Distance));
        Ok(self.object.add_relocation(section, Relocation { offset, symbol, addend: 0, flags })?)
    }

    fn add_debug_info(&mut self, code: &NativeCode, start: SymbolId) -> Result<()> {
        let (sections, mut added) = (debug_info::sections(&code.symbols)?, Vec::new());
        sections.for_each(|id, contents| {
            if !contents.writer.slice().is_empty() {
                let section = self.add_section(id.name(), SectionKind::Debug);
                self.object.set_section_data(section, contents.writer.slice().to_vec(), 1);
                added.push((id, section, contents));
            }
            anyhow::Ok(())
        })?;
        for &(_, section, contents) in &added {
            for reference in &contents.relocations {
                let target = added.iter().find(|it| reference.target == RelocationTarget::Section(it.0));
                let symbol = target.map_or(start, |&(_, target, _)| self.object.section_symbol(target));
                let flags = self.flags(if reference.size == 8 { Use::Address } else { Use::Offset });
                let (offset, addend) = (reference.offset as u64, reference.addend);
                self.object.add_relocation(section, Relocation { offset, symbol, addend, flags })?;
            }
        }
        Ok(())
    }

    /// The image gets whole pages to itself, so that the runtime can move them.
    pub fn add_image(&mut self, image: &[u8]) {
        let page = self.processor.largest_page();
        let size = image.len().max(1).next_multiple_of(page);
        let mut pages = image.to_vec();
        pages.resize(size, 0);
        let section = self.add_section(&section_of(IMAGE_SYMBOL), SectionKind::Data);
        self.object.set_section_data(section, pages, page as u64);
        self.add_symbol(IMAGE_SYMBOL, SymbolSection::Section(section), 0);
        self.add_symbol(IMAGE_END_SYMBOL, SymbolSection::Section(section), size as u64);
    }

    pub fn add_table(&mut self, name: &str, table: &'a [u8]) {
        let section = self.add_section(&section_of(name), SectionKind::ReadOnlyData);
        self.object.set_section_data(section, table, Table::ALIGNMENT as u64);
        self.add_symbol(name, SymbolSection::Section(section), 0);
    }

    pub fn finish(self) -> Result<Vec<u8>> {
        Ok(self.object.write()?)
    }

    fn flags(&self, used_as: Use) -> RelocationFlags {
        use Processor::{Aarch64, X86_64};
        let r_type = match (self.processor, used_as) {
            // For a symbol in the executable this is the same as `PC32`; it also reaches the C library's functions.
            (X86_64, Use::Instruction(_)) => elf::R_X86_64_PLT32,
            (X86_64, Use::Distance) => elf::R_X86_64_PC32,
            (X86_64, Use::Address) => elf::R_X86_64_64,
            (X86_64, Use::Offset) => elf::R_X86_64_32,
            // To the linker it makes no difference whether a branch is a call.
            (Aarch64, Use::Instruction(Field::Branch)) => elf::R_AARCH64_CALL26,
            (Aarch64, Use::Instruction(Field::Page)) => elf::R_AARCH64_ADR_PREL_PG_HI21,
            (Aarch64, Use::Instruction(Field::PageOffset(shift))) => PAGE_OFFSETS[usize::from(shift)],
            (Aarch64, Use::Instruction(Field::Word) | Use::Distance) => elf::R_AARCH64_PREL32,
            (Aarch64, Use::Instruction(field)) => unreachable!("{field:?} is never for an import"),
            (Aarch64, Use::Address) => elf::R_AARCH64_ABS64,
            (Aarch64, Use::Offset) => elf::R_AARCH64_ABS32,
        };
        RelocationFlags::Elf { r_type }
    }

    fn add_section(&mut self, name: &str, kind: SectionKind) -> SectionId {
        self.object.add_section(Vec::new(), name.into(), kind)
    }

    fn add_symbol(&mut self, name: &str, section: SymbolSection, offset: u64) -> SymbolId {
        self.object.add_symbol(symbol(name, section, offset))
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
