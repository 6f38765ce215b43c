//! What the compiler packed into this executable: the class library, the application's jars and how to launch it.

pub mod files;
pub mod library;
mod trust;

use std::sync::LazyLock;

use jaot_abi::package::{Application, Table};
pub use jaot_abi::package::{JAVA_HOME, Launch};

unsafe extern "C" {
    static jaot_application: u8;
}

static APPLICATION: LazyLock<Application> = LazyLock::new(|| {
    // SAFETY: the compiler puts a table at this symbol.
    let table = unsafe { table_at(&raw const jaot_application) };
    table.and_then(Application::decode).expect("the executable carries an application")
});

pub fn launch() -> &'static Launch<'static> {
    &APPLICATION.launch
}

/// # Safety
/// An encoded table must lie at `start`, for ever and unchanged.
unsafe fn table_at(start: *const u8) -> Option<Table<'static>> {
    // SAFETY: a table starts with its size.
    Table::new(unsafe { std::slice::from_raw_parts(start, Table::size(start.cast::<[u8; 4]>().read())) })
}
