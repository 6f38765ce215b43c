//! Access to objects and their reference fields.
//!
//! The collector makes an [`Object`] or a [`Slot`] only from what the [`Vm`](crate::Vm) vouches for and from what it
//! laid out itself, and only while the world is stopped. That is what makes the accessors here safe.

use std::ops::Range;
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};

use jaot_abi::memory::{Address, compress, decompress};
use jaot_abi::object::{ALIGNMENT, CLASS_OFFSET, ELEMENTS_OFFSET, LENGTH_OFFSET, STATUS_OFFSET, array_size};
use jaot_abi::record::{ClassRecord, RecordFlags, ReferenceRun, Shape};
use jaot_classfile::Storage;

use crate::vm::MORTAL_RECORDS;

const SLOT_SIZE: usize = size_of::<u32>();
/// No class record has this address. The status word then holds a reference to the object's copy.
const FORWARDED: u32 = 1;
/// Nor this one, which marks unused bytes between objects. The status word then holds their number.
const GAP: u32 = 2;

/// How far past the end of either object [`Object::copy_to`] may reach.
pub const COPY_OVERRUN: usize = 32;

/// The bytes that an object takes, padding included.
///
/// # Safety
///
/// `object` is the address of an object, and no collection is running.
pub unsafe fn object_size(object: Address) -> usize {
    Object(object).size()
}

/// Gives what each of an object's references holds. The `referent` of a `Reference` lies at the given offset.
///
/// # Safety
///
/// As for [`object_size`].
pub unsafe fn for_each_reference(object: Address, referent: u32, mut visit: impl FnMut(Address)) {
    Object(object).for_each_slot(referent, |slot| visit(slot.load()));
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Object(pub Address);

impl Object {
    #[inline]
    pub fn slot(self, offset: u32) -> Slot {
        Slot(self.0 + offset as usize)
    }

    #[inline]
    pub fn class(self) -> Class {
        Class(self.slot(CLASS_OFFSET).read() as Address)
    }

    #[inline]
    fn length(self) -> u32 {
        self.slot(LENGTH_OFFSET).read()
    }

    #[inline]
    pub fn size(self) -> usize {
        self.size_as(self.class())
    }

    #[inline]
    fn size_as(self, class: Class) -> usize {
        match class.instance_size() {
            0 => array_size(class.element(), self.length()),
            size => size as usize,
        }
    }

    #[inline]
    pub fn extent(self) -> Range<Address> {
        self.0..self.0 + self.size()
    }

    /// Calls `visit` with each run of reference fields or elements. The `referent` of a `Reference` is in none.
    #[inline(always)]
    pub fn for_each_run(self, mut visit: impl FnMut(Slots)) {
        let class = self.class();
        if class.shape() != Shape::Array {
            class.reference_runs().for_each(|run| visit(Slots::new(self.slot(run.offset), run.count)));
        } else if class.element() == Storage::Reference {
            visit(Slots::new(self.slot(ELEMENTS_OFFSET), self.length()));
        }
    }

    /// Like [`Self::for_each_run`], slot by slot and with the `referent`, which lies at the given offset.
    #[inline(always)]
    pub fn for_each_slot(self, referent: u32, mut visit: impl FnMut(Slot)) {
        self.for_each_run(|run| run.for_each(&mut visit));
        if self.class().is_reference() {
            visit(self.slot(referent));
        }
    }

    #[inline]
    pub fn forwarded(self) -> Option<Object> {
        (self.slot(CLASS_OFFSET).read() == FORWARDED).then(|| Object(self.slot(STATUS_OFFSET).load()))
    }

    #[inline]
    pub fn forward_to(self, copy: Object) {
        self.slot(CLASS_OFFSET).write(FORWARDED);
        self.slot(STATUS_OFFSET).store(copy.0);
    }

    /// Starts to copy an object that other threads may be copying too, or gives the copy that one of them has made.
    #[inline(always)]
    pub fn begin_claim(self) -> Result<Claim, Object> {
        let header = self.header().load(Ordering::Acquire);
        match header as u32 {
            FORWARDED => Err(Object(decompress((header >> u32::BITS) as u32))),
            class => Ok(Claim { header, size: self.size_as(Class(class as Address)) }),
        }
    }

    /// Forwards the object to `copy`, or gives the copy of the thread that was quicker.
    #[inline(always)]
    pub fn finish_claim(self, claim: Claim, copy: Object) -> Result<(), Object> {
        let forwarding = u64::from(compress(copy.0)) << u32::BITS | u64::from(FORWARDED);
        let swapped = self.header().compare_exchange(claim.header, forwarding, Ordering::AcqRel, Ordering::Acquire);
        swapped.map(drop).map_err(|header| Object(decompress((header >> u32::BITS) as u32)))
    }

    #[inline(always)]
    fn header(self) -> &'static AtomicU64 {
        // SAFETY: the class and the status are the object's first, aligned, word.
        unsafe { AtomicU64::from_ptr(self.0 as *mut u64) }
    }

    pub fn make_gap(unused: Range<Address>) {
        Object(unused.start).slot(CLASS_OFFSET).write(GAP);
        Object(unused.start).slot(STATUS_OFFSET).write(unused.len() as u32);
    }

    /// Its size, if this is a gap and no object. What a thread has left of its allocation buffer is zero.
    #[inline]
    pub fn gap_size(self) -> Option<usize> {
        match self.slot(CLASS_OFFSET).read() {
            0 => Some(ALIGNMENT as usize),
            GAP => Some(self.slot(STATUS_OFFSET).read() as usize),
            _ => None,
        }
    }

    /// Copies the object to the top of another space. Most are small, and whole vectors move those fastest.
    #[inline(always)]
    pub fn copy_to(self, destination: Address, size: usize) -> Object {
        // SAFETY: the spaces are distinct, and each is mapped for `COPY_OVERRUN` unused bytes past its top.
        let copy = |offset: usize, bytes: usize| unsafe {
            ptr::copy_nonoverlapping((self.0 + offset) as *const u8, (destination + offset) as *mut u8, bytes);
        };
        copy(0, 16);
        if size > 16 {
            copy(16, 16);
            if size > 64 {
                copy(32, size - 32);
            } else if size > 32 {
                copy(32, 32);
            }
        }
        Object(destination)
    }
}

