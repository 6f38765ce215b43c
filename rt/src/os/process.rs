//! The process on Linux: ending it, and describing it.

use std::ffi::{CStr, c_char};

/// An address of code as `addr2line` takes it, and the exported function that it is in.
pub fn describe_code(address: usize) -> String {
    // SAFETY: zeros are a valid `Dl_info`, and `dladdr` leaves null or terminated strings in it.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(address as _, &mut info);
        let text = |name: *const c_char| (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy());
        let Some(file) = text(info.dli_fname) else { return format!("{address:#x}") };
        let function = text(info.dli_sname).map_or(String::new(), |name| format!(" ({name})"));
        format!("{file}+{:#x}{function}", address - info.dli_fbase.addr())
    }
}

pub fn is_in_executable(address: usize) -> bool {
    // The linker defines both.
    unsafe extern "C" {
        static __executable_start: u8;
        static _end: u8;
    }
    ((&raw const __executable_start).addr()..(&raw const _end).addr()).contains(&address)
}

/// Ends the process as C does, so that libraries flush their streams and run their exit handlers.
pub fn exit_in_order(status: i32) -> ! {
    // SAFETY: `exit` has no preconditions.
    unsafe { libc::exit(status) }
}

/// Ends the process at once.
pub fn exit(status: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(status) }
}

pub fn kernel_release() -> String {
    // SAFETY: zeros are a valid `utsname`, and `uname` leaves its strings terminated.
    unsafe {
        let mut names: libc::utsname = std::mem::zeroed();
        libc::uname(&mut names);
        CStr::from_ptr(names.release.as_ptr()).to_string_lossy().into_owned()
    }
}
