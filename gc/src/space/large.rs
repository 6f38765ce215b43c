//! The large space: objects that have pages to themselves and never move.
//!
//! They age like other objects, so a young collection frees a short-lived buffer. Its pages stay *warm* (resident)
//! until the next collection, because zeroing them again costs far less than faulting in fresh ones.
//!
//! The pages here are the smallest, whatever the system's are, so that the heap holds as much on every machine.

use std::collections::BTreeMap;
use std::ops::Range;

use jaot_abi::memory::Address;
use jaot_abi::object::ELEMENTS_OFFSET;

use super::{Block, POISON, cards};
use crate::mapping::{self, SMALLEST_PAGE, page_size};
use crate::object::Object;

/// Objects of at least this size are large.
pub const LARGE_SIZE: usize = 256 << 10;

pub struct LargeSpace {
    reserved: Range<Address>,
    /// Each object's pages, by its address.
    objects: BTreeMap<Address, Range<Address>>,
    /// The young ones among them.
    young: BTreeMap<Address, Youth>,
    warm: FreeList,
    /// Pages that read as zero.
    cold: FreeList,
    used: usize,
    allocations: usize,
}

#[derive(Default)]
struct Youth {
    has_survived: bool,
    is_reached: bool,
}

/// What a young collection learns from a reference to a large object.
pub struct Reached {
    pub needs_scanning: bool,
    pub stays_young: bool,
}

impl LargeSpace {
    pub(super) fn new(reserved: Range<Address>) -> Self {
        let mut cold = FreeList::default();
        cold.insert(reserved.clone());
        let (objects, young, warm) = Default::default();
        Self { reserved, objects, young, warm, cold, used: 0, allocations: 0 }
    }

    /// The most that an object of `size` bytes adds to [`Self::used`].
    pub fn footprint(size: usize) -> usize {
        size.next_multiple_of(SMALLEST_PAGE) + SMALLEST_PAGE
    }

    pub fn addresses(&self) -> Range<Address> {
        self.reserved.clone()
    }

    pub fn used(&self) -> usize {
        self.used
    }

    pub fn committed(&self) -> usize {
        self.used + self.warm.size()
    }

    pub fn objects(&self) -> impl Iterator<Item = Object> {
        self.objects.keys().map(|&address| Object(address))
    }

    pub fn contains(&self, object: Object) -> bool {
        self.objects.contains_key(&object.0)
    }

    pub fn is_young(&self, object: Object) -> bool {
        self.young.contains_key(&object.0)
    }

    /// Free pages that would hold an object of `size` bytes.
    pub fn gap_for(&self, size: usize) -> Option<Range<Address>> {
        let footprint = Self::footprint(size);
        let gap = self.warm.0.iter().chain(&self.cold.0).find(|gap| gap.len() >= footprint)?;
        Some(gap.start..gap.start + footprint)
    }

    /// The free pages that are not resident.
    pub fn released(&self) -> impl Iterator<Item = Range<Address>> {
        self.cold.0.iter().cloned()
    }

    /// Fails if no gap is wide enough, or if `map` fails for its pages.
    pub fn allocate(&mut self, size: usize, map: impl FnOnce(Range<Address>) -> bool) -> Option<Block> {
        let footprint = Self::footprint(size);
        let warm = self.warm.take(footprint);
        let is_zero = warm.is_none();
        let pages = warm.or_else(|| {
            self.release_warm(footprint);
            self.cold.take(footprint)
        })?;
        if is_zero && !map(pages.clone()) {
            self.cold.insert(pages);
            return None;
        }
        let start = pages.start + self.next_offset();
        self.used += footprint;
        self.objects.insert(start, pages);
        self.young.insert(start, Youth::default());
        Some(Block { range: start..start + size, is_zero })
    }

    /// Where in its first page an array starts. Its elements begin a cache line, and a different one each time:
    /// arrays that a loop walks in step would otherwise compete for the same sets of the cache.
    fn next_offset(&mut self) -> usize {
        const CACHE_LINE: usize = 64;
        self.allocations += 1;
        (self.allocations * 11 * CACHE_LINE - ELEMENTS_OFFSET as usize) % SMALLEST_PAGE
    }

    /// Marks an object as live in a young collection.
    pub fn reach(&mut self, object: Object) -> Reached {
        match self.young.get_mut(&object.0) {
            Some(youth) => Reached {
                needs_scanning: !std::mem::replace(&mut youth.is_reached, true),
                stays_young: !youth.has_survived,
            },
            None => Reached { needs_scanning: false, stays_young: false },
        }
    }

