//! Fields and other places in memory, which stay right when their objects move.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU32};

use jaot_abi::memory::{Address, MIN_STATIC_OFFSET};
use jaot_classfile::Storage;

use super::{Object, Order, Raw, Stored, Value};
use crate::Env;
use crate::arch::unless_cut_short;

/// An offset as `Unsafe` takes it: one into an object, or an address. That of a static field is its address.
#[derive(Clone, Copy)]
pub struct Offset<'s>(usize, PhantomData<&'s Env>);

impl<'s> Offset<'s> {
    /// # Safety
    /// With whatever base it is given, it is a place that holds what its user asks of it.
    #[inline(always)]
    pub unsafe fn new(_: &'s Env, offset: i64) -> Self {
        Self(offset as usize, PhantomData)
    }

    #[inline(always)]
    pub fn of(self, base: Option<Object<'s>>) -> Place<'s> {
        Place { base: base.filter(|_| self.0 < MIN_STATIC_OFFSET), offset: self.0 }
    }
}

/// An object and an [`Offset`], or an address alone. Whoever made the offset has vouched for each access.
///
/// Accesses are [strict](Order::Strict) unless they say otherwise, since many of the JDK's fields are volatile or are read
/// without a lock.
#[derive(Clone, Copy)]
pub struct Place<'s> {
    base: Option<Object<'s>>,
    offset: usize,
}

impl<'s> Place<'s> {
    /// # Safety
    /// The object has a field there, which holds what its user asks of it.
    #[inline(always)]
    pub unsafe fn in_object(object: Object<'s>, offset: u32) -> Self {
        Self { base: Some(object), offset: offset as usize }
    }

    #[inline(always)]
    fn pointer(self) -> *mut u8 {
        Raw::of(self.base).address().wrapping_add(self.offset) as *mut u8
    }

    #[inline(always)]
    pub fn get<T: Stored<'s>>(self) -> T {
        // SAFETY: promised when the place was made.
        unsafe { T::load(self.pointer(), Order::Strict) }
    }

    #[inline(always)]
    pub fn set<'v>(self, value: impl Stored<'v>) {
        // SAFETY: as in `get`.
        unsafe { value.store(self.pointer(), Order::Strict) }
    }

    /// The place need not be aligned.
    #[inline(always)]
    pub fn get_plainly<T: Stored<'s>>(self) -> T {
        // SAFETY: as in `get`.
        unsafe { T::load(self.pointer(), Order::Plain) }
    }

    /// Likewise.
    #[inline(always)]
    pub fn set_plainly<'v>(self, value: impl Stored<'v>) {
        // SAFETY: as in `get`.
        unsafe { value.store(self.pointer(), Order::Plain) }
    }

    pub fn get_value(self, storage: Storage) -> Value<'s> {
        // SAFETY: as in `get`.
        unsafe { Value::load(storage, self.pointer(), Order::Strict) }
    }

    pub fn set_value(self, storage: Storage, value: Value) {
        assert_eq!(value.kind(), Some(storage.kind()));
        // SAFETY: as in `get`.
        unsafe { value.store(storage, self.pointer(), Order::Strict) }
    }

    /// Stores `new` if the place holds `expected`, and returns what it held.
    pub fn exchange<T: Exchangeable + Stored<'s>>(self, expected: T, new: T) -> T {
        // SAFETY: as in `get`.
        unsafe { expected.exchange(self.pointer(), new) }
    }

    /// `None` if the place is in a mapped file that has been cut short.
    pub fn fill(self, size: usize, value: u8) -> Option<()> {
        // SAFETY: as in `get`.
        unless_cut_short(|| unsafe { self.pointer().write_bytes(value, size) })
    }

    /// `None` as for [`Self::fill`].
    pub fn copy_from(self, source: Place, size: usize) -> Option<()> {
        // SAFETY: as in `get`.
        unless_cut_short(|| unsafe { self.pointer().copy_from(source.pointer(), size) })
    }

    /// Reverses the bytes of each element in the `size` bytes from here.
    pub fn swap_bytes(self, size: usize, element: usize) {
        // SAFETY: as in `get`.
        let bytes = unsafe { std::slice::from_raw_parts_mut(self.pointer(), size) };
        bytes.chunks_exact_mut(element).for_each(<[u8]>::reverse);
    }
}

pub trait Exchangeable: Copy + PartialEq {
    /// Stores `new` if the place holds `self`, and returns what it held.
    ///
    /// # Safety
    /// The place holds this type.
    unsafe fn exchange(self, place: *mut u8, new: Self) -> Self;
}

macro_rules! exchangeable {
    ($($type:ty: $atomic:ty),*) => {$(
        impl Exchangeable for $type {
            unsafe fn exchange(self, place: *mut u8, new: Self) -> Self {
                // SAFETY: the caller's promise.
                let place = unsafe { <$atomic>::from_ptr(place.cast()) };
                place.compare_exchange(self, new, SeqCst, SeqCst).unwrap_or_else(|found| found)
            }
        }
    )*};
}

exchangeable!(i32: AtomicI32, u32: AtomicU32, i64: AtomicI64);

impl Exchangeable for Option<Object<'_>> {
    unsafe fn exchange(self, place: *mut u8, new: Self) -> Self {
        // SAFETY: the caller's promise.
        let found = unsafe { Raw::of(self).0.exchange(place, Raw::of(new).0) };
        Raw::mark_card(place.cast());
        Object::push(Raw(found))
    }
}

#[unsafe(no_mangle)]
extern "C" fn jaot_copy_memory(source: Address, from: i64, destination: Address, to: i64, size: usize) -> u32 {
    // SAFETY: Java code has called, so no scope is within reach.
    unsafe { Env::current() }.scope(|env| {
        // SAFETY: the caller of `Unsafe` answers for the places.
        let place = |base, offset| unsafe { Offset::new(env, offset) }.of(Object::from_raw(env, Raw::at(base)));
        place(destination, to).copy_from(place(source, from), size).is_some().into()
    })
}
