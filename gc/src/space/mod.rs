//! Where objects live.
//!
//! ```text
//!   old | large | eden | survivor | survivor
//!               '-------- nursery ---------'
//! ```
//!
//! The order lets one comparison tell that a reference is of no interest to a young collection, and lets a full
//! collection slide everything towards the start. The old space has addresses for the whole maximum size, so a
//! promotion cannot fail. Before objects are allocated, all that it could take to collect them is [mapped](HeapMap).

pub mod cards;
pub mod large;
pub mod old;

use std::ops::Range;

use jaot_abi::memory::{Address, CARD_SHIFT, CARD_TABLE, HEAP};

use self::large::LargeSpace;
use self::old::OldSpace;
use crate::mapping::{self, HUGE_PAGE_SIZE, HeapMap, Mapping, ReserveError, page_size};
use crate::object::{COPY_OVERRUN, Object};

/// Read as a class, four of these bytes point to the unmapped gap below the heap.
const POISON: u8 = 0x7a;

pub struct Spaces {
    pub old: OldSpace,
    pub large: LargeSpace,
    pub eden: BumpSpace,
    /// Objects that have lived through one collection.
    pub survivors: BumpSpace,
    /// Empty between collections.
    pub next_survivors: BumpSpace,
    map: HeapMap,
    _cards: Mapping,
}

impl Spaces {
    /// The greatest maximum size that leaves addresses for a nursery.
    pub fn size_limit(max_eden: usize) -> usize {
        HEAP.len() - padded(max_eden) - 2 * padded(max_eden / 2) - HUGE_PAGE_SIZE
    }

    pub fn reserve(max_size: usize, max_eden: usize) -> Result<Self, ReserveError> {
        let (old, eden, survivor) = (padded(max_size), padded(max_eden), padded(max_eden / 2));
        let large = old.min(HEAP.len() - old - eden - 2 * survivor);
        let mut end = HEAP.start;
        let [old, large, eden, survivors, next_survivors] = [old, large, eden, survivor, survivor].map(|size| {
            end += size;
            end - size..end
        });
        let cards = Mapping::at(CARD_TABLE.start..CARD_TABLE.start + (end >> CARD_SHIFT))?;
        cards.decline_huge_pages();
        Ok(Self {
            old: OldSpace::new(old)?,
            large: LargeSpace::new(large),
            eden: BumpSpace::new(eden),
            survivors: BumpSpace::new(survivors),
            next_survivors: BumpSpace::new(next_survivors),
            map: HeapMap::new(),
            _cards: cards,
        })
    }

    pub fn nursery_start(&self) -> Address {
        self.eden.reserved.start
    }

    pub fn end(&self) -> Address {
        self.survivors.reserved.end.max(self.next_survivors.reserved.end)
    }

    pub fn used(&self) -> usize {
        self.old.space.used().len() + self.large.used() + self.eden.used().len() + self.survivors.used().len()
    }

    pub fn nursery_used(&self) -> usize {
        self.eden.used().len() + self.survivors.used().len()
    }

    /// Every object, dead or alive.
    pub fn objects(&self) -> impl Iterator<Item = Object> {
        let contiguous = [self.old.space.used(), self.eden.used(), self.survivors.used()];
        contiguous.into_iter().flat_map(objects_in).chain(self.large.objects())
    }

    pub fn use_huge_pages(&mut self) {
        self.map.use_huge_pages();
    }

    /// Maps eden up to its capacity, and room for copies of the whole nursery wherever they may go.
    pub fn map_nursery(&mut self) -> Result<(), ReserveError> {
        self.map.map(self.eden.with_room_for(self.eden.available()))?;
        self.map.map(self.next_survivors.with_room_for(self.most_copied()))?;
        self.map_old(0)
    }

    fn map_old(&mut self, request: usize) -> Result<(), ReserveError> {
        self.map.map(self.old.space.with_room_for(request + self.most_copied()))
    }

    /// The most that the next collection can take for its copies, with the gaps that a team leaves between them.
    fn most_copied(&self) -> usize {
        let nursery = self.nursery_used() + self.eden.available();
        nursery + nursery / 8 + (8 << 20)
    }

    /// Maps what [`Self::allocate_large`] needs.
    pub fn map_large(&mut self, size: usize) -> Result<(), ReserveError> {
        if self.large.gap_for(size).is_some_and(|gap| self.map.map(gap).is_ok()) { Ok(()) } else { self.map_old(size) }
    }

    /// Addresses for large objects can run out through fragmentation, or be few because the maximum is huge. Then the
    /// old space takes the object.
    pub fn allocate_large(&mut self, size: usize) -> Option<Block> {
        let block = self.large.allocate(size, |pages| self.map.map(pages).is_ok());
        block.or_else(|| self.map_old(size).ok().map(|()| Block::dirty(self.old.allocate(size), size)))
    }

