//! The boundary with C: the Java Native Interface, and the [linker](foreign) of `java.lang.foreign`.
//!
//! Each function of the [table] is a typed Rust function that [marshal] puts behind a C callback. None of them looks at
//! its `JNIEnv`, since the thread knows its own `Env`.

mod arrays;
mod binding;
mod classes;
mod exceptions;
pub mod foreign;
#[expect(unsafe_code, reason = "C code calls it")]
mod invocation;
#[expect(unsafe_code, reason = "C code answers for its pointers")]
mod marshal;
mod members;
#[expect(unsafe_code, reason = "its tables are roots")]
mod references;
mod strings;
mod table;
#[expect(unsafe_code, reason = "C code calls it")]
mod vm_functions;

use std::cell::{Cell, RefCell};

pub use binding::{call_native, initialize_encoding, run_library_hook};
pub use references::{forget_recent, sweep, visit_locals};

/// What each thread has for JNI.
#[derive(Default)]
pub struct Part {
    /// A borrow never lasts across a safepoint.
    locals: RefCell<references::Locals>,
    /// What the thread's `JNIEnv*` points to.
    functions: Cell<usize>,
}

/// `JNI_VERSION_1_1`.
pub const FIRST_VERSION: i32 = 0x0001_0001;
/// `JNI_VERSION_24`.
const VERSION: i32 = 24 << 16;

pub fn is_supported_version(version: i32) -> bool {
    matches!((version >> 16, version & 0xffff), (1, 1 | 2 | 4 | 6 | 8) | (9 | 10 | 19 | 20 | 21 | 24, 0))
}
