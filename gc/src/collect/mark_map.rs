//! One bit for each word of the heap, and of the class space below it.
//!
//! A full collection marks every word of a live object. An object's new address is then the new address of its
//! *block* (the words that one `u64` covers) plus the marked words before it in the block, so headers hold no
//! forwarding addresses. This is the table of Kermany and Petrank's Compressor.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use jaot_abi::memory::{Address, compress, decompress};
use jaot_abi::object::ALIGNMENT;

use crate::mapping::{ReserveError, Table};
use crate::object::prefetch;

const WORD: usize = ALIGNMENT as usize;
const BITS: usize = u64::BITS as usize;
const BLOCK: usize = WORD * BITS;

pub struct MarkMap {
    bits: Table<u64>,
    /// Where each block's first marked word goes.
    destinations: Table<u32>,
}

/// The block of an address, and its bit there.
#[inline]
fn locate(address: Address) -> (usize, usize) {
    (address / BLOCK, address / WORD % BITS)
}

/// Gives each block that `range` overlaps, with the bits that it covers there.
#[inline(always)]
fn for_each_block(range: Range<Address>, mut visit: impl FnMut(usize, u64)) {
    let ((first, first_bit), (last, last_bit)) = (locate(range.start), locate(range.end - WORD));
    let (head, tail) = (u64::MAX << first_bit, u64::MAX >> (BITS - 1 - last_bit));
    if first == last {
        visit(first, head & tail);
    } else {
        visit(first, head);
        (first + 1..last).for_each(|block| visit(block, u64::MAX));
        visit(last, tail);
    }
}

/// The map as one of several threads marks it. Atomic changes are slow, so the thread gathers its marks by block, and the
/// others see them late. Now and then two therefore both find an object unmarked.
pub struct SharedMarks<'a> {
    bits: &'a [AtomicU64],
    /// Each block is at its number modulo the length.
    recent: Box<[(usize, u64); 1024]>,
}

impl SharedMarks<'_> {
    #[inline(always)]
    fn own(&mut self, block: usize) -> &mut u64 {
        let place = block % self.recent.len();
        if self.recent[place].0 != block {
            self.publish(self.recent[place]);
            self.recent[place] = (block, self.bits[block].load(Relaxed));
        }
        &mut self.recent[place].1
    }

    #[inline(always)]
    fn publish(&self, (block, bits): (usize, u64)) {
        if bits & !self.bits[block].load(Relaxed) != 0 {
            self.bits[block].fetch_or(bits, Relaxed);
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, address: Address) {
        prefetch(self.bits.as_ptr().wrapping_add(locate(address).0).addr());
    }

    /// Marks one word, and returns whether it was unmarked as far as this thread knew.
    #[inline(always)]
    pub fn mark(&mut self, address: Address) -> bool {
        let (block, bit) = locate(address);
        let bits = self.own(block);
        std::mem::replace(bits, *bits | 1 << bit) >> bit & 1 == 0
    }

    /// Marks one word at once, and returns whether this thread was the first to do so.
    pub fn claim(&self, address: Address) -> bool {
        let (block, bit) = locate(address);
        self.bits[block].fetch_or(1 << bit, Relaxed) >> bit & 1 == 0
    }

    #[inline(always)]
    pub fn mark_all(&mut self, range: Range<Address>) {
        for_each_block(
            range,
            #[inline(always)]
            |block, bits| *self.own(block) |= bits,
        );
    }
}

impl Drop for SharedMarks<'_> {
    fn drop(&mut self) {
        self.recent.iter().for_each(|&recent| self.publish(recent));
    }
}

impl MarkMap {
    pub fn new(heap_end: Address) -> Result<Self, ReserveError> {
        let blocks = locate(heap_end).0;
        Ok(Self { bits: Table::new(blocks)?, destinations: Table::new(blocks)? })
    }

    pub fn clear(&mut self) {
        self.bits.release_from(0);
        self.destinations.release_from(0);
    }

    #[inline]
    pub fn is_marked(&self, address: Address) -> bool {
        let (block, bit) = locate(address);
        self.bits[block] >> bit & 1 != 0
    }

    /// Marks one word and returns whether it was unmarked.
    #[inline]
    pub fn mark(&mut self, address: Address) -> bool {
        let (block, bit) = locate(address);
        let bits = &mut self.bits[block];
        let before = *bits;
        *bits |= 1 << bit;
        *bits != before
    }

    #[inline]
    pub fn mark_all(&mut self, range: Range<Address>) {
        for_each_block(range, |block, bits| self.bits[block] |= bits);
    }

    /// The map has all their marks once they are dropped.
    pub fn share(&mut self, threads: usize) -> impl Iterator<Item = SharedMarks<'_>> {
        let bits = self.bits.as_atomics();
        (0..threads).map(move |_| SharedMarks { bits, recent: Box::new([(0, 0); _]) })
    }

    /// The stretches of marked words.
    #[inline]
    pub fn marked_runs(&self, mut rest: Range<Address>) -> impl Iterator<Item = Range<Address>> {
        std::iter::from_fn(move || {
            let start = self.first(rest.clone(), |bits| bits)?;
            rest.start = self.first_unmarked(start..rest.end).unwrap_or(rest.end);
            Some(start..rest.start)
        })
    }

    #[inline]
    pub fn first_unmarked(&self, range: Range<Address>) -> Option<Address> {
        self.first(range, |bits| !bits)
    }

    #[inline]
    fn first(&self, range: Range<Address>, select: impl Fn(u64) -> u64) -> Option<Address> {
        let mut address = range.start;
        while address < range.end {
            let (block, bit) = locate(address);
            match select(self.bits[block]) >> bit {
                0 => address += (BITS - bit) * WORD,
                bits => return Some(address + bits.trailing_zeros() as usize * WORD).filter(|&it| it < range.end),
            }
        }
        None
    }

    /// Sends the marked words of `region`, which has its blocks to itself, to `destination`. Returns where they end.
    pub fn plan(&mut self, region: Range<Address>, mut destination: Address) -> Address {
        for block in locate(region.start).0..locate(region.end.next_multiple_of(BLOCK)).0 {
            if self.bits[block] != 0 {
                self.destinations[block] = compress(destination);
                destination += self.bits[block].count_ones() as usize * WORD;
            }
        }
        destination
    }

    #[inline]
    pub fn destination(&self, address: Address) -> Address {
        let (block, bit) = locate(address);
        decompress(self.destinations[block]) + (self.bits[block] & !(u64::MAX << bit)).count_ones() as usize * WORD
    }
}
