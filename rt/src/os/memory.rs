//! Pages of memory on Linux.

use std::cell::UnsafeCell;
use std::io;
use std::ops::Range;

use jaot_abi::processor::Processor;

use super::lent::Lent;

/// A multiple of the [size of a page](super::machine::page_size), for what is laid out before that is known.
pub const LARGEST_PAGE: usize = Processor::HOST.largest_page();
const SMALLEST_PAGE: usize = 4096;

/// Whole pages in the executable's own zeroed data.
///
/// Linux before 5.10 aligns an executable only to the pages that it uses itself. So this asks for no more than the
/// smallest, and has spare bytes to make up the rest.
#[repr(C, align(4096))]
pub struct StaticPages<const SIZE: usize>(UnsafeCell<[u8; SIZE]>, UnsafeCell<[u8; LARGEST_PAGE - SMALLEST_PAGE]>);

// SAFETY: it gives out only an address.
unsafe impl<const SIZE: usize> Sync for StaticPages<SIZE> {}

impl<const SIZE: usize> StaticPages<SIZE> {
    pub const fn new() -> Self {
        Self(UnsafeCell::new([0; _]), UnsafeCell::new([0; _]))
    }

    #[inline(always)]
    pub fn start(&self) -> usize {
        let address = std::ptr::from_ref(self).expose_provenance();
        if LARGEST_PAGE == SMALLEST_PAGE { address } else { address.next_multiple_of(LARGEST_PAGE) }
    }
}

pub(super) fn check(succeeded: bool) -> io::Result<()> {
    if succeeded { Ok(()) } else { Err(io::Error::last_os_error()) }
}

pub(super) const WRITABLE: i32 = libc::PROT_READ | libc::PROT_WRITE;

pub(super) fn map(address: usize, size: usize, protection: i32, flags: i32) -> io::Result<*mut u8> {
    let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: no caller passes `MAP_FIXED`, so the mapping replaces nothing.
    let mapped = unsafe { libc::mmap(address as _, size, protection, flags, -1, 0) };
    check(mapped != libc::MAP_FAILED).map(|()| mapped.cast())
}

/// Takes addresses, which must be free. Until they are [made writable](make_writable) they count neither against the
/// limit on data nor, under strict overcommit, against the machine's memory.
pub fn reserve(range: Range<usize>) -> io::Result<()> {
    let mapped = map(range.start, range.len(), libc::PROT_NONE, libc::MAP_NORESERVE | libc::MAP_FIXED_NOREPLACE)?;
    // Kernels before 4.17 take the address as a hint.
    if mapped.addr() == range.start { Ok(()) } else { Err(io::ErrorKind::AlreadyExists.into()) }
}

/// Turns mapped pages into [reserved](reserve) addresses. `mprotect` would leave them counted under strict overcommit.
///
/// # Safety
/// Nothing uses the pages.
pub unsafe fn decommit(pages: Range<usize>) -> io::Result<()> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED;
    // SAFETY: the caller's promise.
    check(unsafe { libc::mmap(pages.start as _, pages.len(), libc::PROT_NONE, flags, -1, 0) } != libc::MAP_FAILED)
}

/// So many of the largest pages, zeroed and writable, which are never freed.
pub fn allocate_pages(count: usize) -> io::Result<*mut u8> {
    map(0, count * LARGEST_PAGE, WRITABLE, 0)
}

/// `realloc`, which allocates if the address is zero. It gives zero if there is no room.
pub fn reallocate(block: Lent, size: usize) -> usize {
    // SAFETY: the lender got the block here, and gives it up.
    unsafe { libc::realloc(block.pointer(), size) }.expose_provenance()
}

/// A block for [`free`] to take back, or zero if there is no room.
pub fn allocate(size: usize) -> usize {
    // SAFETY: `malloc` has no preconditions.
    unsafe { libc::malloc(size) }.expose_provenance()
}

pub fn free(block: Lent) {
    // SAFETY: as in `reallocate`.
    unsafe { libc::free(block.pointer()) }
}

/// Left to itself, `malloc` grows a thread's arena a page at a time, with a system call for each.
pub fn grow_arenas_in_strides() {
    // SAFETY: this only sets a parameter.
    unsafe { libc::mallopt(libc::M_TOP_PAD, 4 << 20) };
}

/// Gives the pages that `malloc` has free back to the system.
pub fn trim_arenas() {
    // SAFETY: this has no preconditions.
    unsafe { libc::malloc_trim(0) };
}

/// Moves mapped pages and makes them writable.
///
/// # Safety
/// Nothing uses either range.
pub unsafe fn move_pages(from: usize, size: usize, to: usize) -> io::Result<()> {
    // SAFETY: the caller's promise.
    unsafe {
        check(libc::mremap(from as _, size, size, libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED, to).addr() == to)?;
        make_writable(to..to + size)
    }
}

/// # Safety
/// The pages are the caller's, and no code in them is running.
pub unsafe fn make_writable(pages: Range<usize>) -> io::Result<()> {
    // SAFETY: the caller's promise.
    check(unsafe { libc::mprotect(pages.start as _, pages.len(), WRITABLE) } == 0)
}
