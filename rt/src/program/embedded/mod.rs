//! What the compiler packed into this executable: the class library, the application's jars and how to launch it.

mod archives;
pub mod files;
pub mod installation;
pub mod library;
pub mod native_libraries;
mod trust;

use std::sync::LazyLock;

use jaot_abi::image::ClassFileSource;
use jaot_abi::package::Application;
use jaot_abi::package::archive::{Archive, Locator};
pub use jaot_abi::package::{JAVA_HOME, Launch};

use super::image;
use crate::os::zlib;

static APPLICATION: LazyLock<Application> = LazyLock::new(|| {
    image::application().and_then(Application::decode).expect("the executable carries an application")
});

pub fn launch() -> &'static Launch<'static> {
    &APPLICATION.launch
}

/// The carried jar that a class file is in.
pub fn jar_of(source: ClassFileSource) -> Option<&'static str> {
    Some(launch().jars[source.jar.checked_sub(1)? as usize])
}

/// The class file of a template that is not the library's. What this decompresses is never freed.
pub fn class_file(source: ClassFileSource) -> Option<&'static [u8]> {
    let ClassFileSource { offset, size, deflated_size, .. } = source;
    let Some(jar) = jar_of(source) else {
        return Some(archives::read(Archive(image::class_files()), Locator(offset))?.leak());
    };
    let data = APPLICATION.files.get(jar)?.get(offset as usize..)?;
    if deflated_size == 0 {
        return data.get(..size as usize);
    }
    let bytes = vec![0; size as usize].leak();
    let progress = zlib::Stream::inflater(true).ok()?.inflate(data.get(..deflated_size as usize)?, bytes);
    (progress.produced == bytes.len()).then_some(bytes)
}
