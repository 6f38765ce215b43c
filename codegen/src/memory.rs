//! Loads and stores of fields, elements and class records. The processor's own ordering does for all but volatile stores.

use std::mem::offset_of;

use jaot_abi::calls::Entry;
use jaot_abi::memory::{CARD_DIRTY, CARD_SHIFT, CARD_TABLE, REFERENCE_SHIFT};
use jaot_abi::object::{CLASS_OFFSET, ELEMENTS_OFFSET, LENGTH_OFFSET, size_shift};
use jaot_abi::record::{ClassRecord, Secondary, VTABLE_OFFSET};
use jaot_classfile::Storage;

use super::Generator;
use super::assembler::Assembler;
use super::x86::Register::{self, R10, R11, Rax};
use super::x86::{Atomic, Binary, Operand, Shift, Width};
use jaot_ir::{Access, ClassId, Location, MemoryOrder, Op, Symbol, Value};

pub fn width_in_memory(storage: Storage) -> Width {
    [Width::Byte, Width::Word, Width::Dword, Width::Qword][size_shift(storage) as usize]
}

/// The thread keeps its references as whole addresses.
fn storage_of(access: Access) -> Storage {
    match (access.location, access.storage) {
        (Location::Thread(_), Storage::Reference) => Storage::Long,
        (_, storage) => storage,
    }
}

