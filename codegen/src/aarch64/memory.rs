//! Loads, stores, atomic updates and fences.
//!
//! The processor reorders accesses to different places. A load that acquires never overtakes a store that releases, so
//! volatile accesses are that pair, as Rust's sequentially consistent atomics are. The fence after the store is for QEMU.

use jaot_abi::memory::{CARD_TABLE, REFERENCE_SHIFT};
use jaot_abi::object::{ELEMENTS_OFFSET, size_shift};
use jaot_classfile::Storage;
use jaot_ir::{Access, Const, Location, MemoryOrder, Op, Value};

use super::accesses::{Address, Barrier, Ordered};
use super::encoding::{Extension, Flags, Operand, Shift, Width};
use super::jumps::Condition;
use super::registers::{X8, X16, X17, ZERO, is_vector};
use super::{Assembler, Generator, patterns};
use crate::allocator::Register;
use crate::selection::storage_of;

fn is_ordered(access: Access) -> bool {
    !matches!(access.order, MemoryOrder::Plain | MemoryOrder::Opaque)
}

impl Generator<'_> {
    pub(super) fn load(&mut self, access: Access, arguments: &[Value]) {
        let (address, storage, target) = (self.address(access, arguments), storage_of(access), self.result());
        if is_ordered(access) {
            let loaded = if is_vector(target) { X17 } else { target };
            self.code.ordered(Ordered::Acquire, storage, loaded, address);
            self.code.widen(storage, target, loaded);
        } else {
            self.code.load(storage, target, address);
            if storage == Storage::Reference {
                self.code.widen(storage, target, target);
            }
        }
        self.define(target);
    }

    pub(super) fn load_unsigned(&mut self, access: Access, arguments: &[Value]) {
        let address = self.address(access, arguments);
        self.compute([], |code, target, []| code.load_unsigned(access.storage, target, address));
    }

    pub(super) fn take_address(&mut self, access: Access, arguments: &[Value]) {
        let address = self.address(access, arguments);
        self.compute([], |code, target, []| {
            let located = code.locate(target, address);
            code.mov(Width::X, target, located);
        });
    }

    pub(super) fn store(&mut self, access: Access, arguments: &[Value]) {
        let (address, storage) = (self.address(access, arguments), storage_of(access));
        let value = self.operand(arguments[access.location.argument_count()]);
        match value {
            Operand::Register(float) if is_vector(float) && !is_ordered(access) => {
                self.code.store(storage, float, address)
            }
            _ => {
                let source = self.code.as_in_memory(storage, X17, value);
                match is_ordered(access) {
                    true => self.code.ordered(Ordered::Release, storage, source, address),
                    false => self.code.store(storage, source, address),
                }
            }
        }
        // No processor lets an `ldar` overtake an `stlr`, but QEMU does.
        if access.order == MemoryOrder::Volatile {
            self.fence(access.order);
        }
    }

    /// The atomic operations that read, modify and write. They acquire and release, and try until no other thread has come
    /// between the two accesses. Nothing else touches memory there, since that could make every try fail.
    pub(super) fn update(&mut self, op: Op, access: Access, arguments: &[Value]) {
        let (address, storage) = (self.address(access, arguments), storage_of(access));
        let (operands, width) = (&arguments[access.location.argument_count()..], Width::from(storage.kind()));
        let expected = matches!(op, Op::CompareExchange(_)).then(|| self.register_or_zero(operands[0]));
        let (value, old) = (self.register_or_zero(operands[operands.len() - 1]), self.fresh());
        assert!(!is_vector(old), "an atomic update takes the bits of a float");

        let code = &mut self.code;
        let (mut new, base) = (code.as_in_memory(storage, X8, value.into()), code.locate(X16, address));
        let (again, done) = (code.here(), code.label());
        code.ordered(Ordered::AcquireExclusive, storage, old, Address::Offset(base, 0));
        if let Some(expected) = expected {
            code.compare_with_loaded(storage, expected, old);
            code.jump_if(Condition::Flags(!Flags::EQUAL), done);
        } else if matches!(op, Op::FetchAdd(_)) {
            code.add(width, X8, old, value);
            new = X8;
        }
        code.store_exclusive(storage, new, base, X17);
        code.jump_if(!Condition::zero(Width::W, X17), again);
        code.bind(done);
        code.widen(storage, old, old);
        self.define(old);
    }

    pub(super) fn prefetch(&mut self, address: Value, distance: u32) {
        let base = self.register(address);
        self.code.prefetch(Address::Offset(base, distance as i32));
    }

    pub(super) fn fence(&mut self, order: MemoryOrder) {
        match order {
            MemoryOrder::Plain | MemoryOrder::Opaque => {}
            MemoryOrder::Acquire => self.code.barrier(Barrier::LoadsBeforeAll),
            // No lesser barrier keeps both loads and stores before a store.
            MemoryOrder::Release | MemoryOrder::Volatile => self.code.barrier(Barrier::AllBeforeAll),
        }
    }

    /// It only asks for registers, and writes nothing.
    pub(super) fn address(&mut self, access: Access, arguments: &[Value]) -> Address {
        match access.location {
            Location::Field { offset, .. } | Location::Header(offset) | Location::Record(offset) => {
                Address::Offset(self.register(arguments[0]), offset as i32)
            }
            Location::Static { block, offset } => Address::Global(block, offset),
            Location::Thread(offset) => Address::thread(offset as usize),
            Location::Card => Address::Offset(self.register(arguments[0]), CARD_TABLE.start as i32),
            Location::Element(_) => {
                let (base, scale) = (self.register(arguments[0]), size_shift(access.storage));
                match self.function.int_constant(arguments[1]).and_then(|it| u16::try_from(it).ok()) {
                    Some(index) => Address::Offset(base, (ELEMENTS_OFFSET + (u32::from(index) << scale)) as i32),
                    None => {
                        Address::Element { base, offset: ELEMENTS_OFFSET, index: self.register(arguments[1]), scale }
                    }
                }
            }
            Location::Raw => match [0, 1].map(|index| self.function.constant(arguments[index])) {
                [Some(Const::Null), _] => {
                    let displaced =
                        patterns::displaced(self.function, arguments[1]).filter(|_| self.is_absorbed(arguments[1]));
                    let (base, offset) = displaced.unwrap_or((arguments[1], 0));
                    Address::Offset(self.register(base), offset)
                }
                [_, Some(Const::Long(offset))] if i32::try_from(offset).is_ok() => {
                    Address::Offset(self.register(arguments[0]), offset as i32)
                }
                _ => Address::Sum(self.register(arguments[0]), self.register(arguments[1])),
            },
        }
    }
}

