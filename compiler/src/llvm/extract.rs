//! Cuts the object file that LLVM wrote into self-contained functions.

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexSet;
use jaot_abi::processor::Processor;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionIndex, elf};
use rustc_hash::FxHashMap;

use super::lower::Lowered;
use super::stack_maps::{self, Record, RecordId};
use super::unit::Unit;
use crate::executable::PAGE_OFFSETS;
use jaot_codegen::{CallSite, Field, Glue, MachineCode, Relocation};
use jaot_ir::{Function, Symbol};

type Elf<'a> = ElfFile64<'a, Endianness>;

/// Where LLVM puts every function's constants of one or two bytes, with nothing to tell them apart.
const COMMON_DATA: &str = ".rodata";

/// Also gives the indices of the functions that took all of [`COMMON_DATA`] along.
pub fn extract(
    object: &[u8],
    unit: &Unit,
    functions: &[&Function],
    lowered: Vec<Lowered>,
) -> Result<(Vec<MachineCode>, Vec<usize>)> {
    let file = Elf::parse(object)?;
    let definitions = file.symbols().filter(ObjectSymbol::is_definition);
    let definitions: FxHashMap<_, _> =
        definitions.map(|symbol| (symbol.name_bytes().unwrap_or_default(), symbol)).collect();
    let mut records: Vec<Vec<Record>> = functions.iter().map(|_| Vec::new()).collect();
    if let Some(section) = file.section_by_name(".llvm_stackmaps") {
        for record in stack_maps::parse(section.data()?, unit.processor)? {
            records[record.id.function as usize].push(record);
        }
    }
    let common_data = file.section_by_name(COMMON_DATA).map(|section| (section.index(), 0));
    let (mut extracted, mut entangled) = (Vec::new(), Vec::new());
    for ((function, lowered), records) in functions.iter().zip(lowered).zip(records) {
        let definition = &definitions[lowered.llvm.get_name().to_bytes()];
        let entry = definition.address() as u32;
        let mut cutter = Cutter::new(&file, unit);
        cutter.place(definition.section_index().context("a function is in no section")?, 0)?;
        entangled.extend(common_data.filter(|it| cutter.pieces.contains_key(it)).map(|_| extracted.len()));
        let Code { bytes, alignment, mut symbols, mut relocations } = cutter.code;
        if function.checks_stack() {
            let check = (Glue::of(unit.processor).entry_check)();
            relocations.extend(check.relocations.iter().map(|&it| Relocation {
                offset: entry - check.entry + it.offset,
                symbol: symbols.insert_full(check.symbols[it.symbol as usize]).0 as u32,
                ..it
            }));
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

impl Code {
    fn append(&mut self, bytes: &[u8], alignment: usize) -> usize {
        self.alignment = self.alignment.max(alignment as u32);
        let start = self.bytes.len().next_multiple_of(alignment);
        self.bytes.resize(start, 0);
        self.bytes.extend(bytes);
        start
    }

    fn refer(&mut self, at: usize, field: Field, symbol: Symbol, addend: i32) {
        let symbol = self.symbols.insert_full(symbol).0 as u32;
        self.relocations.push(Relocation { offset: at as u32, symbol, addend, field });
    }

    /// Fills in a field whose target is in the code too. That may come to lie anywhere in a page, so pages cannot count.
    fn point(&mut self, at: usize, field: Field, target: i64) -> Result<()> {
        let field = match field {
            Field::PageOffset(_) => return Ok(()),
            Field::Page => Field::Near,
            other => other,
        };
        ensure!(field.reaches(at as i64, target), "LLVM made a function that is too long to reach its constants");
        field.fill(&mut self.bytes[at..], at as i64, target);
        Ok(())
    }
}

/// Copies a function's section and everything local that it refers to.
struct Cutter<'a> {
    file: &'a Elf<'a>,
    names: &'a FxHashMap<String, Symbol>,
    /// Where in the code each copied part of a section starts.
    pieces: FxHashMap<(SectionIndex, u64), i64>,
    /// Where the word is that holds an absolute symbol, for code that would have read it from the global offset table.
    words: FxHashMap<Symbol, i64>,
    processor: Processor,
    code: Code,
}

/// What a relocation asks for.
#[derive(Clone, Copy)]
enum Wanted {
    /// The symbol itself, in 32 bits. The upper half of a 64-bit field stays zero.
    Absolute,
    Place(Field),
    /// The place of a word that holds the symbol.
    Indirect(Field),
}

impl Wanted {
    fn of(r_type: elf::RelocationType, processor: Processor) -> Option<Self> {
        use Processor::{Aarch64, X86_64};
        Some(match (processor, r_type) {
            (X86_64, elf::R_X86_64_PC32 | elf::R_X86_64_PLT32) => Self::Place(Field::Word),
            (X86_64, elf::R_X86_64_32 | elf::R_X86_64_32S | elf::R_X86_64_64) => Self::Absolute,
            (X86_64, _) => return None,
            (Aarch64, elf::R_AARCH64_ABS32 | elf::R_AARCH64_ABS64) => Self::Absolute,
            (Aarch64, elf::R_AARCH64_PREL32) => Self::Place(Field::Word),
            (Aarch64, elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26) => Self::Place(Field::Branch),
            (Aarch64, elf::R_AARCH64_ADR_PREL_PG_HI21) => Self::Place(Field::Page),
            (Aarch64, elf::R_AARCH64_ADR_GOT_PAGE) => Self::Indirect(Field::Page),
            (Aarch64, elf::R_AARCH64_LD64_GOT_LO12_NC) => Self::Indirect(Field::PageOffset(3)),
            (Aarch64, elf::R_AARCH64_LDST8_ABS_LO12_NC) => Self::Place(Field::PageOffset(0)),
            (Aarch64, _) => Self::Place(Field::PageOffset(PAGE_OFFSETS.iter().position(|&it| it == r_type)? as u8)),
        })
    }
}

impl<'a> Cutter<'a> {
    fn new(file: &'a Elf<'a>, unit: &'a Unit) -> Self {
        let (pieces, words, code) = Default::default();
        Self { file, names: &unit.symbols_by_name, pieces, words, processor: unit.processor, code }
    }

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
        let placed = self.code.append(&section.data()?[start as usize..][..size as usize], alignment as usize);
        self.pieces.insert((index, start), placed as i64);
        for (offset, relocation) in section.relocations() {
            self.relocate(placed + offset as usize, &relocation)?;
        }
        Ok(placed as i64 + inside)
    }

    fn relocate(&mut self, at: usize, relocation: &object::Relocation) -> Result<()> {
        let (RelocationTarget::Symbol(target), RelocationFlags::Elf { r_type }) =
            (relocation.target(), relocation.flags())
        else {
            bail!("LLVM wrote a relocation without a symbol");
        };
        let (target, addend) = (self.file.symbol_by_index(target)?, relocation.addend());
        let Some(wanted) = Wanted::of(r_type, self.processor) else {
            bail!("LLVM wrote a relocation of type {r_type:?} for {}", target.name()?);
        };
        if let (Some(section), Wanted::Place(field)) = (target.section_index(), wanted) {
            // A distance on x86-64 counts from the instruction's end, so its addend does not lead into the constant.
            let inside = if field == Field::Word { 0 } else { addend };
            let placed = self.place(section, target.address().wrapping_add_signed(inside))?;
            return self.code.point(at, field, placed + addend - inside);
        }
        // A name that is not ours is a function of the C library, such as `fmod`.
        let name = target.name()?;
        let symbol = self.names.get(name).copied().unwrap_or_else(|| Symbol::Runtime(name.to_owned().leak()));
        ensure!(symbol.is_absolute() != matches!(wanted, Wanted::Place(_)), "LLVM addressed {name} in the wrong way");
        match wanted {
            Wanted::Absolute => self.code.refer(at, Field::Word, symbol, addend.try_into()?),
            Wanted::Place(field) => self.code.refer(at, field, symbol, addend.try_into()?),
            Wanted::Indirect(field) => {
                let word = *self.words.entry(symbol).or_insert_with(|| {
                    let word = self.code.append(&0u64.to_le_bytes(), size_of::<u64>());
                    self.code.refer(word, Field::Word, symbol, 0);
                    word as i64
                });
                self.code.point(at, field, word)?;
            }
        }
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
