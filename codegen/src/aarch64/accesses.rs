//! The encodings of the instructions that touch memory, and of the barriers between them.

use jaot_abi::object::size_shift;
use jaot_classfile::Storage;
use jaot_ir::Symbol;

use super::Assembler;
use super::encoding::{ADD_IMMEDIATE, Extension, Operand, Width, fields};
use super::registers::{FP, SP, THREAD, X16, is_vector, number};
use crate::Field;
use crate::allocator::Register;

/// A place in memory. If an instruction cannot reach it, the assembler finds its way there in `x16`.
#[derive(Clone, Copy)]
pub enum Address {
    Offset(Register, i32),
    /// A base and a long.
    Sum(Register, Register),
    /// The index is an int that is not negative, and counts in units of so many bytes, as a log2.
    Element {
        base: Register,
        offset: u32,
        index: Register,
        scale: u32,
    },
    /// So many bytes into a symbol of the executable, which is aligned for all that it holds.
    Global(Symbol, u32),
}

impl Address {
    /// A field of the [`ThreadState`](jaot_abi::thread::ThreadState).
    pub fn thread(offset: usize) -> Self {
        Self::Offset(THREAD, offset as i32)
    }
}

/// What an access does, as the field `opc` has it.
#[derive(Clone, Copy)]
enum Direction {
    Store = 0,
    Load = 1,
    /// It extends the sign to 64 bits. With the size of a long, this only prefetches.
    LoadAsLong = 2,
    LoadAsInt = 3,
}

/// The accesses that order others. A load leaves zeros above what it reads.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Ordered {
    /// `ldar`: nothing later comes before it, and it comes after any `Release` before it.
    Acquire = 0x08df_fc00,
    /// `stlr`: nothing earlier comes after it.
    Release = 0x089f_fc00,
    /// `ldaxr`: it acquires, and starts an [atomic update](Assembler::store_exclusive).
    AcquireExclusive = 0x085f_fc00,
}

/// The forms of `dmb`, by which earlier accesses they keep before which later ones.
#[derive(Clone, Copy)]
pub enum Barrier {
    LoadsBeforeAll = 0x9,
    StoresBeforeStores = 0xa,
    AllBeforeAll = 0xb,
}

const ADRP: u32 = 0x9000_0000;

impl Assembler {
    /// A reference stays compressed, and what is narrower than an int becomes one. The register may be of either bank.
    pub fn load(&mut self, storage: Storage, target: Register, address: Address) {
        let is_signed = matches!(storage, Storage::Boolean | Storage::Byte | Storage::Short);
        self.access(if is_signed { Direction::LoadAsInt } else { Direction::Load }, storage, target, address);
    }

    pub fn load_unsigned(&mut self, storage: Storage, target: Register, address: Address) {
        self.access(Direction::Load, storage, target, address);
    }

    pub fn load_int_as_long(&mut self, target: Register, address: Address) {
        self.access(Direction::LoadAsLong, Storage::Int, target, address);
    }

    pub fn store(&mut self, storage: Storage, source: Register, address: Address) {
        self.access(Direction::Store, storage, source, address);
    }

    /// Fills the second-level cache, for writing.
    pub fn prefetch(&mut self, address: Address) {
        const PSTL2KEEP: Register = Register(0b10010);
        self.access(Direction::LoadAsLong, Storage::Long, PSTL2KEEP, address);
    }

