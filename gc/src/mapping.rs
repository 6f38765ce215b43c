//! Virtual memory. Nothing is committed up front: a page costs memory from its first use until it is released.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut, Range};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::{fmt, io, ptr, slice};

use jaot_abi::memory::{Address, HEAP};
use jaot_abi::processor::Processor;

pub const SMALLEST_PAGE: usize = 4 << 10;
/// With the smallest pages. With larger ones it is 32 or 512 MiB, which is too much to round a space up to.
pub const HUGE_PAGE_SIZE: usize = 2 << 20;

#[inline]
pub fn page_size() -> usize {
    if Processor::HOST.largest_page() == SMALLEST_PAGE {
        return SMALLEST_PAGE;
    }
    // SAFETY: this has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// The operating system refused the address space for the heap.
#[derive(Debug)]
pub struct ReserveError {
    size: usize,
    cause: io::Error,
}

impl fmt::Display for ReserveError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "cannot reserve {} MiB of address space for the Java heap: ", self.size.div_ceil(1 << 20))?;
        match self.cause.kind() {
            io::ErrorKind::AlreadyExists => write!(f, "something else is mapped at its fixed address"),
            _ => write!(f, "{}; lower -Xmx or raise the limits on memory (ulimit -v and -d)", self.cause),
        }
    }
}

impl std::error::Error for ReserveError {}

/// Readable and writable address space that starts out zero.
pub struct Mapping(Range<Address>);

impl Mapping {
    pub fn at(range: Range<Address>) -> Result<Self, ReserveError> {
        let mapping = Self::new(range.start, range.len(), libc::MAP_FIXED_NOREPLACE)?;
        // Kernels before 4.17 take the address as a hint.
        if mapping.0 != range {
            return Err(ReserveError { size: range.len(), cause: io::ErrorKind::AlreadyExists.into() });
        }
        Ok(mapping)
    }

    fn new(address: Address, size: usize, flags: i32) -> Result<Self, ReserveError> {
        let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: without `MAP_FIXED` no existing mapping is affected.
        match unsafe { libc::mmap(address as _, size, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) } {
            libc::MAP_FAILED => Err(ReserveError { size, cause: io::Error::last_os_error() }),
            start => Ok(Self(start as Address..start as Address + size)),
        }
    }

    pub fn decline_huge_pages(&self) {
        use_huge_pages(&self.0, false);
    }
}

/// Asks for transparent huge pages, or declines them. A kernel without them refuses, which does no harm.
fn use_huge_pages(range: &Range<Address>, wanted: bool) {
    let advice = if wanted && page_size() == SMALLEST_PAGE { libc::MADV_HUGEPAGE } else { libc::MADV_NOHUGEPAGE };
    // SAFETY: the advice does not change the memory's contents.
    unsafe { libc::madvise(range.start as _, range.len(), advice) };
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this value owns the range.
        unsafe { libc::munmap(self.0.start as _, self.0.len()) };
    }
}

/// The parts of [`HEAP`] that are mapped.
///
/// Limits on address space and on data, and strict overcommit, count a writable mapping in full however little of it is
/// touched. The spaces have addresses for twice the maximum size, so they are mapped as they grow. The kernel puts
/// nothing this low unless it is asked to.
pub struct HeapMap {
    is_mapped: [bool; HEAP.end / Self::PIECE],
    has_huge_pages: bool,
}

impl HeapMap {
    const PIECE: usize = 8 << 20;

    pub fn new() -> Self {
        Self { is_mapped: [false; _], has_huge_pages: false }
    }

    /// Maps whatever of `range` is not mapped yet.
    pub fn map(&mut self, range: Range<Address>) -> Result<(), ReserveError> {
        self.change(range.start / Self::PIECE..range.end.div_ceil(Self::PIECE), true)
    }

    /// # Safety
    ///
    /// Nothing uses the range until it is mapped again.
    pub unsafe fn unmap(&mut self, range: Range<Address>) {
        _ = self.change(range.start.div_ceil(Self::PIECE)..range.end / Self::PIECE, false);
    }

