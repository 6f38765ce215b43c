//! The encodings of the instructions that compute and call (Arm's architecture reference manual, chapter C4).

use jaot_classfile::{Kind, Storage};
use jaot_ir::Symbol;

use super::jumps::Reference;
use super::registers::{FP, SP, V31, X16, ZERO, is_vector, number};
use super::{Assembler, immediates};
use crate::Field;
use crate::allocator::Register;

/// How much of a register an instruction works on: 32 bits or 64, of either bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    W,
    X,
}

impl From<Kind> for Width {
    fn from(kind: Kind) -> Self {
        if matches!(kind, Kind::Int | Kind::Float) { Self::W } else { Self::X }
    }
}

impl Width {
    pub fn bits(self) -> u32 {
        u32::BITS << self as u32
    }

    pub fn truncate(self, number: u64) -> u64 {
        number & u64::MAX >> (u64::BITS - self.bits())
    }

    /// The field `sf` of an instruction for integers.
    pub fn integer(self) -> u32 {
        (self as u32) << 31
    }

    /// The field `ftype` of an instruction for floats. For a field of bits, `N` is in the same place.
    fn float(self) -> u32 {
        (self as u32) << 22
    }
}

/// What the flags say after a comparison. The low bit negates one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Flags(pub u8);

impl Flags {
    pub const EQUAL: Self = Self(0x0);
    pub const BELOW: Self = Self(0x3);
    /// For floats it means less.
    pub const NEGATIVE: Self = Self(0x4);
    /// For floats, this and the next also hold if one is NaN.
    pub const ABOVE: Self = Self(0x8);
    pub const LESS: Self = Self(0xb);
    pub const GREATER: Self = Self(0xc);
}

impl std::ops::Not for Flags {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// The last operand of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Shifted(Register, Shift, u32),
    /// For addition and subtraction alone. It is shifted left by up to four.
    Extended(Register, Extension, u32),
    /// An int has its sign extended, and a float is its bits.
    Number(i64),
    /// The value of an absolute symbol.
    Absolute(Symbol),
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    Left,
    Right,
    SignedRight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extension {
    UnsignedByte = 0,
    UnsignedShort = 1,
    UnsignedInt = 2,
    None = 3,
    SignedInt = 6,
}

/// As the fields `op` and `S` have them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Additive {
    Add = 0,
    Sub = 2,
    SubSettingFlags = 3,
}

#[derive(Clone, Copy)]
pub enum Logical {
    And = 0,
    Or = 1,
    Xor = 2,
    AndSettingFlags = 3,
}

/// The instructions that take one register.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Unary {
    ReverseBits = 0x5ac0_0000,
    LeadingZeros = 0x5ac0_1000,
}

/// Those that take two and no constant.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Binary {
    SignedDivide = 0x1ac0_0c00,
    MultiplyHigh = 0x1b40_7c00,
    UnsignedMultiplyHigh = 0x1bc0_7c00,
}

/// What is done to the second of two registers if a condition chooses it.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Otherwise {
    Keep = 0x1a80_0000,
    Increment = 0x1a80_0400,
    Negate = 0x5a80_0400,
}

#[derive(Clone, Copy)]
#[repr(u32)]
pub enum FloatUnary {
    Copy = 0x1e20_4000,
    Absolute = 0x1e20_c000,
    Negate = 0x1e21_4000,
    SquareRoot = 0x1e21_c000,
    ToFloat = 0x1e22_4000,
    ToDouble = 0x1e22_c000,
    RoundToEven = 0x1e24_4000,
    Ceiling = 0x1e24_c000,
    Floor = 0x1e25_4000,
}

#[derive(Clone, Copy)]
#[repr(u32)]
pub enum FloatBinary {
    Mul = 0x1e20_0800,
    Div = 0x1e20_1800,
    Add = 0x1e20_2800,
    Sub = 0x1e20_3800,
}

/// The instructions that go from one bank to the other.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Transfer {
    IntegerToFloat = 0x1e22_0000,
    BitsOfFloat = 0x1e26_0000,
    FloatOfBits = 0x1e27_0000,
    /// As Java does, it rounds towards zero, gives the nearest for what is out of range, and zero for NaN.
    FloatToInteger = 0x1e38_0000,
}

const MOVN: u32 = 0x1280_0000;
const MOVZ: u32 = 0x5280_0000;
const MOVK: u32 = 0x7280_0000;
const SBFM: u32 = 0x1300_0000;
const UBFM: u32 = 0x5300_0000;
pub const ADD_IMMEDIATE: u32 = 0x1100_0000;

