//! The JDK's classes and resources.

use std::sync::LazyLock;

use jaot_abi::package::archive::{Archive, Locator};
use jaot_abi::package::jimage::{self, Jimage};
use jaot_abi::package::{Library, left_out_hash};
use jaot_classfile::package_of;

use crate::program::image;

static LIBRARY: LazyLock<Library> =
    LazyLock::new(|| image::library().and_then(Library::decode).expect("the executable carries a class library"));

/// The class is named in internal form. What this decompresses is never freed.
pub fn class_file(name: &str) -> Option<&'static [u8]> {
    if let Some(bytes) = LIBRARY.boot_classes.get(name) {
        return Some(bytes);
    }
    let (module, image) = (module_of_package(package_of(name))?, Jimage::parse(LIBRARY.jimage)?);
    Some(unpack(image.stored(&image.find_class(module, name)?)?)?.leak())
}

/// A file of a module, by its path in that.
pub fn resource(module: &str, path: &str) -> Option<Vec<u8>> {
    let (image, parts) = (Jimage::parse(LIBRARY.jimage)?, ["/", module, "/", path]);
    let location = image.location(image.location_offset(&parts)?)?;
    (jimage::path(image.name(&location)?) == parts.concat()).then(|| unpack(image.stored(&location)?))?
}

/// The package is named in internal form. Its module may not be carried.
pub fn module_of_package(package: &str) -> Option<&'static str> {
    str::from_utf8(LIBRARY.packages.get(package)?).ok()
}

/// What `lib/modules` holds, for the JDK's own reader.
pub fn jimage() -> &'static [u8] {
    LIBRARY.jimage
}

/// The contents of one of the jimage's files.
pub fn unpack(stored: &[u8]) -> Option<Vec<u8>> {
    super::archives::read(Archive(LIBRARY.archive), Locator(u32::from_le_bytes(stored.try_into().ok()?)))
}

/// If `--closed-world` has left out a class of the JDK or of the class path, what to tell the user.
pub fn left_out(class: &str) -> Option<String> {
    LIBRARY.left_out.binary_search(&left_out_hash(class)).is_ok().then(|| {
        let name = class.replace('/', ".");
        format!("{name} was left out of this executable by --closed-world: build it with --keep '{name}'")
    })
}

pub fn is_closed_world() -> bool {
    !LIBRARY.left_out.is_empty()
}

/// Whether the JDK has a module, be it carried or not.
pub fn is_module(name: &str) -> bool {
    // These two have no packages, and only require others.
    matches!(name, "java.se" | "jdk.crypto.ec")
        || LIBRARY.packages.keys_with_prefix(b"").any(|package| LIBRARY.packages.get(package) == Some(name.as_bytes()))
}

/// Whether the JDK has a module that is not carried.
pub fn lacks_module(name: &str) -> bool {
    !is_carried(name) && is_module(name)
}

pub fn is_carried(module: &str) -> bool {
    super::launch().modules.split(',').any(|carried| carried == module)
}

/// If a class is in a module that is not carried, what to tell the user.
pub fn in_absent_module(class: &str) -> Option<String> {
    let module = module_of_package(package_of(class))?;
    (!is_carried(module)).then(|| format!("{class} (this executable lacks the module {module}: add that to --modules)"))
}
