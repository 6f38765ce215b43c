//! Arrays and direct buffers.

use std::ops::Range;

use jaot_abi::object::{ELEMENTS_OFFSET, size_shift};

use super::marshal::Pointer;
use crate::class::Class;
use crate::object::{Object, ObjectArray};
use crate::{Env, Result, class, field, method};

const OUT_OF_BOUNDS: &str = "java/lang/ArrayIndexOutOfBoundsException";

/// Modes of `Release<Type>ArrayElements`.
const COMMIT: i32 = 1;
const ABORT: i32 = 2;

pub fn new(env: &Env, class: Class, length: i32) -> Result<Object<'_>> {
    env.new_array_checked(class.record(), length)
}

pub fn new_of_objects<'s>(
    env: &'s Env,
    length: i32,
    component: Class,
    initial: Option<Object<'s>>,
) -> Result<Object<'s>> {
    component.element().initialize(env)?;
    let array: ObjectArray = new(env, component.array_class(), length)?.cast();
    if initial.is_some() {
        (0..array.len()).for_each(|index| array.set(index, initial));
    }
    Ok(*array)
}

fn check_index(env: &Env, array: ObjectArray, index: i32) -> Result<usize> {
    let checked = usize::try_from(index).ok().filter(|&index| index < array.len());
    checked.ok_or_else(|| env.throw_index_out_of_bounds(index, array.len() as i32))
}

pub fn get_object<'s>(env: &'s Env, array: ObjectArray<'s>, index: i32) -> Result<Option<Object<'s>>> {
    check_index(env, array, index).map(|index| array.get(index))
}

pub fn set_object(env: &Env, array: ObjectArray, index: i32, element: Option<Object>) -> Result<()> {
    let index = check_index(env, array, index)?;
    if let Some(misfit) = element.filter(|it| !array.record().can_hold(it.record())) {
        let (class, inner) = (array.class(), array.class().name().matches('[').count() - 1);
        let place = format!("{}[{index}]{}", class.element(), "[]".repeat(inner));
        let message = format!("type mismatch: can not store {} to {place}", misfit.class());
        return Err(env.throw("java/lang/ArrayStoreException", message));
    }
    array.set(index, element);
    Ok(())
}

fn whole(array: Object) -> Range<usize> {
    0..array.array_length()
}

fn region(env: &Env, array: Object, start: i32, count: i32) -> Result<Range<usize>> {
    let (end, length) = (i64::from(start) + i64::from(count), array.array_length());
    if count < 0 {
        Err(env.throw(OUT_OF_BOUNDS, format!("Length {count} is negative")))
    } else if start < 0 || end > length as i64 {
        Err(env.throw(OUT_OF_BOUNDS, format!("Array region {start}..{end} out of bounds for length {length}")))
    } else {
        Ok(start as usize..end as usize)
    }
}

pub fn read_region(env: &Env, array: Object, start: i32, count: i32, buffer: Pointer) -> Result<()> {
    region(env, array, start, count).map(|part| array.with_bytes(part, |bytes| buffer.write(bytes)))
}

pub fn write_region(env: &Env, array: Object, start: i32, count: i32, buffer: Pointer) -> Result<()> {
    region(env, array, start, count).map(|part| array.with_bytes(part, |bytes| buffer.read_into(bytes)))
}

pub fn copy_elements(env: &Env, array: Object, is_copy: Pointer) -> Result<Pointer> {
    let copy = Pointer::allocate(env, array.array_length() << size_shift(array.record().element), is_copy)?;
    array.with_bytes(whole(array), |bytes| copy.write(bytes));
    Ok(copy)
}

pub fn release_elements(_: &Env, array: Object, copy: Pointer, mode: i32) {
    if mode != ABORT {
        array.with_bytes(whole(array), |bytes| copy.read_into(bytes));
    }
    if mode != COMMIT {
        copy.free();
    }
}

/// `GetPrimitiveArrayCritical`. Collections wait until the elements are given back.
pub fn lend_elements(env: &Env, array: Object, is_copy: Pointer) -> Pointer {
    is_copy.write(&[false]);
    env.begin_critical_region();
    Pointer(array.address() + ELEMENTS_OFFSET as usize)
}

pub fn new_direct_buffer(env: &Env, address: i64, capacity: i64) -> Result<Object<'_>> {
    method!("java/nio/DirectByteBuffer", "<init>", "(JJ)V").construct(env, (address, capacity))
}

fn direct(buffer: Option<Object<'_>>) -> Option<Object<'_>> {
    buffer.filter(|buffer| buffer.is_instance_of(class!("sun/nio/ch/DirectBuffer")))
}

pub fn direct_buffer_address(_: &Env, buffer: Option<Object>) -> i64 {
    direct(buffer).map_or(0, |buffer| buffer.get(field!("java/nio/Buffer", "address")))
}

pub fn direct_buffer_capacity(_: &Env, buffer: Option<Object>) -> i64 {
    direct(buffer).map_or(-1, |buffer| buffer.get::<i32>(field!("java/nio/Buffer", "capacity")).into())
}
