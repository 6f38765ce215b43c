//! Lets a dynamic executable run with glibc 2.28, whatever the machine that built it has.
//!
//! A function that is exported as `__wrap_NAME` is a *substitute*: in a dynamic executable, the linker sends all calls
//! of `NAME` to it. jaot's own build fails if the runtime imports a function that is too new and has no substitute.
//! A static executable has its own glibc, and uses nothing here.

mod math;
mod start;
mod system_calls;
mod unwinder;

use std::ffi::{CStr, c_void};

pub use start::start;

/// The newest version of a function that this machine has, or null.
fn newest(name: &CStr) -> *mut c_void {
    // SAFETY: the name is terminated.
    unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }
}
