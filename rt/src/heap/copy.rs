//! `System.arraycopy`.

use jaot_abi::memory::Address;
use jaot_abi::object::size_shift;
use jaot_abi::record::Shape;
use jaot_classfile::Storage;

use crate::class::Class;
use crate::object::{Object, Raw};
use crate::{Env, Result};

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

pub fn array_copy(env: &Env, source: Object, from: i32, destination: Object, to: i32, length: i32) -> Result<()> {
    if try_copy(source.raw(), from, destination.raw(), to, length) {
        return Ok(());
    }
    let store_error = |fault: String| Err(env.throw("java/lang/ArrayStoreException", format!("arraycopy: {fault}")));
    let (Some(held), Some(wanted)) = (source.class().component(), destination.class().component()) else {
        let (role, class) =
            if source.class().is_array() { ("destination", destination.class()) } else { ("source", source.class()) };
        return store_error(format!("{role} type {class} is not an array"));
    };
    let sort = |component: Class| if component.is_primitive() { component.name() } else { "object array" };
    if sort(held) != sort(wanted) {
        return store_error(format!("type mismatch: can not copy {}[] into {}[]", sort(held), sort(wanted)));
    }

    let ends = [("source", from, source.raw().length()), ("destination", to, destination.raw().length())];
    let bounds = |what, index: i64, size| format!("{what} index {index} out of bounds for {}[{size}]", sort(held));
    let negative =
        ends.iter().find(|end| end.1 < 0).map(|&(role, index, size)| bounds(role.to_owned(), index.into(), size));
    let beyond = || {
        let mut lasts = ends.iter().map(|&(role, index, size)| (role, i64::from(index) + i64::from(length), size));
        lasts
            .find(|&(_, last, size)| last > size as i64)
            .map(|(role, last, size)| bounds(format!("last {role}"), last, size))
    };
    if let Some(fault) =
        negative.or_else(|| (length < 0).then(|| format!("length {length} is negative"))).or_else(beyond)
    {
        return Err(env.throw("java/lang/ArrayIndexOutOfBoundsException", format!("arraycopy: {fault}")));
    }

    if wanted.is_assignable_to(held) {
        store_error(format!(
            "element type mismatch: can not cast one of the elements of {held}[] to the type of the destination array, {wanted}"
        ))
    } else {
        store_error(format!("type mismatch: can not copy {held}[] into {wanted}[]"))
    }
}
