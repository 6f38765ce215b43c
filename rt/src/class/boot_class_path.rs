//! The jars and folders that `-Xbootclasspath/a` and agents add to the boot loader's search. The JDK's own
//! `URLClassPath` reads them.

use std::sync::{OnceLock, RwLock};

use jaot_classfile::package_of;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Class, Definition, Loader, modules};
use crate::heap::Owner;
use crate::object::{Object, RootSlot};
use crate::{Env, Result, field, method};

const CLASS_PATH: &str = "jdk/internal/loader/URLClassPath";
const RESOURCE: &str = "jdk/internal/loader/Resource";

static PATH: OnceLock<RootSlot> = OnceLock::new();
/// The file that each package's first class came from.
static PACKAGES: RwLock<FxHashMap<String, String>> = RwLock::new(FxHashMap::with_hasher(FxBuildHasher));

pub fn append(env: &Env, path: &str) -> Result<()> {
    let empty = empty_list(env)?;
    add(env, PATH.get_or_init(|| Owner::PERMANENT.root(Some(empty))).get(env), path)
}

/// The JDK has a list of its own for the boot loader's resources, which it fills only from the command line.
pub fn show_resources(env: &Env, path: &str) -> Result<()> {
    let loader: Option<Object> = field!("jdk/internal/loader/ClassLoaders", "BOOT_LOADER").get_static(env)?;
    let (loader, list) = (loader.expect("the JDK has booted"), field!("jdk/internal/loader/BuiltinClassLoader", "ucp"));
    if loader.get::<Option<Object>>(list).is_none() {
        loader.set(list, Some(empty_list(env)?));
    }
    add(env, loader.get(list), path)
}

fn empty_list(env: &Env) -> Result<Object<'_>> {
    let skips_empty_entries = true;
    method!(CLASS_PATH, "<init>", "(Ljava/lang/String;Z)V").construct(env, ("", skips_empty_entries))
}

fn add(env: &Env, list: Option<Object>, path: &str) -> Result<()> {
    method!(CLASS_PATH, "addFile", "(Ljava/lang/String;)V").call(env, (list, path))
}

/// Defines the class if it is there. None may join a package of the JDK's.
pub fn load(env: &Env, name: &str) -> Result<Option<Class>> {
    let package = package_of(name);
    let Some(list) = PATH.get().filter(|_| modules::library_loader(package).is_none()) else { return Ok(None) };
    let find = method!(CLASS_PATH, "getResource", "(Ljava/lang/String;)Ljdk/internal/loader/Resource;");
    let Some(resource) = find.call::<Option<Object>>(env, (list.get(env), format!("{name}.class")))? else {
        return Ok(None);
    };
    let url: Object = method!(RESOURCE, "getCodeSourceURL", "()Ljava/net/URL;").call(env, (resource,))?;
    let file: String = method!("java/net/URL", "getPath", "()Ljava/lang/String;").call(env, (url,))?;
    let file =
        method!("sun/net/www/ParseUtil", "decode", "(Ljava/lang/String;)Ljava/lang/String;").call(env, (file,))?;
    PACKAGES.write().unwrap().entry(package.into()).or_insert(file);
    let bytes = method!(RESOURCE, "getBytes", "()[B").call(env, (resource,))?;
    let defined =
        Loader::BOOT.define(env, Definition { name: Some(name), bytes, protection_domain: None, hidden: None });
    match (defined, Loader::BOOT.recorded(name)) {
        // Another thread has been quicker.
        (Err(thrown), Some(class)) => {
            env.catch(thrown);
            Ok(Some(class))
        }
        (defined, _) => defined.map(Some),
    }
}

pub fn location_of(package: &str) -> Option<String> {
    PACKAGES.read().unwrap().get(package).cloned()
}
