//! Operations on one [part](Lanes) of a vector, made of those that the SSA form has.

use jaot_abi::object::size_shift;
use jaot_classfile::{Kind, Operator, Storage};
use jaot_ir::{Builtin, Const, Lanes, Op, PART_SIZE, Value};

use crate::Class;
use crate::builder::Builder;

pub fn size_of_lane(lane: Storage) -> usize {
    1 << size_shift(lane)
}

pub fn is_float(lane: Storage) -> bool {
    matches!(lane, Storage::Float | Storage::Double)
}

/// The integers of the same size.
pub fn bits_of(lane: Storage) -> Storage {
    [Storage::Byte, Storage::Short, Storage::Int, Storage::Long][size_shift(lane) as usize]
}

impl<C: Class> Builder<'_, C> {
    pub(super) fn lanes(&mut self, lanes: Lanes, lane: Storage, arguments: &[Value]) -> Value {
        self.compute(Op::Lanes(lanes, lane), arguments, lanes.signature(lane).1)
    }

    pub(super) fn zero_part(&mut self) -> Value {
        self.constant(Const::Double(0))
    }

    pub(super) fn part_of_bytes(&mut self, byte: impl FnMut(usize) -> u8) -> Value {
        let bits = u128::from_le_bytes(std::array::from_fn(byte));
        let halves = [bits as i64, (bits >> i64::BITS) as i64].map(|half| self.constant(Const::Long(half)));
        if bits == 0 { self.zero_part() } else { self.lanes(Lanes::Constant, Storage::Long, &halves) }
    }

    /// Each lane gets the lowest bits of the number.
    pub(super) fn repeated(&mut self, lane: Storage, bits: i64) -> Value {
        self.part_of_bytes(|byte| bits.to_le_bytes()[byte % size_of_lane(lane)])
    }

    /// The same for an `int` or a `long` that need not be constant.
    pub(super) fn splat(&mut self, lane: Storage, bits: Value) -> Value {
        match self.function.constant(bits) {
            Some(Const::Int(bits)) => self.repeated(lane, bits.into()),
            Some(Const::Long(bits)) => self.repeated(lane, bits),
            _ => {
                let bits = self.cast_number(bits, bits_of(lane));
                self.lanes(Lanes::Splat, bits_of(lane), &[bits])
            }
        }
    }

    /// As Java's cast does it.
    pub(super) fn cast_number(&mut self, mut number: Value, to: Storage) -> Value {
        if self.function.kind(number) != to.kind() {
            let whole = if to.kind() == Kind::Int { Storage::Int } else { to };
            number = self.compute(Op::Convert(whole), &[number], to.kind());
        }
        self.narrow(number, to)
    }

    /// The bits of a lane, with their sign.
    pub(super) fn lane_bits(&mut self, lane: Storage, parts: &[Value], index: usize) -> Value {
        let (count, bits) = (PART_SIZE / size_of_lane(lane), bits_of(lane));
        let number = self.lanes(Lanes::Extract((index % count) as u8), bits, &[parts[index / count]]);
        self.narrow(number, bits)
    }

    pub(super) fn set_lane_bits(&mut self, lane: Storage, parts: &mut [Value], index: usize, bits: Value) {
        let (count, bits) = (PART_SIZE / size_of_lane(lane), self.cast_number(bits, bits_of(lane)));
        parts[index / count] =
            self.lanes(Lanes::Insert((index % count) as u8), bits_of(lane), &[parts[index / count], bits]);
    }

    /// Bytes of the parts in another order. `source` gives the position of each of `size` bytes, or none for a zero.
    pub(super) fn pick(&mut self, parts: &[Value], size: usize, source: impl Fn(usize) -> Option<usize>) -> Vec<Value> {
        let pick_part = |start: usize| {
            let wanted: Vec<_> = (start..size.min(start + PART_SIZE)).map(&source).collect();
            let mut picked = None;
            for (number, &part) in parts.iter().enumerate() {
                let own = |byte: usize| wanted.get(byte).copied()?.filter(|it| it / PART_SIZE == number);
                if (0..wanted.len()).all(|byte| own(byte).is_some_and(|it| it % PART_SIZE == byte)) {
                    return part;
                } else if (0..wanted.len()).any(|byte| own(byte).is_some()) {
                    let pattern = self.part_of_bytes(|byte| own(byte).map_or(u8::MAX, |it| (it % PART_SIZE) as u8));
                    let some = self.lanes(Lanes::Pick, Storage::Byte, &[part, pattern]);
                    picked = Some(picked.map_or(some, |others| self.lanes(Lanes::Or, Storage::Byte, &[others, some])));
                }
            }
            picked.unwrap_or_else(|| self.zero_part())
        };
        (0..size).step_by(PART_SIZE).map(pick_part).collect()
    }

    pub(super) fn flip(&mut self, lane: Storage, part: Value, bits: i64) -> Value {
        let bits = self.repeated(lane, bits);
        self.lanes(Lanes::Xor, lane, &[part, bits])
    }

    pub(super) fn flip_signs(&mut self, lane: Storage, part: Value) -> Value {
        self.flip(lane, part, 1 << (8 * size_of_lane(lane) - 1))
    }

    /// The mask of the negative integers.
    fn negatives(&mut self, lane: Storage, part: Value) -> Value {
        let zero = self.zero_part();
        self.lanes(Lanes::IsLess, lane, &[part, zero])
    }

    pub(super) fn negate(&mut self, lane: Storage, part: Value) -> Value {
        let zero = self.zero_part();
        if is_float(lane) { self.flip_signs(lane, part) } else { self.lanes(Lanes::Sub, lane, &[zero, part]) }
    }

    pub(super) fn absolute(&mut self, lane: Storage, part: Value) -> Value {
        if is_float(lane) {
            let magnitude = self.repeated(lane, i64::MAX >> (64 - 8 * size_of_lane(lane)));
            return self.lanes(Lanes::And, lane, &[part, magnitude]);
        }
        let negatives = self.negatives(lane, part);
        let flipped = self.lanes(Lanes::Xor, lane, &[part, negatives]);
        self.lanes(Lanes::Sub, lane, &[flipped, negatives])
    }

    /// `Math.min` for [`Lanes::Lesser`], and `Math.max` for [`Lanes::Greater`].
    pub(super) fn extreme(&mut self, which: Lanes, lane: Storage, [left, right]: [Value; 2]) -> Value {
        match which {
            // Between them, the two orders keep the bits of any NaN, and the sign of a negative zero.
            Lanes::Lesser if is_float(lane) => {
                let both = [[left, right], [right, left]].map(|pair| self.lanes(Lanes::Lesser, lane, &pair));
                self.lanes(Lanes::Or, lane, &both)
            }
            Lanes::Greater if is_float(lane) => {
                let negated = [left, right].map(|part| self.flip_signs(lane, part));
                let least = self.extreme(Lanes::Lesser, lane, negated);
                self.flip_signs(lane, least)
            }
            _ if which.exists_for(lane) => self.lanes(which, lane, &[left, right]),
            _ => {
                let takes_right = if which == Lanes::Lesser { [right, left] } else { [left, right] };
                let mask = self.lanes(Lanes::IsLess, lane, &takes_right);
                self.lanes(Lanes::Blend, lane, &[left, right, mask])
            }
        }
    }

    /// The count is less than a lane's bits.
    pub(super) fn shift(&mut self, shift: Lanes, lane: Storage, part: Value, count: Value) -> Value {
        if shift.exists_for(lane) {
            self.lanes(shift, lane, &[part, count])
        } else if shift == Lanes::Shr {
            let negatives = self.negatives(lane, part);
            let positive = self.lanes(Lanes::Xor, lane, &[part, negatives]);
            let shifted = self.shift(Lanes::Ushr, lane, positive, count);
            self.lanes(Lanes::Xor, lane, &[shifted, negatives])
        } else {
            // Bytes go in pairs, and lose what has come over from their neighbours.
            let (shifted, all) = (self.lanes(shift, Storage::Short, &[part, count]), self.int(0xff));
            let own = self.arithmetic(if shift == Lanes::Shl { Operator::Shl } else { Operator::Ushr }, all, count);
            let own = self.splat(lane, own);
            self.lanes(Lanes::And, lane, &[shifted, own])
        }
    }

    /// Makes so many lanes of the type `to` one by one, each from the numbers in that lane of the operands.
    pub(super) fn by_lane(
        &mut self,
        [from, to]: [Storage; 2],
        count: usize,
        operands: &[&[Value]],
        mut compute: impl FnMut(&mut Self, &[Value]) -> Value,
    ) -> Vec<Value> {
        let mut parts = vec![self.zero_part(); (count * size_of_lane(to)).div_ceil(PART_SIZE)];
        for index in 0..count {
            let number = |parts: &&[Value]| {
                let bits = self.lane_bits(from, parts, index);
                self.reinterpret(bits, from.kind())
            };
            let numbers: Vec<_> = operands.iter().map(number).collect();
            let result = compute(self, &numbers);
            let bits = if is_float(to) { self.reinterpret(result, bits_of(to).kind()) } else { result };
            self.set_lane_bits(to, &mut parts, index, bits);
        }
        parts
    }

    fn reinterpret(&mut self, value: Value, kind: Kind) -> Value {
        if self.function.kind(value) == kind {
            value
        } else {
            self.compute(Op::Builtin(Builtin::Reinterpret), &[value], kind)
        }
    }
}
