//! Operations with an inline fast path and a helper behind it: allocation, initialisation, locks and linking.

use std::mem::offset_of;

use anyhow::Result;
use inkwell::types::BasicType;
use inkwell::values::{BasicValueEnum, IntValue, PointerValue};
use inkwell::{AtomicOrdering, IntPredicate};
use jaot_abi::calls::{Helper, INITIALIZED_FLAG, LinkCell, ROOT_SLOTS_SYMBOL};
use jaot_abi::object::{ALIGNMENT, CLASS_OFFSET, ELEMENTS_OFFSET, LENGTH_OFFSET, STATUS_OFFSET, size_shift};
use jaot_abi::record::{ClassRecord, RecordFlags};
use jaot_abi::thread::{POLL_REQUESTED, ThreadState};
use jaot_classfile::{Kind, Storage};

use super::memory::instruction;
use super::{Lowering, Odds};
use crate::llvm::unit::Region;
use jaot_ir::{ClassId, Const, Symbol, Value};

impl<'ctx> Lowering<'_, 'ctx> {
    pub(super) fn new_instance(&mut self, class: ClassId, size: u32) -> Result<BasicValueEnum<'ctx>> {
        let class = self.number_of(Symbol::Class(class));
        self.allocate(self.long(size.into()), class, None)
    }

    pub(super) fn new_array(&mut self, element: Storage, class: Value, length: Value) -> Result<BasicValueEnum<'ctx>> {
        let (class, length, ir) = (self.get_int(class)?, self.get_int(length)?, self.ir());
        // A negative length becomes too large for any buffer, and so goes to the helper.
        let count = ir.build_int_z_extend(length, self.unit.long, "")?;
        let bytes = ir.build_left_shift(count, self.long(size_shift(element).into()), "")?;
        let padded = ir.build_int_add(bytes, self.long((ELEMENTS_OFFSET + ALIGNMENT - 1).into()), "")?;
        let size = ir.build_and(padded, self.long(-i64::from(ALIGNMENT)), "")?;
        self.allocate(size, class, Some(length))
    }

    fn allocate(
        &mut self,
        size: IntValue<'ctx>,
        class: IntValue<'ctx>,
        length: Option<IntValue<'ctx>>,
    ) -> Result<BasicValueEnum<'ctx>> {
        let top = self.read_thread(self.unit.long, offset_of!(ThreadState, allocation_top))?.into_int_value();
        let end = self.read_thread(self.unit.long, offset_of!(ThreadState, allocation_end))?.into_int_value();
        let new_top = self.ir().build_int_add(top, size, "")?;
        let fits = self.ir().build_int_compare(IntPredicate::ULE, new_top, end, "")?;
        let bump = |this: &mut Self| {
            this.write_thread(offset_of!(ThreadState, allocation_top), new_top)?;
            let object = this.to_pointer(top)?;
            for (offset, word) in [(CLASS_OFFSET, class)].into_iter().chain(length.map(|it| (LENGTH_OFFSET, it))) {
                this.write(this.offset(object, offset)?, word, Some(Region::Header))?;
            }
            // Whoever gets to see the object must see its header.
            this.publish()?;
            Ok(Some(object.into()))
        };
        let refill = |this: &mut Self| match length {
            Some(length) => this.helper(Helper::NewArray, &[class.into(), length.into()], Some(Kind::Reference)),
            None => this.helper(Helper::New, &[class.into()], Some(Kind::Reference)),
        };
        Ok(self.choose(fits, Odds::ALWAYS, bump, refill)?.expect("both arms give an object"))
    }

    pub(super) fn initialize(&mut self, class: ClassId) -> Result<()> {
        let values = self.unit.symbol(Symbol::StaticValues(class));
        let flag = self.acquire(self.unit.context.i8_type(), self.offset(values, INITIALIZED_FLAG.start)?)?;
        let class = self.number_of(Symbol::Class(class));
        self.helper_unless(self.is_nonzero(flag)?, Helper::Initialize, &[class.into()])
    }

    pub(super) fn register_finalizer(&mut self, object: Value) -> Result<()> {
        let object = self.get_pointer(object)?;
        let class = self.class_of(object)?;
        let flags = self.read_record(self.unit.int, class, offset_of!(ClassRecord, flags))?;
        let flag = self.ir().build_and(flags, self.int(RecordFlags::FINALIZABLE.bits() as i32), "")?;
        self.helper_unless(self.equal(flag, self.int(0))?, Helper::RegisterFinalizer, &[object.into()])
    }

    pub(super) fn mirror(&mut self, class: Value) -> Result<BasicValueEnum<'ctx>> {
        let record = self.get_int(class)?;
        let slot = match self.function.constant(class) {
            Some(Const::Symbol(Symbol::Class(name))) => self.unit.symbol(Symbol::MirrorSlot(name)),
            _ => self
                .read_record(self.unit.int, record, offset_of!(ClassRecord, mirror))
                .and_then(|it| self.root_slot(it))?,
        };
        let reference = self.acquire(self.unit.int, slot)?;
        self.shortcut(
            self.is_nonzero(reference)?,
            Odds::ALWAYS,
            self.expand(reference.into(), Storage::Reference)?,
            |this| Ok(this.helper(Helper::Mirror, &[record.into()], Some(Kind::Reference))?.expect("it has a result")),
        )
    }

    pub(super) fn monitor(&mut self, enters: bool, object: Value) -> Result<()> {
        const ORDER: AtomicOrdering = AtomicOrdering::SequentiallyConsistent;
        let object = self.get_pointer(object)?;
        let (unlocked, locked) =
            (self.int(0).into(), self.read_thread(self.unit.int, offset_of!(ThreadState, lock_word))?);
        let (from, to, helper) = match enters {
            true => (unlocked, locked, Helper::MonitorEnter),
            false => (locked, unlocked, Helper::MonitorExit),
        };
        let swap = self.ir().build_cmpxchg(self.offset(object, STATUS_OFFSET)?, from, to, ORDER, ORDER)?;
        let is_done = self.ir().build_extract_value(swap, 1, "")?.into_int_value();
        self.helper_unless(is_done, helper, &[object.into()])
    }

    pub(super) fn poll(&mut self) -> Result<()> {
        let limit = self.read_thread(self.unit.long, offset_of!(ThreadState, stack_limit))?;
        instruction(limit).set_volatile(true)?;
        let requested = self.long(POLL_REQUESTED as i64);
        let may_go_on = self.ir().build_int_compare(IntPredicate::NE, limit.into_int_value(), requested, "")?;
        self.helper_unless(may_go_on, Helper::Poll, &[])
    }

    pub(super) fn link(&mut self, cell: u32) -> Result<BasicValueEnum<'ctx>> {
        let cell = self.unit.symbol(Symbol::Cell(cell));
        let field = self.offset(cell, offset_of!(LinkCell, entry) as u32)?;
        let entry = self.acquire(self.unit.int, field)?;
        self.shortcut(self.is_nonzero(entry)?, Odds::ALWAYS, entry, |this| {
            this.helper(Helper::Link, &[cell.into()], None)?;
            Ok(this.acquire(this.unit.int, field)?.into())
        })
    }

    pub(super) fn appendix(&mut self, cell: u32) -> Result<BasicValueEnum<'ctx>> {
        let cell = self.unit.symbol(Symbol::Cell(cell));
        let offset = self.acquire(self.unit.int, self.offset(cell, offset_of!(LinkCell, appendix) as u32)?)?;
        let slot = self.root_slot(offset)?;
        let reference = self.acquire(self.unit.int, slot)?;
        self.expand(reference.into(), Storage::Reference)
    }

    fn root_slot(&mut self, offset: IntValue<'ctx>) -> Result<PointerValue<'ctx>> {
        let slots = self.unit.symbol(Symbol::Runtime(ROOT_SLOTS_SYMBOL));
        self.index(self.unit.context.i8_type(), slots, offset)
    }

    /// Reads something that the runtime sets once, after whatever it stands for is ready.
    fn acquire(&mut self, of: impl BasicType<'ctx>, address: PointerValue<'ctx>) -> Result<IntValue<'ctx>> {
        let loaded = self.read(of, address, None)?;
        instruction(loaded).set_atomic_ordering(AtomicOrdering::Acquire)?;
        Ok(loaded.into_int_value())
    }

    fn helper_unless(
        &mut self,
        is_done: IntValue<'ctx>,
        helper: Helper,
        arguments: &[BasicValueEnum<'ctx>],
    ) -> Result<()> {
        self.choose(is_done, Odds::ALWAYS, |_| Ok(None), |this| this.helper(helper, arguments, None)).map(drop)
    }
}
