//! The operations that `VectorSupport` knows by number, on whole vectors. `None` leaves one to the JDK's Java code.

use jaot_classfile::{Kind, Operator, Storage};
use jaot_ir::{Builtin, Lanes, Op, PART_SIZE, Value};

use super::parts::{bits_of, is_float, size_of_lane};
use super::shape::Shape;
use crate::Class;
use crate::builder::Builder;

/// Those of its constants that start with `VECTOR_OP_`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Operation {
    Abs, Neg, Sqrt, BitCount, Add, Sub, Mul, Div, Min, Max, And, Or, Xor, Fma, Lshift, Rshift, Urshift,
    Cast, Ucast, Reinterpret, MaskTrueCount, MaskFirstTrue, MaskLastTrue, MaskToLong, Lrotate, Rrotate,
}

impl Operation {
    pub fn numbered(number: i32) -> Option<Self> {
        use Operation::*;
        #[rustfmt::skip]
        const ALL: &[Operation] = &[
            Abs, Neg, Sqrt, BitCount, Add, Sub, Mul, Div, Min, Max, And, Or, Xor, Fma, Lshift, Rshift, Urshift,
            Cast, Ucast, Reinterpret, MaskTrueCount, MaskFirstTrue, MaskLastTrue, MaskToLong, Lrotate, Rrotate,
        ];
        ALL.get(usize::try_from(number).ok()?).copied()
    }

    /// The bits of the number that leaves any other as it is, or that the JDK starts a reduction with.
    pub fn identity(self, lane: Storage) -> Option<i64> {
        let float = |it: f32| if lane == Storage::Float { it.to_bits().into() } else { f64::from(it).to_bits() as i64 };
        let greatest = i64::MAX >> (64 - 8 * size_of_lane(lane));
        Some(match (self, is_float(lane)) {
            (Self::Add | Self::Or | Self::Xor, _) => 0,
            (Self::And, _) => -1,
            (Self::Mul, true) => float(1.0),
            (Self::Min, true) => float(f32::INFINITY),
            (Self::Max, true) => float(f32::NEG_INFINITY),
            (Self::Mul, false) => 1,
            (Self::Min, false) => greatest,
            (Self::Max, false) => !greatest,
            _ => return None,
        })
    }
}

