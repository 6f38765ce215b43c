//! How the runtime's accesses to Java's variables are ordered. `docs/memory-order.md` gives the reasons.

use std::mem::transmute_copy;
use std::sync::atomic::Ordering::{Release, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use crate::arch::{self, KEEPS_ORDER};

#[derive(Clone, Copy)]
pub enum Order {
    Plain,
    /// A load is a volatile one. A store is a release, which a full fence after it makes a volatile one. The place must
    /// be aligned.
    Strict,
}

impl Order {
    /// One that is enough for a field. Where the strict one costs nothing, that saves a branch.
    #[inline(always)]
    pub fn of_field(is_volatile: bool) -> Self {
        if KEEPS_ORDER || is_volatile { Self::Strict } else { Self::Plain }
    }

    /// # Safety
    /// `place` holds a `T`, which is a primitive or a compressed reference.
    #[inline(always)]
    pub unsafe fn read<T: Copy>(self, place: *const T) -> T {
        // SAFETY: the caller's promise, and each atomic has the size of `T`.
        unsafe {
            match (self, size_of::<T>()) {
                (Self::Plain, _) => place.read_volatile(),
                (_, 1) => transmute_copy(&AtomicU8::from_ptr(place as _).load(SeqCst)),
                (_, 2) => transmute_copy(&AtomicU16::from_ptr(place as _).load(SeqCst)),
                (_, 4) => transmute_copy(&AtomicU32::from_ptr(place as _).load(SeqCst)),
                _ => transmute_copy(&AtomicU64::from_ptr(place as _).load(SeqCst)),
            }
        }
    }

    /// # Safety
    /// As for [`Self::read`].
    #[inline(always)]
    pub unsafe fn write<T: Copy>(self, place: *mut T, value: T) {
        // SAFETY: as in `read`.
        unsafe {
            match (self, size_of::<T>()) {
                (Self::Plain, _) => place.write_volatile(value),
                (_, 1) => AtomicU8::from_ptr(place.cast()).store(transmute_copy(&value), Release),
                (_, 2) => AtomicU16::from_ptr(place.cast()).store(transmute_copy(&value), Release),
                (_, 4) => AtomicU32::from_ptr(place.cast()).store(transmute_copy(&value), Release),
                _ => AtomicU64::from_ptr(place.cast()).store(transmute_copy(&value), Release),
            }
        }
    }
}

/// Follows the filling in of new objects: a thread that gets one, even through a race, finds what has been stored so far.
#[inline(always)]
pub fn publish() {
    arch::order_stores();
}
