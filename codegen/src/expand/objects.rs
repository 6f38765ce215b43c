//! The write barrier, and the operations that have a fast path with a helper behind it.

use std::mem::offset_of;

use jaot_abi::calls::{Helper, INITIALIZED_FLAG, LinkCell, ROOT_SLOTS_SYMBOL};
use jaot_abi::memory::{CARD_DIRTY, CARD_SHIFT};
use jaot_abi::object::{
    ALIGNMENT, CLASS_OFFSET, ELEMENTS_OFFSET, LENGTH_OFFSET, STATUS_OFFSET, array_size, size_shift,
};
use jaot_abi::record::{ClassRecord, RecordFlags};
use jaot_abi::thread::{ALLOCATION_STEP, ThreadState};
use jaot_classfile::{Kind, Operator, Storage};
use jaot_ir::{Access, Builtin, Chance, ClassId, Const, Location, MemoryOrder, Op, Predicate, Symbol, Type, Value};
use smallvec::smallvec;

use super::builder::{Builder, nearly_always};

const ALLOCATION_TOP: Location = Location::Thread(offset_of!(ThreadState, allocation_top) as u32);
const ALLOCATION_END: Location = Location::Thread(offset_of!(ThreadState, allocation_end) as u32);
const LOCK_WORD: Location = Location::Thread(offset_of!(ThreadState, lock_word) as u32);

