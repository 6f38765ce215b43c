//! The two arrays that hold every class's static fields: root slots for references, and values for the rest.

use std::cell::UnsafeCell;
use std::ops::Range;
use std::ptr::slice_from_raw_parts_mut;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Release};

use jaot_abi::calls::{INITIALIZED_FLAG, ROOT_SLOTS_CAPACITY, STATIC_VALUES_CAPACITY};
use jaot_classfile::Storage;

use super::{Raw, Space};
use crate::class::{Class, Field};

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

impl Class {
    /// Where the static field with this storage and [offset](jaot_abi::linking::Field::offset) is.
    pub fn static_address(self, storage: Storage, offset: u32) -> *mut u8 {
        match storage {
            Storage::Reference => reference_at(self.record().static_references + offset).cast(),
            _ => value_at(self.record().static_values + offset),
        }
    }
}

/// A field's offset as `Unsafe` takes it. That of a static field is [its address](jaot_abi::memory::MIN_STATIC_OFFSET).
pub fn unsafe_offset(field: Field) -> i64 {
    if field.info().is_static() {
        field.class.static_address(field.info().field_type().storage(), field.offset()).expose_provenance() as i64
    } else {
        field.offset().into()
    }
}
