//! Decodes the 202 opcodes (JVMS 6.5) into a few families of instructions.
//!
//! A *bci* is a bytecode index: an instruction's offset in its method. Branch targets are absolute bcis.

use crate::{Code, FormatError, Kind, Reader, Result, Storage};

pub(crate) const LAST_OPCODE: u8 = 201;

/// The element types of `newarray`, whose operand counts them from 4.
pub(crate) const NEW_ARRAY_TYPES: [Storage; 8] = {
    use Storage::*;
    [Boolean, Char, Float, Double, Byte, Short, Int, Long]
};

/// Operands named `u16` without a comment are constant pool indices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instruction<'a> {
    Nop,
    Null,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    /// `ldc` and `ldc_w`, or with `wide`, `ldc2_w`.
    Constant {
        index: u16,
        wide: bool,
    },
    /// Pushes a local variable.
    Load(Kind, u16),
    /// Pops into a local variable.
    Store(Kind, u16),
    Increment {
        local: u16,
        by: i16,
    },
    /// `Storage::Byte` serves boolean arrays too.
    ArrayLoad(Storage),
    ArrayStore(Storage),
    Stack(StackOp),
    Arithmetic(Kind, Operator),
    Negate(Kind),
    Convert(Kind, Storage),
    /// Pushes -1, 0 or 1; `unordered` is the answer for NaN.
    Compare {
        kind: Kind,
        unordered: i8,
    },
    /// Compares one int with zero, or one reference with null.
    IfZero(Kind, Condition, u16),
    /// Compares two ints or two references.
    If(Kind, Condition, u16),
    Goto(u16),
    Jsr(u16),
    /// Returns from a subroutine through a local variable.
    Ret(u16),
    Switch(Switch<'a>),
    Return(Option<Kind>),
    GetStatic(u16),
    PutStatic(u16),
    GetField(u16),
    PutField(u16),
    Invoke(InvokeKind, u16),
    InvokeDynamic(u16),
    New(u16),
    NewPrimitiveArray(Storage),
    /// The constant names the component class.
    NewReferenceArray(u16),
    NewMultiArray {
        class: u16,
        dimensions: u8,
    },
    ArrayLength,
    Throw,
    CheckCast(u16),
    InstanceOf(u16),
    MonitorEnter,
    MonitorExit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InvokeKind {
    Virtual,
    Special,
    Static,
    Interface,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

impl Condition {
    pub fn holds<T: PartialOrd>(self, left: T, right: T) -> bool {
        match self {
            Self::Eq => left == right,
            Self::Ne => left != right,
            Self::Lt => left < right,
            Self::Ge => left >= right,
            Self::Gt => left > right,
            Self::Le => left <= right,
        }
    }
}

/// The instructions that move slots around without looking at them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StackOp {
    Pop,
    Pop2,
    Dup,
    DupX1,
    DupX2,
    Dup2,
    Dup2X1,
    Dup2X2,
    Swap,
}

impl StackOp {
    /// How many slots it pops, and which of those (0 is the deepest) it pushes, in order.
    pub fn effect(self) -> (usize, &'static [usize]) {
        match self {
            Self::Pop => (1, &[]),
            Self::Pop2 => (2, &[]),
            Self::Dup => (1, &[0, 0]),
            Self::DupX1 => (2, &[1, 0, 1]),
            Self::DupX2 => (3, &[2, 0, 1, 2]),
            Self::Dup2 => (2, &[0, 1, 0, 1]),
            Self::Dup2X1 => (3, &[1, 2, 0, 1, 2]),
            Self::Dup2X2 => (4, &[2, 3, 0, 1, 2, 3]),
            Self::Swap => (2, &[1, 0]),
        }
    }
}

/// A `tableswitch` or `lookupswitch`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Switch<'a> {
    pub default: u16,
    bci: u16,
    /// The first key of a table; without one, `words` alternates between keys and offsets.
    low: Option<i32>,
    words: &'a [[u8; 4]],
}

impl<'a> Switch<'a> {
    fn decode(reader: &mut Reader<'a>, bci: u16, is_table: bool) -> Result<Self> {
        reader.bytes(3 - usize::from(bci) % 4)?;
        let default = branch_target(bci, reader.u32()? as i32);
        let first = reader.u32()? as i32;
        let count =
            if is_table { i64::from(reader.u32()? as i32) - i64::from(first) + 1 } else { i64::from(first) * 2 };
        if count < i64::from(is_table) {
            return Err(FormatError::malformed(format!("the switch at {bci} has a negative number of cases")));
        }
        let words = reader.bytes(count as usize * 4)?.as_chunks().0;
        Ok(Self { default, bci, low: is_table.then_some(first), words })
    }

