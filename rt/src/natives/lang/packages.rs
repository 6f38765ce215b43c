//! A class loader's packages. The built-in loaders never saw their carried classes being defined, so the methods that
//! reveal their packages are [replaced](jaot_abi::jdk::REPLACED_METHODS) by ones that catch up first.

use std::sync::LazyLock;

use jaot_abi::image::Origin;
use jaot_classfile::package_of;
use rustc_hash::FxHashMap;

use super::provenance;
use crate::class::{Class, JavaString, Loader, doubt, modules};
use crate::object::{Object, ObjectArray, Record};
use crate::program::image;
use crate::{Env, Result, class, field, method, natives};

natives! {
    "java/lang/ClassLoader" {
        "getDefinedPackage" => defined_package,
        "packages" => packages,
    }
}

/// A compiled class from each package of the class path. Such classes count as loaded from the start, unless they
/// are in doubt.
static CLASS_PATH: LazyLock<FxHashMap<&str, Record>> = LazyLock::new(|| {
    let with_package = |record: Record| {
        let template = record.as_template().filter(|template| template.origin == Origin::ClassPath)?;
        Some((package_of(image::text(template.name)), record))
    };
    Record::templates().filter(|_| !doubt::has_begun()).filter_map(with_package).collect()
});

fn defined_package<'s>(env: &'s Env, this: Object<'s>, name: Option<Object<'s>>) -> Result<Option<Object<'s>>> {
    let name = name.ok_or_else(|| env.throw("java/lang/NullPointerException", "name cannot be null"))?;
    if let Some(package) = known_package(env, this, name)? {
        return Ok(Some(package));
    }
    // The loader itself asks when it is about to define the package.
    let is_defining = || {
        env.frames().nth(1).is_some_and(|frame| frame.method.class.name() == "jdk/internal/loader/BuiltinClassLoader")
    };
    let loader = Loader::of(Some(this));
    if !loader.is_built_in() || is_defining() {
        return Ok(None);
    }
    let wanted = name.cast::<JavaString>().to_string();
    let package = (!wanted.contains('/')).then(|| wanted.replace('.', "/"));
    package.and_then(|it| member_of(loader, &it)).map_or(Ok(None), |class| provenance::package(env, class))
}

fn member_of(loader: Loader, package: &str) -> Option<Class> {
    if modules::library_loader(package) == Some(loader) {
        return loader.library_classes().find(|class| class.package() == package);
    }
    (loader == Loader::APPLICATION).then(|| CLASS_PATH.get(package).map(|record| record.class()))?
}

fn packages<'s>(env: &'s Env, this: Object<'s>) -> Result<Object<'s>> {
    let loader = Loader::of(Some(this));
    if loader.is_built_in() {
        let mut members: FxHashMap<_, _> = loader.library_classes().map(|class| (class.package(), class)).collect();
        if loader == Loader::APPLICATION {
            members.extend(CLASS_PATH.iter().map(|(&package, record)| (package, record.class())));
        }
        for (package, class) in members {
            env.scope_with(this, |env, this| {
                match known_package(env, this, *JavaString::new(env, &package.replace('/', "."))?)? {
                    Some(_) => Ok(()),
                    None => provenance::package(env, class).map(drop),
                }
            })?;
        }
    }
    let names: Object = method!("java/util/Map", "keySet", "()Ljava/util/Set;").call(env, (table(this),))?;
    let names: ObjectArray = method!("java/util/Set", "toArray", "()[Ljava/lang/Object;").call(env, (names,))?;
    let packages = ObjectArray::with_length(env, class!("java/lang/Package"), names.len())?;
    for index in 0..names.len() {
        env.scope_with((this, (names, packages)), |env, (this, (names, packages))| {
            defined_package(env, this, names.get(index)).map(|package| packages.set(index, package))
        })?;
    }
    method!("java/util/Arrays", "stream", "([Ljava/lang/Object;)Ljava/util/stream/Stream;").call(env, (packages,))
}

fn table(loader: Object<'_>) -> Option<Object<'_>> {
    loader.get(field!("java/lang/ClassLoader", "packages"))
}

/// The package of this name, if the loader has noted one.
fn known_package<'s>(env: &'s Env, loader: Object<'s>, name: Object<'s>) -> Result<Option<Object<'s>>> {
    let get = method!("java/util/Map", "get", "(Ljava/lang/Object;)Ljava/lang/Object;");
    let Some(noted) = get.call::<Option<Object>>(env, (table(loader), name))? else { return Ok(None) };
    if noted.is_instance_of(class!("java/lang/Package")) {
        return Ok(Some(noted));
    }
    let module: Option<Object> = noted.get(field!("java/lang/NamedPackage", "module"));
    method!("java/lang/ClassLoader", "definePackage", "(Ljava/lang/String;Ljava/lang/Module;)Ljava/lang/Package;")
        .call(env, (loader, name, module))
}
