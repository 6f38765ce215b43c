//! Starts from the snapshot, as the compiler [laid it out](jaot_abi::image::Boot).

use jaot_abi::image::{BootModule, MirrorUse};
use jaot_classfile::Storage;

use crate::class::{Class, Loader, modules};
use crate::object::{Object, Record, RootSlot};
use crate::program::{image, run};
use crate::{Env, Result, class, field, heap, natives};

/// Supplies what the snapshot leaves to each run, before any Java code runs.
pub fn complete(env: &Env) -> Result<()> {
    let boot = image::boot();
    if !run::has_boot_layer() {
        field!("jdk/internal/module/ArchivedBootLayer", "archivedBootLayer").set_static(env, None::<Object>)?;
        field!("jdk/internal/loader/ArchivedClassLoaders", "archivedClassLoaders").set_static(env, None::<Object>)?;
    } else {
        let rows = image::items::<BootModule>(boot.modules).iter();
        modules::restore(rows.map(|row| (image::text(row.name), Loader::at(row.loader), RootSlot(row.slot))));
    }
    for wanted in image::items::<MirrorUse>(boot.mirrors) {
        let name = image::text(wanted.name);
        let mut primitives = Storage::PRIMITIVES.map(Some).into_iter().chain([None]);
        let primitive = primitives.find(|storage| storage.map_or("void", Storage::keyword) == name);
        let mirror = primitive.map_or_else(|| class::required(name), Class::primitive).mirror(env)?;
        heap::snapshot::place_mirror(wanted, mirror);
    }
    heap::snapshot::set_processor_count(natives::available_processors(env));
    Ok(())
}

/// Initialises the classes that have instances in the snapshot but are not initialised in it.
pub fn initialize_classes(env: &Env) -> Result<()> {
    image::items::<u32>(image::boot().instantiated).iter().try_for_each(|&it| Record::at(it).class().initialize(env))
}
