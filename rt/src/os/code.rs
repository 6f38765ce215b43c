//! Pages of machine code. None is ever writable and executable at once.

use std::io;
use std::ops::Range;

use super::machine::page_size;
use super::memory::{WRITABLE, check, map};
use crate::Runtime;

/// What the processor needs before it runs bytes that were written as data.
pub trait InstructionCache {
    /// Whether it needs nothing.
    const IS_COHERENT: bool;

    /// Makes every core's next fetch from the range find what it now holds. Linux does this only when memory first becomes
    /// executable, and counts a huge page as one piece.
    ///
    /// # Safety
    /// The range can be read.
    unsafe fn refresh(code: Range<usize>);
}

/// Makes the other cores drop the instructions that they have fetched ahead, and what those have loaded. Without this call,
/// which is in Linux from 4.16 on, a core does so at its next interrupt.
pub fn restart_other_cores() {
    // SAFETY: the call touches no memory.
    let ask = |command: i32| unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) } == 0;
    let restart = || ask(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
    // Registering takes milliseconds, so it waits until a process needs it.
    if !restart() && ask(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE) {
        restart();
    }
}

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
/// a thread sees either all of the change or none of it. Once this returns, no thread starts on the old code.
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
        Runtime::refresh(copy.addr()..copy.addr() + size);
        let moved =
            make_executable(copy.addr()..copy.addr() + size).and_then(|()| remap(copy.addr(), size, pages.start, 0));
        moved.inspect_err(|_| _ = libc::munmap(copy.cast(), size))?;
    }
    if !Runtime::IS_COHERENT {
        restart_other_cores();
    }
    Ok(())
}

/// Gives a page the code that a page of the executable has. Where no memory may become executable, mapping the
/// executable's own page a second time is still allowed; but Linux has that only from 5.13 on.
///
/// # Safety
/// The page is writable, and the caller's. It has never been executable, so no core has fetched from it.
pub unsafe fn copy_code_page(template: usize, page: usize) -> io::Result<()> {
    let size = page_size();
    // SAFETY: the caller's promise. The template stays mapped.
    unsafe {
        (page as *mut u8).copy_from_nonoverlapping(template as *const u8, size);
        Runtime::refresh(page..page + size);
        make_executable(page..page + size).or_else(|_| remap(template, size, page, libc::MREMAP_DONTUNMAP))
    }
}
