//! Which module each class is in. What a module reads and exports is left to its `java.lang.Module`.

use std::sync::{OnceLock, RwLock};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Class, JavaString, Loader};
use crate::heap::Owner;
use crate::object::{Object, RootSlot};
use crate::program::embedded::library::module_of_package;
use crate::{Env, field};

const BASE: &str = "java.base";

/// The JDK's modules in the boot layer, by name. The carried library knows their packages.
static LIBRARY: RwLock<FxHashMap<&str, (Loader, RootSlot)>> = RwLock::new(FxHashMap::with_hasher(FxBuildHasher));
static BOOT_UNNAMED: OnceLock<RootSlot> = OnceLock::new();

/// The loader of a package of the JDK, if its module is in the boot layer.
pub fn library_loader(package: &str) -> Option<Loader> {
    match module_of_package(package)? {
        BASE => Some(Loader::BOOT),
        module => LIBRARY.read().unwrap().get(module).map(|&(loader, _)| loader),
    }
}

/// Records a named module. Its packages are in internal form.
pub fn define(env: &Env, module: Object, packages: impl Iterator<Item = String>) {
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
        }
        _ => loader.0.packages.write().unwrap().extend(packages.into_iter().map(|package| (package, slot))),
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

/// Takes over the [`library_modules`] of the boot snapshot.
pub fn restore(modules: impl Iterator<Item = (&'static str, Loader, RootSlot)>) {
    LIBRARY.write().unwrap().extend(modules.map(|(name, loader, slot)| (name, (loader, slot))));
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
