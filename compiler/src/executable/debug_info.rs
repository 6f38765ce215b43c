//! DWARF line tables, for `-g`: a compilation unit for each run of functions from one source file.

use anyhow::Result;
use gimli::write::{
    Address, AttributeValue, Dwarf, EndianVec, LineProgram, LineString, RelocateWriter, Relocation, Sections, Unit,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian, constants};

use super::CodeSymbol;

const ENCODING: Encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 4 };

/// Where a function's code came from.
pub struct Source {
    /// Its path from the root of the sources, such as `java/lang/String.java`.
    pub file: String,
    /// From each of these offsets in the function on, the code is that line's.
    pub lines: Vec<(u32, u16)>,
}

/// A section's bytes, and its references to the code (symbol zero) and to other sections.
#[derive(Clone)]
pub struct Section {
    pub writer: EndianVec<LittleEndian>,
    pub relocations: Vec<Relocation>,
}

impl RelocateWriter for Section {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.writer
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.writer
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

pub fn sections(symbols: &[CodeSymbol]) -> Result<Sections<Section>> {
    let functions: Vec<_> = symbols.iter().filter_map(|symbol| Some((symbol, symbol.source.as_ref()?))).collect();
    let mut dwarf = Dwarf::new();
    for functions in functions.chunk_by(|one, next| one.1.file == next.1.file) {
        dwarf.units.add(unit(functions));
    }
    let mut sections = Sections::new(Section { writer: EndianVec::new(LittleEndian), relocations: Vec::new() });
    dwarf.write(&mut sections)?;
    Ok(sections)
}

fn unit(functions: &[(&CodeSymbol, &Source)]) -> Unit {
    // A Java name may hold a zero, which would end a DWARF one.
    let text = |text: &str| text.replace('\0', "?").into_bytes();
    let address = |symbol: &CodeSymbol| Address::Symbol { symbol: 0, addend: symbol.offset.into() };
    let (first, last, name) = (functions[0].0, functions[functions.len() - 1].0, text(&functions[0].1.file));

    let [folder, path] = [b".".into(), name.clone()].map(LineString::String);
    let mut program = LineProgram::new(ENCODING, LineEncoding::default(), folder, None, path.clone(), None);
    let file = program.add_file(path, program.default_directory(), None);
    for (symbol, source) in functions {
        program.begin_sequence(Some(address(symbol)));
        for &(offset, line) in &source.lines {
            let row = program.row();
            (row.file, row.address_offset, row.line) = (file, offset.into(), line.into());
            program.generate_row();
        }
        program.end_sequence(symbol.size.into());
    }

    let mut unit = Unit::new(ENCODING, program);
    let root = unit.root();
    let mut describe = |tag, name, start, size: u32| {
        let id = if tag == constants::DW_TAG_compile_unit { root } else { unit.add(root, tag) };
        let entry = unit.get_mut(id);
        entry.set(constants::DW_AT_name, AttributeValue::String(name));
        entry.set(constants::DW_AT_low_pc, AttributeValue::Address(address(start)));
        entry.set(constants::DW_AT_high_pc, AttributeValue::Udata(size.into()));
    };
    describe(constants::DW_TAG_compile_unit, name, first, last.offset + last.size - first.offset);
    for (symbol, _) in functions {
        describe(constants::DW_TAG_subprogram, text(&symbol.name), symbol, symbol.size);
    }
    unit
}
