//! Which module each class is in. What a module reads and exports is left to its `java.lang.Module`.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock, RwLock};

use jaot_abi::image::BootModule;
use jaot_abi::package::split_list;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Class, JavaString, Loader};
use crate::heap::Owner;
use crate::object::{Object, RootSlot};
use crate::program::embedded::library::module_of_package;
use crate::program::image;
use crate::{Env, field};

const BASE: &str = "java.base";

/// The JDK's modules in the boot layer, by name. The carried library knows their packages.
static LIBRARY: RwLock<FxHashMap<&str, (Loader, RootSlot)>> = RwLock::new(FxHashMap::with_hasher(FxBuildHasher));
/// The boot layer's other modules, by name.
static APPLICATION: RwLock<BTreeMap<String, RootSlot>> = RwLock::new(BTreeMap::new());
static BOOT_UNNAMED: OnceLock<RootSlot> = OnceLock::new();

/// The loader of a package of the JDK, if its module is in the boot layer.
pub fn library_loader(package: &str) -> Option<Loader> {
    match module_of_package(package)? {
        BASE => Some(Loader::BOOT),
        module => LIBRARY.read().unwrap().get(module).map(|&(loader, _)| loader),
    }
}

/// Records a named module, whose packages are in internal form. If it is one of the JDK's, this gives its name.
pub fn define(env: &Env, module: Object, packages: impl Iterator<Item = String>) -> Option<&'static str> {
    let loader = Loader::of(module.get(field!("java/lang/Module", "loader")));
    let (name, slot) = (name_of(module), loader.owner().root(Some(module)));
    let packages: Vec<_> = packages.collect();
    // A package that has only resources is unknown to the library.
    match packages.iter().find_map(|package| module_of_package(package)) {
        Some(library) if loader.is_built_in() && name.as_deref() == Some(library) => {
            LIBRARY.write().unwrap().insert(library, (loader, slot));
            if library == BASE {
                super::mirror::adopt_early_mirrors(env, module);
            }
            Some(library)
        }
        _ => {
            loader.0.packages.write().unwrap().extend(packages.into_iter().map(|package| (package, slot)));
            // Later ones are for proxies, and those have no layer.
            if loader == Loader::APPLICATION
                && module.get::<Option<Object>>(field!("java/lang/Module", "layer")).is_some()
            {
                APPLICATION.write().unwrap().extend(name.map(|name| (name, slot)));
            }
            None
        }
    }
}

/// The boot layer's modules that are not the JDK's, in order of name.
pub fn application_modules(env: &Env) -> Vec<(String, Object<'_>)> {
    APPLICATION.read().unwrap().iter().filter_map(|(name, slot)| Some((name.clone(), slot.get(env)?))).collect()
}

/// Those of one of these, in order.
pub fn packages_of(module: &str) -> Vec<String> {
    let (slot, packages) = (APPLICATION.read().unwrap()[module], Loader::APPLICATION.0.packages.read().unwrap());
    let mut own: Vec<_> = packages.iter().filter(|it| it.1.0 == slot.0).map(|it| it.0.clone()).collect();
    own.sort_unstable();
    own
}

fn built_modules() -> impl Iterator<Item = (&'static BootModule, impl Iterator<Item = &'static str>)> {
    let rows = image::items::<BootModule>(image::boot().modules).iter();
    rows.map(|row| (row, split_list(image::items(row.packages)).into_iter().flatten()))
}

/// Whether a package of the application is in the module that the build saw it in, or in none as it was then.
pub fn is_as_built(package: &str) -> bool {
    static BUILT: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
        built_modules().flat_map(|(row, packages)| packages.map(|it| (it, image::text(row.name)))).collect()
    });
    let actual = Loader::APPLICATION.0.packages.read().unwrap().get(package).map(|slot| slot.0);
    match BUILT.get(package) {
        Some(&module) => actual.is_some() && actual == APPLICATION.read().unwrap().get(module).map(|slot| slot.0),
        None => actual.is_none(),
    }
}

/// The JDK's modules in the boot layer, in order of name.
pub fn library_modules(env: &Env) -> Vec<(&'static str, Loader, Object<'_>)> {
    let library = LIBRARY.read().unwrap();
    let mut modules: Vec<_> =
        library.iter().filter_map(|(&name, &(loader, slot))| Some((name, loader, slot.get(env)?))).collect();
    modules.sort_unstable_by_key(|&(name, ..)| name);
    modules
}

/// Takes over the modules of the boot snapshot.
pub fn restore() {
    let (mut library, mut application) = (LIBRARY.write().unwrap(), APPLICATION.write().unwrap());
    for (row, packages) in built_modules() {
        let (name, loader, slot) = (image::text(row.name), Loader::at(row.loader), RootSlot(row.slot));
        if row.is_library != 0 {
            library.insert(name, (loader, slot));
        } else {
            application.insert(name.into(), slot);
            loader.0.packages.write().unwrap().extend(packages.map(|package| (package.into(), slot)));
        }
    }
}

/// Whether a class that is not the JDK's is in a named module.
pub fn is_in_named_module(class: Class) -> bool {
    class.loader().0.packages.read().unwrap().contains_key(class.package())
}

pub fn set_boot_unnamed(module: Object) {
    BOOT_UNNAMED.get_or_init(|| Owner::PERMANENT.root(Some(module)));
}

pub(super) fn is_in_base(package: &str) -> bool {
    module_of_package(package) == Some(BASE)
}

pub(super) fn name_of(module: Object) -> Option<String> {
    module.get::<Option<JavaString>>(field!("java/lang/Module", "name")).map(|name| name.to_string())
}

impl Class {
    /// `None` only early in boot, before there are modules.
    pub fn module(self, env: &Env) -> Option<Object<'_>> {
        let (loader, package) = (self.loader(), self.package());
        let library = if self.element().is_primitive() { Some(BASE) } else { module_of_package(package) };
        if let Some(name) = library.filter(|_| loader.is_built_in()) {
            match LIBRARY.read().unwrap().get(name) {
                Some(&(owner, module)) if owner == loader => return module.get(env),
                None if name == BASE => return None,
                _ => {}
            }
        }
        let named = loader.0.packages.read().unwrap().get(package).copied();
        match (named, loader.object(env)) {
            (Some(module), _) => module.get(env),
            (None, Some(object)) => object.get(field!("java/lang/ClassLoader", "unnamedModule")),
            (None, None) => BOOT_UNNAMED.get()?.get(env),
        }
    }

    fn place(self, env: &Env) -> String {
        let module = match self.module(env).map(name_of) {
            Some(None) => "unnamed module".to_owned(),
            name => format!("module {}", name.flatten().as_deref().unwrap_or(BASE)),
        };
        format!("{module} of loader {}", self.loader().describe(env))
    }
}

/// Says where a class is, as HotSpot's messages do.
pub fn locate(env: &Env, class: Class) -> String {
    format!("{class} is in {}", class.place(env))
}

pub fn locate_both(env: &Env, one: Class, other: Class) -> String {
    if one.module(env) == other.module(env) {
        format!("{one} and {other} are in {}", other.place(env))
    } else {
        format!("{}; {}", locate(env, one), locate(env, other))
    }
}