impl Generator<'_> {
    pub(super) fn load(&mut self, access: Access, arguments: &[Value]) {
        let (place, target) = (self.address(access, arguments), self.result());
        self.fault_if_null(None);
        self.expand(storage_of(access), target, place);
        self.define(target);
    }

    pub(super) fn store(&mut self, access: Access, arguments: &[Value]) {
        let (place, storage) = (self.address(access, arguments), storage_of(access));
        let value = arguments[access.location.argument_count()];
        let source = match self.place(value) {
            number @ Operand::Number(_) if !number.is_wide_number() => number,
            _ if storage == Storage::Reference => self.shrink(storage, R11, value).into(),
            _ => self.register(value).into(),
        };
        self.fault_if_null(None);
        self.code.mov(width_in_memory(storage), place, source);
        self.write_barrier(access, place, value);
        self.fence(access.order);
    }

    /// The atomic operations that read, modify and write.
    pub(super) fn update(&mut self, op: Op, access: Access, arguments: &[Value]) {
        self.claim(Rax);
        let (place, operands) = (self.address(access, arguments), &arguments[access.location.argument_count()..]);
        self.shrink(access.storage, Rax, operands[0]);
        let (atomic, register) = match op {
            Op::Exchange(_) => (Atomic::Exchange, Rax),
            Op::FetchAdd(_) => (Atomic::ExchangeAdd, Rax),
            _ => (Atomic::CompareExchange, self.shrink(access.storage, R11, operands[1])),
        };
        self.code.atomic(atomic, width_in_memory(access.storage), place, register);
        self.write_barrier(access, place, operands[operands.len() - 1]);
        self.expand(access.storage, Rax, Rax.into());
        self.define(Rax);
    }

    pub(super) fn fence(&mut self, order: MemoryOrder) {
        if order == MemoryOrder::Volatile {
            self.code.full_fence();
        }
    }

    fn address(&mut self, access: Access, arguments: &[Value]) -> Operand {
        match access.location {
            Location::Field { offset, .. } => self.register(arguments[0]).at(offset),
            Location::Static { block, offset } => Operand::Global(block, offset),
            Location::Thread(offset) => Operand::Thread(offset as usize),
            Location::Element(_) => {
                let (base, scale) = (self.register(arguments[0]), size_shift(access.storage));
                match self.function.int_constant(arguments[1]).and_then(|it| u16::try_from(it).ok()) {
                    Some(index) => base.at(ELEMENTS_OFFSET + (u32::from(index) << scale)),
                    None => {
                        let index = Some((self.unsigned(arguments[1]), scale));
                        Operand::Memory { base, index, displacement: ELEMENTS_OFFSET as i32 }
                    }
                }
            }
            Location::Header(_) | Location::Record(_) | Location::Card => unreachable!("nothing is expanded"),
            Location::Raw => {
                let (base, offset) = (self.register(arguments[0]), self.register(arguments[1]));
                Operand::Memory { base, index: Some((offset, 0)), displacement: 0 }
            }
        }
    }

    fn write_barrier(&mut self, access: Access, place: Operand, value: Value) {
        let is_in_heap = matches!(access.location, Location::Field { fresh: false, .. } | Location::Element(_));
        // Null and the image's objects are never young.
        if access.storage == Storage::Reference && is_in_heap && self.function.constant(value).is_none() {
            self.code.lea(Width::Qword, R11, place);
            self.code.shift(Shift::Right, Width::Qword, R11, Some(CARD_SHIFT));
            self.code.mov(Width::Byte, R11.at(CARD_TABLE.start), Operand::Number(CARD_DIRTY.into()));
        }
    }

    /// From the form in memory to the form in registers.
    pub(super) fn expand(&mut self, storage: Storage, target: Register, source: Operand) {
        let is_signed = matches!(storage, Storage::Boolean | Storage::Byte | Storage::Short);
        self.code.extend(width_in_memory(storage), is_signed, target, source);
        if storage == Storage::Reference {
            self.code.shift(Shift::Left, Width::Qword, target, Some(REFERENCE_SHIFT));
        }
    }

    fn shrink(&mut self, storage: Storage, target: Register, value: Value) -> Register {
        self.code.mov(self.width(value), target, self.place(value));
        if storage == Storage::Reference {
            self.code.shift(Shift::Right, Width::Qword, target, Some(REFERENCE_SHIFT));
        }
        target
    }

    pub(super) fn length(&mut self, array: Value) {
        let array = self.register(array);
        self.fault_if_null(None);
        self.read_int(array.at(LENGTH_OFFSET));
    }

    pub(super) fn class_of(&mut self, object: Value) {
        let object = self.register(object);
        let header = self.header_of(object);
        self.read_int(header);
    }

    /// Where an object's class is. The very next instruction must read that.
    pub(super) fn header_of(&mut self, object: Register) -> Operand {
        self.fault_if_null(None);
        object.at(CLASS_OFFSET)
    }

    pub(super) fn vtable_entry(&mut self, class: Value, slot: u32) {
        let class = self.unsigned(class);
        self.read_int(class.at(VTABLE_OFFSET + size_of::<Entry>() as u32 * slot));
    }

    pub(super) fn interface_entry(&mut self, class: Value, interface: ClassId, slot: u32) {
        let class = self.unsigned(class);
        self.code.find_secondary(R11, class, interface);
        self.code.mov(Width::Dword, R10, R11.at(offset_of!(Secondary, methods)));
        self.read_int(R10.at(size_of::<Entry>() as u32 * slot));
    }

    fn read_int(&mut self, place: Operand) {
        let target = self.result();
        self.code.mov(Width::Dword, target, place);
        self.define(target);
    }
}

impl Assembler {
    /// Computes the address at which `class` would list `supertype`: see [`jaot_abi::record::secondary_offset`].
    pub fn find_secondary(&mut self, target: Register, class: Register, supertype: ClassId) {
        let seed = class.at(offset_of!(ClassRecord, secondary_seed));
        self.multiply_by_constant(Width::Qword, target, seed, Operand::Absolute(Symbol::Class(supertype)));
        self.shift(Shift::Right, Width::Qword, target, Some(32));
        self.binary(Binary::And, Width::Dword, target, class.at(offset_of!(ClassRecord, secondary_mask)));
        self.binary(Binary::Add, Width::Dword, target, class.at(offset_of!(ClassRecord, secondaries)));
    }
}
