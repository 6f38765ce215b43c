//! Loads and stores. The processor's own ordering does for all but volatile stores.

use jaot_abi::memory::{CARD_TABLE, REFERENCE_SHIFT};
use jaot_abi::object::{ELEMENTS_OFFSET, size_shift};
use jaot_classfile::{Operator, Storage};
use jaot_ir::{Access, Const, Location, MemoryOrder, Op, Value};

use super::Generator;
use super::encoding::{Atomic, Binary, Memory, Operand, Shift, Width};
use super::registers::{R11, RAX, is_xmm};
use crate::allocator::Register;
use crate::selection::storage_of;

pub fn width_in_memory(storage: Storage) -> Width {
    [Width::Byte, Width::Word, Width::Dword, Width::Qword][size_shift(storage) as usize]
}

pub fn width_of(access: Access) -> Width {
    width_in_memory(storage_of(access))
}

impl Generator<'_> {
    pub(super) fn load(&mut self, access: Access, arguments: &[Value]) {
        let (place, target) = (self.address(access, arguments), self.result());
        self.widen(storage_of(access), target, place);
        if storage_of(access) == Storage::Reference {
            self.note_zero_flag();
        }
        self.define(target);
    }

    pub(super) fn take_address(&mut self, access: Access, arguments: &[Value]) {
        let (place, target) = (self.address(access, arguments), self.result());
        self.code.lea(Width::Qword, target, place);
        self.define(target);
    }

    pub(super) fn store(&mut self, access: Access, arguments: &[Value]) {
        let (place, storage) = (self.address(access, arguments), storage_of(access));
        let value = arguments[access.location.argument_count()];
        if self.is_absorbed(value) {
            let change = &self.function[value];
            let binary = if change.op == Op::Arithmetic(Operator::Add) { Binary::Add } else { Binary::Sub };
            let amount = self.register_or_immediate(change.arguments[1]);
            return self.code.binary(binary, width_of(access), place, amount);
        }
        let source = match self.register_or_immediate(value) {
            source @ Operand::Number(_) => source,
            source if storage == Storage::Reference => self.narrow(storage, R11, source).into(),
            source => source,
        };
        self.code.mov(width_of(access), place, source);
        self.fence(access.order);
    }

    fn register_or_immediate(&mut self, value: Value) -> Operand {
        Some(self.place(value))
            .filter(|it| it.is_constant() && !it.is_wide_number())
            .unwrap_or_else(|| self.register(value).into())
    }

    /// The atomic operations that read, modify and write.
    pub(super) fn update(&mut self, op: Op, access: Access, arguments: &[Value]) {
        self.allocate(|allocator| allocator.claim(RAX));
        let (place, operands) = (self.address(access, arguments), &arguments[access.location.argument_count()..]);
        self.narrow(access.storage, RAX, self.place(operands[0]));
        let (atomic, register) = match op {
            Op::Exchange(_) => (Atomic::Exchange, RAX),
            Op::FetchAdd(_) => (Atomic::ExchangeAdd, RAX),
            _ => (Atomic::CompareExchange, self.narrow(access.storage, R11, self.place(operands[1]))),
        };
        self.code.atomic(atomic, width_of(access), place, register);
        if access.storage != Storage::Long {
            self.widen(access.storage, RAX, RAX.into());
        }
        self.define(RAX);
    }

    pub(super) fn prefetch(&mut self, address: Value, distance: u32) {
        let base = self.register(address);
        self.code.prefetch(Memory::at(base, distance as i32));
    }

    pub(super) fn fence(&mut self, order: MemoryOrder) {
        if order == MemoryOrder::Volatile {
            self.code.full_fence();
        }
    }

    pub(super) fn address(&mut self, access: Access, arguments: &[Value]) -> Operand {
        match access.location {
            Location::Field { offset, .. } | Location::Header(offset) | Location::Record(offset) => {
                Memory::at(self.register(arguments[0]), offset as i32)
            }
            Location::Static { block, offset } => Operand::Global(block, offset),
            Location::Thread(offset) => Operand::Thread(offset as usize),
            Location::Card => Memory::at(self.register(arguments[0]), CARD_TABLE.start as i32),
            Location::Element(_) => {
                let (base, scale) = (self.register(arguments[0]), size_shift(access.storage));
                match self.function.int_constant(arguments[1]).and_then(|it| u16::try_from(it).ok()) {
                    Some(index) => Memory::at(base, (ELEMENTS_OFFSET + (u32::from(index) << scale)) as i32),
                    None => Memory::indexed(base, self.register(arguments[1]), scale, ELEMENTS_OFFSET as i32),
                }
            }
            Location::Raw => match [0, 1].map(|index| self.function.constant(arguments[index])) {
                [Some(Const::Null), _] => Memory::at(self.register(arguments[1]), 0),
                [_, Some(Const::Long(offset))] if i32::try_from(offset).is_ok() => {
                    Memory::at(self.register(arguments[0]), offset as i32)
                }
                _ => Memory::indexed(self.register(arguments[0]), self.register(arguments[1]), 0, 0),
            },
        }
    }

    /// From the form in memory to the form in registers.
    fn widen(&mut self, storage: Storage, target: Register, source: Operand) {
        if is_xmm(target) {
            return self.code.mov(width_in_memory(storage), target, source);
        }
        let is_signed = matches!(storage, Storage::Boolean | Storage::Byte | Storage::Short);
        self.code.extend(width_in_memory(storage), is_signed, target, source);
        if storage == Storage::Reference {
            self.code.shift(Shift::Left, Width::Qword, target, Some(REFERENCE_SHIFT));
        }
    }

    fn narrow(&mut self, storage: Storage, target: Register, source: Operand) -> Register {
        self.code.mov(storage.kind().into(), target, source);
        if storage == Storage::Reference && source != Operand::Number(0) {
            self.code.shift(Shift::Right, Width::Qword, target, Some(REFERENCE_SHIFT));
        }
        target
    }
}
