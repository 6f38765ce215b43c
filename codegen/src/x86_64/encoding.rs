//! The encodings of instructions (Intel's manual, volume 2).

use jaot_classfile::Kind;
use jaot_ir::Symbol;

use super::Assembler;
use super::jumps::Displacement;
use super::registers::{R11, RAX, RBP, RSP, is_xmm, number};
use crate::Field;
use crate::allocator::Register;
use crate::assembler::Label;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    base: Register,
    /// It comes with the log2 of its scale.
    index: Option<(Register, u32)>,
    displacement: i32,
}

impl Memory {
    pub fn at(base: Register, displacement: i32) -> Operand {
        Operand::Memory(Self { base, index: None, displacement })
    }

    pub fn indexed(base: Register, index: Register, scale: u32, displacement: i32) -> Operand {
        Operand::Memory(Self { base, index: Some((index, scale)), displacement })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Memory(Memory),
    /// The memory at a label. No immediate may follow it in an instruction.
    Local(Label),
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
        if matches!(kind, Kind::Int | Kind::Float) { Self::Dword } else { Self::Qword }
    }
}

impl Width {
    pub fn bits(self) -> u32 {
        u8::BITS << self as u32
    }

    /// What makes an SSE instruction work on one float or one double.
    fn scalar_prefix(self) -> u8 {
        if self == Self::Qword { 0xf2 } else { 0xf3 }
    }

    /// Most instructions have a form for bytes just below the usual one.
    fn opcode(self, usual: u8) -> u8 {
        usual - u8::from(self == Self::Byte)
    }
}

/// The low bit negates one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Condition(pub u8);

impl Condition {
    pub const OVERFLOW: Self = Self(0x0);
    pub const BELOW: Self = Self(0x2);
    pub const EQUAL: Self = Self(0x4);
    pub const ABOVE: Self = Self(0x7);
    /// The parity flag, which a comparison with NaN sets.
    pub const UNORDERED: Self = Self(0xa);
    pub const LESS: Self = Self(0xc);
    pub const GREATER: Self = Self(0xf);
}

impl std::ops::Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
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
    RotateLeft = 0,
    Left = 4,
    Right = 5,
    SignedRight = 7,
}

/// The last three take `rax` for their other operand, and write `rax` and `rdx`.
#[derive(Clone, Copy)]
pub enum Unary {
    Not = 2,
    Negate = 3,
    Multiply = 4,
    SignedMultiply = 5,
    SignedDivide = 7,
}

/// The instructions for one float or one double.
#[derive(Clone, Copy)]
pub enum Scalar {
    Load = 0x10,
    Store = 0x11,
    SquareRoot = 0x51,
    Add = 0x58,
    Mul = 0x59,
    ChangePrecision = 0x5a,
    Sub = 0x5c,
    Div = 0x5e,
}

/// The instructions for a whole `xmm` register.
#[derive(Clone, Copy)]
pub enum Bitwise {
    Copy = 0x28,
    And = 0x54,
    Xor = 0x57,
}

/// The instructions that exchange a register with memory atomically.
#[derive(Clone, Copy)]
pub enum Atomic {
    Exchange,
    ExchangeAdd,
    /// With `rax`.
    CompareExchange,
}

/// An instruction for 128 bits with the VEX prefix.
#[derive(Clone, Copy)]
pub struct Vex {
    /// Its last byte, below the one that follows `0f` in a longer opcode.
    pub opcode: u16,
    /// Whether it has the prefix `66`.
    pub has_prefix: bool,
    pub is_wide: bool,
}

impl Vex {
    pub fn integer(opcode: u16) -> Self {
        Self { opcode, has_prefix: true, is_wide: false }
    }
}

const TWO_BYTE: u8 = 0x0f;
const LEA: u8 = 0x8d;
const LOCK: u8 = 0xf0;
const OPERAND_SIZE: u8 = 0x66;
const GS: u8 = 0x65;
const REX: u8 = 0x40;

/// The numbers of an operand's register or base, and of its index.
fn registers_in(operand: Operand) -> (u8, u8) {
    match operand {
        Operand::Register(register) => (number(register), 0),
        Operand::Memory(Memory { base, index, .. }) => (number(base), index.map_or(0, |(index, _)| number(index))),
        _ => (0, 0),
    }
}

/// A constant at the end of an instruction, and how many bytes it takes.
type Immediate = (Operand, usize);

