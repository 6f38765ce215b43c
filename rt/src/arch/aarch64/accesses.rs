//! What an instruction that accesses memory does to registers, by the encoding tables of Arm's manual.

use std::ops::Range;

/// As a destination it stands for none, and as a base for the stack pointer.
pub const NO_REGISTER: usize = 31;

/// What an instruction does if memory reads as zero and a store always succeeds.
#[derive(Default)]
pub struct Access {
    /// A bit for each general register that becomes zero.
    pub zeroed: u32,
    /// Likewise for the vectors, and which bytes of them if it loads only one lane.
    pub zeroed_vectors: u32,
    pub lane: Option<Range<usize>>,
    pub base: usize,
    /// What is added to the base.
    pub write_back: Option<Step>,
    pub exclusive: Option<Exclusive>,
}

#[derive(Clone, Copy)]
pub enum Step {
    Constant(i64),
    Register(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exclusive {
    Load,
    Store,
}

#[derive(Clone, Copy)]
pub struct Instruction(pub u32);

impl Instruction {
    pub fn is(self, mask: u32, value: u32) -> bool {
        self.0 & mask == value
    }

    fn bit(self, position: u32) -> bool {
        self.field(position, 1) != 0
    }

    fn field(self, lowest: u32, width: u32) -> usize {
        (self.0 >> lowest & ((1 << width) - 1)) as usize
    }

    pub fn signed_field(self, lowest: u32, width: u32) -> i64 {
        ((self.0 << (32 - lowest - width)) as i32 >> (32 - width)).into()
    }

    /// The bit for the register that a field names.
    fn register(self, lowest: u32) -> u32 {
        1 << self.field(lowest, 5)
    }

    /// `None` for an instruction that neither compiled code, the runtime nor `memmove` and `memset` use on Java's data.
    pub fn access(self) -> Option<Access> {
        let access = match () {
            () if self.is(0x3a00_0000, 0x3800_0000) => self.single(),
            () if self.is(0x3a00_0000, 0x2800_0000) => self.pair(),
            () if self.is(0xbe00_0000, 0x0c00_0000) => self.structures()?,
            () if self.is(0x3f00_0000, 0x0800_0000) => self.ordered()?,
            // Only the C library has the rest. `dc zva` zeroes a line, and what SVE loads is only stored again.
            () if self.is(0xffff_ffe0, 0xd50b_7420) || self.is(0x9e00_0000, 0x8400_0000) => Access::default(),
            // A step of a copy or a fill by the processor, after which no bytes are left.
            () if self.is(0x3b20_0c00, 0x1900_0400) => Access { zeroed: self.register(5), ..Access::default() },
            () => return None,
        };
        Some(Access { base: self.field(5, 5), ..access })
    }

    fn loading(self, registers: u32) -> Access {
        let (zeroed, zeroed_vectors) = if self.bit(26) { (0, registers) } else { (registers, 0) };
        Access { zeroed, zeroed_vectors, ..Access::default() }
    }

    /// `ldr`, `str` and their kin, and the atomic operations of Armv8.1.
    fn single(self) -> Access {
        let is_atomic = self.is(0x0120_0c00, 0x0020_0000);
        let is_load = is_atomic || self.bit(22) || self.bit(23) && !self.bit(26);
        let write_back = self.is(0x0120_0400, 0x0000_0400).then(|| Step::Constant(self.signed_field(12, 9)));
        Access { write_back, ..self.loading(if is_load { self.register(0) } else { 0 }) }
    }

    /// `ldp` and `stp`.
    fn pair(self) -> Access {
        let scale = 2 + if self.bit(26) { self.field(30, 2) } else { self.field(31, 1) };
        let write_back = self.bit(23).then(|| Step::Constant(self.signed_field(15, 7) << scale));
        Access { write_back, ..self.loading(if self.bit(22) { self.register(0) | self.register(10) } else { 0 }) }
    }

    /// `ld1` to `ld4` and `st1` to `st4`, which take vectors of consecutive numbers.
    fn structures(self) -> Option<Access> {
        let (count, size_of_each, lane) = if self.bit(24) {
            let (scale, size) = (self.field(14, 2), self.field(10, 2));
            let is_replicated = scale == 3;
            let element = 1usize << if is_replicated { size } else { scale + usize::from(scale == 2 && size == 1) };
            let start = (self.field(30, 1) << 3 | self.field(10, 3)) & !(element - 1);
            (2 * self.field(13, 1) + self.field(21, 1) + 1, element, (!is_replicated).then_some(start..start + element))
        } else {
            let count = match self.field(12, 4) {
                0b0111 => 1,
                0b1000 | 0b1010 => 2,
                0b0100 | 0b0110 => 3,
                0b0000 | 0b0010 => 4,
                _ => return None,
            };
            (count, 8 << self.field(30, 1), None)
        };
        let write_back = self.bit(23).then(|| match self.field(16, 5) {
            NO_REGISTER => Step::Constant((count * size_of_each) as i64),
            register => Step::Register(register),
        });
        let vectors = ((1u32 << count) - 1).rotate_left(self.field(0, 5) as u32);
        Some(Access { write_back, lane, ..self.loading(if self.bit(22) { vectors } else { 0 }) })
    }

    /// `ldxr`, `stxr`, `ldar`, `stlr` and `cas`, but not their forms for two registers.
    fn ordered(self) -> Option<Access> {
        let (is_exclusive, is_load, is_other_form) = (!self.bit(23), self.bit(22), self.bit(21));
        let (zeroed, exclusive) = match (is_exclusive, is_other_form) {
            (true, true) => return None,
            (true, false) if is_load => (self.register(0), Some(Exclusive::Load)),
            (true, false) => (self.register(16), Some(Exclusive::Store)),
            (false, true) => (self.register(16), None),
            (false, false) => (if is_load { self.register(0) } else { 0 }, None),
        };
        Some(Access { exclusive, ..self.loading(zeroed) })
    }
}
