//! The encodings of the x86-64 instructions that the baseline generator uses (Intel's manual, volume 2).

use jaot_classfile::Kind;

use super::assembler::{Assembler, Label};
use jaot_ir::Symbol;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Register { Rax, Rcx, Rdx, Rbx, Rsp, Rbp, Rsi, Rdi, R8, R9, R10, R11, R12, R13, R14, R15 }

impl Register {
    pub fn at(self, displacement: impl TryInto<i32>) -> Operand {
        let displacement = displacement.try_into().ok().expect("offsets are small");
        Operand::Memory { base: self, index: None, displacement }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    /// An index comes with the log2 of its scale.
    Memory {
        base: Register,
        index: Option<(Register, u32)>,
        displacement: i32,
    },
    /// The memory at so many bytes into a symbol of the executable.
    Global(Symbol, u32),
    /// A field of the [`ThreadState`](jaot_abi::thread::ThreadState).
    Thread(usize),
    Number(i64),
    /// The value of an absolute symbol.
    Absolute(Symbol),
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

impl Operand {
    pub fn is_constant(self) -> bool {
        matches!(self, Self::Number(_) | Self::Absolute(_))
    }

    /// Whether it is a number that only `mov` can take.
    pub fn is_wide_number(self) -> bool {
        matches!(self, Self::Number(number) if i32::try_from(number).is_err())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Byte,
    Word,
    Dword,
    Qword,
}

impl From<Kind> for Width {
    fn from(kind: Kind) -> Self {
        if kind == Kind::Int { Self::Dword } else { Self::Qword }
    }
}

impl Width {
    /// Most instructions have a form for bytes just below the usual one.
    fn opcode(self, usual: u8) -> u8 {
        usual - u8::from(self == Self::Byte)
    }
}

/// The low bit negates one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Condition(pub u8);

impl Condition {
    pub const BELOW: Self = Self(0x2);
    pub const EQUAL: Self = Self(0x4);
    pub const ABOVE: Self = Self(0x7);
    pub const LESS: Self = Self(0xc);
    pub const GREATER: Self = Self(0xf);

    /// Itself if `holds`, and otherwise its negation.
    pub fn is(self, holds: bool) -> Self {
        Self(self.0 ^ u8::from(!holds))
    }
}

impl std::ops::Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        self.is(false)
    }
}

#[derive(Clone, Copy)]
pub enum Binary {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

#[derive(Clone, Copy)]
pub enum Shift {
    Left = 4,
    Right = 5,
    SignedRight = 7,
}

/// The instructions that exchange a register with memory atomically.
#[derive(Clone, Copy)]
pub enum Atomic {
    Exchange,
    ExchangeAdd,
    /// With `rax`.
    CompareExchange,
}

const TWO_BYTE: u8 = 0x0f;
const LOCK: u8 = 0xf0;
const GS: u8 = 0x65;
const REX: u8 = 0x40;

/// A constant at the end of an instruction, and how many bytes it takes.
type Immediate = (Operand, usize);

impl Assembler {
    /// It may change the flags, and it goes through `r11` where no one instruction will do.
    pub fn mov(&mut self, width: Width, target: impl Into<Operand>, source: impl Into<Operand>) {
        match (target.into(), source.into()) {
            (target, source) if target == source => {}
            (Operand::Register(target), source) if source.is_constant() => self.mov_constant(width, target, source),
            (Operand::Register(target), source) => self.plain(width, &[width.opcode(0x8b)], target as u8, source),
            (target, Operand::Register(source)) => self.plain(width, &[width.opcode(0x89)], source as u8, target),
            (target, source) if source.is_constant() && !source.is_wide_number() => {
                self.encode(width, &[width.opcode(0xc7)], 0, target, Some((source, 1 << (width as u8).min(2))));
            }
            (target, source) => {
                self.mov(width, Register::R11, source);
                self.mov(width, target, Register::R11);
            }
        }
    }

    fn mov_constant(&mut self, width: Width, target: Register, constant: Operand) {
        let size = match constant {
            Operand::Number(0) => return self.binary(Binary::Xor, Width::Dword, target, target),
            Operand::Number(number) if width == Width::Qword && u32::try_from(number).is_err() => 8,
            _ => 4,
        };
        if size == 8 && !constant.is_wide_number() {
            return self.encode(width, &[0xc7], 0, target.into(), Some((constant, 4)));
        }
        self.rex(u8::from(size == 8) << 3 | target as u8 >> 3, false);
        self.bytes(&[0xb8 | target as u8 & 7]);
        self.immediate((constant, size));
    }

    /// Widens a source that is not constant to 32 bits, or from 32 bits to 64.
    pub fn extend(&mut self, from: Width, is_signed: bool, target: Register, source: impl Into<Operand>) {
        let narrow = [TWO_BYTE, from.opcode(if is_signed { 0xbf } else { 0xb7 })];
        let (width, opcode): (_, &[u8]) = match (from, is_signed) {
            (Width::Byte, _) => (Width::Byte, &narrow),
            (Width::Word, _) => (Width::Dword, &narrow),
            (Width::Dword, true) => (Width::Qword, &[0x63]),
            (Width::Dword, false) | (Width::Qword, _) => (from, &[0x8b]),
        };
        self.plain(width, opcode, target as u8, source.into());
    }