impl<C: Class> Builder<'_, C> {
    /// Does something with the first parts of all operands, then with their second parts, and so on.
    pub(super) fn by_part(
        &mut self,
        operands: &[&[Value]],
        mut compute: impl FnMut(&mut Self, &[Value]) -> Value,
    ) -> Vec<Value> {
        let parts = |number: usize| operands.iter().map(|parts| parts[number]).collect::<Vec<_>>();
        (0..operands[0].len()).map(|number| compute(self, &parts(number))).collect()
    }

    /// On so many lanes of one, two or three operands. The JDK has checked divisors, and shortened counts for shifts.
    pub(super) fn lanewise(
        &mut self,
        operation: Operation,
        lane: Storage,
        count: usize,
        operands: &[&[Value]],
    ) -> Option<Vec<Value>> {
        let (whole, single) = match operation {
            Operation::BitCount | Operation::Lshift | Operation::Rshift | Operation::Urshift if is_float(lane) => {
                return None;
            }
            Operation::Abs => return Some(self.by_part(operands, |code, it| code.absolute(lane, it[0]))),
            Operation::Neg => return Some(self.by_part(operands, |code, it| code.negate(lane, it[0]))),
            Operation::Min | Operation::Max => {
                let which = if operation == Operation::Min { Lanes::Lesser } else { Lanes::Greater };
                return Some(self.by_part(operands, |code, it| code.extreme(which, lane, [it[0], it[1]])));
            }
            Operation::BitCount => {
                return Some(self.by_lane([lane; 2], count, operands, |code, it| {
                    let bits = code.without_sign(lane, it[0]);
                    code.compute(Op::Builtin(Builtin::BitCount), &[bits], Kind::Int)
                }));
            }
            Operation::Sqrt => (Some(Lanes::SquareRoot), None),
            Operation::Fma => (Some(Lanes::MultiplyAdd), None),
            Operation::Add => (Some(Lanes::Add), None),
            Operation::Sub => (Some(Lanes::Sub), None),
            Operation::And => (Some(Lanes::And), None),
            Operation::Or => (Some(Lanes::Or), None),
            Operation::Xor => (Some(Lanes::Xor), None),
            Operation::Mul => (Some(Lanes::Mul), Some(Operator::Mul)),
            Operation::Div => (Some(Lanes::Div), Some(Operator::Div)),
            Operation::Lshift => (None, Some(Operator::Shl)),
            Operation::Rshift => (None, Some(Operator::Shr)),
            Operation::Urshift => (None, Some(Operator::Ushr)),
            _ => return None,
        };
        if let Some(whole) = whole.filter(|whole| whole.exists_for(lane)) {
            return Some(self.by_part(operands, |code, parts| code.lanes(whole, lane, parts)));
        }
        let operator = single?;
        Some(self.by_lane([lane; 2], count, operands, |code, numbers| {
            let left = if operator == Operator::Ushr { code.without_sign(lane, numbers[0]) } else { numbers[0] };
            let right = if whole.is_none() { code.cast_number(numbers[1], Storage::Int) } else { numbers[1] };
            code.arithmetic(operator, left, right)
        }))
    }

    fn without_sign(&mut self, lane: Storage, number: Value) -> Value {
        let all = match lane {
            Storage::Byte => self.int(0xff),
            Storage::Short => self.int(0xffff),
            _ => return number,
        };
        self.arithmetic(Operator::And, number, all)
    }

    /// By one count for all lanes, which is less than their bits.
    pub(super) fn shifted(
        &mut self,
        operation: Operation,
        lane: Storage,
        parts: &[Value],
        count: Value,
    ) -> Option<Vec<Value>> {
        let (shift, wrapping) = match operation {
            Operation::Lshift => (Lanes::Shl, None),
            Operation::Rshift => (Lanes::Shr, None),
            Operation::Urshift => (Lanes::Ushr, None),
            Operation::Lrotate => (Lanes::Shl, Some(Lanes::Ushr)),
            Operation::Rrotate => (Lanes::Ushr, Some(Lanes::Shl)),
            _ => return None,
        };
        let (zero, last) = (self.int(0), self.int(8 * size_of_lane(lane) as i32 - 1));
        let rest = self.arithmetic(Operator::Sub, zero, count);
        let rest = self.arithmetic(Operator::And, rest, last);
        Some(self.by_part(&[parts], |code, part| {
            let shifted = code.shift(shift, lane, part[0], count);
            let wrapped = wrapping.map(|back| code.shift(back, lane, part[0], rest));
            wrapped.map_or(shifted, |wrapped| code.lanes(Lanes::Or, lane, &[shifted, wrapped]))
        }))
    }

    /// Gives the bits of the result. The API leaves the order open, also for floats.
    pub(super) fn reduced(&mut self, operation: Operation, shape: Shape<C>, mut parts: Vec<Value>) -> Option<Value> {
        let (lane, mut size) = (shape.lane, shape.size());
        let identity = self.repeated(lane, operation.identity(lane)?);
        while size > size_of_lane(lane) {
            size /= 2;
            let [lower, upper] = [0, size].map(|start| self.pick(&parts, size, |byte| Some(start + byte)));
            parts = self.lanewise(operation, lane, size / size_of_lane(lane), &[&lower, &upper])?;
        }
        // A sum of negative zeros is positive.
        if operation == Operation::Add && is_float(lane) {
            parts = self.lanewise(operation, lane, 1, &[&parts, &[identity]])?;
        }
        Some(self.lane_bits(lane, &parts, 0))
    }

    /// `condition` is one of the constants that start with `BT_`.
    pub(super) fn compared(&mut self, condition: i32, lane: Storage, operands: [&[Value]; 2]) -> Option<Vec<Value>> {
        const UNSIGNED: i32 = 0x10;
        let (test, is_swapped, is_negated) = match (condition & !UNSIGNED, is_float(lane)) {
            (0, _) => (Lanes::IsEqual, false, false),
            (4, _) => (Lanes::IsEqual, false, true),
            (3, _) => (Lanes::IsLess, false, false),
            (1, _) => (Lanes::IsLess, true, false),
            (5, true) => (Lanes::IsLessOrEqual, false, false),
            (7, true) => (Lanes::IsLessOrEqual, true, false),
            (5, false) => (Lanes::IsLess, true, true),
            (7, false) => (Lanes::IsLess, false, true),
            _ => return None,
        };
        Some(self.by_part(&operands, |code, parts| {
            let parts = if is_swapped { [parts[1], parts[0]] } else { [parts[0], parts[1]] };
            let parts = parts.map(|part| if condition & UNSIGNED != 0 { code.flip_signs(lane, part) } else { part });
            let mask = code.lanes(test, lane, &parts);
            if is_negated { code.flip(lane, mask, -1) } else { mask }
        }))
    }

    /// Lanes or bytes that the source lacks are zero, and those that the result has no room for are lost.
    pub(super) fn converted(
        &mut self,
        operation: Operation,
        from: Shape<C>,
        to: Shape<C>,
        parts: &[Value],
    ) -> Option<Vec<Value>> {
        let (count, [old, new]) = (from.count.min(to.count), [from.lane, to.lane].map(size_of_lane));
        let are_integers = !is_float(from.lane) && !is_float(to.lane);
        let (parts, size) = match operation {
            _ if from.is_mask || to.is_mask => (from.is_mask && to.is_mask)
                .then(|| (self.pick(parts, count * new, |it| Some(it / new * old)), count * new))?,
            Operation::Reinterpret => (parts.into(), from.size()),
            Operation::Cast if from.lane == to.lane => (parts.into(), from.size()),
            Operation::Cast if are_integers && new > old => {
                (self.widened([from.lane, to.lane], count, parts), count * new)
            }
            Operation::Cast | Operation::Ucast if are_integers => {
                (self.pick(parts, count * new, |it| (it % new < old).then_some(it / new * old + it % new)), count * new)
            }
            Operation::Cast if to.lane == Storage::Float && !is_float(from.lane) && old <= new => {
                let ints = if old < new { self.widened([from.lane, Storage::Int], count, parts) } else { parts.into() };
                (self.by_part(&[&ints], |code, it| code.lanes(Lanes::ToFloat, to.lane, it)), count * new)
            }
            Operation::Cast => (
                self.by_lane([from.lane, to.lane], count, &[parts], |code, it| code.cast_number(it[0], to.lane)),
                count * new,
            ),
            _ => return None,
        };
        Some(self.pick(&parts, to.size(), |byte| (byte < size).then_some(byte)))
    }

    fn widened(&mut self, [from, to]: [Storage; 2], count: usize, parts: &[Value]) -> Vec<Value> {
        let step = PART_SIZE / size_of_lane(to) * size_of_lane(from);
        let widen = |start: usize| {
            let lowest = self.pick(parts, step, |byte| Some(start + byte));
            self.lanes(Lanes::Widen(from), to, &lowest)
        };
        (0..count * size_of_lane(from)).step_by(step).map(widen).collect()
    }

    /// Each lane of `indices` says which of the source's goes there, counting round.
    pub(super) fn rearranged(&mut self, shape: Shape<C>, source: &[Value], indices: &[Value]) -> Vec<Value> {
        let (lane, size) = (bits_of(shape.lane), size_of_lane(shape.lane));
        let (last, scale) = (self.repeated(lane, shape.count as i64 - 1), self.int(size.ilog2() as i32));
        let (within, last_byte) =
            (self.part_of_bytes(|it| (it % size) as u8), self.repeated(Storage::Byte, PART_SIZE as i64 - 1));
        self.by_part(&[indices], |code, indices| {
            let wrapped = code.lanes(Lanes::And, lane, &[indices[0], last]);
            let starts = if size == 1 { wrapped } else { code.shift(Lanes::Shl, lane, wrapped, scale) };
            let starts = code.pick(&[starts], PART_SIZE, |byte| Some(byte / size * size));
            let (bytes, mut picked) = (code.lanes(Lanes::Or, lane, &[starts[0], within]), code.zero_part());
            for (start, &part) in (0..).step_by(PART_SIZE).zip(source) {
                let own = code.flip(Storage::Byte, bytes, start);
                let is_elsewhere = code.lanes(Lanes::IsLess, Storage::Byte, &[last_byte, own]);
                let own = code.lanes(Lanes::Or, lane, &[own, is_elsewhere]);
                let some = code.lanes(Lanes::Pick, Storage::Byte, &[part, own]);
                picked = code.lanes(Lanes::Or, lane, &[picked, some]);
            }
            picked
        })
    }
}
