//! What is particular to this run: its arguments, and what it has to do with the boot snapshot.

use std::sync::OnceLock;

use super::{embedded, image, options};

/// Those for the Java `main`.
static ARGUMENTS: OnceLock<Vec<&[u8]>> = OnceLock::new();

pub fn set_arguments(arguments: Vec<&'static [u8]>) {
    ARGUMENTS.get_or_init(|| arguments);
}

pub fn arguments() -> &'static [&'static [u8]] {
    ARGUMENTS.get().expect("they are set first")
}

/// The main class and its arguments, as `sun.java.command` has them.
pub fn command() -> String {
    let mut command = embedded::launch().main_class.replace('/', ".");
    for argument in arguments() {
        command.extend([" ", &String::from_utf8_lossy(argument)]);
    }
    command
}

/// Whether the compiler is running the executable to get a snapshot from it.
pub fn takes_snapshot() -> bool {
    embedded::launch().main_class.is_empty()
}

/// Whether the executable has a snapshot. An interpreted one does not.
pub fn has_snapshot() -> bool {
    image::boot().heap.length != 0
}

/// Whether this run can use the snapshot's module graph.
pub fn has_boot_layer() -> bool {
    has_snapshot() && !options::get().changes_modules()
}