    /// Whether the current young collection keeps the object, as far as it has traced.
    pub fn is_reached(&self, object: Object) -> bool {
        self.young.get(&object.0).is_none_or(|youth| youth.is_reached)
    }

    /// Ends a young collection: frees what it did not reach and ages the rest.
    pub fn sweep_young(&mut self, poison: bool) {
        self.release_warm(usize::MAX);
        for (address, youth) in std::mem::take(&mut self.young) {
            if !youth.is_reached {
                self.free(address, poison);
            } else if !youth.has_survived {
                self.young.insert(address, Youth { has_survived: true, is_reached: false });
            }
        }
    }

    /// Ends a full collection, after which nothing is young.
    pub fn sweep_all(&mut self, is_live: impl Fn(Object) -> bool, poison: bool) {
        self.release_warm(usize::MAX);
        self.young.clear();
        for object in self.objects().filter(|&object| !is_live(object)).collect::<Vec<_>>() {
            self.free(object.0, poison);
        }
        self.objects.values().cloned().for_each(cards::clean);
    }

    fn free(&mut self, object: Address, poison: bool) {
        let pages = self.objects.remove(&object).expect("only allocated objects die");
        if poison {
            // SAFETY: the page is the dead object's.
            unsafe { mapping::fill(object..pages.start + 2 * SMALLEST_PAGE, POISON) };
        }
        cards::clean(pages.clone());
        self.used -= pages.len();
        self.warm.insert(pages);
    }

    /// Gives back warm pages until at most `kept` bytes of them are left.
    pub fn shrink_to(&mut self, kept: usize) {
        self.release_warm(self.warm.size().saturating_sub(kept));
    }

    fn release_warm(&mut self, bytes: usize) {
        let mut remaining = bytes.min(self.warm.size()).next_multiple_of(SMALLEST_PAGE);
        while let Some(pages) = self.warm.take_last(remaining) {
            remaining -= pages.len();
            // One of the system's pages may also hold neighbours, and goes back with the last of them.
            let (gap, size) = (self.cold.insert(pages.clone()), page_size());
            let widened = gap.start.max(pages.start / size * size)..gap.end.min(pages.end.next_multiple_of(size));
            // SAFETY: the pages are free, and mapped like the rest of the system's pages that they are in.
            unsafe { mapping::clear(widened) };
        }
    }
}

/// Ranges in order, none of them empty or adjacent to another.
#[derive(Default)]
struct FreeList(Vec<Range<Address>>);

impl FreeList {
    fn size(&self) -> usize {
        self.0.iter().map(Range::len).sum()
    }

    /// Gives the range together with those that it has joined.
    fn insert(&mut self, mut range: Range<Address>) -> Range<Address> {
        let index = self.0.partition_point(|other| other.start < range.start);
        if self.0.get(index).is_some_and(|next| next.start == range.end) {
            range.end = self.0.remove(index).end;
        }
        match self.0[..index].last_mut() {
            Some(previous) if previous.end == range.start => (range.start, previous.end) = (previous.start, range.end),
            _ if range.is_empty() => {}
            _ => self.0.insert(index, range.clone()),
        }
        range
    }

    /// First fit.
    fn take(&mut self, size: usize) -> Option<Range<Address>> {
        let index = self.0.iter().position(|range| range.len() >= size)?;
        let start = self.0[index].start;
        self.0[index].start += size;
        if self.0[index].is_empty() {
            self.0.remove(index);
        }
        Some(start..start + size)
    }

    /// Takes at least one byte and at most `limit` from the end.
    fn take_last(&mut self, limit: usize) -> Option<Range<Address>> {
        let last = self.0.pop_if(|_| limit > 0)?;
        let middle = last.end - last.len().min(limit);
        self.insert(last.start..middle);
        Some(middle..last.end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn free_ranges_merge_and_split() {
        let mut list = FreeList::default();
        assert_eq!([50..60, 10..20, 30..40, 20..30].map(|range| list.insert(range)), [50..60, 10..20, 30..40, 10..40]);
        assert_eq!(list.0, [10..40, 50..60]);
        assert_eq!((list.take(31), list.take(25), list.take(10)), (None, Some(10..35), Some(50..60)));
        assert_eq!((list.take_last(2), list.take_last(0), list.take_last(9)), (Some(38..40), None, Some(35..38)));
        assert_eq!(list.size(), 0);
    }
}
