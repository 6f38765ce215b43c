//! Loads and stores: compressed references and Java's memory model.
//!
//! A racy plain load is `undef` to LLVM, so fields and references are `unordered` atomics. That would stop
//! vectorisation, so primitive elements are plain, and their loads are frozen.

use anyhow::Result;
use inkwell::types::BasicType;
use inkwell::values::{BasicValue, BasicValueEnum, InstructionValue, IntValue, PointerValue};
use inkwell::{AddressSpace, AtomicOrdering, AtomicRMWBinOp};
use jaot_abi::memory::{CARD_TABLE, REFERENCE_SHIFT};
use jaot_abi::object::{CLASS_OFFSET, ELEMENTS_OFFSET, LENGTH_OFFSET, size_shift};
use jaot_abi::processor::{Processor, aarch64};
use jaot_classfile::{Kind, Storage};

use super::Lowering;
use crate::llvm::raw;
use crate::llvm::unit::Region;
use jaot_ir::{Access, Location, MemoryOrder, Op, Value};

/// LLVM's address space for the segment that the thread is on x86-64.
const THREAD_SPACE: u16 = 256;
/// The operand of arm64's `dmb ishst`.
const AMONG_STORES: i32 = 0b1010;

impl<'ctx> Lowering<'_, 'ctx> {
    pub(super) fn load(&mut self, access: Access, arguments: &[Value]) -> Result<BasicValueEnum<'ctx>> {
        if let Location::Thread(offset) = access.location {
            return self.read_thread(self.unit.register_type(access.storage.kind()), offset as usize);
        }
        let address = self.address(access, arguments)?;
        let loaded = self.read(self.unit.memory_type(access.storage), address, region(access))?;
        if matches!(access.location, Location::Record(_)) {
            let context = self.unit.context;
            instruction(loaded).set_metadata(context.metadata_node(&[]), context.get_kind_id("invariant.load"))?;
            return self.expand(loaded, access.storage);
        }
        let is_atomic = order(instruction(loaded), access)?;
        self.expand(if is_atomic { loaded } else { raw::freeze(self.ir(), loaded) }, access.storage)
    }

    pub(super) fn store(&mut self, access: Access, arguments: &[Value]) -> Result<()> {
        let value = self.get(arguments[access.location.argument_count()])?;
        if let Location::Thread(offset) = access.location {
            return self.write_thread(offset as usize, value);
        }
        let address = self.address(access, arguments)?;
        let stored = self.write(address, self.shrink(value, access.storage)?, region(access))?;
        order(stored, access)?;
        // No processor lets an acquiring load overtake a releasing store, but QEMU does.
        if (access.order, self.machine.processor) == (MemoryOrder::Volatile, Processor::Aarch64) {
            self.fence(access.order)?;
        }
        Ok(())
    }

    /// Lowers the atomic read-modify-write operations.
    pub(super) fn update(&mut self, op: Op, access: Access, arguments: &[Value]) -> Result<BasicValueEnum<'ctx>> {
        const ORDER: AtomicOrdering = AtomicOrdering::SequentiallyConsistent;
        let address = self.address(access, arguments)?;
        let operands = self.get_all(&arguments[access.location.argument_count()..])?;
        let operand = |position: usize| self.shrink(operands[position], access.storage).map(|it| it.into_int_value());
        let old = match op {
            Op::Exchange(_) => self.ir().build_atomicrmw(AtomicRMWBinOp::Xchg, address, operand(0)?, ORDER)?.into(),
            Op::FetchAdd(_) => self.ir().build_atomicrmw(AtomicRMWBinOp::Add, address, operand(0)?, ORDER)?.into(),
            _ => self.ir().build_extract_value(
                self.ir().build_cmpxchg(address, operand(0)?, operand(1)?, ORDER, ORDER)?,
                0,
                "",
            )?,
        };
        self.expand(old, access.storage)
    }

    pub(super) fn move_bytes(&mut self, arguments: &[Value]) -> Result<()> {
        let raw = Access::plain(Location::Raw, Storage::Byte);
        let (target, source) = (self.address(raw, &arguments[..2])?, self.address(raw, &arguments[2..])?);
        // Not LLVM's own `memmove`, which it might turn into a loop over single bytes.
        let operands = [target.into(), source.into(), self.get(arguments[4])?];
        self.leaf("memmove", &operands, Kind::Reference, false).map(drop)
    }

    pub(super) fn prefetch(&mut self, address: Value, distance: u32) -> Result<()> {
        let address = self.get_int(address)?;
        let ahead = self.to_pointer(self.ir().build_int_add(address, self.long(distance.into()), "")?)?;
        // For reading, into the second-level cache, as data.
        let [access, locality, cache] = [0, 2, 1].map(|it| self.int(it).into());
        let intrinsic = self.unit.intrinsic("llvm.prefetch", &[self.unit.pointer.into()]);
        self.ir().build_call(intrinsic, &[ahead.into(), access, locality, cache], "")?;
        Ok(())
    }

    pub(super) fn fence(&self, order: MemoryOrder) -> Result<()> {
        self.ir().build_fence(ordering(order), false, "")?;
        Ok(())
    }

    /// Keeps earlier stores before later ones. LLVM has no such fence, and its next stronger one is free only on x86-64.
    pub(super) fn publish(&self) -> Result<()> {
        if self.machine.processor == Processor::X86_64 {
            return self.fence(MemoryOrder::Release);
        }
        self.ir().build_call(self.unit.intrinsic("llvm.aarch64.dmb", &[]), &[self.int(AMONG_STORES).into()], "")?;
        Ok(())
    }

    pub(super) fn length(&mut self, array: Value) -> Result<IntValue<'ctx>> {
        let address = self.get_pointer(array).and_then(|array| self.offset(array, LENGTH_OFFSET))?;
        let length = self.read(self.unit.int, address, Some(Region::Header))?;
        let non_negative = self.unit.context.metadata_node(&[self.int(0).into(), self.int(i32::MIN).into()]);
        instruction(length).set_metadata(non_negative, self.unit.context.get_kind_id("range"))?;
        Ok(length.into_int_value())
    }

    pub(super) fn class_of(&mut self, object: Value) -> Result<BasicValueEnum<'ctx>> {
        let address = self.get_pointer(object).and_then(|object| self.offset(object, CLASS_OFFSET))?;
        self.read(self.unit.int, address, Some(Region::Header))
    }

    pub(super) fn address(&mut self, access: Access, arguments: &[Value]) -> Result<PointerValue<'ctx>> {
        match access.location {
            Location::Field { offset, .. } | Location::Header(offset) => {
                self.get_pointer(arguments[0]).and_then(|object| self.offset(object, offset))
            }
            Location::Static { block, offset } => {
                let block = self.unit.symbol(block);
                self.offset(block, offset)
            }
            Location::Element(_) => {
                let elements = self.get_pointer(arguments[0]).and_then(|array| self.offset(array, ELEMENTS_OFFSET))?;
                let index = self.get_int(arguments[1])?;
                let index = self.ir().build_int_z_extend(index, self.unit.long, "")?;
                if let Some(extension) = index.as_instruction() {
                    extension.set_non_negative_flag(true)?;
                }
                self.index(self.unit.memory_type(access.storage), elements, index)
            }
            // As numbers, because the base may be null and the offset an address.
            Location::Raw => {
                let (base, offset) = (self.get_pointer(arguments[0])?, self.get_int(arguments[1])?);
                self.to_pointer(self.ir().build_int_add(self.to_number(base)?, offset, "")?)
            }
            Location::Record(offset) => {
                let start = self.get_int(arguments[0])?;
                self.offset(self.to_pointer(start)?, offset)
            }
            Location::Card => {
                let number = self.get_int(arguments[0])?;
                self.to_pointer(self.ir().build_int_add(number, self.long(CARD_TABLE.start as i64), "")?)
            }
            Location::Thread(_) => unreachable!("the thread's fields have no address in the code"),
        }
    }

    /// From the form in memory to the form in registers.
    pub(super) fn expand(&self, value: BasicValueEnum<'ctx>, storage: Storage) -> Result<BasicValueEnum<'ctx>> {
        Ok(match (value, storage) {
            (BasicValueEnum::IntValue(reference), Storage::Reference) => {
                let wide = self.ir().build_int_z_extend(reference, self.unit.long, "")?;
                self.to_pointer(self.ir().build_left_shift(wide, self.long(REFERENCE_SHIFT.into()), "")?)?.into()
            }
            (BasicValueEnum::IntValue(int), _) => self.widen(int, storage)?.into(),
            _ => value,
        })
    }

    fn shrink(&self, value: BasicValueEnum<'ctx>, storage: Storage) -> Result<BasicValueEnum<'ctx>> {
        let int = match value {
            BasicValueEnum::PointerValue(object) => {
                self.ir().build_right_shift(self.to_number(object)?, self.long(REFERENCE_SHIFT.into()), false, "")?
            }
            BasicValueEnum::IntValue(int) => int,
            _ => return Ok(value),
        };
        Ok(self.ir().build_int_truncate_or_bit_cast(int, self.unit.memory_type(storage).into_int_type(), "")?.into())
    }

    pub(super) fn to_number(&self, pointer: PointerValue<'ctx>) -> Result<IntValue<'ctx>> {
        Ok(self.ir().build_ptr_to_int(pointer, self.unit.long, "")?)
    }

    /// A 32-bit address is taken as unsigned.
    pub(super) fn to_pointer(&self, address: IntValue<'ctx>) -> Result<PointerValue<'ctx>> {
        Ok(self.ir().build_int_to_ptr(address, self.unit.pointer, "")?)
    }

    pub(super) fn offset(&self, base: PointerValue<'ctx>, bytes: u32) -> Result<PointerValue<'ctx>> {
        if bytes == 0 { Ok(base) } else { self.index(self.unit.context.i8_type(), base, self.long(bytes.into())) }
    }

    /// A 32-bit index is taken as signed.
    pub(super) fn index(
        &self,
        element: impl BasicType<'ctx>,
        base: PointerValue<'ctx>,
        index: IntValue<'ctx>,
    ) -> Result<PointerValue<'ctx>> {
        // SAFETY: one index is valid for any element type.
        Ok(unsafe { self.ir().build_gep(element, base, &[index], "") }?)
    }

    pub(super) fn read(
        &mut self,
        of: impl BasicType<'ctx>,
        address: PointerValue<'ctx>,
        region: Option<Region>,
    ) -> Result<BasicValueEnum<'ctx>> {
        let loaded = self.ir().build_load(of, address, "")?;
        self.place_in(region, instruction(loaded))?;
        Ok(loaded)
    }

    pub(super) fn write(
        &mut self,
        address: PointerValue<'ctx>,
        value: impl BasicValue<'ctx>,
        region: Option<Region>,
    ) -> Result<InstructionValue<'ctx>> {
        let stored = self.ir().build_store(address, value)?;
        self.place_in(region, stored)?;
        Ok(stored)
    }

    fn place_in(&mut self, region: Option<Region>, access: InstructionValue<'ctx>) -> Result<()> {
        if let Some(region) = region {
            access.set_metadata(self.unit.alias_tag(region), self.unit.context.get_kind_id("tbaa"))?;
        }
        Ok(())
    }

    pub(super) fn read_thread(&mut self, of: impl BasicType<'ctx>, field: usize) -> Result<BasicValueEnum<'ctx>> {
        self.read(of, self.thread_field(field)?, Some(Region::Java(Location::Thread(field as u32))))
    }

    pub(super) fn write_thread(&mut self, field: usize, value: impl BasicValue<'ctx>) -> Result<()> {
        self.write(self.thread_field(field)?, value, Some(Region::Java(Location::Thread(field as u32)))).map(drop)
    }

    fn thread_field(&self, field: usize) -> Result<PointerValue<'ctx>> {
        let segment = self.unit.context.ptr_type(AddressSpace::from(THREAD_SPACE));
        match self.machine.processor {
            Processor::X86_64 => Ok(self.long(field as i64).const_to_pointer(segment)),
            Processor::Aarch64 => self.offset(self.to_pointer(self.thread_register()?.into_int_value())?, field as u32),
        }
    }

    /// On arm64. LLVM takes this for a read of memory, so it keeps none across a call, which may end on another thread.
    pub(super) fn thread_register(&self) -> Result<BasicValueEnum<'ctx>> {
        let context = self.unit.context;
        let name = context.metadata_node(&[context.metadata_string(aarch64::THREAD_REGISTER).into()]);
        let intrinsic = self.unit.intrinsic("llvm.read_register", &[self.unit.long.into()]);
        Ok(self.ir().build_call(intrinsic, &[name.into()], "")?.try_as_basic_value().unwrap_basic())
    }
}

