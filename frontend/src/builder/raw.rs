//! Memory that is not a Java variable, and the addresses of objects.

use std::mem::offset_of;

use jaot_abi::thread::ThreadState;
use jaot_classfile::{Kind, Operator, Storage};
use jaot_ir::{Access, Const, Location, MemoryOrder, Op, Value};

use super::Builder;
use crate::Class;

/// A place in memory: a `long` offset from an object, or from null.
#[derive(Clone, Copy)]
pub struct Address {
    pub base: Value,
    pub offset: Value,
}

impl<C: Class> Builder<'_, C> {
    pub fn long(&mut self, long: usize) -> Value {
        self.constant(Const::Long(long as i64))
    }

    fn as_long(&mut self, number: Value) -> Value {
        match self.function.kind(number) {
            Kind::Long => number,
            _ => self.compute(Op::Convert(Storage::Long), &[number], Kind::Long),
        }
    }

    /// An absolute address, from a `long` or a record.
    pub fn address_from(&mut self, address: Value) -> Address {
        Address { base: self.constant(Const::Null), offset: self.as_long(address) }
    }

    pub fn address_in(&mut self, object: Value, offset: usize) -> Address {
        Address { base: object, offset: self.long(offset) }
    }

    /// The address that is `index` items of `size` bytes further on.
    pub fn advance(&mut self, at: Address, index: Value, size: usize) -> Address {
        let (index, size) = (self.as_long(index), self.long(size));
        let distance = self.arithmetic(Operator::Mul, index, size);
        Address { offset: self.arithmetic(Operator::Add, at.offset, distance), ..at }
    }

    pub fn address_arguments(&mut self, at: Address, displacement: usize) -> [Value; 2] {
        let displacement = self.long(displacement);
        [at.base, self.arithmetic(Operator::Add, at.offset, displacement)]
    }

    pub fn peek(&mut self, at: Address, displacement: usize, storage: Storage) -> Value {
        let address = self.address_arguments(at, displacement);
        self.load(Access::plain(Location::Raw, storage), &address)
    }

    pub fn poke(&mut self, at: Address, displacement: usize, storage: Storage, value: Value) {
        let address = self.address_arguments(at, displacement);
        self.store(Access::plain(Location::Raw, storage), &address, value);
    }

    /// The object's address, which holds until the next safepoint.
    pub fn whole_address(&mut self, object: Value) -> Value {
        self.pass_through_thread(object, Storage::Reference, Storage::Long)
    }

    /// The object at an address, if there has been no safepoint since that was its address.
    pub fn object_at(&mut self, address: Value) -> Value {
        self.pass_through_thread(address, Storage::Long, Storage::Reference)
    }

    /// Unlike a pure conversion, these accesses are never moved across a safepoint.
    fn pass_through_thread(&mut self, value: Value, from: Storage, to: Storage) -> Value {
        let offset = offset_of!(ThreadState, helper_result);
        self.store(thread_access(offset, from), &[], value);
        self.load(thread_access(offset, to), &[])
    }
}

/// An access to the [`ThreadState`] that happens exactly where it stands.
pub fn thread_access(offset: usize, storage: Storage) -> Access {
    Access { location: Location::Thread(offset as u32), storage, order: MemoryOrder::Opaque }
}
