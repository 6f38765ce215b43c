//! The Java Native Interface.
//!
//! Each function of the [table] is a typed Rust function that [marshal] puts behind a C callback. None of them looks at
//! its `JNIEnv`, since the thread knows its own `Env`.

mod arrays;
mod binding;
mod classes;
mod exceptions;
pub mod foreign;
mod invocation;
mod marshal;
mod members;
mod references;
mod strings;
mod table;

pub use binding::{Binding, call_native, run_library_hook};
pub use references::{Locals, forget_recent, sweep};

/// `JNI_VERSION_1_1`.
pub const FIRST_VERSION: i32 = 0x0001_0001;
/// `JNI_VERSION_24`.
const VERSION: i32 = 24 << 16;

pub fn is_supported_version(version: i32) -> bool {
    matches!((version >> 16, version & 0xffff), (1, 1 | 2 | 4 | 6 | 8) | (9 | 10 | 19 | 20 | 21 | 24, 0))
}