/// The fields `Rd`, `Rn` and `Rm`, as far as the instruction has them.
pub fn fields<const COUNT: usize>(registers: [Register; COUNT]) -> u32 {
    registers.into_iter().zip([0, 5, 16]).fold(0, |word, (register, position)| word | number(register) << position)
}

impl Assembler {
    pub fn word(&mut self, word: u32) {
        self.bytes(&word.to_le_bytes());
    }

    /// An instruction whose immediate operand is to stand for a symbol.
    pub fn naming(&mut self, word: u32, field: Field, symbol: Symbol, offset: u32) {
        self.relocate(field, symbol, offset as i32);
        self.word(word);
    }

    /// Copies between registers of either bank, or loads a constant. It never changes the flags.
    pub fn mov(&mut self, width: Width, target: Register, source: impl Into<Operand>) {
        match source.into() {
            Operand::Register(source) if source == target => {}
            Operand::Register(source) => match (is_vector(target), is_vector(source)) {
                (false, false) => self.logical(Logical::Or, width, target, ZERO, source),
                (false, true) => self.transfer(Transfer::BitsOfFloat, [width; 2], target, source),
                (true, false) => self.transfer(Transfer::FloatOfBits, [width; 2], target, source),
                (true, true) => self.float_unary(FloatUnary::Copy, width, target, source),
            },
            Operand::Number(bits) if is_vector(target) => self.mov_float(width, target, width.truncate(bits as u64)),
            Operand::Number(number) => self.mov_number(target, width.truncate(number as u64)),
            Operand::Absolute(symbol) => {
                self.naming(MOVZ | fields([target]), Field::Low, symbol, 0);
                self.naming(MOVK | 1 << 21 | fields([target]), Field::High, symbol, 0);
            }
            source => unreachable!("{source:?} is only part of an instruction"),
        }
    }

    /// It starts from zeros or from ones, and puts in the quarters that differ.
    fn mov_number(&mut self, target: Register, number: u64) {
        let width = if u32::try_from(number).is_ok() { Width::W } else { Width::X };
        let steps = |background| immediates::quarters(width, number, background).count();
        let background = if steps(u16::MAX) < steps(0) { u16::MAX } else { 0 };
        if steps(background) > 1 && immediates::logical(width, number).is_some() {
            return self.logical(Logical::Or, width, target, ZERO, Operand::Number(number as i64));
        }
        let mut put = |opcode, (index, quarter): (u32, u16)| {
            self.word(width.integer() | opcode | index << 21 | u32::from(quarter) << 5 | fields([target]));
        };
        let mut quarters = immediates::quarters(width, number, background);
        let (index, first) = quarters.next().unwrap_or((0, background));
        put(if background == 0 { MOVZ } else { MOVN }, (index, first ^ background));
        quarters.for_each(|quarter| put(MOVK, quarter));
    }

    fn mov_float(&mut self, width: Width, target: Register, bits: u64) {
        const MOVI_ZERO: u32 = 0x2f00_e400;
        if bits == 0 {
            self.word(MOVI_ZERO | fields([target]));
        } else if let Some(immediate) = immediates::float(width, bits) {
            self.word(0x1e20_1000 | width.float() | immediate << 13 | fields([target]));
        } else if immediates::quarters(width, bits, 0).count() <= 2 {
            self.mov_number(X16, bits);
            self.mov(width, target, X16);
        } else {
            let constant = self.constant(bits as i64);
            self.refer(Reference::Double(target), constant);
        }
    }

    /// Puts in `x16` what does not fit in an instruction.
    fn spill_constant(&mut self, width: Width, constant: Operand, other: Register) -> Register {
        debug_assert_ne!(other, X16);
        self.mov(width, X16, constant);
        X16
    }

    /// With a number, 31 is the stack pointer, except as the target of an instruction that sets the flags.
    pub fn additive(
        &mut self,
        op: Additive,
        width: Width,
        target: Register,
        left: Register,
        right: impl Into<Operand>,
    ) {
        let head = width.integer() | (op as u32) << 29 | fields([target, left]);
        match right.into() {
            Operand::Register(right) => self.word(head | 0x0b00_0000 | number(right) << 16),
            Operand::Shifted(right, shift, distance) => {
                self.word(head | 0x0b00_0000 | (shift as u32) << 22 | number(right) << 16 | distance << 10);
            }
            Operand::Extended(right, extension, distance) => {
                self.word(head | 0x0b20_0000 | number(right) << 16 | (extension as u32) << 13 | distance << 10);
            }
            // Adding a negative number subtracts, and the other way round. The flags come out the same.
            Operand::Number(number) if let Some(immediate) = immediates::arithmetic(number.unsigned_abs()) => {
                self.word(head ^ u32::from(number < 0) << 30 | ADD_IMMEDIATE | immediate << 10);
            }
            Operand::Number(number)
                if number.unsigned_abs() < 1 << 24 && matches!(op, Additive::Add | Additive::Sub) =>
            {
                let low = number % (1 << 12);
                self.additive(op, width, target, left, Operand::Number(number - low));
                self.additive(op, width, target, target, Operand::Number(low));
            }
            constant => {
                let right = self.spill_constant(width, constant, left);
                let right = if left == SP { Operand::Extended(right, Extension::None, 0) } else { right.into() };
                self.additive(op, width, target, left, right);
            }
        }
    }