    /// Gives up the addresses that are not in use, so that each space can have the others' share of a limit. The
    /// nursery is empty, and every space has been shrunk to what it holds.
    pub fn unmap_unused(&mut self) {
        let old = &self.old.space;
        let ends = [old.top + COPY_OVERRUN..old.reserved.end, self.nursery_start()..self.end()];
        for range in self.large.released().chain(ends) {
            // SAFETY: no object is there, and each space maps what it grows into.
            unsafe { self.map.unmap(range) };
        }
    }
}

fn padded(size: usize) -> usize {
    (size + COPY_OVERRUN).next_multiple_of(HUGE_PAGE_SIZE)
}

/// A space that fills from its start.
pub struct BumpSpace {
    reserved: Range<Address>,
    start: Address,
    top: Address,
    limit: Address,
    /// Pages below this or `top` may be resident.
    touched: Address,
}

impl BumpSpace {
    fn new(reserved: Range<Address>) -> Self {
        let start = reserved.start;
        Self { reserved, start, top: start, limit: start, touched: start }
    }

    pub fn used(&self) -> Range<Address> {
        self.start..self.top
    }

    pub fn available(&self) -> usize {
        self.limit - self.top
    }

    /// The addresses that the space has in use once it has grown by `size` bytes.
    fn with_room_for(&self, size: usize) -> Range<Address> {
        self.reserved.start..self.reserved.end.min(self.top + size + COPY_OVERRUN)
    }

    pub fn committed(&self) -> usize {
        self.touched.max(self.top) - self.reserved.start
    }

    pub fn set_capacity(&mut self, capacity: usize) {
        self.limit = self.start + capacity;
        assert!(self.top <= self.limit && self.limit + COPY_OVERRUN <= self.reserved.end);
    }

    /// Moves an empty space past its previous contents, so that stale references keep pointing at poison.
    pub fn rotate(&mut self, capacity: usize) {
        const SPAN: usize = 4 << 20;
        let end = self.reserved.end.min(self.reserved.start + SPAN);
        self.start = if self.touched + page_size() + capacity + COPY_OVERRUN <= end {
            self.touched.next_multiple_of(page_size())
        } else {
            self.reserved.start
        };
        (self.top, self.touched) = (self.start, self.start);
    }

    #[inline]
    pub fn allocate(&mut self, size: usize) -> Option<Address> {
        let start = self.top;
        (start + size <= self.limit).then(|| {
            self.top += size;
            start
        })
    }

    /// Frees everything from `top` on.
    pub fn truncate(&mut self, top: Address, poison: bool) {
        if poison {
            // SAFETY: the range is in this space, and its objects are dead or have moved.
            unsafe { mapping::fill(top..self.top, POISON) };
        }
        self.touched = self.touched.max(self.top);
        self.top = top;
    }

    pub fn clear(&mut self, poison: bool) {
        self.truncate(self.start, poison);
    }

    /// Gives back the unused memory past the first `kept` bytes.
    pub fn shrink_to(&mut self, kept: usize) {
        let end = self.top.max(self.start + kept).next_multiple_of(page_size());
        if end < self.touched {
            // SAFETY: the range is in this space and above its top.
            unsafe { mapping::release(end..self.touched.next_multiple_of(HUGE_PAGE_SIZE)) };
            self.touched = end;
        }
    }
}

/// The objects from the one at the start of `range` to the last that begins in it.
pub fn objects_in(range: Range<Address>) -> impl Iterator<Item = Object> {
    let mut next = range.start;
    std::iter::from_fn(move || {
        while next < range.end
            && let Some(size) = Object(next).gap_size()
        {
            next += size;
        }
        (next < range.end).then(|| {
            let object = Object(next);
            next += object.size();
            object
        })
    })
}

/// Newly allocated memory. It is zeroed in a separate step so that the heap's lock need not be held meanwhile.
#[must_use]
#[derive(Debug, Default)]
pub struct Block {
    range: Range<Address>,
    is_zero: bool,
}

impl Block {
    pub(crate) fn dirty(start: Address, size: usize) -> Self {
        Self { range: start..start + size, is_zero: false }
    }

    pub fn range(&self) -> Range<Address> {
        self.range.clone()
    }

    /// Takes that many bytes from its start, or all that it has.
    pub fn split_front(&mut self, size: usize) -> Self {
        let front = self.range.start..self.range.start + size.min(self.range.len());
        self.range.start = front.end;
        Self { range: front, is_zero: self.is_zero }
    }

    /// # Safety
    ///
    /// The heap still exists and has not been collected since it gave out the block.
    pub unsafe fn zeroed(self) -> Range<Address> {
        if !self.is_zero {
            // SAFETY: until the next collection the memory belongs to this block alone.
            unsafe { mapping::fill(self.range.clone(), 0) };
        }
        self.range
    }
}
