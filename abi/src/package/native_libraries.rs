//! The JDK's own native libraries. The runtime has the natives of the core itself, and the rest are carried as they are.
//! A library is named as `System.loadLibrary` takes it.

pub const FOLDER: &str = "/proc/jaot/jdk/lib/";

/// It has the helpers that the others call. Its own natives are never used.
pub const SUPPORT: &str = "java";

/// AWT's first library would load the second itself, were it in a file. Others take that one's symbols for granted.
pub const TOOLKIT: (&str, &str) = ("awt", "awt_headless");

/// The modules whose natives stay in their libraries, and the libraries that they load.
pub const BY_MODULE: &[(&str, &[&str])] = &[
    ("java.desktop", &["awt", "awt_headless", "fontmanager", "freetype", "javajpeg", "jsound", "lcms", "mlib_image"]),
    ("java.security.jgss", &["j2gss"]),
    ("java.smartcardio", &["j2pcsc"]),
    ("jdk.crypto.cryptoki", &["j2pkcs11"]),
];

pub fn of_module(module: &str) -> &'static [&'static str] {
    BY_MODULE.iter().find(|it| it.0 == module).map_or(&[], |it| it.1)
}

pub fn path_of(library: &str) -> String {
    format!("{FOLDER}lib{library}.so")
}

/// The functions of HotSpot's that the runtime has. The linker makes any other a name for [`MISSING_FUNCTION`].
pub const VM_FUNCTIONS: &[&str] = &["JVM_IsStaticallyLinked", "jio_vfprintf", "jio_vsnprintf"];
pub const MISSING_FUNCTION: &str = "jaot_missing_vm_function";