    /// Each key with its target.
    pub fn cases(self) -> impl Iterator<Item = (i32, u16)> {
        let count = if self.low.is_some() { self.words.len() } else { self.words.len() / 2 };
        (0..count).map(move |case| match self.low {
            Some(low) => (low + case as i32, self.target_at(case)),
            None => (i32::from_be_bytes(self.words[2 * case]), self.target_at(2 * case + 1)),
        })
    }

    pub fn target(self, key: i32) -> u16 {
        let word = match self.low {
            Some(low) => Some(key.wrapping_sub(low) as u32 as usize).filter(|&case| case < self.words.len()),
            None => {
                let pairs = self.words.as_chunks::<2>().0;
                pairs.binary_search_by_key(&key, |pair| i32::from_be_bytes(pair[0])).ok().map(|case| 2 * case + 1)
            }
        };
        word.map_or(self.default, |word| self.target_at(word))
    }

    fn target_at(self, word: usize) -> u16 {
        branch_target(self.bci, i32::from_be_bytes(self.words[word]))
    }
}

/// A target outside every method becomes 65535, where no instruction can start.
fn branch_target(bci: u16, offset: i32) -> u16 {
    u16::try_from(i64::from(bci) + i64::from(offset)).unwrap_or(u16::MAX)
}

impl<'a> Code<'a> {
    /// Each instruction with its bci. The iteration ends after an error.
    pub fn instructions(&self) -> impl Iterator<Item = Result<(u16, Instruction<'a>)>> + use<'a> {
        let bytecode = self.bytecode;
        let mut next = Some(0);
        std::iter::from_fn(move || {
            let bci = next.take().filter(|&bci| usize::from(bci) < bytecode.len())?;
            Some(Instruction::decode(bytecode, bci).map(|(instruction, following)| {
                next = Some(following);
                (bci, instruction)
            }))
        })
    }
}

impl<'a> Instruction<'a> {
    /// Decodes the instruction at `bci`, and gives the bci that follows it.
    pub fn decode(bytecode: &'a [u8], bci: u16) -> Result<(Self, u16)> {
        let mut reader = Reader::new(bytecode.get(bci.into()..).unwrap_or_default());
        let instruction = Self::read(&mut reader, bci)?;
        Ok((instruction, (bytecode.len() - reader.rest().len()) as u16))
    }

    /// The bcis that it names as places to go: a switch's default comes before its cases.
    pub fn branch_targets(self) -> impl Iterator<Item = u16> {
        let (first, switch) = match self {
            Self::If(.., target) | Self::IfZero(.., target) | Self::Goto(target) | Self::Jsr(target) => {
                (Some(target), None)
            }
            Self::Switch(switch) => (Some(switch.default), Some(switch)),
            _ => (None, None),
        };
        first.into_iter().chain(switch.into_iter().flat_map(Switch::cases).map(|(_, target)| target))
    }

    /// The local variable that it reads or writes.
    pub fn local(self) -> Option<(Kind, u16)> {
        match self {
            Self::Load(kind, local) | Self::Store(kind, local) => Some((kind, local)),
            Self::Increment { local, .. } => Some((Kind::Int, local)),
            Self::Ret(local) => Some((Kind::Reference, local)),
            _ => None,
        }
    }

    /// Whether the following instruction can be the very next to run.
    pub fn falls_through(self) -> bool {
        !matches!(self, Self::Goto(_) | Self::Jsr(_) | Self::Ret(_) | Self::Switch(_) | Self::Return(_) | Self::Throw)
    }

    /// Whether it ends a basic block.
    pub fn transfers_control(self) -> bool {
        matches!(self, Self::If(..) | Self::IfZero(..)) || !self.falls_through()
    }

    fn read(reader: &mut Reader<'a>, bci: u16) -> Result<Self> {
        use {Condition::*, Instruction::*, Operator::*, StackOp::*, Storage as S};
        const KINDS: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference];
        const ELEMENTS: [S; 8] = [S::Int, S::Long, S::Float, S::Double, S::Reference, S::Byte, S::Char, S::Short];
        const CONDITIONS: [Condition; 6] = [Eq, Ne, Lt, Ge, Gt, Le];

        let illegal = || FormatError::malformed(format!("illegal instruction at {bci}"));
        let mut opcode = usize::from(reader.u8()?);
        let wide = opcode == 196;
        if wide {
            opcode = reader.u8()?.into();
            if !matches!(opcode, 21..=25 | 54..=58 | 132 | 169) {
                return Err(illegal());
            }
        }
        let local = |reader: &mut Reader| if wide { reader.u16() } else { reader.u8().map(u16::from) };
        let target = |reader: &mut Reader| reader.u16().map(|offset| branch_target(bci, (offset as i16).into()));