    fn change(&mut self, pieces: Range<usize>, should_be_mapped: bool) -> Result<(), ReserveError> {
        let mut end = pieces.start * Self::PIECE;
        for run in self.is_mapped.get_mut(pieces).unwrap_or_default().chunk_by_mut(|one, next| one == next) {
            let range = end..end + run.len() * Self::PIECE;
            end = range.end;
            match (run[0], should_be_mapped) {
                (false, true) => use_huge_pages(&ManuallyDrop::new(Mapping::at(range)?).0, self.has_huge_pages),
                (true, false) => drop(Mapping(range)),
                _ => {}
            }
            run.fill(should_be_mapped);
        }
        Ok(())
    }

    pub fn use_huge_pages(&mut self) {
        self.has_huge_pages = true;
        // The kernel applies advice to the parts of a range that are mapped.
        use_huge_pages(&HEAP, true);
    }
}

impl Drop for HeapMap {
    fn drop(&mut self) {
        // SAFETY: the heap is gone.
        unsafe { self.unmap(HEAP) };
    }
}

/// Gives the whole pages in `range` back to the operating system. They read as zero afterwards.
///
/// # Safety
///
/// The range is mapped, and nothing uses its contents.
pub unsafe fn release(range: Range<Address>) {
    let pages = range.start.next_multiple_of(page_size())..range.end / page_size() * page_size();
    // SAFETY: the caller's promise. Locked pages cannot be released, but must still become zero.
    unsafe {
        if !pages.is_empty() && libc::madvise(pages.start as _, pages.len(), libc::MADV_DONTNEED) != 0 {
            fill(pages, 0);
        }
    }
}

/// Like [`release`], but it also zeroes the parts of pages at either end.
///
/// # Safety
///
/// As for [`release`].
pub unsafe fn clear(range: Range<Address>) {
    let start = range.start.next_multiple_of(page_size()).min(range.end);
    let end = (range.end / page_size() * page_size()).max(start);
    // SAFETY: the caller's promise.
    unsafe {
        fill(range.start..start, 0);
        release(start..end);
        fill(end..range.end, 0);
    }
}

/// # Safety
///
/// As for [`release`].
pub unsafe fn fill(range: Range<Address>, byte: u8) {
    // SAFETY: the caller's promise.
    unsafe { ptr::write_bytes(range.start as *mut u8, byte, range.len()) }
}

/// A sparse array of integers, initially zero.
pub struct Table<T> {
    mapping: Mapping,
    entries: PhantomData<T>,
}

/// Types that are valid when all their bytes are zero.
pub trait Integer: Copy {
    type Atomic;
}

impl Integer for u32 {
    type Atomic = AtomicU32;
}

impl Integer for u64 {
    type Atomic = AtomicU64;
}

impl<T: Integer> Table<T> {
    pub fn new(length: usize) -> Result<Self, ReserveError> {
        let mapping = Mapping::new(0, (length * size_of::<T>()).next_multiple_of(page_size()), 0)?;
        mapping.decline_huge_pages();
        Ok(Self { mapping, entries: PhantomData })
    }

    pub fn as_atomics(&mut self) -> &[T::Atomic] {
        // SAFETY: an atomic has its integer's size, the mapping is aligned for it, and the borrow is exclusive.
        unsafe { slice::from_raw_parts(self.mapping.0.start as *const T::Atomic, self.len()) }
    }

    /// Zeroes the entries from `first` on, give or take a page, and frees their memory.
    pub fn release_from(&mut self, first: usize) {
        // SAFETY: the range is this table's, and nothing borrows it.
        unsafe { release(self.mapping.0.start + first * size_of::<T>()..self.mapping.0.end) }
    }
}

impl<T: Integer> Deref for Table<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        let range = &self.mapping.0;
        // SAFETY: the table owns the mapping, which is aligned and initialised.
        unsafe { slice::from_raw_parts(range.start as *const T, (range.end - range.start) / size_of::<T>()) }
    }
}

impl<T: Integer> DerefMut for Table<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`, and the borrow is exclusive.
        unsafe { slice::from_raw_parts_mut(self.mapping.0.start as *mut T, self.len()) }
    }
}
