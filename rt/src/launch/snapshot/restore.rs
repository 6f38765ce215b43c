//! Starts from the snapshot, as the compiler [laid it out](jaot_abi::image::Boot).

use jaot_abi::image::{BootModule, MirrorUse, StaticData};
use jaot_abi::memory::HEAP;
use jaot_classfile::Storage;

use crate::class::{Class, Loader, modules};
use crate::object::{Object, Raw, Record, RootSlot, statics};
use crate::program::{image, options};
use crate::{Env, Result, class, fatal, field, heap, os};

/// Whether the executable has one. An interpreted one does not.
pub fn is_present() -> bool {
    image::boot().heap.length != 0
}

/// Whether this run can use the snapshot's module graph.
pub fn has_boot_layer() -> bool {
    is_present() && !options::get().changes_modules()
}

/// Puts the objects and the static fields in place. The heap is still empty.
pub fn map(env: &Env) {
    let boot = image::boot();
    let size = boot.heap.length as usize;
    // SAFETY: the objects have their pages to themselves, and were laid out for the start of the heap.
    unsafe {
        heap::lock(env).adopt(size).unwrap_or_else(|error| fatal(error));
        let moved = os::move_pages(boot.heap.address as usize, size.next_multiple_of(os::PAGE_SIZE), HEAP.start);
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

/// Supplies what the snapshot leaves to each run, before any Java code runs.
pub fn complete(env: &Env) -> Result<()> {
    let boot = image::boot();
    if !has_boot_layer() {
        field!("jdk/internal/module/ArchivedBootLayer", "archivedBootLayer").set_static(env, None::<Object>)?;
        field!("jdk/internal/loader/ArchivedClassLoaders", "archivedClassLoaders").set_static(env, None::<Object>)?;
    } else {
        let rows = image::items::<BootModule>(boot.modules).iter();
        modules::restore(rows.map(|row| (image::text(row.name), Loader::at(row.loader), RootSlot(row.slot))));
    }
    for &MirrorUse { place, name } in image::items(boot.mirrors) {
        let name = image::text(name);
        let mut primitives = Storage::PRIMITIVES.map(Some).into_iter().chain([None]);
        let primitive = primitives.find(|storage| storage.map_or("void", Storage::keyword) == name);
        let mirror = primitive.map_or_else(|| class::required(name), Class::primitive).mirror(env)?;
        let slot = if HEAP.contains(&(place as usize)) { place as *mut Raw } else { statics::reference_at(place) };
        // SAFETY: the place is a reference field, which has not moved: these few objects cannot fill the nursery.
        unsafe { mirror.raw().store_in(slot) };
    }
    let processors = statics::value_at(boot.processor_count).cast::<i32>();
    // SAFETY: the offset is that of an `int` field.
    unsafe { processors.write(crate::natives::available_processors(env)) };
    Ok(())
}

/// Initialises the classes that have instances in the snapshot but are not initialised in it.
pub fn initialize_classes(env: &Env) -> Result<()> {
    image::items::<u32>(image::boot().instantiated).iter().try_for_each(|&it| Record::at(it).class().initialize(env))
}
