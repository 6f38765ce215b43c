//! What is particular to this run: its arguments, and what it has to do with the boot snapshot.

use std::sync::OnceLock;

use super::options::command_line::{self, Target};
use super::{embedded, image, options};

/// The process's, with its name first.
static ARGUMENTS: OnceLock<Vec<&[u8]>> = OnceLock::new();

pub fn set_arguments(arguments: Vec<&'static [u8]>) {
    ARGUMENTS.get_or_init(|| arguments);
}

pub(super) fn program_name() -> &'static [u8] {
    ARGUMENTS.get().and_then(|all| all.first().copied()).unwrap_or_default()
}

pub(super) fn given_arguments() -> &'static [&'static [u8]] {
    ARGUMENTS.get().and_then(|all| all.get(1..)).unwrap_or_default()
}

/// Those for the Java `main`.
pub fn arguments() -> Vec<&'static [u8]> {
    command_line::get()
        .map_or_else(|| given_arguments().into(), |it| it.arguments.iter().map(String::as_bytes).collect())
}

/// What runs and its arguments, as `sun.java.command` has them.
pub fn command() -> String {
    let launch = embedded::launch();
    let mut command = match command_line::get().map(|it| &it.target) {
        Some(Target::Class(name) | Target::Jar(name) | Target::Module(name)) => name.clone(),
        Some(Target::Nothing) => String::new(),
        None if launch.main_module.is_empty() => launch.main_class.replace('/', "."),
        None => format!("{}/{}", launch.main_module, launch.main_class.replace('/', ".")),
    };
    for argument in arguments() {
        command.extend([" ", &String::from_utf8_lossy(argument)]);
    }
    command
}

/// The value of `java.class.path`.
pub fn class_path() -> String {
    command_line::get().map_or_else(embedded::installation::class_path, |it| it.class_path.clone())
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
    has_snapshot() && !options::get().code.has_own_graph()
}
