//! Type tests, dispatch and allocation for a class that is known only at run time, by its [record](jaot_abi::record).

use std::mem::offset_of;

use jaot_abi::calls::{Entry, Helper, leaf};
use jaot_abi::record::{ClassRecord, RecordFlags, Secondary, VTABLE_OFFSET};
use jaot_classfile::{Kind, Operator, Storage};
use jaot_ir::{Block, Op, Value};

use super::{Address, Builder};
use crate::operand::Operand;
use crate::{Class, Translated};

impl<C: Class> Builder<'_, C> {
    pub fn record_field(&mut self, record: Value, offset: usize, storage: Storage) -> Value {
        let record = self.address_from(record);
        self.peek(record, offset, storage)
    }

    /// Goes on where the object is null or an instance of the class, and adds the other way to `failures`.
    pub fn require_null_or_instance(
        &mut self,
        object: Operand<C>,
        class: Value,
        failures: &mut Vec<Block>,
    ) -> Translated {
        let is_null = self.is_null(object);
        let check = |code: &mut Self, is_null: bool| {
            if !is_null {
                let own = code.class_of(object);
                let fits = code.compute(Op::Pure(leaf::IS_SUBTYPE), &[own, class], Kind::Int);
                code.require(fits, true, failures)?;
            }
            Ok(None)
        };
        self.either(is_null, check).map(drop)
    }

    pub fn has_flag(&mut self, class: Value, flag: RecordFlags) -> Value {
        let flags = self.record_field(class, offset_of!(ClassRecord, flags), Storage::Int);
        self.has_bits(flags, flag.bits() as i32)
    }

    pub fn shape_of(&mut self, class: Value) -> Value {
        self.record_field(class, offset_of!(ClassRecord, shape), Storage::Byte)
    }

    /// Where the class's table [would have](jaot_abi::record::secondary_offset) the target.
    fn secondary(&mut self, class: Value, target: Value) -> Address {
        let seed = self.record_field(class, offset_of!(ClassRecord, secondary_seed), Storage::Long);
        let (key, half) = (self.address_from(target).offset, self.int(32));
        let product = self.arithmetic(Operator::Mul, key, seed);
        let hash = self.arithmetic(Operator::Ushr, product, half);
        let hash = self.compute(Op::Convert(Storage::Int), &[hash], Kind::Int);
        let mask = self.record_field(class, offset_of!(ClassRecord, secondary_mask), Storage::Int);
        let table = self.record_field(class, offset_of!(ClassRecord, secondaries), Storage::Int);
        let offset = self.arithmetic(Operator::And, hash, mask);
        let address = self.arithmetic(Operator::Add, table, offset);
        self.address_from(address)
    }

    pub fn entry_in_vtable(&mut self, class: Value, slot: Value) -> Value {
        let class = self.address_from(class);
        let place = self.advance(class, slot, size_of::<Entry>());
        self.peek(place, VTABLE_OFFSET as usize, Storage::Int)
    }

    /// The class implements the interface.
    pub fn entry_in_interface(&mut self, class: Value, interface: Value, slot: Value) -> Value {
        let secondary = self.secondary(class, interface);
        let methods = self.peek(secondary, offset_of!(Secondary, methods), Storage::Int);
        let methods = self.address_from(methods);
        let place = self.advance(methods, slot, size_of::<Entry>());
        self.peek(place, 0, Storage::Int)
    }

    /// A zeroed instance of an initialised class.
    pub fn allocate_instance(&mut self, class: Value) -> Value {
        self.compute(Op::Helper(Helper::New), &[class], Kind::Reference)
    }
}
