//! The operating system: Linux's system calls and the C library, behind safe types. Nothing here knows of Java objects.
//!
//! A wrapper makes its call once and reports `EINTR` like any other error, because channels rely on seeing it.
//! Callers that must not see it use [`restart`].

pub mod address;
mod chaining;
mod child;
mod clocks;
mod code;
pub mod descriptor;
pub mod directory;
pub mod dispatch;
pub mod faults;
pub mod glibc;
pub mod interfaces;
pub mod lent;
pub mod library;
pub mod machine;
pub mod mapping;
mod memory;
pub mod mounts;
pub mod path;
pub mod poll;
mod process;
pub mod procfs;
pub mod resolver;
pub mod signal;
pub mod socket;
pub mod spawn;
pub mod status;
mod threads;
pub mod users;
pub mod zlib;

use std::ffi::{CStr, c_char};
use std::fmt;

pub use std::os::fd::RawFd;

pub use clocks::*;
pub use code::*;
pub use memory::*;
pub use process::*;
pub use threads::*;

/// Why a call failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(pub i32);

pub type Result<T> = std::result::Result<T, Errno>;

impl Errno {
    pub const NO_SUCH_FILE: Self = Self(libc::ENOENT);
    pub const NOT_A_FOLDER: Self = Self(libc::ENOTDIR);

    pub fn last() -> Self {
        std::io::Error::last_os_error().into()
    }

    /// For the calls whose `-1` or null means failure only if they also set `errno`.
    fn clear() {
        // SAFETY: the C library gives every thread its own, always valid, `errno`.
        unsafe { *libc::__errno_location() = 0 }
    }

    /// What `strerror` says, in the platform's encoding.
    pub fn text(self) -> Vec<u8> {
        let mut text = [0; 256];
        // SAFETY: the length is the buffer's. Even an unknown number gets a text.
        unsafe { libc::strerror_r(self.0, text.as_mut_ptr(), text.len()) };
        until_nul(&text)
    }
}

impl From<std::io::Error> for Errno {
    fn from(error: std::io::Error) -> Self {
        Self(error.raw_os_error().unwrap_or(libc::EINVAL))
    }
}

impl From<Errno> for std::io::Error {
    fn from(errno: Errno) -> Self {
        Self::from_raw_os_error(errno.0)
    }
}

impl fmt::Display for Errno {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.text()))
    }
}

/// Repeats `call` for as long as a signal interrupts it.
pub fn restart<T>(mut call: impl FnMut() -> Result<T>) -> Result<T> {
    loop {
        match call() {
            Err(Errno(libc::EINTR)) => {}
            result => return result,
        }
    }
}

/// The convention of most calls: `-1` is failure, and `errno` says why.
fn check<T: PartialEq + From<i8>>(result: T) -> Result<T> {
    if result == T::from(-1) { Err(Errno::last()) } else { Ok(result) }
}

/// The convention of the POSIX calls that return the error number itself.
fn check_returned(number: i32) -> Result<()> {
    if number == 0 { Ok(()) } else { Err(Errno(number)) }
}

/// The C string at the start of a fixed-size field.
fn until_nul(field: &[c_char]) -> Vec<u8> {
    field.iter().map(|&unit| bytemuck::cast(unit)).take_while(|&byte| byte != 0).collect()
}

/// A C structure of integers and raw pointers.
///
/// # Safety
/// Every bit pattern must be a valid value.
pub unsafe trait Plain: Copy {
    fn zeroed() -> Self {
        // SAFETY: zero is a bit pattern like any other.
        unsafe { std::mem::zeroed() }
    }
}

macro_rules! plain {
    ($($type:ty),*) => {
        // SAFETY: each holds only integers, raw pointers and optional function pointers.
        $(unsafe impl Plain for $type {})*
    };
}

plain!(u8, i32, u64, libc::stat, libc::statx, libc::statvfs, libc::flock, libc::termios, libc::rlimit, libc::tm);
plain!(libc::sysinfo, libc::sigaction, libc::sigset_t, libc::siginfo_t, libc::passwd, libc::group, libc::addrinfo);
plain!(libc::pollfd, libc::epoll_event, libc::ifreq);
plain!(libc::sockaddr_storage, libc::sockaddr_un, libc::sockaddr_in, libc::sockaddr_in6, libc::in_addr);
plain!(libc::linger, libc::ucred, libc::ip_mreqn, libc::ip_mreq_source, libc::ipv6_mreq, libc::group_source_req);

/// An argument that a C function can use without harm: an integer, a C string, or a reference to a structure.
trait Argument {
    type InC;
    fn raw(self) -> Self::InC;
}

macro_rules! integer_arguments {
    ($($type:ty),*) => {
        $(impl Argument for $type {
            type InC = Self;
            fn raw(self) -> Self {
                self
            }
        })*
    };
}

integer_arguments!(i32, u32, i64, u64);

impl Argument for &CStr {
    type InC = *const c_char;
    fn raw(self) -> Self::InC {
        self.as_ptr()
    }
}

impl<T: Plain> Argument for &T {
    type InC = *const T;
    fn raw(self) -> Self::InC {
        self
    }
}

impl<T: Plain> Argument for &mut T {
    type InC = *mut T;
    fn raw(self) -> Self::InC {
        self
    }
}

/// Declares safe wrappers of the C functions of the same names. A function qualifies if its types say all that it
/// touches. The wrapper returns `()`, or the C result if a type is given.
macro_rules! calls {
    ($($(#[$doc:meta])* $visibility:vis fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        $(#[$doc])*
        $visibility fn $name($($argument: $type),*) -> $crate::os::Result<$crate::os::calls!(@type $($result)?)> {
            // SAFETY: every pointer comes from a reference that outlives the call, and none is kept.
            let result = $crate::os::check(unsafe { libc::$name($($crate::os::Argument::raw($argument)),*) });
            $crate::os::calls!(@result result $($result)?)
        }
    )*};
    (@type) => { () };
    (@type $type:ty) => { $type };
    (@result $result:ident) => { $result.map(drop) };
    (@result $result:ident $type:ty) => { $result };
}
use calls;

/// The structure that `call` fills in.
fn filled<T: Plain>(call: impl FnOnce(&mut T) -> Result<()>) -> Result<T> {
    let mut value = T::zeroed();
    call(&mut value).map(|()| value)
}
