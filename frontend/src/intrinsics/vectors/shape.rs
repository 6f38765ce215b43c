//! The classes of the vector API, and the way between their objects and parts.

use jaot_abi::linking::{Field, resolve_field};
use jaot_abi::object::ELEMENTS_OFFSET;
use jaot_classfile::{Kind, Operator, Storage};
use jaot_ir::{Boxing, Const, Lanes, Op, PART_SIZE, Value};

use super::parts::{bits_of, size_of_lane};
use crate::builder::{Address, Builder, field_access};
use crate::operand::Operand;
use crate::{Class, Type};

#[derive(Clone, Copy)]
pub struct Shape<C> {
    class: C,
    /// A shuffle's lanes are integers whatever its vector's are.
    pub lane: Storage,
    pub count: usize,
    /// A mask has parts with lanes of its vector's size, and a payload of booleans.
    pub is_mask: bool,
}

impl<C: Class> Shape<C> {
    /// The class is named like `Float256Vector`, or is that one's `Float256Mask` or `Float256Shuffle`.
    pub fn new(class: C, count: usize) -> Option<Self> {
        let name = class.name().rsplit_once('/').filter(|_| is_vector_class(class))?.1;
        let lane = Storage::PRIMITIVES.into_iter().find(|lane| name.starts_with(&format!("{lane:?}")))?;
        let lane = if name.ends_with("Shuffle") { bits_of(lane) } else { lane };
        Some(Self { class, lane, count, is_mask: name.ends_with("Mask") })
    }

    /// Of its parts together, in bytes. If that is less than a part has, the rest of that is of no account.
    pub fn size(self) -> usize {
        self.count * size_of_lane(self.lane)
    }

    pub fn part_count(self) -> usize {
        self.size().div_ceil(PART_SIZE)
    }

    fn element(self) -> Storage {
        if self.is_mask { Storage::Boolean } else { self.lane }
    }

    fn payload_size(self) -> usize {
        self.count * size_of_lane(self.element())
    }

    fn payload(self) -> Field<C> {
        resolve_field(self.class, "payload", "Ljava/lang/Object;").expect("it is a vector's class")
    }
}

pub fn is_vector_class<C: Class>(class: C) -> bool {
    class.is_library() && class.ancestry().any(|it| it.name() == "jdk/internal/vm/vector/VectorSupport$VectorPayload")
}

impl<C: Class> Builder<'_, C> {
    pub(super) fn boxed(&mut self, shape: Shape<C>, parts: Vec<Value>) -> Operand<C> {
        let (class, payload, element) = (shape.class, shape.payload(), shape.element());
        let size = class.layout().instance_size();
        let boxing = Boxing { class: class.id(), size, holder: payload.class.id(), offset: payload.offset(), element };
        let head = vec![self.record(self.primitive_array(element)), self.int(shape.count as i32)];
        let arguments = [head, self.as_payload(shape, &parts)].concat();
        let object = self.emit_uncaught(Op::Box(boxing), &arguments, Some(Kind::Reference));
        self.vectors.parts.insert(object, parts);
        self.define(Operand::plain(object).exactly(Type::Class(class)).non_null())
    }

    /// The JDK has checked that the object has the shape.
    pub(super) fn unboxed(&mut self, shape: Shape<C>, object: Operand<C>) -> Vec<Value> {
        self.vectors.parts.get(&object.value).cloned().unwrap_or_else(|| {
            let object = self.null_check(object).value;
            let payload = self.load(field_access(shape.payload()), &[object]);
            let elements = self.address_in(payload, ELEMENTS_OFFSET as usize);
            self.load_vector(shape, elements)
        })
    }

    /// From memory that is as its payload would be.
    pub(super) fn load_vector(&mut self, shape: Shape<C>, at: Address) -> Vec<Value> {
        let size = shape.payload_size();
        let load = |start| {
            let address = self.address_arguments(at, start);
            self.emit(Op::LoadPart(size.min(PART_SIZE) as u8), &address, Some(Kind::Double))
        };
        let parts: Vec<_> = (0..size).step_by(PART_SIZE).map(load).collect();
        if !shape.is_mask {
            return parts;
        }
        let (spread, zero) =
            (self.pick(&parts, shape.size(), |it| Some(it / size_of_lane(shape.lane))), self.zero_part());
        spread.into_iter().map(|part| self.lanes(Lanes::IsLess, Storage::Byte, &[zero, part])).collect()
    }

    pub(super) fn store_vector(&mut self, shape: Shape<C>, at: Address, parts: &[Value]) {
        for (start, part) in (0..).step_by(PART_SIZE).zip(self.as_payload(shape, parts)) {
            let [base, offset] = self.address_arguments(at, start);
            self.perform(Op::StorePart(shape.payload_size().min(PART_SIZE) as u8), &[base, offset, part]);
        }
    }

    fn as_payload(&mut self, shape: Shape<C>, parts: &[Value]) -> Vec<Value> {
        if !shape.is_mask {
            return parts.into();
        }
        let (bytes, ones) = (self.byte_for_each_lane(shape, parts), self.repeated(Storage::Byte, 1));
        bytes.into_iter().map(|part| self.lanes(Lanes::And, Storage::Byte, &[part, ones])).collect()
    }

    fn byte_for_each_lane(&mut self, shape: Shape<C>, mask: &[Value]) -> Vec<Value> {
        self.pick(mask, shape.count, |lane| Some(lane * size_of_lane(shape.lane)))
    }

    /// A `long` with a bit for each lane of a mask.
    pub(super) fn mask_to_bits(&mut self, shape: Shape<C>, mask: &[Value]) -> Value {
        let mut all = self.long(0);
        for (start, part) in (0..).step_by(PART_SIZE).zip(self.byte_for_each_lane(shape, mask)) {
            let (bits, start) = (self.lanes(Lanes::TopBits, Storage::Byte, &[part]), self.int(start));
            let bits = self.cast_number(bits, Storage::Long);
            let placed = self.arithmetic(Operator::Shl, bits, start);
            all = self.arithmetic(Operator::Or, all, placed);
        }
        let used = self.all_lanes(shape);
        self.arithmetic(Operator::And, all, used)
    }

    pub(super) fn all_lanes(&mut self, shape: Shape<C>) -> Value {
        self.constant(Const::Long((u64::MAX >> (64 - shape.count)) as i64))
    }

    pub(super) fn mask_from_bits(&mut self, shape: Shape<C>, bits: Value) -> Vec<Value> {
        let (all, lane_of) = (self.splat(Storage::Long, bits), |byte| byte / size_of_lane(shape.lane));
        let spread = self.pick(&[all], shape.size(), |byte| Some(lane_of(byte) / 8));
        let select = |(start, part): (usize, Value)| {
            let own = self.part_of_bytes(|byte| 1 << (lane_of(start + byte) % 8));
            let found = self.lanes(Lanes::And, Storage::Byte, &[part, own]);
            self.lanes(Lanes::IsEqual, Storage::Byte, &[found, own])
        };
        (0..).step_by(PART_SIZE).zip(spread).map(select).collect()
    }
}
