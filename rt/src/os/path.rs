//! Calls that name a file by its path.

use std::ffi::CStr;

use libc::{c_int, dev_t, gid_t, mode_t, uid_t};

use super::descriptor::count;
use super::{Errno, RawFd, Result, calls, check, until_nul};

const PATH_MAX: usize = libc::PATH_MAX as usize;

calls! {
    pub fn openat(directory: RawFd, path: &CStr, flags: c_int, mode: mode_t) -> RawFd;
    pub fn access(path: &CStr, mode: c_int);
    pub fn mkdir(path: &CStr, mode: mode_t);
    pub fn mknod(path: &CStr, mode: mode_t, device: dev_t);
    pub fn link(existing: &CStr, new: &CStr);
    pub fn symlink(target: &CStr, link: &CStr);
    pub fn unlinkat(directory: RawFd, path: &CStr, flags: c_int);
    /// Removes a file or an empty directory.
    pub fn remove(path: &CStr);
    pub fn renameat(from_directory: RawFd, from: &CStr, to_directory: RawFd, to: &CStr);
    pub fn fchmodat(directory: RawFd, path: &CStr, mode: mode_t, flags: c_int);
    pub fn fchownat(directory: RawFd, path: &CStr, owner: uid_t, group: gid_t, flags: c_int);
    pub fn pathconf(path: &CStr, name: c_int) -> i64;
}

pub fn set_times(
    directory: RawFd,
    path: &CStr,
    accessed_and_modified: [libc::timespec; 2],
    flags: c_int,
) -> Result<()> {
    // SAFETY: the call reads a C string and two times.
    check(unsafe { libc::utimensat(directory, path.as_ptr(), accessed_and_modified.as_ptr(), flags) }).map(drop)
}

pub fn read_link(path: &CStr) -> Result<Vec<u8>> {
    let mut target = [0u8; PATH_MAX + 1];
    // SAFETY: the length is the buffer's.
    let length = count(unsafe { libc::readlink(path.as_ptr(), target.as_mut_ptr().cast(), target.len()) })?;
    if length > PATH_MAX { Err(Errno(libc::ENAMETOOLONG)) } else { Ok(target[..length].to_vec()) }
}

pub fn real_path(path: &CStr) -> Result<Vec<u8>> {
    let mut resolved = [0; PATH_MAX];
    // SAFETY: the call writes at most `PATH_MAX` bytes.
    let result = unsafe { libc::realpath(path.as_ptr(), resolved.as_mut_ptr()) };
    if result.is_null() { Err(Errno::last()) } else { Ok(until_nul(&resolved)) }
}

/// An absolute path without its empty names, `.` and `..`, found without asking the file system.
pub fn collapse(path: &[u8]) -> Vec<u8> {
    let mut names = Vec::new();
    for name in path.split(|&byte| byte == b'/') {
        match name {
            b"" | b"." => {}
            b".." => _ = names.pop(),
            name => names.push(name),
        }
    }
    [b"/", &names.join(&b'/')[..]].concat()
}
