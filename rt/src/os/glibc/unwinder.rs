//! GCC's unwinder imports `_dl_find_object`, which is new in glibc 2.35. Only a backtrace of the runtime's own frames
//! (`RUST_BACKTRACE`) needs it.

use std::ffi::{c_int, c_void};

type FindObject = unsafe extern "C" fn(address: *mut c_void, result: *mut c_void) -> c_int;

#[unsafe(export_name = "__wrap__dl_find_object")]
unsafe extern "C" fn find_object(address: *mut c_void, result: *mut c_void) -> c_int {
    // SAFETY: the type is that of glibc's function, and the arguments were meant for it.
    unsafe {
        let function: Option<FindObject> = std::mem::transmute(super::newest(c"_dl_find_object"));
        function.map_or(-1, |function| function(address, result))
    }
}
