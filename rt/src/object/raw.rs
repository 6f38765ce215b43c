//! Bare references.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use jaot_abi::memory::{self, Address};
use jaot_abi::object::{CLASS_OFFSET, ELEMENTS_OFFSET, LENGTH_OFFSET, STATUS_OFFSET};

use super::{Handles, Object, Order, Record};

/// A compressed reference that the collector does not know about: it is stale after the next safepoint.
/// Everything but [`Raw::is_null`] and [`Raw::address`] requires that it is fresh and not null.
///
/// The collector's tables and the interpreter's frames are made of these, and `tests/layers.rs` keeps the type from all
/// other code. Getting one from a handle is `unsafe`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Raw(pub u32);

impl Raw {
    pub const NULL: Self = Self(0);

    #[inline(always)]
    pub(super) fn of(object: Option<Object>) -> Self {
        object.map_or(Self::NULL, Object::now)
    }

    /// Shows `body` the object, which is not null, and keeps no handle to it.
    #[inline]
    pub fn inspect<R>(self, body: impl FnOnce(Object) -> R + Send) -> R {
        None::<Object>.scope(|_| body(Object::push(self).expect("there is an object")))
    }

    #[inline(always)]
    pub fn at(address: Address) -> Self {
        Self(memory::compress(address))
    }

    #[inline(always)]
    pub fn address(self) -> Address {
        memory::decompress(self.0)
    }

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub fn field<T>(self, offset: u32) -> *mut T {
        (self.address() + offset as usize) as *mut T
    }

    #[inline(always)]
    pub fn element<T>(self, index: usize) -> *mut T {
        self.field::<T>(ELEMENTS_OFFSET).wrapping_add(index)
    }

    #[inline(always)]
    fn word(self, offset: u32) -> &'static AtomicU32 {
        // SAFETY: the callers name words of the header, and the heap is never unmapped.
        unsafe { AtomicU32::from_ptr(self.field(offset)) }
    }

    #[inline(always)]
    pub fn record(self) -> Record {
        Record::at(self.word(CLASS_OFFSET).load(Relaxed))
    }

    #[inline(always)]
    pub fn status(self) -> &'static AtomicU32 {
        self.word(STATUS_OFFSET)
    }

    /// The length of an array.
    #[inline(always)]
    pub fn length(self) -> usize {
        self.word(LENGTH_OFFSET).load(Relaxed) as usize
    }

    /// Stores this reference, which may be null, with the write barrier.
    ///
    /// # Safety
    /// `slot` is a reference field, an element or a root slot.
    #[inline(always)]
    pub unsafe fn store_in(self, slot: *mut Raw) {
        // SAFETY: the caller's promise.
        unsafe { self.store_in_order(slot, Order::Plain) };
    }

    /// # Safety
    /// As for [`Self::store_in`].
    #[inline(always)]
    pub unsafe fn store_in_order(self, slot: *mut Raw, order: Order) {
        // SAFETY: the caller's promise.
        unsafe { order.write(slot, self) };
        Self::mark_card(slot);
    }

    /// The write barrier: tells the collector that `slot` changed, unless it lies outside the heap.
    #[inline(always)]
    pub fn mark_card(slot: *mut Raw) {
        if slot.addr() < memory::HEAP.end {
            // SAFETY: nothing but objects has reference slots down there.
            unsafe { jaot_gc::write_barrier(slot.addr()) };
        }
    }
}
