//! The system calls that glibc 2.28 exports no function for. On 64-bit processors, its `stat` is the kernel's.

use std::ffi::{c_char, c_int};

use libc::{AT_FDCWD, AT_SYMLINK_NOFOLLOW, dev_t, mode_t, pid_t, syscall};

#[unsafe(export_name = "__wrap_fstatat")]
unsafe extern "C" fn fstatat(folder: c_int, path: *const c_char, status: *mut libc::stat, flags: c_int) -> c_int {
    // SAFETY: the caller's arguments were meant for this call.
    unsafe { syscall(libc::SYS_newfstatat, folder, path, status, flags) as c_int }
}

#[unsafe(export_name = "__wrap_stat64")]
unsafe extern "C" fn stat(path: *const c_char, status: *mut libc::stat) -> c_int {
    // SAFETY: the caller gives a C string, and room for the result.
    unsafe { fstatat(AT_FDCWD, path, status, 0) }
}

#[unsafe(export_name = "__wrap_lstat64")]
unsafe extern "C" fn lstat(path: *const c_char, status: *mut libc::stat) -> c_int {
    // SAFETY: the caller gives a C string, and room for the result.
    unsafe { fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW) }
}

#[unsafe(export_name = "__wrap_fstat64")]
unsafe extern "C" fn fstat(fd: c_int, status: *mut libc::stat) -> c_int {
    // SAFETY: the caller gives room for the result.
    unsafe { syscall(libc::SYS_fstat, fd, status) as c_int }
}

#[unsafe(export_name = "__wrap_mknod")]
unsafe extern "C" fn mknod(path: *const c_char, mode: mode_t, device: dev_t) -> c_int {
    // The kernel would take the low half of a larger number.
    let Ok(device) = u32::try_from(device) else {
        // SAFETY: the C library gives every thread its own, always valid, `errno`.
        unsafe { *libc::__errno_location() = libc::EINVAL };
        return -1;
    };
    // SAFETY: the caller gives a C string.
    unsafe { syscall(libc::SYS_mknodat, AT_FDCWD, path, mode, device) as c_int }
}

#[unsafe(export_name = "__wrap_gettid")]
extern "C" fn gettid() -> pid_t {
    // SAFETY: touches no memory.
    unsafe { syscall(libc::SYS_gettid) as pid_t }
}