    pub fn lea(&mut self, width: Width, target: Register, address: Operand) {
        self.plain(width, &[0x8d], target as u8, address);
    }

    pub fn lea_label(&mut self, target: Register, label: Label) {
        const RELATIVE: u8 = 0x05;
        self.rex(8 | target as u8 >> 3 << 2, false);
        self.bytes(&[0x8d, (target as u8 & 7) << 3 | RELATIVE]);
        let end = self.label();
        self.distance(end, label);
        self.bind(end);
    }

    /// At most one of the two is in memory.
    pub fn binary(&mut self, op: Binary, width: Width, target: impl Into<Operand>, source: impl Into<Operand>) {
        let row = (op as u8) << 3;
        match (target.into(), source.into()) {
            (target, source) if source.is_constant() => {
                let immediate = shortest(source);
                if immediate.1 == 4 && target == Register::Rax.into() {
                    self.rex(u8::from(width == Width::Qword) << 3, false);
                    self.bytes(&[row | 5]);
                    return self.immediate(immediate);
                }
                let opcode = if immediate.1 == 1 && width != Width::Byte { 0x83 } else { width.opcode(0x81) };
                self.encode(width, &[opcode], op as u8, target, Some(immediate));
            }
            (Operand::Register(target), source) => self.plain(width, &[width.opcode(row | 3)], target as u8, source),
            (target, Operand::Register(source)) => self.plain(width, &[width.opcode(row | 1)], source as u8, target),
            operands => unreachable!("no instruction takes {operands:?}"),
        }
    }

    pub fn cmp(&mut self, width: Width, left: impl Into<Operand>, right: impl Into<Operand>) {
        match (left.into(), right.into()) {
            // The flags come out the same.
            (left @ Operand::Register(register), Operand::Number(0)) => self.test(width, left, register),
            (left, right) => self.binary(Binary::Cmp, width, left, right),
        }
    }

    pub fn test(&mut self, width: Width, left: Operand, right: Register) {
        self.plain(width, &[0x85], right as u8, left);
    }

    pub fn multiply(&mut self, width: Width, target: Register, source: Operand) {
        match source.is_constant() {
            true => self.multiply_by_constant(width, target, target.into(), source),
            false => self.plain(width, &[TWO_BYTE, 0xaf], target as u8, source),
        }
    }

    pub fn multiply_by_constant(&mut self, width: Width, target: Register, source: Operand, factor: Operand) {
        let immediate = shortest(factor);
        self.encode(width, &[if immediate.1 == 1 { 0x6b } else { 0x69 }], target as u8, source, Some(immediate));
    }

    /// Divides `rax`, leaving the quotient there and the remainder in `rdx`.
    pub fn divide(&mut self, width: Width, divisor: Register) {
        self.rex(u8::from(width == Width::Qword) << 3, false);
        self.bytes(&[0x99]);
        self.plain(width, &[0xf7], 7, divisor.into());
    }

    pub fn negate(&mut self, width: Width, target: Register) {
        self.plain(width, &[0xf7], 3, target.into());
    }

    /// With no distance, it takes the one in `cl`.
    pub fn shift(&mut self, shift: Shift, width: Width, target: Register, distance: Option<u32>) {
        let immediate = distance.map(|bits| (Operand::Number(bits.into()), 1));
        self.encode(width, &[if distance.is_some() { 0xc1 } else { 0xd3 }], shift as u8, target.into(), immediate);
    }

    /// Sets the low byte alone.
    pub fn set_if(&mut self, condition: Condition, target: Register) {
        self.plain(Width::Byte, &[TWO_BYTE, 0x90 | condition.0], 0, target.into());
    }

    pub fn mov_if(&mut self, condition: Condition, width: Width, target: Register, source: Register) {
        self.plain(width, &[TWO_BYTE, 0x40 | condition.0], target as u8, source.into());
    }

    pub fn atomic(&mut self, op: Atomic, width: Width, place: Operand, register: Register) {
        let opcode: &[u8] = match op {
            Atomic::Exchange => &[width.opcode(0x87)],
            Atomic::ExchangeAdd => &[TWO_BYTE, width.opcode(0xc1)],
            Atomic::CompareExchange => &[TWO_BYTE, width.opcode(0xb1)],
        };
        self.bytes(&[LOCK]);
        self.plain(width, opcode, register as u8, place);
    }

    /// Any locked instruction is a full fence, and is quicker than `mfence`.
    pub fn full_fence(&mut self) {
        self.bytes(&[LOCK]);
        self.binary(Binary::Or, Width::Dword, Register::Rsp.at(0), Operand::Number(0));
    }

