//! [Vectors](Lanes). They take AVX2 and FMA, in the forms for 128 bits, which mix with SSE at no cost.

use jaot_abi::object::size_shift;
use jaot_classfile::Storage;
use jaot_ir::{Access, Const, Lanes, Location, PART_SIZE, Value};

use super::Generator;
use super::encoding::{Operand, Vex, Width};
use super::registers::{R10, XMM15, number};
use crate::allocator::Place;

/// The instruction for an operation on two parts, or on one.
fn instruction(lanes: Lanes, lane: Storage) -> Vex {
    use Storage::{Double, Float};
    let by_size = |opcodes: [u16; 4]| Vex::integer(opcodes[size_shift(lane) as usize]);
    let float = |opcode| Vex { opcode, has_prefix: lane == Double, is_wide: false };
    match (lanes, lane) {
        (Lanes::Add, Float | Double) => float(0x58),
        (Lanes::Sub, Float | Double) => float(0x5c),
        (Lanes::Mul, Float | Double) => float(0x59),
        (Lanes::Div, _) => float(0x5e),
        (Lanes::Lesser, Float | Double) => float(0x5d),
        (Lanes::SquareRoot, _) => float(0x51),
        (Lanes::IsEqual | Lanes::IsLess | Lanes::IsLessOrEqual, Float | Double) => float(0xc2),
        (Lanes::ToFloat, _) => float(0x5b),
        (Lanes::MultiplyAdd, _) => Vex { is_wide: lane == Double, ..Vex::integer(0x38b8) },
        (Lanes::Add, _) => by_size([0xfc, 0xfd, 0xfe, 0xd4]),
        (Lanes::Sub, _) => by_size([0xf8, 0xf9, 0xfa, 0xfb]),
        (Lanes::Mul, _) => by_size([0, 0xd5, 0x3840, 0]),
        (Lanes::Lesser, _) => by_size([0x3838, 0xea, 0x3839, 0]),
        (Lanes::Greater, _) => by_size([0x383c, 0xee, 0x383d, 0]),
        (Lanes::IsEqual, _) => by_size([0x74, 0x75, 0x76, 0x3829]),
        // It tests for greater.
        (Lanes::IsLess, _) => by_size([0x64, 0x65, 0x66, 0x3837]),
        (Lanes::Shl, _) => by_size([0, 0xf1, 0xf2, 0xf3]),
        (Lanes::Shr, _) => by_size([0, 0xe1, 0xe2, 0]),
        (Lanes::Ushr, _) => by_size([0, 0xd1, 0xd2, 0xd3]),
        (Lanes::Splat, _) => by_size([0x3878, 0x3879, 0x3858, 0x3859]),
        (Lanes::Extract(_), _) => Vex { is_wide: lane == Storage::Long, ..by_size([0x3a14, 0x3a15, 0x3a16, 0x3a16]) },
        (Lanes::Insert(_), _) => Vex { is_wide: lane == Storage::Long, ..by_size([0x3a20, 0xc4, 0x3a22, 0x3a22]) },
        (Lanes::Widen(Storage::Byte), _) => by_size([0, 0x3820, 0x3821, 0x3822]),
        (Lanes::Widen(Storage::Short), _) => by_size([0, 0, 0x3823, 0x3824]),
        (Lanes::Widen(_), _) => Vex::integer(0x3825),
        (Lanes::And, _) => Vex::integer(0xdb),
        (Lanes::Or, _) => Vex::integer(0xeb),
        (Lanes::Xor, _) => Vex::integer(0xef),
        (Lanes::Pick, _) => Vex::integer(0x3800),
        (Lanes::Blend, _) => Vex::integer(0x3a4c),
        (Lanes::TopBits, _) => Vex::integer(0xd7),
        (Lanes::Constant | Lanes::IsLessOrEqual, _) => unreachable!("{lanes:?} of {lane:?} is no one instruction"),
    }
}

