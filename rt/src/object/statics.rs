//! The two arrays that hold every class's static fields: root slots for references, and values for the rest.

use std::cell::UnsafeCell;
use std::ops::Range;
use std::ptr::slice_from_raw_parts_mut;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicU8, AtomicUsize};

use jaot_abi::calls::{INITIALIZED_FLAG, ROOT_SLOTS_CAPACITY, STATIC_VALUES_CAPACITY};

use super::{Raw, Space};

#[repr(C, align(64))]
struct Area<const SIZE: usize>(UnsafeCell<[u8; SIZE]>);

// SAFETY: the contents are only reached through raw pointers, under Java's memory model.
unsafe impl<const SIZE: usize> Sync for Area<SIZE> {}

#[unsafe(export_name = "jaot_root_slots")]
static ROOT_SLOTS: Area<ROOT_SLOTS_CAPACITY> = Area(UnsafeCell::new([0; _]));
#[unsafe(export_name = "jaot_static_values")]
static VALUES: Area<STATIC_VALUES_CAPACITY> = Area(UnsafeCell::new([0; _]));

#[inline(always)]
pub fn reference_at(offset: u32) -> *mut Raw {
    ROOT_SLOTS.0.get().cast::<Raw>().wrapping_byte_add(offset as usize)
}

#[inline(always)]
pub fn value_at(offset: u32) -> *mut u8 {
    VALUES.0.get().cast::<u8>().wrapping_add(offset as usize)
}

#[inline(always)]
fn flag(values: u32) -> &'static AtomicU8 {
    // SAFETY: a class's static values start with its flag.
    unsafe { AtomicU8::from_ptr(value_at(values + INITIALIZED_FLAG.start)) }
}

/// Whether the class whose static values start at this offset is initialised.
#[inline(always)]
pub fn is_flag_set(values: u32) -> bool {
    flag(values).load(Acquire) != 0
}

pub fn set_flag(values: u32) {
    flag(values).store(1, Release);
}

/// The root slots of what is permanent, and those of mortal classes.
pub fn roots() -> [*mut [u32]; 2] {
    let slots =
        |used: Range<u32>| slice_from_raw_parts_mut(reference_at(used.start).cast(), used.len() / size_of::<Raw>());
    Space::RootSlots.used().map(slots)
}

/// An aligned word of the static values.
pub fn word_at(offset: u32) -> &'static AtomicUsize {
    assert!((offset as usize) < STATIC_VALUES_CAPACITY && (offset as usize).is_multiple_of(size_of::<usize>()));
    // SAFETY: the word is in the array, whose bytes are plain data.
    unsafe { AtomicUsize::from_ptr(value_at(offset).cast()) }
}

pub fn read_values(offset: u32, size: u32) -> Vec<u8> {
    assert!(offset as usize + size as usize <= STATIC_VALUES_CAPACITY);
    // SAFETY: as in `word_at`.
    unsafe { std::slice::from_raw_parts(value_at(offset), size as usize) }.to_vec()
}
