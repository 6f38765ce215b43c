//! The old space: objects end to end, and an index that finds them from a card.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use jaot_abi::memory::{Address, CARD_SHIFT, HEAP, compress, decompress};

use super::cards::CARD_SIZE;
use super::{BumpSpace, objects_in};
use crate::mapping::{ReserveError, Table};
use crate::object::{COPY_OVERRUN, Object};

pub struct OldSpace {
    pub space: BumpSpace,
    /// For each card below the top, the object that covers its first byte.
    first_objects: Table<u32>,
    /// Adopted objects that are not in the index yet. A short run never looks at most of them.
    unindexed: Range<Address>,
}

impl OldSpace {
    pub(super) fn new(reserved: Range<Address>) -> Result<Self, ReserveError> {
        let size = reserved.len();
        let mut space = BumpSpace::new(reserved);
        space.set_capacity(size - COPY_OVERRUN);
        Ok(Self { space, first_objects: Table::new(size >> CARD_SHIFT)?, unindexed: 0..0 })
    }

    pub fn adopt(&mut self, size: usize) {
        let start = self.space.allocate(size).expect("the old space has addresses for the whole heap");
        self.unindexed = start..start + size;
    }

    pub fn index_adopted(&mut self) {
        objects_in(std::mem::take(&mut self.unindexed)).for_each(|object| self.record(object.0, object.size()));
    }

    #[inline]
    pub fn allocate(&mut self, size: usize) -> Address {
        let start = self.space.allocate(size).expect("the old space has addresses for the whole heap");
        self.record(start, size);
        start
    }

    /// Enters an object in the index.
    #[inline]
    pub fn record(&mut self, start: Address, size: usize) {
        SharedIndex(self.first_objects.as_atomics()).record(start, size);
    }

    pub fn share(&mut self) -> (&mut BumpSpace, SharedIndex<'_>) {
        (&mut self.space, SharedIndex(self.first_objects.as_atomics()))
    }

    /// The objects that overlap `range`, which lies below the top, and any before them on its first card.
    pub fn objects_on(&self, range: &Range<Address>) -> impl Iterator<Item = Object> + use<> {
        objects_in(self.object_at_card(range.start).0..range.end)
    }

    /// The object or the gap that covers the first byte of an address's card.
    pub fn object_at_card(&self, address: Address) -> Object {
        Object(decompress(self.first_objects[card_index(address)]))
    }

    /// Gives back the unused memory past the first `kept` bytes.
    pub fn shrink_to(&mut self, kept: usize) {
        self.space.shrink_to(kept);
        self.first_objects.release_from(card_index(self.space.used().end) + 1);
    }
}

/// The index, as several threads fill it.
#[derive(Clone, Copy)]
pub struct SharedIndex<'a>(&'a [AtomicU32]);

impl SharedIndex<'_> {
    #[inline]
    pub fn record(self, start: Address, size: usize) {
        let mut boundary = (start + CARD_SIZE - 1) & !(CARD_SIZE - 1);
        while boundary < start + size {
            self.0[card_index(boundary)].store(compress(start), Ordering::Relaxed);
            boundary += CARD_SIZE;
        }
    }
}

#[inline]
fn card_index(address: Address) -> usize {
    (address - HEAP.start) >> CARD_SHIFT
}