    pub fn add(&mut self, width: Width, target: Register, left: Register, right: impl Into<Operand>) {
        self.additive(Additive::Add, width, target, left, right);
    }

    pub fn sub(&mut self, width: Width, target: Register, left: Register, right: impl Into<Operand>) {
        self.additive(Additive::Sub, width, target, left, right);
    }

    pub fn cmp(&mut self, width: Width, left: Register, right: impl Into<Operand>) {
        self.additive(Additive::SubSettingFlags, width, ZERO, left, right);
    }

    pub fn logical(&mut self, op: Logical, width: Width, target: Register, left: Register, right: impl Into<Operand>) {
        let head = width.integer() | (op as u32) << 29 | fields([target, left]);
        match right.into() {
            Operand::Register(right) => self.word(head | 0x0a00_0000 | number(right) << 16),
            Operand::Shifted(right, shift, distance) => {
                self.word(head | 0x0a00_0000 | (shift as u32) << 22 | number(right) << 16 | distance << 10);
            }
            Operand::Number(-1) => self.logical_not(op, width, target, left, ZERO),
            Operand::Number(number) if let Some(immediate) = immediates::logical(width, number as u64) => {
                self.word(head | 0x1200_0000 | immediate << 10);
            }
            constant => {
                let right = self.spill_constant(width, constant, left);
                self.logical(op, width, target, left, right);
            }
        }
    }

    /// The same with the complement of the right operand.
    pub fn logical_not(&mut self, op: Logical, width: Width, target: Register, left: Register, right: Register) {
        self.word(width.integer() | (op as u32) << 29 | 0x0a20_0000 | fields([target, left, right]));
    }

    /// Rotates right by `rotation`, and keeps what was at or below the bit `top`.
    fn move_bits(&mut self, opcode: u32, width: Width, target: Register, source: Register, rotation: u32, top: u32) {
        self.word(width.integer() | opcode | width.float() | rotation << 16 | top << 10 | fields([target, source]));
    }

    /// The distance is less than the width.
    pub fn shift(&mut self, shift: Shift, width: Width, target: Register, source: Register, distance: u32) {
        let top = width.bits() - 1;
        match shift {
            Shift::Left => self.move_bits(UBFM, width, target, source, distance.wrapping_neg() & top, top - distance),
            Shift::Right => self.move_bits(UBFM, width, target, source, distance, top),
            Shift::SignedRight => self.move_bits(SBFM, width, target, source, distance, top),
        }
    }

    /// It masks the distance as Java does.
    pub fn shift_by(&mut self, shift: Shift, width: Width, target: Register, source: Register, distance: Register) {
        self.word(width.integer() | 0x1ac0_2000 | (shift as u32) << 10 | fields([target, source, distance]));
    }

    pub fn rotate_right(&mut self, width: Width, target: Register, source: Register, distance: u32) {
        self.word(width.integer() | 0x1380_0000 | width.float() | distance << 10 | fields([target, source, source]));
    }

    /// Takes `count` bits from the bit `lowest` up, and puts zeros above them.
    pub fn extract(&mut self, width: Width, target: Register, source: Register, lowest: u32, count: u32) {
        self.move_bits(UBFM, width, target, source, lowest, lowest + count - 1);
    }

    /// Gives the int for what the low bits of a register hold.
    pub fn narrow(&mut self, to: Storage, target: Register, source: Register) {
        match to {
            Storage::Boolean | Storage::Byte => self.move_bits(SBFM, Width::W, target, source, 0, 7),
            Storage::Short => self.move_bits(SBFM, Width::W, target, source, 0, 15),
            Storage::Char => self.extract(Width::W, target, source, 0, 16),
            _ => self.logical(Logical::Or, Width::W, target, ZERO, source),
        }
    }

    /// Gives the long for an int.
    pub fn extend(&mut self, target: Register, source: Register) {
        self.move_bits(SBFM, Width::X, target, source, 0, 31);
    }

    pub fn unary(&mut self, op: Unary, width: Width, target: Register, source: Register) {
        self.word(width.integer() | op as u32 | fields([target, source]));
    }

