//! The memory of the [boot snapshot](jaot_abi::snapshot): putting it in place, and reading objects for a new one.

use jaot_abi::image::{MirrorUse, StaticData};
use jaot_abi::memory::HEAP;

use crate::object::{Object, Raw, statics};
use crate::program::image;
use crate::{Env, fatal, os};

/// Puts the objects and the static fields in place. The heap is still empty.
pub fn map(env: &Env) {
    let boot = image::boot();
    let size = boot.heap.length as usize;
    // SAFETY: the objects have their pages to themselves, and were laid out for the start of the heap.
    unsafe {
        super::lock(env).adopt(size).unwrap_or_else(|error| fatal(error));
        let moved = os::move_pages(boot.heap.address as usize, size.next_multiple_of(os::LARGEST_PAGE), HEAP.start);
        moved.unwrap_or_else(|error| fatal(format!("cannot map the heap's first objects: {error}")));
    }
    for (slice, start) in
        [(boot.root_slots, statics::reference_at(0).cast::<u8>()), (boot.static_values, statics::value_at(0))]
    {
        for &StaticData { offset, bytes } in image::items(slice) {
            let bytes = image::items::<u8>(bytes);
            // SAFETY: the compiler set these bytes aside, and nothing has run yet.
            unsafe { start.add(offset as usize).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        }
    }
}

/// Stores a mirror where the snapshot wants it. Nothing has been collected yet.
pub fn place_mirror(wanted: &'static MirrorUse, mirror: Object) {
    let place = wanted.place;
    let slot = if HEAP.contains(&(place as usize)) { place as *mut Raw } else { statics::reference_at(place) };
    // SAFETY: the place is a reference field, which has not moved: these few objects cannot fill the nursery.
    unsafe { mirror.raw().store_in(slot) };
}

pub fn set_processor_count(count: i32) {
    // SAFETY: the offset is that of an `int` field.
    unsafe { statics::value_at(image::boot().processor_count).cast::<i32>().write(count) };
}

/// A copy of all of an object's bytes.
pub fn bytes_of(object: Object) -> Vec<u8> {
    // SAFETY: that is the object's size.
    unsafe { std::slice::from_raw_parts(object.raw().field(0), size_of_object(object)) }.to_vec()
}

pub fn size_of_object(object: Object) -> usize {
    // SAFETY: a handle's object is whole.
    unsafe { jaot_gc::object_size(object.address()) }
}