        Ok(match opcode {
            0 => Nop,
            1 => Null,
            2..=8 => Int(opcode as i32 - 3),
            9..=10 => Long(opcode as i64 - 9),
            11..=13 => Float((opcode - 11) as f32),
            14..=15 => Double((opcode - 14) as f64),
            16 => Int((reader.u8()? as i8).into()),
            17 => Int((reader.u16()? as i16).into()),
            18 => Constant { index: reader.u8()?.into(), wide: false },
            19..=20 => Constant { index: reader.u16()?, wide: opcode == 20 },
            21..=25 => Load(KINDS[opcode - 21], local(reader)?),
            26..=45 => Load(KINDS[(opcode - 26) / 4], (opcode - 26) as u16 % 4),
            46..=53 => ArrayLoad(ELEMENTS[opcode - 46]),
            54..=58 => Store(KINDS[opcode - 54], local(reader)?),
            59..=78 => Store(KINDS[(opcode - 59) / 4], (opcode - 59) as u16 % 4),
            79..=86 => ArrayStore(ELEMENTS[opcode - 79]),
            87..=95 => Stack([Pop, Pop2, Dup, DupX1, DupX2, Dup2, Dup2X1, Dup2X2, Swap][opcode - 87]),
            96..=115 => Arithmetic(KINDS[opcode % 4], [Add, Sub, Mul, Div, Rem][(opcode - 96) / 4]),
            116..=119 => Negate(KINDS[opcode % 4]),
            120..=131 => Arithmetic(KINDS[opcode % 2], [Shl, Shr, Ushr, And, Or, Xor][(opcode - 120) / 2]),
            132 => Increment {
                local: local(reader)?,
                by: if wide { reader.u16()? as i16 } else { (reader.u8()? as i8).into() },
            },
            133..=144 => {
                // Each of the four kinds converts to the other three, in order.
                let (from, other) = ((opcode - 133) / 3, (opcode - 133) % 3);
                Convert(KINDS[from], ELEMENTS[other + usize::from(other >= from)])
            }
            145..=147 => Convert(Kind::Int, ELEMENTS[opcode - 140]),
            148 => Compare { kind: Kind::Long, unordered: 0 },
            149..=152 => Compare { kind: KINDS[2 + (opcode - 149) / 2], unordered: [1, -1][opcode % 2] },
            153..=158 => IfZero(Kind::Int, CONDITIONS[opcode - 153], target(reader)?),
            159..=164 => If(Kind::Int, CONDITIONS[opcode - 159], target(reader)?),
            165..=166 => If(Kind::Reference, CONDITIONS[opcode - 165], target(reader)?),
            167 => Goto(target(reader)?),
            168 => Jsr(target(reader)?),
            169 => Ret(local(reader)?),
            170..=171 => Switch(self::Switch::decode(reader, bci, opcode == 170)?),
            172..=177 => Return(KINDS.get(opcode - 172).copied()),
            178 => GetStatic(reader.u16()?),
            179 => PutStatic(reader.u16()?),
            180 => GetField(reader.u16()?),
            181 => PutField(reader.u16()?),
            182 => Invoke(InvokeKind::Virtual, reader.u16()?),
            183 => Invoke(InvokeKind::Special, reader.u16()?),
            184 => Invoke(InvokeKind::Static, reader.u16()?),
            185 => Invoke(InvokeKind::Interface, (reader.u32()? >> 16) as u16),
            186 => InvokeDynamic((reader.u32()? >> 16) as u16),
            187 => New(reader.u16()?),
            188 => {
                NewPrimitiveArray(*NEW_ARRAY_TYPES.get(usize::from(reader.u8()?.wrapping_sub(4))).ok_or_else(illegal)?)
            }
            189 => NewReferenceArray(reader.u16()?),
            190 => ArrayLength,
            191 => Throw,
            192 => CheckCast(reader.u16()?),
            193 => InstanceOf(reader.u16()?),
            194 => MonitorEnter,
            195 => MonitorExit,
            197 => NewMultiArray { class: reader.u16()?, dimensions: reader.u8()? },
            198..=199 => IfZero(Kind::Reference, CONDITIONS[opcode - 198], target(reader)?),
            200 => Goto(branch_target(bci, reader.u32()? as i32)),
            201 => Jsr(branch_target(bci, reader.u32()? as i32)),
            _ => return Err(illegal()),
        })
    }
}