impl Generator<'_> {
    pub(super) fn lanes(&mut self, lanes: Lanes, lane: Storage, arguments: &[Value]) {
        if lanes == Lanes::Constant {
            return self.constant_part([arguments[0], arguments[1]]);
        }
        let (vex, is_float) = (instruction(lanes, lane), matches!(lane, Storage::Float | Storage::Double));
        let target;
        match (lanes, arguments) {
            (Lanes::Splat, &[value]) => {
                self.number_to_scratch(value);
                target = self.result();
                self.code.vex(vex, target, None, XMM15.into(), None);
            }
            (Lanes::Extract(index), &[part]) => {
                let source = self.register(part);
                target = self.result();
                self.code.vex(vex, source, None, target.into(), Some(index));
            }
            (Lanes::Insert(index), &[part, value]) => {
                let (part, value) = (self.register(part), self.register(value));
                target = self.result();
                self.code.vex(vex, target, Some(part), value.into(), Some(index));
            }
            (Lanes::Shl | Lanes::Shr | Lanes::Ushr, &[part, count]) => {
                let part = self.register(part);
                self.number_to_scratch(count);
                target = self.result();
                self.code.vex(vex, target, Some(part), XMM15.into(), None);
            }
            (Lanes::MultiplyAdd, &[left, right, sum]) => {
                let (left, right) = (self.register(left), self.part(right));
                target = self.overwrite(sum);
                self.code.vex(vex, target, Some(left), right, None);
            }
            (Lanes::Blend, &[unselected, selected, mask]) => {
                let (first, mask, second) = (self.register(unselected), self.register(mask), self.part(selected));
                target = self.result();
                self.code.vex(vex, target, Some(first), second, Some(number(mask) << 4));
            }
            (_, &[part]) => {
                let source = self.register(part);
                target = self.result();
                self.code.vex(vex, target, None, source.into(), None);
            }
            (_, &[left, right]) => {
                let [left, right] = if lanes == Lanes::IsLess && !is_float { [right, left] } else { [left, right] };
                let predicate =
                    [Lanes::IsEqual, Lanes::IsLess, Lanes::IsLessOrEqual].iter().position(|&it| it == lanes);
                let (first, second) = (self.register(left), self.part(right));
                target = self.result();
                self.code.vex(vex, target, Some(first), second, predicate.filter(|_| is_float).map(|it| it as u8));
            }
            _ => unreachable!("{lanes:?} does not take {arguments:?}"),
        }
        self.define(target);
    }

    fn number_to_scratch(&mut self, number: Value) {
        let source = self.operand(number);
        self.code.mov(self.width(number), XMM15, source);
    }

    /// A register or a slot. A constant has too few bytes where it lies.
    fn part(&mut self, value: Value) -> Operand {
        match self.allocator.place(value) {
            Place::Slot(_) => self.place(value),
            _ => self.register(value).into(),
        }
    }

    fn constant_part(&mut self, halves: [Value; 2]) {
        let bits = |half| match self.function.constant(half) {
            Some(Const::Long(bits)) => bits,
            _ => unreachable!("the halves of a constant are constant"),
        };
        let (label, target) = (self.code.wide_constant(halves.map(bits)), self.result());
        self.code.move_part(target.into(), Operand::Local(label));
        self.define(target);
    }

    pub(super) fn load_part(&mut self, size: u8, arguments: &[Value]) {
        let (place, target) = (self.address(Access::plain(Location::Raw, Storage::Byte), arguments), self.result());
        match width_of(size) {
            None => self.code.move_part(target.into(), place),
            Some(width @ (Width::Byte | Width::Word)) => {
                self.code.extend(width, false, R10, place);
                self.code.mov(Width::Dword, target, R10);
            }
            Some(width) => self.code.mov(width, target, place),
        }
        self.define(target);
    }

    pub(super) fn store_part(&mut self, size: u8, arguments: &[Value]) {
        let place = self.address(Access::plain(Location::Raw, Storage::Byte), arguments);
        let source = self.register(arguments[2]);
        match width_of(size) {
            None => self.code.move_part(place, source.into()),
            Some(width @ (Width::Byte | Width::Word)) => {
                self.code.mov(Width::Dword, R10, source);
                self.code.mov(width, place, R10);
            }
            Some(width) => self.code.mov(width, place, source),
        }
    }
}

/// `None` for a whole part.
fn width_of(size: u8) -> Option<Width> {
    (usize::from(size) < PART_SIZE)
        .then(|| [Width::Byte, Width::Word, Width::Dword, Width::Qword][size.ilog2() as usize])
}