impl Assembler {
    /// It goes through `r11` where no one instruction will do. Only a constant may change the flags.
    pub fn mov(&mut self, width: Width, target: impl Into<Operand>, source: impl Into<Operand>) {
        match (target.into(), source.into()) {
            (target, source) if target == source => {}
            (Operand::Register(target), source) if is_xmm(target) => self.mov_to_xmm(width, target, source),
            (target @ Operand::Register(_), Operand::Register(source)) if is_xmm(source) => {
                self.prefixed(OPERAND_SIZE, width, 0x7e, source, target);
            }
            (target, Operand::Register(source)) if is_xmm(source) => self.scalar(Scalar::Store, width, source, target),
            (Operand::Register(target), source) if source.is_constant() => self.mov_constant(width, target, source),
            (Operand::Register(target), source) => self.plain(width, &[width.opcode(0x8b)], number(target), source),
            (target, Operand::Register(source)) => self.plain(width, &[width.opcode(0x89)], number(source), target),
            (target, source) if source.is_constant() && !source.is_wide_number() => {
                self.encode(width, &[width.opcode(0xc7)], 0, target, Some((source, 1 << (width as u8).min(2))));
            }
            (target, source) => {
                self.mov(width, R11, source);
                self.mov(width, target, R11);
            }
        }
    }

