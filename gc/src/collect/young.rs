//! The young collection: copies what the roots and the dirty cards reach out of the nursery.
//!
//! An object's age is where it lies. One in eden goes to the next survivor space while that has room, and any other
//! to the old space. Copying is depth first, which leaves objects next to those that they refer to.

use std::mem;
use std::ops::Range;

use jaot_abi::memory::{Address, compress};
use jaot_abi::record::Shape;

use super::references::{self, Discovery, Tracer};
use super::{Collector, copier, visit_roots};
use crate::object::{Object, Slot, prefetch};
use crate::space::Spaces;
use crate::space::cards::{self, CARD_SIZE};
use crate::vm::{Extent, RootVisitor, Vm};

/// How the objects that had already lived through a collection fared, in bytes.
pub struct Survival {
    pub aged: usize,
    pub aged_and_live: usize,
}

impl Collector {
    /// Empties eden and keeps up to `survivor_capacity` bytes of it young.
    pub fn collect_young(&mut self, vm: &mut impl Vm, survivor_capacity: usize, threads: usize) -> Survival {
        let spaces = &mut self.spaces;
        spaces.next_survivors.set_capacity(survivor_capacity);
        let old = spaces.old.space.used();
        let old_large: Vec<_> = spaces.large.objects().filter(|&object| !spaces.large.is_young(object)).collect();

        let mut scavenger = Scavenger {
            large_start: spaces.large.addresses().start,
            nursery_start: spaces.nursery_start(),
            eden_end: spaces.eden.used().end,
            spaces,
            slots: Vec::new(),
            large_objects: old_large,
            discovery: Discovery::new(vm.reference_fields()),
            aged_and_live: 0,
            is_gathering: threads > 1,
        };
        visit_roots(vm, Extent::Young, &mut self.pending, &mut scavenger);
        scavenger.scan_old_cards(old);
        scavenger.finish_tracing();
        if threads > 1 {
            scavenger.trace_as_team(threads);
        }
        references::process(&mut scavenger, &mut self.pending, |_| ());
        vm.weak_roots(Extent::Young, &mut |address| scavenger.survivor(Object(address)).map(|object| object.0));

        let survival = Survival { aged_and_live: scavenger.aged_and_live, aged: spaces.survivors.used().len() };
        spaces.large.sweep_young(self.poison);
        spaces.eden.clear(self.poison);
        spaces.survivors.clear(self.poison);
        mem::swap(&mut spaces.survivors, &mut spaces.next_survivors);
        survival
    }
}

struct Scavenger<'a> {
    spaces: &'a mut Spaces,
    /// Nothing below this is young.
    large_start: Address,
    nursery_start: Address,
    eden_end: Address,
    /// Slots that may refer to young objects and have yet to be updated. Each comes here once.
    slots: Vec<Slot>,
    /// Live large objects whose cards have yet to be scanned.
    large_objects: Vec<Object>,
    discovery: Discovery,
    aged_and_live: usize,
    /// Whether slots are only being gathered, for a team to update.
    is_gathering: bool,
}