    pub fn reverse_bytes(&mut self, width: Width, target: Register, source: Register) {
        self.word(width.integer() | 0x5ac0_0800 | (width as u32) << 10 | fields([target, source]));
    }

    /// Only vectors have an instruction for it, which counts in each byte.
    pub fn count_bits(&mut self, width: Width, target: Register, source: Register) {
        const CNT_8B: u32 = 0x0e20_5800;
        const ADDV_8B: u32 = 0x0e31_b800;
        self.mov(width, V31, source);
        [CNT_8B, ADDV_8B].into_iter().for_each(|opcode| self.word(opcode | fields([V31, V31])));
        self.mov(Width::W, target, V31);
    }

    pub fn binary(&mut self, op: Binary, width: Width, target: Register, left: Register, right: Register) {
        self.word(width.integer() | op as u32 | fields([target, left, right]));
    }

    /// Adds a product to `start`, or subtracts it.
    pub fn accumulate(
        &mut self,
        op: Additive,
        width: Width,
        target: Register,
        start: Register,
        factors: [Register; 2],
    ) {
        let opcode = if op == Additive::Sub { 0x1b00_8000 } else { 0x1b00_0000 };
        self.word(width.integer() | opcode | number(start) << 10 | fields([target, factors[0], factors[1]]));
    }

    pub fn multiply(&mut self, width: Width, target: Register, factors: [Register; 2]) {
        self.accumulate(Additive::Add, width, target, ZERO, factors);
    }

    /// Takes the first of the choices if the flags say so.
    pub fn select(
        &mut self,
        flags: Flags,
        otherwise: Otherwise,
        width: Width,
        target: Register,
        choices: [Register; 2],
    ) {
        let registers = fields([target, choices[0], choices[1]]);
        self.word(width.integer() | otherwise as u32 | u32::from(flags.0) << 12 | registers);
    }

    pub fn set_if(&mut self, flags: Flags, target: Register) {
        self.select(!flags, Otherwise::Increment, Width::W, target, [ZERO; 2]);
    }

    pub fn negate_if(&mut self, flags: Flags, width: Width, target: Register, source: Register) {
        self.select(!flags, Otherwise::Negate, width, target, [source; 2]);
    }

    /// The width is the source's.
    pub fn float_unary(&mut self, op: FloatUnary, width: Width, target: Register, source: Register) {
        self.word(op as u32 | width.float() | fields([target, source]));
    }

    pub fn float_binary(&mut self, op: FloatBinary, width: Width, target: Register, left: Register, right: Register) {
        self.word(op as u32 | width.float() | fields([target, left, right]));
    }

    /// Rounds only once.
    pub fn fused_multiply_add(&mut self, width: Width, target: Register, [left, right, start]: [Register; 3]) {
        self.word(0x1f00_0000 | width.float() | number(start) << 10 | fields([target, left, right]));
    }

    /// `None` is zero.
    pub fn compare_floats(&mut self, width: Width, left: Register, right: Option<Register>) {
        self.word(0x1e20_2000 | width.float() | number(left) << 5 | right.map_or(1 << 3, |it| number(it) << 16));
    }

    pub fn transfer(&mut self, op: Transfer, [integer, float]: [Width; 2], target: Register, source: Register) {
        self.word(integer.integer() | op as u32 | float.float() | fields([target, source]));
    }

    pub fn call(&mut self, target: Symbol) {
        self.naming(0x9400_0000, Field::Branch, target, 0);
    }

    pub fn call_register(&mut self, target: Register) {
        self.word(0xd63f_0000 | number(target) << 5);
    }

    pub fn jump_to_register(&mut self, target: Register) {
        self.word(0xd61f_0000 | number(target) << 5);
        self.stop();
    }

    pub fn enter(&mut self, frame_size: u32) {
        /// `stp x29, x30, [sp, #-16]!`
        const PUSH_LINK: u32 = 0xa9bf_7bfd;
        self.word(PUSH_LINK);
        self.add(Width::X, FP, SP, Operand::Number(0));
        if frame_size > 0 {
            self.sub(Width::X, SP, SP, Operand::Number(frame_size.into()));
        }
    }

    pub fn leave(&mut self, frame_size: u32) {
        /// `ldp x29, x30, [sp], #16`
        const POP_LINK: u32 = 0xa8c1_7bfd;
        if frame_size > 0 {
            self.add(Width::X, SP, FP, Operand::Number(0));
        }
        self.word(POP_LINK);
    }

    pub fn ret(&mut self) {
        self.word(0xd65f_03c0);
        self.stop();
    }

    /// `brk #0`
    pub fn trap(&mut self) {
        self.word(0xd420_0000);
        self.stop();
    }
}
