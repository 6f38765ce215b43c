//! Glue: the few instructions that are put between functions when they are linked, into an image or a running program.

use jaot_abi::calls::MethodId;
use jaot_abi::processor::Processor;
use jaot_ir::{ClassId, Symbol};

use crate::{Field, MachineCode, Relocation, aarch64, x86_64};

/// A stub tells the runtime what it is being called for.
#[derive(Clone, Copy)]
pub enum Stub {
    Enter(MethodId),
    /// Like `Enter`, but it jumps through the word at this offset of the static values.
    Gate(MethodId, u32),
    Helper(u8),
    Initialize(ClassId),
    /// Only passes the call on, to a symbol of the runtime or of the C library.
    Import(&'static str),
}

/// What is particular to a processor in the glue.
pub struct Glue {
    /// A byte for the gaps in code, which traps.
    pub padding: u8,
    /// The runtime may put a jump of this size at any entry.
    pub jump_size: u32,
    /// It may also fill so many bytes before any entry. A stub starts with those, and the entry check has them too.
    pub room: u32,
    /// No stub is larger.
    pub stub_size: u32,
    pub stub: fn(Stub) -> MachineCode,
    /// The [entry check](jaot_abi::calls), for a function that does not come from jaot's own back end.
    pub entry_check: fn() -> MachineCode,
    /// Makes a *veneer*: a jump to a symbol that a [branch](Field::Branch) does not reach. `None` if there is no such thing.
    pub veneer: Option<fn(Symbol) -> MachineCode>,
    /// Makes the entry of a method that has a [wide version](MachineCode::wide), from the distances of the portable and
    /// the wide one. `None` if no method has.
    pub choice: Option<fn(i32, i32) -> MachineCode>,
}

impl Glue {
    #[inline]
    pub const fn of(processor: Processor) -> &'static Self {
        match processor {
            Processor::X86_64 => &x86_64::GLUE,
            Processor::Aarch64 => &aarch64::GLUE,
        }
    }
}

/// Writes glue, which has no labels.
#[derive(Default)]
pub struct Writer(MachineCode);

impl Writer {
    pub fn bytes(mut self, bytes: &[u8]) -> Self {
        self.0.bytes.to_mut().extend(bytes);
        self
    }

    pub fn words(self, words: &[u32]) -> Self {
        words.iter().fold(self, |writer, word| writer.bytes(&word.to_le_bytes()))
    }

    /// Adds a word that has a field.
    pub fn naming(mut self, word: u32, field: Field, symbol: Symbol, addend: i32) -> Self {
        let (offset, index) = (self.0.bytes.len() as u32, self.0.symbols.len() as u32);
        self.0.symbols.push(symbol);
        self.0.relocations.push(Relocation { offset, symbol: index, addend, field });
        self.words(&[word])
    }

    /// Says that the entry is here.
    pub fn entry(mut self) -> Self {
        self.0.entry = self.0.bytes.len() as u32;
        self
    }

    pub fn finish(self, alignment: usize) -> MachineCode {
        MachineCode { alignment: alignment as u32, ..self.0 }
    }
}