    pub fn call(&mut self, target: Symbol) {
        self.bytes(&[0xe8]);
        self.symbol(target, -4);
    }

    pub fn jump_to_symbol(&mut self, target: Symbol) {
        self.bytes(&[0xe9]);
        self.symbol(target, -4);
        self.stop();
    }

    pub fn call_register(&mut self, target: Register) {
        self.plain(Width::Dword, &[0xff], 2, target.into());
    }

    pub fn jump_to_register(&mut self, target: Register) {
        self.plain(Width::Dword, &[0xff], 4, target.into());
        self.stop();
    }

    pub fn enter(&mut self, frame_size: u32) {
        const PUSH_RBP: u8 = 0x55;
        self.bytes(&[PUSH_RBP]);
        self.mov(Width::Qword, Register::Rbp, Register::Rsp);
        if frame_size > 0 {
            self.binary(Binary::Sub, Width::Qword, Register::Rsp, Operand::Number(frame_size.into()));
        }
    }

    pub fn leave(&mut self) {
        self.bytes(&[0xc9]);
    }

    pub fn ret(&mut self) {
        self.bytes(&[0xc3]);
        self.stop();
    }

    pub fn trap(&mut self) {
        self.bytes(&[0xcc]);
        self.stop();
    }

    fn plain(&mut self, width: Width, opcode: &[u8], field: u8, operand: Operand) {
        self.encode(width, opcode, field, operand, None);
    }

    /// Writes an instruction that has a ModR/M byte, whose middle `field` is a register or more of the opcode.
    fn encode(&mut self, width: Width, opcode: &[u8], field: u8, operand: Operand, immediate: Option<Immediate>) {
        if matches!(operand, Operand::Thread(_)) {
            self.bytes(&[GS]);
        }
        if width == Width::Word {
            self.bytes(&[0x66]);
        }
        let (base, index) = match operand {
            Operand::Register(register) => (register as u8, 0),
            Operand::Memory { base, index, .. } => (base as u8, index.map_or(0, |(index, _)| index as u8)),
            _ => (0, 0),
        };
        // Without the prefix, these numbers would mean `ah`, `ch`, `dh` and `bh`.
        let names_new_byte = width == Width::Byte
            && (field >= 4 && immediate.is_none() || base >= 4 && matches!(operand, Operand::Register(_)));
        self.rex(u8::from(width == Width::Qword) << 3 | field >> 3 << 2 | index >> 3 << 1 | base >> 3, names_new_byte);
        self.bytes(opcode);
        self.address((field & 7) << 3, operand, immediate.map_or(0, |(_, size)| size as i32));
        immediate.into_iter().for_each(|immediate| self.immediate(immediate));
    }

    fn rex(&mut self, bits: u8, is_needed_anyway: bool) {
        if bits != 0 || is_needed_anyway {
            self.bytes(&[REX | bits]);
        }
    }

    /// Writes ModR/M, SIB and displacement. `trailing` bytes of the instruction come after them.
    fn address(&mut self, field: u8, operand: Operand, trailing: i32) {
        const SIB: u8 = Register::Rsp as u8;
        const NO_BASE: u8 = Register::Rbp as u8;
        match operand {
            Operand::Register(register) => self.bytes(&[0xc0 | field | register as u8 & 7]),
            Operand::Memory { base, index, displacement } => {
                let base = base as u8 & 7;
                let (mode, size) = match displacement {
                    0 if base != NO_BASE => (0x00, 0),
                    -128..=127 => (0x40, 1),
                    _ => (0x80, 4),
                };
                match index.or((base == SIB).then_some((Register::Rsp, 0))) {
                    Some((index, scale)) => {
                        self.bytes(&[mode | field | SIB, (scale as u8) << 6 | (index as u8 & 7) << 3 | base]);
                    }
                    None => self.bytes(&[mode | field | base]),
                }
                self.bytes(&displacement.to_le_bytes()[..size]);
            }
            Operand::Global(symbol, offset) => {
                self.bytes(&[field | NO_BASE]);
                self.symbol(symbol, offset as i32 - 4 - trailing);
            }
            Operand::Thread(offset) => {
                self.bytes(&[field | SIB, SIB << 3 | NO_BASE]);
                self.bytes(&(offset as u32).to_le_bytes());
            }
            Operand::Number(_) | Operand::Absolute(_) => unreachable!("{operand:?} is no place"),
        }
    }

    fn immediate(&mut self, (constant, size): Immediate) {
        match constant {
            Operand::Number(number) => self.bytes(&number.to_le_bytes()[..size]),
            Operand::Absolute(symbol) => self.symbol(symbol, 0),
            _ => unreachable!("{constant:?} is no constant"),
        }
    }
}

fn shortest(constant: Operand) -> Immediate {
    assert!(!constant.is_wide_number());
    (constant, if matches!(constant, Operand::Number(-128..=127)) { 1 } else { 4 })
}