pub fn instruction(loaded: BasicValueEnum) -> InstructionValue {
    loaded.as_instruction_value().expect("a load is an instruction")
}

fn region(access: Access) -> Option<Region> {
    match access.location {
        Location::Raw | Location::Record(_) => None,
        Location::Header(_) => Some(Region::Header),
        Location::Card => Some(Region::Cards),
        Location::Field { class, offset, .. } => Some(Region::Java(Location::Field { class, offset, fresh: false })),
        other => Some(Region::Java(other)),
    }
}

/// Gives a load or store its alignment and ordering, and returns whether it is atomic.
fn order(instruction: InstructionValue, access: Access) -> Result<bool> {
    let may_be_plain = match access.location {
        Location::Element(_) | Location::Raw => access.storage != Storage::Reference,
        Location::Header(_) | Location::Card => true,
        _ => false,
    };
    let is_atomic = access.order != MemoryOrder::Plain || !may_be_plain;
    let is_aligned = is_atomic || access.location != Location::Raw;
    instruction.set_alignment(if is_aligned { 1 << size_shift(access.storage) } else { 1 })?;
    if is_atomic {
        instruction.set_atomic_ordering(ordering(access.order))?;
    }
    Ok(is_atomic)
}

fn ordering(order: MemoryOrder) -> AtomicOrdering {
    match order {
        MemoryOrder::Plain => AtomicOrdering::Unordered,
        MemoryOrder::Opaque => AtomicOrdering::Monotonic,
        MemoryOrder::Acquire => AtomicOrdering::Acquire,
        MemoryOrder::Release => AtomicOrdering::Release,
        MemoryOrder::Volatile => AtomicOrdering::SequentiallyConsistent,
    }
}
