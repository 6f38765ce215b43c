//! Starts from the snapshot, as the compiler [laid it out](jaot_abi::image::Boot).

use jaot_abi::image::MirrorUse;
use jaot_abi::linking::Class as _;
use jaot_abi::snapshot::{MODULE_ADJUSTMENTS, MODULE_BOOTSTRAP};
use jaot_classfile::Storage;

use crate::class::{Class, MethodExt, modules};
use crate::object::{Object, Record, Value};
use crate::program::{image, options, run};
use crate::{Env, Result, class, fatal, field, heap, method, natives};

/// Supplies what the snapshot leaves to each run, before any Java code runs.
pub fn complete(env: &Env) -> Result<()> {
    let boot = image::boot();
    if !run::has_boot_layer() {
        field!("jdk/internal/module/ArchivedBootLayer", "archivedBootLayer").set_static(env, None::<Object>)?;
        field!("jdk/internal/loader/ArchivedClassLoaders", "archivedClassLoaders").set_static(env, None::<Object>)?;
    } else {
        modules::restore();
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

/// Does to the snapshot's boot layer what the JDK does to one that it has just resolved, and that no snapshot can hold.
pub fn adjust_modules(env: &Env) -> Result<()> {
    if !run::has_boot_layer() {
        return Ok(());
    }
    let layer: Option<Object> = field!("java/lang/System", "bootLayer").get_static(env)?;
    let layer = layer.expect("the second phase of the boot has set it");
    if options::code::was_built_with_graph() {
        for module in modules::application_modules(env).into_iter().map(|(_, module)| module) {
            let descriptor: Object = module.get_present(field!("java/lang/Module", "descriptor"));
            if descriptor.get(field!("java/lang/module/ModuleDescriptor", "automatic")) {
                method!("java/lang/Module", "implAddReadsAllUnnamed", "()V").call::<()>(env, (module,))?;
            }
        }
        let configuration: Option<Object> = layer.get(field!("java/lang/ModuleLayer", "cf"));
        let warn = method!(MODULE_BOOTSTRAP, "checkIncubatingStatus", "(Ljava/lang/module/Configuration;)V");
        warn.call::<()>(env, (configuration,))?;
    }
    for name in MODULE_ADJUSTMENTS.into_iter().filter(|_| options::get().code.adjusts_modules()) {
        let adjust = class!(MODULE_BOOTSTRAP).declared_method(name, "(Ljava/lang/ModuleLayer;)V");
        adjust
            .unwrap_or_else(|| fatal(format!("the JDK has no method {MODULE_BOOTSTRAP}.{name}")))
            .invoke(env, &[Value::Reference(Some(layer))])?;
    }
    Ok(())
}
