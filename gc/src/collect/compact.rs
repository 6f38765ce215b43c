//! The second half of a full collection: slides the marked objects together, keeping their order.
//!
//! New addresses come from the [mark map](super::mark_map) alone, so one pass both updates and moves objects.

use std::ops::Range;
use std::ptr;

use jaot_abi::memory::{Address, HEAP};

use super::mark_map::MarkMap;
use super::{Collector, visit_roots};
use crate::object::Object;
use crate::space::cards;
use crate::space::old::OldSpace;
use crate::vm::{Extent, RootVisitor, Vm};

/// Adjacent objects move together, but no more of them than stay in the cache after being updated.
const BATCH_SIZE: usize = 8 << 10;

impl Collector {
    pub(super) fn compact(&mut self, vm: &mut impl Vm) {
        let Self { spaces, marks, pending, poison } = self;
        let old = spaces.old.space.used();
        let regions = [old.clone(), spaces.eden.used(), spaces.survivors.used()];
        let top = regions.iter().fold(old.start, |destination, region| marks.plan(region.clone(), destination));

        let mut compactor = Compactor {
            marks,
            first_gap: marks.first_unmarked(old.clone()).unwrap_or(old.end),
            large: spaces.large.addresses(),
            referent: vm.reference_fields().referent,
        };
        visit_roots(vm, Extent::All, pending, &mut compactor);
        vm.weak_roots(Extent::All, &mut |root| {
            (root < HEAP.start || marks.is_marked(root)).then(|| compactor.forward(root))
        });
        spaces.large.sweep_all(|object| marks.is_marked(object.0), *poison);
        spaces.large.objects().for_each(|object| compactor.update(object));
        regions.into_iter().for_each(|region| compactor.slide(region, &mut spaces.old));

        cards::clean(old);
        spaces.old.space.truncate(top, *poison);
        spaces.eden.clear(*poison);
        spaces.survivors.clear(*poison);
    }
}

struct Compactor<'a> {
    marks: &'a MarkMap,
    /// Nothing below this moves.
    first_gap: Address,
    large: Range<Address>,
    referent: u32,
}

impl Compactor<'_> {
    #[inline(always)]
    fn moves(&self, address: Address) -> bool {
        address >= self.first_gap && !self.large.contains(&address)
    }

    #[inline(always)]
    fn forward(&self, address: Address) -> Address {
        if self.moves(address) { self.marks.destination(address) } else { address }
    }

    #[inline(always)]
    fn update(&self, object: Object) {
        object.for_each_slot(self.referent, |slot| {
            let target = slot.load();
            if self.moves(target) {
                slot.store(self.marks.destination(target));
            }
        });
    }

    fn slide(&self, mut rest: Range<Address>, old: &mut OldSpace) {
        while let Some(start) = self.marks.first_marked(rest.clone()) {
            let limit = rest.end.min(start + BATCH_SIZE);
            let limit = self.marks.first_unmarked(start..limit).unwrap_or(limit);
            let distance = start - self.forward(start);
            let mut end = start;
            while end < limit {
                let size = Object(end).size();
                self.update(Object(end));
                old.record(end - distance, size);
                end += size;
            }
            if distance != 0 {
                // SAFETY: the destination is in the old space, and whatever was live there has moved already.
                unsafe { ptr::copy(start as *const u8, (start - distance) as *mut u8, end - start) };
            }
            rest.start = end;
        }
    }
}

impl RootVisitor for Compactor<'_> {
    fn visit_address(&mut self, root: &mut Address) {
        *root = self.forward(*root);
    }
}
