//! Pages of machine code. None is ever writable and executable at once.

use std::io;
use std::ops::Range;

use super::memory::{PAGE_SIZE, WRITABLE, check, map};

/// Fails where the system refuses executable memory.
///
/// # Safety
/// Nothing writes to the pages while they are so.
pub unsafe fn make_executable(pages: Range<usize>) -> io::Result<()> {
    // SAFETY: the caller's promise.
    check(unsafe { libc::mprotect(pages.start as _, pages.len(), libc::PROT_READ | libc::PROT_EXEC) } == 0)
}

/// # Safety
/// Nothing uses what `to` has now.
unsafe fn remap(from: usize, size: usize, to: usize, flags: i32) -> io::Result<()> {
    let flags = flags | libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
    // SAFETY: the caller's promise.
    check(unsafe { libc::mremap(from as _, size, size, flags, to) }.addr() == to)
}

/// Changes code that may be running, by putting an edited copy in the place of its pages. Linux does that in one step, so
/// a thread sees either all of the change or none of it.
///
/// # Safety
/// The pages are readable, and no other thread replaces them meanwhile. Wherever a thread may be in them, it can go on
/// from there in the new code.
pub unsafe fn replace_code(pages: Range<usize>, edit: impl FnOnce(&mut [u8])) -> io::Result<()> {
    let size = pages.len();
    let copy = map(0, size, WRITABLE, libc::MAP_POPULATE)?;
    // SAFETY: the copy is this function's until it has been moved, and the caller answers for the rest.
    unsafe {
        copy.copy_from_nonoverlapping(pages.start as *const u8, size);
        edit(std::slice::from_raw_parts_mut(copy, size));
        let moved =
            make_executable(copy.addr()..copy.addr() + size).and_then(|()| remap(copy.addr(), size, pages.start, 0));
        moved.inspect_err(|_| _ = libc::munmap(copy.cast(), size))
    }
}

/// Gives a page the code that a page of the executable has. Where no memory may become executable, mapping the
/// executable's own page a second time is still allowed; but Linux has that only from 5.13 on.
///
/// # Safety
/// The page is writable, and the caller's.
pub unsafe fn copy_code_page(template: usize, page: usize) -> io::Result<()> {
    // SAFETY: the caller's promise. The template stays mapped.
    unsafe {
        (page as *mut u8).copy_from_nonoverlapping(template as *const u8, PAGE_SIZE);
        make_executable(page..page + PAGE_SIZE).or_else(|_| remap(template, PAGE_SIZE, page, libc::MREMAP_DONTUNMAP))
    }
}