impl Builder<'_> {
    /// Follows an access that has these arguments, of which the last is what it writes.
    pub fn write_barrier(&mut self, access: Access, arguments: &[Value]) {
        let may_be_old =
            matches!(access.location, Location::Field { fresh: false, .. } | Location::Element(_) | Location::Raw);
        // Null and the image's objects are never young.
        let may_be_young = arguments.last().is_some_and(|&value| self.function.constant(value).is_none());
        if access.storage != Storage::Reference || !may_be_old || !may_be_young {
            return;
        }
        // A raw access without a base is to a static field, which has no card.
        let unmarked = (access.location == Location::Raw).then(|| {
            let is_static = self.is_zero(arguments[0]);
            self.branch_off(is_static, Some(Chance::usually(false)))
        });
        let slot = self.compute(Op::Address(access), &arguments[..access.location.argument_count()], Kind::Long);
        let (card, dirty) = (self.apply(Operator::Ushr, slot, CARD_SHIFT), self.int(CARD_DIRTY.into()));
        self.store(Location::Card, Storage::Byte, &[card, dirty]);
        if let Some(unmarked) = unmarked {
            self.join(&[self.block, unmarked]);
        }
    }

    pub fn new_instance(&mut self, class: ClassId, size: u32) -> Value {
        let (class, size) = (self.class(class), self.constant(Const::Long(size.into())));
        self.allocate(Helper::New, size, &[class])
    }

    /// For a class that is known only at run time.
    pub fn new_instance_of(&mut self, class: Value) -> Value {
        let size = self.read_record(Storage::Int, class, offset_of!(ClassRecord, instance_size));
        let size = self.convert(size, Storage::Long);
        self.allocate(Helper::New, size, &[class])
    }

    pub fn new_array(&mut self, element: Storage, class: Value, length: Value) -> Value {
        // Taken as unsigned, a negative length is too large for any buffer, and so goes to the helper.
        let size = match self.function.int_constant(length) {
            Some(length) => self.constant(Const::Long(array_size(element, length as u32) as i64)),
            None => {
                let signed = self.convert(length, Storage::Long);
                let mut size = self.apply(Operator::And, signed, u32::MAX);
                if size_shift(element) > 0 {
                    size = self.apply(Operator::Shl, size, size_shift(element));
                }
                let padded = self.apply(Operator::Add, size, ELEMENTS_OFFSET + ALIGNMENT - 1);
                self.apply(Operator::And, padded, -i64::from(ALIGNMENT))
            }
        };
        self.allocate(Helper::NewArray, size, &[class, length])
    }

    /// `header` is the class, and for an array the length. The memory is zeroed already.
    fn allocate(&mut self, helper: Helper, size: Value, header: &[Value]) -> Value {
        let top = self.load(Access::plain(ALLOCATION_TOP, Storage::Long), &[]);
        let new_top = self.arithmetic(Operator::Add, top, size);
        let end = self.load(Access::plain(ALLOCATION_END, Storage::Long), &[]);
        let is_full = self.compute(Op::Test(Predicate::Below), &[end, new_top], Kind::Int);
        let full = self.branch_off(is_full, Some(nearly_always(false)));

        self.store(ALLOCATION_TOP, Storage::Long, &[new_top]);
        self.emit(Op::Prefetch(ALLOCATION_STEP), &[new_top], None);
        let object = self.compute(Op::Builtin(Builtin::Reinterpret), &[top], Kind::Reference);
        for (offset, &word) in [CLASS_OFFSET, LENGTH_OFFSET].into_iter().zip(header) {
            self.store(Location::Header(offset), Storage::Int, &[object, word]);
        }
        // Whoever gets to see the object must see its header.
        self.emit(Op::Publish, &[object], None);
        let bumped = std::mem::replace(&mut self.block, full);

        let refilled = self.compute(Op::Helper(helper), header, Kind::Reference);
        let object = self.merge(smallvec![(bumped, object), (self.block, refilled)]);
        self.function[object].known = Type::NON_NULL;
        object
    }

    pub fn initialize(&mut self, class: ClassId) {
        let flag = self.acquire(Symbol::StaticValues(class), INITIALIZED_FLAG.start as usize, Storage::Byte);
        let (is_pending, class) = (self.is_zero(flag), self.class(class));
        self.helper_if(is_pending, true, Helper::Initialize, class);
    }

    pub fn register_finalizer(&mut self, object: Value) {
        let class = self.class_of(object);
        let flags = self.read_record(Storage::Int, class, offset_of!(ClassRecord, flags));
        let flag = self.apply(Operator::And, flags, RecordFlags::FINALIZABLE.bits());
        let has_none = self.is_zero(flag);
        self.helper_if(has_none, false, Helper::RegisterFinalizer, object);
    }

    /// See [`jaot_abi::object::STATUS_TAG_BITS`].
    pub fn monitor(&mut self, enters: bool, object: Value) {
        let (unlocked, locked) = (self.int(0), self.load(Access::plain(LOCK_WORD, Storage::Int), &[]));
        let (from, to, helper) = match enters {
            true => (unlocked, locked, Helper::MonitorEnter),
            false => (locked, unlocked, Helper::MonitorExit),
        };
        let status = Access { location: Location::Raw, storage: Storage::Int, order: MemoryOrder::Volatile };
        let offset = self.constant(Const::Long(STATUS_OFFSET.into()));
        let found = self.compute(Op::CompareExchange(status), &[object, offset, from, to], Kind::Int);
        let is_done = self.equal(found, from);
        self.helper_if(is_done, false, helper, object);
    }

    pub fn mirror(&mut self, class: Value) -> Value {
        let mirror = match self.function.constant(class) {
            Some(Const::Symbol(Symbol::Class(id))) => self.acquire(Symbol::MirrorSlot(id), 0, Storage::Reference),
            _ => {
                let slot = self.read_record(Storage::Int, class, offset_of!(ClassRecord, mirror));
                self.read_root_slot(slot)
            }
        };
        self.or_else(mirror, |this| this.compute(Op::Helper(Helper::Mirror), &[class], Kind::Reference))
    }

    pub fn link(&mut self, cell: u32) -> Value {
        let read = |this: &mut Self| this.acquire(Symbol::Cell(cell), offset_of!(LinkCell, entry), Storage::Int);
        let entry = read(self);
        self.or_else(entry, |this| {
            let address = this.address_of(Symbol::Cell(cell));
            this.emit(Op::Helper(Helper::Link), &[address], None);
            read(this)
        })
    }

    pub fn appendix(&mut self, cell: u32) -> Value {
        let slot = self.acquire(Symbol::Cell(cell), offset_of!(LinkCell, appendix), Storage::Int);
        self.read_root_slot(slot)
    }

    fn read_root_slot(&mut self, offset: Value) -> Value {
        let (offset, slots) =
            (self.convert(offset, Storage::Long), self.address_of(Symbol::Runtime(ROOT_SLOTS_SYMBOL)));
        let (null, address) = (self.constant(Const::Null), self.arithmetic(Operator::Add, slots, offset));
        let access = Access { location: Location::Raw, storage: Storage::Reference, order: MemoryOrder::Acquire };
        self.load(access, &[null, address])
    }

    fn address_of(&mut self, block: Symbol) -> Value {
        let start = Access::plain(Location::Static { block, offset: 0 }, Storage::Byte);
        self.compute(Op::Address(start), &[], Kind::Long)
    }

    /// Reads something that the runtime sets once, after whatever it stands for is ready.
    fn acquire(&mut self, block: Symbol, offset: usize, storage: Storage) -> Value {
        let location = Location::Static { block, offset: offset as u32 };
        self.load(Access { location, storage, order: MemoryOrder::Acquire }, &[])
    }

    /// Gives `usual`, or in the rare case that it is zero, what `make` builds.
    fn or_else(&mut self, usual: Value, make: impl FnOnce(&mut Self) -> Value) -> Value {
        let is_missing = self.is_zero(usual);
        let missing = self.branch_off(is_missing, Some(nearly_always(false)));
        let present = std::mem::replace(&mut self.block, missing);
        let made = make(self);
        self.merge(smallvec![(present, usual), (self.block, made)])
    }

    /// Calls a helper in the rare case that the condition is `outcome`.
    fn helper_if(&mut self, condition: Value, outcome: bool, helper: Helper, argument: Value) {
        let mut other = self.branch_off(condition, Some(nearly_always(!outcome)));
        if outcome {
            std::mem::swap(&mut self.block, &mut other);
        }
        self.emit(Op::Helper(helper), &[argument], None);
        self.join(&[other, self.block]);
    }
}
