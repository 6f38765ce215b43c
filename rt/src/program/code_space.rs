//! The memory for code that is compiled at run time.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::fatal;
use crate::os::{self, LARGEST_PAGE, StaticPages};

pub const CAPACITY: usize = 128 << 20;
/// Each write makes a mapping of its own, and a process can have only so many. So it replaces whole pieces of this size.
const PIECE: usize = (32usize << 10).next_multiple_of(LARGEST_PAGE);
/// A line of the processor's cache.
pub const ALIGNMENT: usize = 64;

/// It is within a 32-bit distance of all that code refers to, and is never written in place.
static SPACE: StaticPages<CAPACITY> = StaticPages::new();
/// The start and the end of each free range. No two touch.
static FREE: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());
static USED: AtomicUsize = AtomicUsize::new(0);
/// Where the last block ends that there has ever been, from the start.
static REACHED: AtomicUsize = AtomicUsize::new(0);

/// The bytes that blocks have, and those that are memory.
pub fn used_and_committed() -> (usize, usize) {
    let used = USED.load(Relaxed);
    (used, REACHED.load(Relaxed).max(used))
}

#[inline(always)]
fn start() -> usize {
    SPACE.start()
}

#[inline(always)]
pub fn contains(address: usize) -> bool {
    address.wrapping_sub(start()) < CAPACITY
}

/// The space starts as writable data, which would count against the limits on memory. This comes before [`open`].
#[inline]
pub fn prepare() {
    // SAFETY: no block exists yet.
    unsafe { os::decommit(start()..start() + CAPACITY) }
        .unwrap_or_else(|error| fatal(format!("cannot reserve the space for code: {error}")));
}

/// Makes up to `size` bytes available. It fails where the system refuses executable memory.
pub fn open(size: usize) -> io::Result<()> {
    // SAFETY: see `SPACE`.
    unsafe { os::make_executable(start()..start() + CAPACITY)? };
    FREE.lock().unwrap().insert(start(), start() + size.min(CAPACITY));
    Ok(())
}

/// The place of one function.
pub struct Block(Range<usize>);

impl Block {
    /// Takes the first range that is large enough, so that code stays close together.
    pub fn allocate(size: usize) -> Option<Self> {
        // A call at the very end returns to an address that has to be the function's.
        let (size, mut free) = ((size + 1).next_multiple_of(ALIGNMENT), FREE.lock().unwrap());
        let (&start, &end) = free.iter().find(|&(start, end)| end - start >= size)?;
        free.remove(&start);
        free.extend((start + size < end).then_some((start + size, end)));
        USED.fetch_add(size, Relaxed);
        REACHED.fetch_max(start + size - self::start(), Relaxed);
        Some(Self(start..start + size))
    }

    pub fn range(&self) -> Range<usize> {
        self.0.clone()
    }

    pub fn fill(&mut self, code: &[u8]) -> io::Result<()> {
        assert!(code.len() <= self.0.len());
        let (from, to) = ((self.0.start - start()) / PIECE * PIECE, (self.0.end - start()).next_multiple_of(PIECE));
        let (pieces, _turn) = (start() + from..start() + to, FREE.lock().unwrap());
        let offset = self.0.start - pieces.start;
        // SAFETY: only this block changes, and it has not been entered yet. The lock keeps other writers out.
        unsafe { os::replace_code(pieces, |bytes| bytes[offset..][..code.len()].copy_from_slice(code)) }
    }

    /// # Safety
    /// No thread runs the code, returns to it or will call it.
    pub unsafe fn free(self) {
        let (Range { start, end }, mut free) = (self.0, FREE.lock().unwrap());
        USED.fetch_sub(end - start, Relaxed);
        let end = free.remove(&end).unwrap_or(end);
        let before = free.range(..start).next_back().filter(|&(_, &end)| end == start);
        let start = before.map_or(start, |(&start, _)| start);
        free.insert(start, end);
    }
}