    fn mov_to_xmm(&mut self, width: Width, target: Register, source: Operand) {
        match source {
            Operand::Number(0) => self.bitwise(Bitwise::Xor, target, target),
            Operand::Register(source) if is_xmm(source) => self.bitwise(Bitwise::Copy, target, source),
            Operand::Register(_) => self.prefixed(OPERAND_SIZE, width, 0x6e, target, source),
            _ => self.scalar(Scalar::Load, width, target, source),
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
        self.rex(u8::from(size == 8) << 3 | number(target) >> 3, false);
        self.bytes(&[0xb8 | number(target) & 7]);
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
        self.plain(width, opcode, number(target), source.into());
    }

    pub fn lea(&mut self, width: Width, target: Register, address: Operand) {
        self.plain(width, &[LEA], number(target), address);
    }

    /// At most one of the two is in memory.
    pub fn binary(&mut self, op: Binary, width: Width, target: impl Into<Operand>, source: impl Into<Operand>) {
        let row = (op as u8) << 3;
        match (target.into(), source.into()) {
            (target, source) if source.is_constant() => {
                let immediate = shortest(source);
                if immediate.1 == 4 && target == RAX.into() {
                    self.rex(u8::from(width == Width::Qword) << 3, false);
                    self.bytes(&[row | 5]);
                    return self.immediate(immediate);
                }
                let opcode = if immediate.1 == 1 && width != Width::Byte { 0x83 } else { width.opcode(0x81) };
                self.encode(width, &[opcode], op as u8, target, Some(immediate));
            }
            (Operand::Register(target), source) => self.plain(width, &[width.opcode(row | 3)], number(target), source),
            (target, Operand::Register(source)) => self.plain(width, &[width.opcode(row | 1)], number(source), target),
            operands => unreachable!("no instruction takes {operands:?}"),
        }
    }

    pub fn cmp(&mut self, width: Width, left: impl Into<Operand>, right: impl Into<Operand>) {
        match (left.into(), right.into()) {
            // The flags come out the same.
            (left @ Operand::Register(_), Operand::Number(0)) => self.test(width, left, left),
            (left, right) => self.binary(Binary::Cmp, width, left, right),
        }
    }

    /// The right operand is not in memory.
    pub fn test(&mut self, width: Width, left: Operand, right: Operand) {
        match right {
            Operand::Register(right) => self.plain(width, &[width.opcode(0x85)], number(right), left),
            Operand::Number(0..=127) => self.encode(Width::Byte, &[0xf6], 0, left, Some((right, 1))),
            _ => self.encode(width, &[0xf7], 0, left, Some((right, 4))),
        }
    }

    pub fn multiply(&mut self, width: Width, target: Register, source: Operand) {
        self.plain(width, &[TWO_BYTE, 0xaf], number(target), source);
    }

    pub fn multiply_by_constant(&mut self, width: Width, target: Register, source: Operand, factor: Operand) {
        let immediate = shortest(factor);
        self.encode(width, &[if immediate.1 == 1 { 0x6b } else { 0x69 }], number(target), source, Some(immediate));
    }

    pub fn unary(&mut self, op: Unary, width: Width, operand: Register) {
        self.plain(width, &[0xf7], op as u8, operand.into());
    }

    pub fn extend_rax_into_rdx(&mut self, width: Width) {
        self.rex(u8::from(width == Width::Qword) << 3, false);
        self.bytes(&[0x99]);
    }

    /// Finds the highest or the lowest bit that is set, or else sets the zero flag.
    pub fn scan_bits(&mut self, is_highest: bool, width: Width, target: Register, source: Operand) {
        self.plain(width, &[TWO_BYTE, 0xbc | u8::from(is_highest)], number(target), source);
    }

    pub fn count_bits(&mut self, width: Width, register: Register) {
        self.prefixed(0xf3, width, 0xb8, register, register.into());
    }

    pub fn swap_bytes(&mut self, width: Width, register: Register) {
        self.rex(u8::from(width == Width::Qword) << 3 | number(register) >> 3, false);
        self.bytes(&[TWO_BYTE, 0xc8 | number(register) & 7]);
    }

    /// Here and in the next, a number is read from the function's constants.
    pub fn scalar(&mut self, op: Scalar, width: Width, register: Register, operand: Operand) {
        let operand = self.pooled(operand);
        self.prefixed(width.scalar_prefix(), Width::Dword, op as u8, register, operand);
    }

    pub fn compare_floats(&mut self, width: Width, left: Register, right: Operand) {
        // The prefix that makes integers narrower makes floats wider.
        let (width, right) = (if width == Width::Qword { Width::Word } else { Width::Dword }, self.pooled(right));
        self.plain(width, &[TWO_BYTE, 0x2e], number(left), right);
    }

    fn pooled(&mut self, operand: Operand) -> Operand {
        if let Operand::Number(bits) = operand { Operand::Local(self.constant(bits)) } else { operand }
    }

    pub fn bitwise(&mut self, op: Bitwise, target: Register, source: Register) {
        self.plain(Width::Dword, &[TWO_BYTE, op as u8], number(target), source.into());
    }

    pub fn convert_from_integer(&mut self, to: Width, target: Register, from: Width, source: Operand) {
        self.prefixed(to.scalar_prefix(), from, 0x2a, target, source);
    }

    pub fn truncate(&mut self, to: Width, target: Register, from: Width, source: Register) {
        self.prefixed(from.scalar_prefix(), to, 0x2c, target, source.into());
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

    pub fn mov_if(&mut self, condition: Condition, width: Width, target: Register, source: Operand) {
        self.plain(width, &[TWO_BYTE, 0x40 | condition.0], number(target), source);
    }

    pub fn atomic(&mut self, op: Atomic, width: Width, place: Operand, register: Register) {
        let opcode: &[u8] = match op {
            Atomic::Exchange => &[width.opcode(0x87)],
            Atomic::ExchangeAdd => &[TWO_BYTE, width.opcode(0xc1)],
            Atomic::CompareExchange => &[TWO_BYTE, width.opcode(0xb1)],
        };
        self.bytes(&[LOCK]);
        self.plain(width, opcode, number(register), place);
    }

    /// `prefetcht1`, which fills the second-level cache.
    pub fn prefetch(&mut self, address: Operand) {
        self.plain(Width::Dword, &[TWO_BYTE, 0x18], 2, address);
    }

    /// Any locked instruction is a full fence, and is quicker than `mfence`.
    pub fn full_fence(&mut self) {
        self.bytes(&[LOCK]);
        self.binary(Binary::Or, Width::Dword, Memory::at(RSP, 0), Operand::Number(0));
    }

    pub fn call(&mut self, target: Symbol) {
        self.bytes(&[0xe8]);
        self.symbol(target, -4);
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
        self.mov(Width::Qword, RBP, RSP);
        if frame_size > 0 {
            self.binary(Binary::Sub, Width::Qword, RSP, Operand::Number(frame_size.into()));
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

    /// `field` is mostly the target, and `first` the first of two sources.
    pub fn vex(&mut self, vex: Vex, field: Register, first: Option<Register>, operand: Operand, immediate: Option<u8>) {
        self.note_access(operand);
        let ([escape, opcode], (base, index)) = (vex.opcode.to_be_bytes(), registers_in(operand));
        let map = [0, 0x38, 0x3a].iter().position(|&it| it == escape).expect("there are three maps") as u8 + 1;
        let high_bits = number(field) >> 3 << 2 | index >> 3 << 1 | base >> 3;
        let last = u8::from(vex.is_wide) << 7 | (!first.map_or(0, number) & 15) << 3 | u8::from(vex.has_prefix);
        self.bytes(&[0xc4, !high_bits << 5 | map, last, opcode]);
        self.address((number(field) & 7) << 3, operand, immediate.map_or(0, |_| 1));
        self.bytes(immediate.as_slice());
    }

    /// Moves all of an `xmm` register, or as much memory. A number is its lower half.
    pub fn move_part(&mut self, target: Operand, source: Operand) {
        match (target, source) {
            (Operand::Register(_), Operand::Register(_) | Operand::Number(_)) => self.mov(Width::Qword, target, source),
            (Operand::Register(target), _) => self.plain(Width::Dword, &[TWO_BYTE, 0x10], number(target), source),
            (_, Operand::Register(source)) => self.plain(Width::Dword, &[TWO_BYTE, 0x11], number(source), target),
            _ => {
                let upper = |operand| match operand {
                    Operand::Memory(it) => Operand::Memory(Memory { displacement: it.displacement + 8, ..it }),
                    _ => Operand::Number(0),
                };
                self.mov(Width::Qword, target, source);
                self.mov(Width::Qword, upper(target), upper(source));
            }
        }
    }

    /// An instruction with two bytes of opcode, and a prefix that counts as a third.
    fn prefixed(&mut self, prefix: u8, width: Width, opcode: u8, register: Register, operand: Operand) {
        self.note_access(operand);
        self.bytes(&[prefix]);
        self.plain(width, &[TWO_BYTE, opcode], number(register), operand);
    }

    /// Comes before the first byte of an instruction that reads or writes the operand.
    fn note_access(&mut self, operand: Operand) {
        if matches!(operand, Operand::Memory(Memory { base, .. }) if base != RBP) {
            self.bind_access();
        }
    }

    fn plain(&mut self, width: Width, opcode: &[u8], field: u8, operand: Operand) {
        self.encode(width, opcode, field, operand, None);
    }

    /// Writes an instruction that has a ModR/M byte, whose middle `field` is a register or more of the opcode.
    fn encode(&mut self, width: Width, opcode: &[u8], field: u8, operand: Operand, immediate: Option<Immediate>) {
        if opcode != [LEA] {
            self.note_access(operand);
        }
        if matches!(operand, Operand::Thread(_)) {
            self.bytes(&[GS]);
        }
        if width == Width::Word {
            self.bytes(&[OPERAND_SIZE]);
        }
        let (base, index) = registers_in(operand);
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
        const SIB: u8 = RSP.0;
        const NO_BASE: u8 = RBP.0;
        match operand {
            Operand::Register(register) => self.bytes(&[0xc0 | field | number(register) & 7]),
            Operand::Memory(Memory { base, index, displacement }) => {
                let base = number(base) & 7;
                let (mode, size) = match displacement {
                    0 if base != NO_BASE => (0x00, 0),
                    -128..=127 => (0x40, 1),
                    _ => (0x80, 4),
                };
                match index.or((base == SIB).then_some((RSP, 0))) {
                    Some((index, scale)) => {
                        self.bytes(&[mode | field | SIB, (scale as u8) << 6 | (number(index) & 7) << 3 | base]);
                    }
                    None => self.bytes(&[mode | field | base]),
                }
                self.bytes(&displacement.to_le_bytes()[..size]);
            }
            Operand::Global(symbol, offset) => {
                self.bytes(&[field | NO_BASE]);
                self.symbol(symbol, offset as i32 - 4 - trailing);
            }
            Operand::Local(label) => {
                self.bytes(&[field | NO_BASE]);
                self.refer(Displacement, label);
            }
            Operand::Thread(offset) => {
                self.bytes(&[field | SIB, SIB << 3 | NO_BASE]);
                self.bytes(&(offset as u32).to_le_bytes());
            }
            Operand::Number(_) | Operand::Absolute(_) => unreachable!("{operand:?} is no place"),
        }
    }

    fn symbol(&mut self, symbol: Symbol, addend: i32) {
        self.relocate(Field::Word, symbol, addend);
        self.bytes(&[0; 4]);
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
