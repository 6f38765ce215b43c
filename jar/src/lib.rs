//! Jars and their manifests, read as `java.util.jar` reads them: an executable carries its jars whole, so the compiler
//! must find in one what the JDK will.
//!
//! Everything borrows from the jar's bytes. Nothing here does I/O, so an entry's name never becomes a path.

#![forbid(unsafe_code)]

mod entry;
mod jar;
mod limits;
mod manifest;
mod writer;

pub use entry::Entry;
pub use jar::Jar;
pub use limits::{Budget, MAX_CLASS_SIZE, OverLimit};
pub use manifest::Manifest;
pub use writer::JarWriter;

/// The release of Java whose class library jaot works with.
pub const JAVA_VERSION: u32 = 25;
