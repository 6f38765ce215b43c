//! `ClassLoader`, `Module` and `jdk.internal.loader`.

use std::collections::BTreeSet;

use jaot_abi::package::JAR_FOLDER;

use crate::class::{Class, Definition, FromJava, Hidden, JavaString, Loader, boot_class_path, modules};
use crate::object::{Array, ByteArray, Object, ObjectArray};
use crate::os::lent::Lent;
use crate::program::{embedded, options};
use crate::{Env, Result, class, field, natives};

/// Flags of `defineClass0`.
const NESTMATE: i32 = 1;
const HIDDEN: i32 = 2;
const STRONG: i32 = 4;

natives! {
    "java/lang/ClassLoader" {
        "defineClass0" => define_for_lookup,
        "defineClass1" => define_from_source,
        "defineClass2" => define_from_buffer,
        "findBootstrapClass" => find_in_boot_loader,
        "findLoadedClass0" => |env: &Env, this: Object, name: Option<String>| find_loaded(env, Loader::of(Some(this)), name),
        "retrieveDirectives" => assertion_directives,
    }
    "java/lang/Module" {
        "defineModule0" => define_module,
        // Access checks ask the `Module` itself.
        "addReads0" => |_: &Env| (),
        "addExports0" => |_: &Env| (),
        "addExportsToAll0" => |_: &Env| (),
        "addExportsToAllUnnamed0" => |_: &Env| (),
    }
    "jdk/internal/loader/BootLoader" {
        "setBootLoaderUnnamedModule0" => |_: &Env, module: Object| modules::set_boot_unnamed(module),
        "getSystemPackageLocation" => system_package_location,
        "getSystemPackageNames" => system_package_names,
    }
}

fn internal(name: Option<String>) -> Option<String> {
    name.map(|name| name.replace('.', "/"))
}

fn find_loaded(env: &Env, loader: Loader, name: Option<String>) -> Result<Option<Class>> {
    internal(name).map_or(Ok(None), |name| loader.find_carried(env, &name))
}

fn find_in_boot_loader(env: &Env, name: Option<String>) -> Result<Option<Class>> {
    internal(name).filter(|name| !name.starts_with('[')).map_or(Ok(None), |name| Loader::BOOT.find(env, &name))
}

fn bytes_of(env: &Env, array: ByteArray, offset: i32, length: i32) -> Result<Vec<u8>> {
    let range = array.range(env, offset, length)?;
    Ok(array.with_slice(|bytes| bytes[range].to_vec()))
}

pub fn define_class(
    env: &Env,
    loader: Option<Object>,
    name: Option<String>,
    array: ByteArray,
    offset: i32,
    length: i32,
    protection_domain: Option<Object>,
) -> Result<Class> {
    let bytes = bytes_of(env, array, offset, length)?;
    Loader::of(loader)
        .define(env, Definition { name: internal(name).as_deref(), bytes, protection_domain, hidden: None })
}

#[expect(clippy::too_many_arguments, reason = "they are the native's")]
fn define_from_source(
    env: &Env,
    loader: Option<Object>,
    name: Option<String>,
    array: ByteArray,
    offset: i32,
    length: i32,
    protection_domain: Option<Object>,
    source: Option<String>,
) -> Result<Class> {
    let class = define_class(env, loader, name, array, offset, length, protection_domain)?;
    // Any source that a loader names comes from a protection domain.
    if protection_domain.is_none() && source.as_deref() == Some("__dynamic_proxy__") {
        class::proxy::plan_methods(env, class)?;
    }
    Ok(class)
}

fn define_from_buffer(
    env: &Env,
    loader: Option<Object>,
    name: Option<String>,
    buffer: Object,
    offset: i32,
    length: i32,
    protection_domain: Option<Object>,
) -> Result<Class> {
    // The JDK passes a direct buffer's position and what remains after it.
    let start = Lent::from_java(env, buffer.get_value(field!("java/nio/Buffer", "address")))?;
    let bytes = start.offset(offset).bytes(length).to_vec();
    Loader::of(loader)
        .define(env, Definition { name: internal(name).as_deref(), bytes, protection_domain, hidden: None })
}

#[expect(clippy::too_many_arguments, reason = "the JDK chose them")]
fn define_for_lookup(
    env: &Env,
    loader: Option<Object>,
    lookup: Class,
    name: Option<String>,
    array: ByteArray,
    offset: i32,
    length: i32,
    protection_domain: Option<Object>,
    initialize: bool,
    flags: i32,
    class_data: Option<Object>,
) -> Result<Class> {
    let hidden = (flags & HIDDEN != 0).then(|| Hidden {
        nestmate: (flags & NESTMATE != 0).then_some(lookup),
        class_data,
        is_strong: flags & STRONG != 0,
    });
    let (name, bytes) = (internal(name), bytes_of(env, array, offset, length)?);
    let class =
        Loader::of(loader).define(env, Definition { name: name.as_deref(), bytes, protection_domain, hidden })?;
    if initialize { class.initialize(env) } else { class.link(env) }?;
    Ok(class)
}

fn assertion_directives(env: &Env) -> Result<Object<'_>> {
    const DIRECTIVES: &str = "java/lang/AssertionStatusDirectives";
    let (assertions, directives) = (&options::get().assertions, env.new_object(class!(DIRECTIVES))?);
    for (list, names, settings) in [
        (&assertions.classes, field!(DIRECTIVES, "classes"), field!(DIRECTIVES, "classEnabled")),
        (&assertions.packages, field!(DIRECTIVES, "packages"), field!(DIRECTIVES, "packageEnabled")),
    ] {
        directives
            .set(names, Some(ObjectArray::collect(env, class!("java/lang/String"), list.iter().map(|it| &*it.0))?));
        directives.set(settings, Some(Array::from_slice(env, &list.iter().map(|it| it.1).collect::<Vec<_>>())?));
    }
    directives.set(field!(DIRECTIVES, "deflt"), assertions.by_default);
    Ok(directives)
}

fn define_module(
    env: &Env,
    module: Object,
    _is_open: bool,
    _version: Option<Object>,
    location: Option<String>,
    packages: Option<ObjectArray>,
) -> Result<()> {
    let packages = packages.into_iter().flat_map(ObjectArray::iter).flatten();
    let packages = packages.map(|name| name.cast::<JavaString>().to_string().replace('.', "/"));
    let is_carried = |location: &str| location.starts_with("jrt:") || location.contains(JAR_FOLDER);
    match modules::define(env, module, packages) {
        Some(library) if !location.as_deref().is_none_or(is_carried) => {
            let cure = "give --upgrade-module-path to `jaot build`";
            Err(env.throw(
                "java/lang/LayerInstantiationException",
                format!("{library} is compiled into this executable: {cure}"),
            ))
        }
        _ => Ok(()),
    }
}

/// Those with a location. The package of a class that was defined at run time, such as a proxy, has none.
fn system_package_names(env: &Env) -> Result<ObjectArray<'_>> {
    let mut packages: BTreeSet<_> = Loader::BOOT.library_classes().map(Class::package).collect();
    packages.retain(|package| modules::library_loader(package) == Some(Loader::BOOT));
    ObjectArray::collect(env, class!("java/lang/String"), packages)
}

fn system_package_location(_: &Env, package: String) -> Option<String> {
    let Some(module) = embedded::library::module_of_package(&package) else {
        return boot_class_path::location_of(&package);
    };
    (modules::library_loader(&package)? == Loader::BOOT).then(|| format!("jrt:/{module}"))
}
