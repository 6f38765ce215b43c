//! Cuts the object file that LLVM wrote into self-contained functions.

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexSet;
use jaot_abi::calls::ENTRY_CHECK_SYMBOL;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionIndex, elf};
use rustc_hash::FxHashMap;

use super::lower::Lowered;
use super::stack_maps::{self, Record, RecordId};
use jaot_codegen::{CallSite, MachineCode, Relocation};
use jaot_ir::{Function, Symbol};

type Elf<'a> = ElfFile64<'a, Endianness>;

/// Where LLVM puts every function's constants of one or two bytes, with nothing to tell them apart.
const COMMON_DATA: &str = ".rodata";

/// Also gives the indices of the functions that took all of [`COMMON_DATA`] along.
pub fn extract(
    object: &[u8],
    symbols: &FxHashMap<String, Symbol>,
    functions: &[&Function],
    lowered: Vec<Lowered>,
) -> Result<(Vec<MachineCode>, Vec<usize>)> {
    let file = Elf::parse(object)?;
    let definitions = file.symbols().filter(ObjectSymbol::is_definition);
    let definitions: FxHashMap<_, _> =
        definitions.map(|symbol| (symbol.name_bytes().unwrap_or_default(), symbol)).collect();
    let mut records: Vec<Vec<Record>> = functions.iter().map(|_| Vec::new()).collect();
    if let Some(section) = file.section_by_name(".llvm_stackmaps") {
        for record in stack_maps::parse(section.data()?)? {
            records[record.id.function as usize].push(record);
        }
    }
    let common_data = file.section_by_name(COMMON_DATA).map(|section| (section.index(), 0));
    let (mut extracted, mut entangled) = (Vec::new(), Vec::new());
    for ((function, lowered), records) in functions.iter().zip(lowered).zip(records) {
        let definition = &definitions[lowered.llvm.get_name().to_bytes()];
        let entry = definition.address() as u32;
        let mut cutter = Cutter { file: &file, names: symbols, pieces: FxHashMap::default(), code: Code::default() };
        cutter.place(definition.section_index().context("a function is in no section")?, 0)?;
        entangled.extend(common_data.filter(|it| cutter.pieces.contains_key(it)).map(|_| extracted.len()));
        let Code { bytes, alignment, mut symbols, mut relocations } = cutter.code;
        if function.checks_stack() {
            let symbol = symbols.insert_full(Symbol::Runtime(ENTRY_CHECK_SYMBOL)).0 as u32;
            relocations.push(Relocation { offset: entry - 4, symbol, addend: -4 });
        }
        let code = MachineCode {
            entry,
            is_from_llvm: true,
            ..MachineCode::new(bytes, alignment, symbols.into_iter().collect(), relocations)
        };
        extracted.push(code.with_sites(function, call_sites(function, &lowered, &records, entry)));
    }
    Ok((extracted, entangled))
}

#[derive(Default)]
struct Code {
    bytes: Vec<u8>,
    alignment: u32,
    symbols: IndexSet<Symbol>,
    relocations: Vec<Relocation>,
}

/// Copies a function's section and everything local that it refers to.
struct Cutter<'a> {
    file: &'a Elf<'a>,
    names: &'a FxHashMap<String, Symbol>,
    /// Where in the code each copied part of a section starts.
    pieces: FxHashMap<(SectionIndex, u64), i64>,
    code: Code,
}

impl Cutter<'_> {
    /// Returns where in the code the byte at `offset` of a section is.
    fn place(&mut self, index: SectionIndex, offset: u64) -> Result<i64> {
        let section = self.file.section_by_index(index)?;
        // Functions share the sections of constants, so of those only the one entry is taken. Such a section's own
        // alignment depends on the other functions, so it must not count.
        let (start, size, alignment) = match section.elf_section_header().sh_entsize.get(self.file.endian()) {
            0 => (0, section.size(), section.align().max(1)),
            entry => (offset - offset % entry, entry, entry),
        };
        let inside = (offset - start) as i64;
        if let Some(placed) = self.pieces.get(&(index, start)) {
            return Ok(placed + inside);
        }
        self.code.alignment = self.code.alignment.max(alignment as u32);
        let placed = self.code.bytes.len().next_multiple_of(alignment as usize);
        self.code.bytes.resize(placed, 0);
        self.code.bytes.extend(&section.data()?[start as usize..][..size as usize]);
        self.pieces.insert((index, start), placed as i64);
        for (offset, relocation) in section.relocations() {
            self.relocate(placed + offset as usize, &relocation)?;
        }
        Ok(placed as i64 + inside)
    }

    fn relocate(&mut self, field: usize, relocation: &object::Relocation) -> Result<()> {
        let (RelocationTarget::Symbol(target), RelocationFlags::Elf { r_type }) =
            (relocation.target(), relocation.flags())
        else {
            bail!("LLVM wrote a relocation without a symbol");
        };
        let (target, addend) = (self.file.symbol_by_index(target)?, relocation.addend());
        let is_absolute = match r_type {
            elf::R_X86_64_PC32 | elf::R_X86_64_PLT32 => false,
            // The upper half of a 64-bit field stays zero.
            elf::R_X86_64_32 | elf::R_X86_64_32S | elf::R_X86_64_64 => true,
            _ => bail!("LLVM wrote a relocation of type {r_type:?} for {}", target.name()?),
        };
        if let Some(section) = target.section_index().filter(|_| !is_absolute) {
            let distance = self.place(section, target.address())? + addend - field as i64;
            self.code.bytes[field..field + 4].copy_from_slice(&(distance as i32).to_le_bytes());
            return Ok(());
        }
        // A name that is not ours is a function of the C library, such as `fmod`.
        let name = target.name()?;
        let symbol = self.names.get(name).copied().unwrap_or_else(|| Symbol::Runtime(name.to_owned().leak()));
        ensure!(symbol.is_absolute() == is_absolute, "LLVM addressed {name} in the wrong way");
        let symbol = self.code.symbols.insert_full(symbol).0 as u32;
        self.code.relocations.push(Relocation { offset: field as u32, symbol, addend: addend.try_into()? });
        Ok(())
    }
}

/// The sites that survived optimisation, some perhaps twice.
fn call_sites(function: &Function, lowered: &Lowered, records: &[Record], entry: u32) -> Vec<CallSite> {
    let (root_array, calls): (Vec<_>, Vec<_>) =
        records.iter().partition(|record| record.id.site == RecordId::ROOT_ARRAY);
    let calls = calls.into_iter().map(|record| {
        let (site, return_offset) = (&lowered.sites[record.id.site as usize], entry + record.offset);
        let roots = site.slots.iter().map(|slot| root_array[0].below_frame_pointer - 8 * slot).collect();
        CallSite { return_offset, frame: site.frame, roots, handler: site.has_handler.then_some(return_offset) }
    });
    calls.chain(function.checks_stack().then(|| CallSite { return_offset: entry, ..CallSite::default() })).collect()
}
