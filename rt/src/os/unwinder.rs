//! Lets an executable that is built with glibc 2.35 or later run with 2.34, which RHEL 9 and Amazon Linux 2023 have.
//!
//! GCC's unwinder would import `_dl_find_object`, so the linker sends its calls here. Only a backtrace of the runtime's
//! own frames (`RUST_BACKTRACE`) needs it.

use std::ffi::{c_int, c_void};

type FindObject = unsafe extern "C" fn(address: *mut c_void, result: *mut c_void) -> c_int;

#[unsafe(export_name = "__wrap__dl_find_object")]
unsafe extern "C" fn find_object(address: *mut c_void, result: *mut c_void) -> c_int {
    // SAFETY: the name is terminated, the type is that of glibc's function, and the arguments were meant for it.
    unsafe {
        let function: Option<FindObject> =
            std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, c"_dl_find_object".as_ptr()));
        function.map_or(-1, |function| function(address, result))
    }
}
