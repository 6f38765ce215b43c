//! Reading the names in a directory.

use std::ffi::CStr;
use std::ptr::NonNull;

use super::{Errno, RawFd, Result};

pub struct Directory(NonNull<libc::DIR>);

// SAFETY: a directory stream belongs to no thread.
unsafe impl Send for Directory {}

impl Directory {
    /// Takes over `fd`, unless it fails.
    pub fn adopt(fd: RawFd) -> Result<Self> {
        // SAFETY: touches no memory of ours.
        NonNull::new(unsafe { libc::fdopendir(fd) }).map(Self).ok_or_else(Errno::last)
    }
}

/// The names, `.` and `..` among them.
impl Iterator for Directory {
    type Item = Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        Errno::clear();
        // SAFETY: the stream is open.
        let entry = unsafe { libc::readdir(self.0.as_ptr()) };
        if entry.is_null() {
            return Some(Errno::last()).filter(|error| error.0 != 0).map(Err);
        }
        // SAFETY: the entry, which may be shorter than its type, ends in a C string and lasts until the next call.
        Some(Ok(unsafe { CStr::from_ptr((&raw const (*entry).d_name).cast()) }.to_bytes().to_vec()))
    }
}

impl Drop for Directory {
    fn drop(&mut self) {
        // SAFETY: the stream is open, and is not used again.
        unsafe { libc::closedir(self.0.as_ptr()) };
    }
}
