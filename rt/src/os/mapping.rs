//! Files mapped into memory.

use libc::{c_int, off_t};

use super::lent::Lent;
use super::{Errno, RawFd, Result, check, machine};

/// Returns the address.
pub fn map(fd: RawFd, position: off_t, length: usize, protection: c_int, flags: c_int) -> Result<usize> {
    // SAFETY: without an address the kernel picks one that is unused.
    let address = unsafe { libc::mmap(std::ptr::null_mut(), length, protection, flags, fd, position) };
    if address == libc::MAP_FAILED { Err(Errno::last()) } else { Ok(address as usize) }
}

pub fn unmap(start: Lent, length: usize) -> Result<()> {
    // SAFETY: the lender has finished with the mapping.
    check(unsafe { libc::munmap(start.pointer(), length) }).map(drop)
}

pub fn advise(start: Lent, length: usize, advice: c_int) -> Result<()> {
    // SAFETY: the range is the lender's own mapping.
    check(unsafe { libc::madvise(start.pointer(), length, advice) }).map(drop)
}

pub fn synchronize(start: Lent, length: usize) -> Result<()> {
    // SAFETY: changes no memory.
    check(unsafe { libc::msync(start.pointer(), length, libc::MS_SYNC) }).map(drop)
}

pub fn is_resident(start: Lent, length: usize) -> Result<bool> {
    let mut pages = vec![0; length.div_ceil(machine::page_size())];
    // SAFETY: there is a byte for each page.
    check(unsafe { libc::mincore(start.pointer(), length, pages.as_mut_ptr()) })?;
    Ok(pages.iter().all(|page| page & 1 != 0))
}
