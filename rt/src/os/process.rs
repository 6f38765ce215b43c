//! The process on Linux: its start and its end, and describing it.

use std::ffi::{CStr, c_char, c_int};
use std::fmt::Display;

use super::calls;
use super::faults::Fault;
use crate::Runtime;

/// What `os.name` is.
pub const NAME: &str = "Linux";

/// What runs in this process, to which the operating system's events go.
pub trait Process {
    /// The first argument is the name that the program was started by.
    fn start(arguments: Vec<&'static [u8]>) -> !;
    /// Runs in the signal's handler, and tells whether the thread can go on.
    fn recover(fault: &mut Fault) -> bool;
    /// Says what has happened and what the thread was doing, before the process dies of the fault.
    fn report_crash(signal: &str, fault: &Fault);
}

#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, expect(dead_code, reason = "the unit tests have a `main` of their own"))]
extern "C" fn main(count: c_int, arguments: *const *const c_char) -> c_int {
    // SAFETY: these are C's arguments to `main`.
    let argument = |index| unsafe { CStr::from_ptr(*arguments.add(index)) }.to_bytes();
    Runtime::start((0..count as usize).map(argument).collect())
}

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

calls! {
    /// Has `/bin/sh` run a command, and waits for it.
    pub fn system(command: &CStr);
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

/// Ends the process when the runtime cannot go on.
pub fn fatal(message: impl Display) -> ! {
    eprintln!("jaot: {message}");
    exit(1)
}

/// Ends the process with a report, as a panic does.
pub fn abort(reason: impl Display) -> ! {
    eprintln!("{reason}");
    std::process::abort()
}

pub fn kernel_release() -> String {
    // SAFETY: zeros are a valid `utsname`, and `uname` leaves its strings terminated.
    unsafe {
        let mut names: libc::utsname = std::mem::zeroed();
        libc::uname(&mut names);
        CStr::from_ptr(names.release.as_ptr()).to_string_lossy().into_owned()
    }
}
