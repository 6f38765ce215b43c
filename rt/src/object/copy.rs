//! The part of `System.arraycopy` that copies.

use jaot_abi::memory::Address;
use jaot_abi::object::size_shift;
use jaot_abi::record::Shape;
use jaot_classfile::Storage;

use super::{Object, Raw};

/// Copies up to where that would throw, and tells whether that was all.
#[inline]
pub fn copy_elements(source: Object, from: i32, destination: Object, to: i32, length: i32) -> bool {
    try_copy(source.now(), from, destination.now(), to, length)
}

/// Copies unless that would throw.
#[inline(always)]
fn try_copy(source: Raw, from: i32, destination: Raw, to: i32, length: i32) -> bool {
    if source.is_null() || destination.is_null() || (from | to | length) < 0 {
        return false;
    }
    let (record, from, to, length) = (source.record(), from as usize, to as usize, length as usize);
    let fits = record.shape == Shape::Array
        && destination.record().shape == Shape::Array
        && from + length <= source.length()
        && to + length <= destination.length();
    if fits && !record.is_assignable_to(destination.record()) {
        return copy_checked(source, from, destination, to, length);
    }
    if fits {
        let shift = size_shift(record.element);
        let (target, size) = (destination.element::<u8>(to << shift), length << shift);
        // SAFETY: both ranges are within arrays of the same elements.
        unsafe {
            target.copy_from(source.element(from << shift), size);
            if record.element == Storage::Reference && size != 0 {
                jaot_gc::write_barrier_range(target.addr()..target.addr() + size);
            }
        }
    }
    fits
}

/// Copies between different arrays of references, up to an element that does not fit. The ranges are in bounds.
#[inline(never)]
fn copy_checked(source: Raw, from: usize, destination: Raw, to: usize, length: usize) -> bool {
    let copy = |offset| {
        // SAFETY: both arrays hold references, and have these elements.
        unsafe {
            let element = source.element::<Raw>(from + offset).read_volatile();
            let fits = element.is_null() || destination.record().can_hold(element.record());
            fits.then(|| element.store_in(destination.element(to + offset))).is_some()
        }
    };
    source.record().component != 0 && destination.record().component != 0 && (0..length).all(copy)
}

#[unsafe(no_mangle)]
extern "C" fn jaot_array_copy(source: Address, from: i32, destination: Address, to: i32, length: i32) -> u32 {
    try_copy(Raw::at(source), from, Raw::at(destination), to, length).into()
}
