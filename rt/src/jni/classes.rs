//! Finding, defining and instantiating classes.

use jaot_abi::linking::Class as _;

use super::marshal::Pointer;
use crate::class::{Class, Definition, Loader};
use crate::object::Object;
use crate::{Env, Result, method};

const LIBRARIES: &str = "jdk/internal/loader/NativeLibraries";

pub fn define(env: &Env, name: Pointer, loader: Option<Object>, bytes: Pointer, length: i32) -> Result<Class> {
    let (name, bytes) = (name.text(), bytes.read(length.max(0) as usize));
    Loader::of(loader).define(env, Definition { name: name.as_deref(), bytes, protection_domain: None, hidden: None })
}

/// Asks the loader of the running native's class, or of the class that is loading a library, or else the system's.
pub fn find(env: &Env, name: Pointer) -> Result<Class> {
    let name = name.text().ok_or_else(|| env.throw("java/lang/NoClassDefFoundError", "No class name given"))?;
    let loader = match env.frames().next().map(|frame| frame.method.class) {
        Some(class) if class.name() == LIBRARIES => {
            // There is none while a library is being unloaded.
            let class: Option<Class> = method!(LIBRARIES, "getFromClass", "()Ljava/lang/Class;").call(env, ())?;
            class.map(Class::loader)
        }
        class => class.map(Class::loader).filter(|&loader| loader != Loader::BOOT),
    };
    let system = method!("java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;");
    let loader = loader.map_or_else(|| system.call(env, ()).map(Loader::of), Ok)?;
    // HotSpot takes a descriptor as well, and libraries have come to rely on that.
    let class = loader.load(env, name.strip_prefix('L').and_then(|it| it.strip_suffix(';')).unwrap_or(&name))?;
    class.initialize(env)?;
    Ok(class)
}

pub fn superclass(_: &Env, class: Class) -> Option<Class> {
    class.superclass().filter(|_| !class.is_interface())
}