impl Scavenger<'_> {
    fn trace_as_team(&mut self, threads: usize) {
        /// Less work than this does not pay for starting threads again.
        const MIN_SLOTS: usize = 256;
        loop {
            for leftovers in copier::update_slots(self.spaces, mem::take(&mut self.slots), threads) {
                self.aged_and_live += leftovers.aged_and_live;
                leftovers.slots.into_iter().for_each(|slot| self.update_slot(slot));
                leftovers.references.into_iter().for_each(|reference| self.scan_referent(reference));
            }
            self.finish_tracing();
            if self.slots.len() < MIN_SLOTS {
                self.is_gathering = false;
                return self.finish_tracing();
            }
        }
    }

    /// The last card is shared with objects that are being promoted, which is why `take_dirty` leaves it dirty.
    fn scan_old_cards(&mut self, mut old: Range<Address>) {
        while let Some(dirty) = cards::take_dirty(&mut old) {
            self.scan_part(self.spaces.old.objects_on(&dirty), &dirty);
        }
    }

    fn finish_tracing(&mut self) {
        self.update_slots();
        while let Some(object) = self.large_objects.pop() {
            if !object.class().is_primitive_array() {
                let mut rest = object.0 / CARD_SIZE * CARD_SIZE..object.extent().end.next_multiple_of(CARD_SIZE);
                while let Some(dirty) = cards::take_dirty(&mut rest) {
                    self.scan_part([object], &dirty);
                }
            }
        }
    }

    /// Traces from those slots of `objects` that lie in `part`.
    fn scan_part(&mut self, objects: impl IntoIterator<Item = Object>, part: &Range<Address>) {
        for object in objects {
            object.for_each_run(|run| run.within(part).for_each(|slot| self.push(slot)));
            if object.class().is_reference() && part.contains(&object.slot(self.discovery.fields.referent).0) {
                self.scan_referent(object);
            }
        }
        if !self.is_gathering {
            self.slots.reverse();
            self.update_slots();
        }
    }

    #[inline(always)]
    fn push(&mut self, slot: Slot) {
        let target = slot.load();
        if target >= self.large_start {
            prefetch(target);
            self.slots.push(slot);
        }
    }

    /// The copy loop.
    fn update_slots(&mut self) {
        if !self.is_gathering {
            while let Some(slot) = self.slots.pop() {
                self.update_slot(slot);
            }
        }
    }

    #[inline(always)]
    fn update_slot(&mut self, slot: Slot) {
        let target = Object(slot.load());
        let stays_young = if target.0 >= self.nursery_start {
            let copy = self.evacuate(target);
            slot.store(copy.0);
            copy.0 >= self.nursery_start
        } else {
            self.reach_large(target)
        };
        if stays_young && slot.0 < self.nursery_start {
            cards::dirty(slot);
        }
    }

    #[inline(always)]
    fn evacuate(&mut self, object: Object) -> Object {
        if let Some(copy) = object.forwarded() {
            return copy;
        }
        let size = object.size();
        let young = if object.0 < self.eden_end {
            self.spaces.next_survivors.allocate(size)
        } else {
            self.aged_and_live += size;
            None
        };
        let copy = object.copy_to(young.unwrap_or_else(|| self.spaces.old.allocate(size)), size);
        object.forward_to(copy);
        copy.for_each_run(|run| run.rev().for_each(|slot| self.push(slot)));
        if copy.class().is_reference() {
            self.scan_referent(copy);
        }
        copy
    }

    /// Returns whether the object is still young after this collection.
    #[cold]
    fn reach_large(&mut self, object: Object) -> bool {
        let reached = self.spaces.large.reach(object);
        if reached.needs_scanning {
            self.large_objects.push(object);
        }
        reached.stays_young
    }

    #[cold]
    fn scan_referent(&mut self, reference: Object) {
        let slot = reference.slot(self.discovery.fields.referent);
        let is_soft = reference.class().shape() == Shape::SoftReference;
        if slot.load() >= self.large_start && (is_soft || !self.discovery.discover(reference)) {
            self.slots.push(slot);
        }
    }

    /// Where an object is now, unless it is young and has not been reached.
    #[inline]
    fn survivor(&self, object: Object) -> Option<Object> {
        if object.0 >= self.nursery_start {
            object.forwarded()
        } else {
            (object.0 < self.large_start || self.spaces.large.is_reached(object)).then_some(object)
        }
    }
}

impl RootVisitor for Scavenger<'_> {
    fn visit_address(&mut self, root: &mut Address) {
        if *root >= self.nursery_start {
            *root = self.evacuate(Object(*root)).0;
            self.update_slots();
        } else if *root >= self.large_start {
            self.reach_large(Object(*root));
        }
    }

    /// Static fields are many and seldom young, so this skips them a vector at a time.
    fn visit_all(&mut self, roots: &mut [u32]) {
        let lowest = compress(self.large_start);
        for chunk in roots.chunks_mut(64) {
            if chunk.iter().fold(false, |any, &root| any | (root >= lowest)) {
                chunk.iter_mut().filter(|root| **root >= lowest).for_each(|root| self.visit(root));
            }
        }
    }
}

impl Tracer for Scavenger<'_> {
    fn discovery(&mut self) -> &mut Discovery {
        &mut self.discovery
    }

    fn is_live(&self, object: Object) -> bool {
        self.survivor(object).is_some()
    }

    fn keep_alive(&mut self, slot: Slot) {
        self.push(slot);
        self.finish_tracing();
    }
}