impl Assembler {
    /// From the form in memory, with zeros above it, to the form in registers.
    fn widen(&mut self, storage: Storage, target: Register, source: Register) {
        match storage {
            Storage::Boolean | Storage::Byte | Storage::Short => self.narrow(storage, target, source),
            Storage::Reference => self.shift(Shift::Left, Width::X, target, source, REFERENCE_SHIFT),
            _ => self.mov(storage.kind().into(), target, source),
        }
    }

    /// Gives a general register whose low bits are the value as memory has it. It takes the spare one if need be.
    fn as_in_memory(&mut self, storage: Storage, spare: Register, value: Operand) -> Register {
        let whole = match value {
            Operand::Number(0) | Operand::Register(ZERO) => return ZERO,
            Operand::Register(register) if !is_vector(register) => register,
            _ => {
                self.mov(storage.kind().into(), spare, value);
                spare
            }
        };
        if storage != Storage::Reference {
            return whole;
        }
        self.shift(Shift::Right, Width::X, spare, whole, REFERENCE_SHIFT);
        spare
    }

    /// Sets the flags by whether a value is what has been loaded and not yet widened.
    fn compare_with_loaded(&mut self, storage: Storage, value: Register, loaded: Register) {
        match (storage, size_shift(storage)) {
            (Storage::Reference, _) => {
                self.cmp(Width::X, value, Operand::Shifted(loaded, Shift::Left, REFERENCE_SHIFT))
            }
            (_, 0) => self.cmp(Width::W, loaded, Operand::Extended(value, Extension::UnsignedByte, 0)),
            (_, 1) => self.cmp(Width::W, loaded, Operand::Extended(value, Extension::UnsignedShort, 0)),
            _ => self.cmp(storage.kind().into(), loaded, value),
        }
    }
}