    /// The access itself is the last instruction, and never changes its base.
    fn access(&mut self, direction: Direction, storage: Storage, register: Register, address: Address) {
        const SCALED: u32 = 1 << 24;
        let size = size_shift(storage);
        let head = size << 30
            | 0x3800_0000
            | u32::from(is_vector(register)) << 26
            | (direction as u32) << 22
            | number(register);
        let indexed = |index, extension: Extension, is_scaled: bool| {
            0x0020_0800 | number(index) << 16 | (extension as u32) << 13 | u32::from(is_scaled) << 12
        };
        let (base, rest) = match address {
            Address::Offset(base, offset)
                if offset.trailing_zeros() >= size && (0..1 << 12).contains(&(offset >> size)) =>
            {
                (base, SCALED | (offset as u32) >> size << 10)
            }
            Address::Offset(base, offset @ -256..256) => (base, (offset as u32 & 0x1ff) << 12),
            Address::Offset(base, offset) => {
                debug_assert_ne!(base, X16);
                self.mov(Width::X, X16, Operand::Number(offset.into()));
                (base, indexed(X16, Extension::None, false))
            }
            Address::Sum(base, index) => (base, indexed(index, Extension::None, false)),
            Address::Element { base, offset, index, scale } => {
                debug_assert_eq!(scale, size);
                (
                    self.locate(X16, Address::Offset(base, offset as i32)),
                    indexed(index, Extension::UnsignedInt, scale > 0),
                )
            }
            Address::Global(symbol, offset) => {
                self.naming(ADRP | fields([X16]), Field::Page, symbol, offset);
                self.relocate(Field::PageOffset(size as u8), symbol, offset as i32);
                (X16, SCALED)
            }
        };
        let word = head | rest | number(base) << 5;
        if base != FP && base != SP {
            self.bind_access();
        } else if let Some(last) = self.last_bytes().last_chunk_mut()
            && let Some(both) = pair(u32::from_le_bytes(*last), word)
        {
            return *last = both.to_le_bytes();
        }
        self.word(word);
    }

    /// Gives a register with the address: its own base if that will do, and otherwise the spare one.
    pub fn locate(&mut self, spare: Register, address: Address) -> Register {
        match address {
            Address::Offset(base, 0) => return base,
            Address::Offset(base, offset) => self.add(Width::X, spare, base, Operand::Number(offset.into())),
            Address::Sum(base, index) => self.add(Width::X, spare, base, index),
            Address::Element { base, offset, index, scale } => {
                self.add(Width::X, spare, base, Operand::Extended(index, Extension::UnsignedInt, scale));
                self.add(Width::X, spare, spare, Operand::Number(offset.into()));
            }
            Address::Global(symbol, offset) => {
                self.naming(ADRP | fields([spare]), Field::Page, symbol, offset);
                self.naming(
                    Width::X.integer() | ADD_IMMEDIATE | fields([spare, spare]),
                    Field::PageOffset(0),
                    symbol,
                    offset,
                );
            }
        }
        spare
    }

    /// The register is a general one.
    pub fn ordered(&mut self, op: Ordered, storage: Storage, register: Register, address: Address) {
        let base = self.locate(X16, address);
        self.bind_access();
        self.word(size_shift(storage) << 30 | op as u32 | fields([register, base]));
    }

    /// `stlxr`: it releases. If another thread may have written there since the exclusive load, it stores nothing and
    /// makes `failure` nonzero.
    pub fn store_exclusive(&mut self, storage: Storage, source: Register, base: Register, failure: Register) {
        self.word(size_shift(storage) << 30 | 0x0800_fc00 | fields([source, base, failure]));
    }

    pub fn barrier(&mut self, barrier: Barrier) {
        self.word(0xd503_30bf | (barrier as u32) << 8);
    }
}

/// The `ldp` or `stp` that does the work of two instructions, if both load or both store slots that lie side by side.
fn pair(first: u32, second: u32) -> Option<u32> {
    const IS_LOAD: u32 = 1 << 22;
    const IS_VECTOR: u32 = 1 << 26;
    const OFFSET: u32 = 0x1ff << 12;
    const REGISTER: u32 = 0x1f;
    let sort = first & (IS_LOAD | IS_VECTOR);
    // Each must be a `stur` of 64 bits from the frame pointer, but for its sort.
    let slot = |word: u32| {
        let is_it = word & !(OFFSET | REGISTER) == 0xf800_0000 | sort | number(FP) << 5;
        is_it.then_some((((word << 11) as i32 >> 23) / 8, word & REGISTER))
    };
    let (one, other) = (slot(first)?, slot(second)?);
    let ((index, lower), (next, upper)) = (one.min(other), one.max(other));
    let opcode = if sort & IS_VECTOR == 0 { 0xa900_0000 } else { 0x6900_0000 };
    let word = opcode | sort | (index as u32 & 0x7f) << 15 | upper << 10 | number(FP) << 5 | lower;
    (next == index + 1 && (lower != upper || sort & IS_LOAD == 0)).then_some(word)
}