#[inline]
pub fn prefetch(address: Address) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is only a hint, whatever the address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address as *const i8);
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: likewise.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}

/// What a thread saw of an object before it copied it.
#[derive(Clone, Copy)]
pub struct Claim {
    header: u64,
    pub size: usize,
}

/// The address of a class record.
#[derive(Clone, Copy)]
pub struct Class(pub Address);

macro_rules! record_field {
    ($class:expr, $field:ident) => {
        // SAFETY: an object's class is a valid record, and the fields that describe its layout never change.
        unsafe { (*($class.0 as *const ClassRecord)).$field }
    };
}

impl Class {
    #[inline]
    fn instance_size(self) -> u32 {
        record_field!(self, instance_size)
    }

    #[inline]
    pub fn shape(self) -> Shape {
        record_field!(self, shape)
    }

    #[inline]
    fn element(self) -> Storage {
        record_field!(self, element)
    }

    /// Whether it is a subclass of `java.lang.ref.Reference`.
    #[inline]
    pub fn is_reference(self) -> bool {
        !matches!(self.shape(), Shape::Instance | Shape::Array)
    }

    #[inline]
    pub fn is_mortal(self) -> bool {
        let flags: RecordFlags = record_field!(self, flags);
        self.0 >= MORTAL_RECORDS.start || flags.contains(RecordFlags::ADOPTABLE)
    }

    /// Whether its instances have references.
    #[inline]
    pub fn may_refer(self) -> bool {
        match self.shape() {
            Shape::Instance => self.reference_runs().next().is_some(),
            Shape::Array => self.element() == Storage::Reference,
            _ => true,
        }
    }

    pub fn is_primitive_array(self) -> bool {
        self.shape() == Shape::Array && self.element() != Storage::Reference
    }

    #[inline]
    fn reference_runs(self) -> impl Iterator<Item = ReferenceRun> {
        let first = record_field!(self, reference_runs) as Address as *const ReferenceRun;
        // SAFETY: reading stops at the empty run that ends the list.
        (0..).map(move |index| unsafe { *first.add(index) }).take_while(|run| run.count != 0)
    }
}

/// Four bytes of an object: as a rule, a compressed reference.
#[derive(Clone, Copy, Debug)]
pub struct Slot(pub Address);

impl Slot {
    #[inline]
    fn read(self) -> u32 {
        // SAFETY: the slot is an aligned part of an object.
        unsafe { *(self.0 as *const u32) }
    }

    #[inline]
    fn write(self, value: u32) {
        // SAFETY: the slot is an aligned part of an object, and the world is stopped.
        unsafe { *(self.0 as *mut u32) = value }
    }

    #[inline]
    pub fn load(self) -> Address {
        decompress(self.read())
    }

    #[inline]
    pub fn store(self, target: Address) {
        self.write(compress(target));
    }
}

/// Adjacent slots.
pub struct Slots(Range<Address>);

impl Slots {
    #[inline]
    fn new(first: Slot, count: u32) -> Self {
        Self(first.0..first.0 + count as usize * SLOT_SIZE)
    }

    #[inline]
    pub fn within(self, bounds: &Range<Address>) -> Self {
        Self(self.0.start.max(bounds.start)..self.0.end.min(bounds.end))
    }

    /// Keeps the first half and returns the second, if there are more than `count` slots.
    #[inline]
    pub fn halve_if_over(&mut self, count: usize) -> Option<Self> {
        let length = (self.0.end - self.0.start) / SLOT_SIZE;
        let middle = self.0.start + length / 2 * SLOT_SIZE;
        (length > count).then(|| Self(middle..std::mem::replace(&mut self.0.end, middle)))
    }
}

impl Iterator for Slots {
    type Item = Slot;

    #[inline]
    fn next(&mut self) -> Option<Slot> {
        (self.0.start < self.0.end).then(|| {
            self.0.start += SLOT_SIZE;
            Slot(self.0.start - SLOT_SIZE)
        })
    }
}

impl DoubleEndedIterator for Slots {
    #[inline]
    fn next_back(&mut self) -> Option<Slot> {
        (self.0.start < self.0.end).then(|| {
            self.0.end -= SLOT_SIZE;
            Slot(self.0.end)
        })
    }
}
