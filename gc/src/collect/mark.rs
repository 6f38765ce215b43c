//! The first half of a full collection: marks every live object.

use std::ops::Range;

use jaot_abi::memory::{Address, HEAP, decompress};
use jaot_abi::object::ALIGNMENT;
use jaot_abi::record::Shape;

use super::mark_map::MarkMap;
use super::references::{self, Discovery, Tracer};
use super::{Collector, co_marker};
use crate::object::{Object, Slot, Slots, prefetch};
use crate::vm::{Extent, Marking, RootVisitor, Vm};

/// Long arrays are scanned this many elements at a time, which keeps the stack short.
pub const SLICE_LENGTH: usize = 256;
const QUEUE_LENGTH: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SoftReferences {
    Keep,
    Clear,
}

impl Collector {
    /// Returns whether it spared the referent of a soft reference.
    pub(super) fn mark(&mut self, vm: &mut impl Vm, soft: SoftReferences, threads: usize) -> bool {
        let mut marker = Marker {
            marks: &mut self.marks,
            large: self.spaces.large.addresses(),
            objects: Vec::new(),
            remainders: Vec::new(),
            discovery: Discovery::new(vm.reference_fields()),
            soft,
            spared: false,
            threads,
            found: None,
        };
        vm.strong_roots(Extent::All, &mut marker);
        marker.reach(self.pending);
        marker.trace_as_team();
        vm.trace_classes(&mut marker);
        references::process(&mut marker, &mut self.pending, |marker| vm.trace_classes(marker));
        marker.spared
    }
}

/// Marks what is yet to be for an object whose first word is: the rest of it if it may move, and its class if that may die.
#[inline(always)]
pub(super) fn mark_rest(object: Object, large: &Range<Address>, mut mark: impl FnMut(Range<Address>)) {
    if !large.contains(&object.0) {
        mark(object.extent());
    }
    if object.class().is_mortal() {
        mark(object.class().0..object.class().0 + ALIGNMENT as usize);
    }
}

struct Marker<'a> {
    marks: &'a mut MarkMap,
    large: Range<Address>,
    /// Objects that have only their first word marked, and have yet to be scanned.
    objects: Vec<Object>,
    /// The unscanned ends of long arrays.
    remainders: Vec<Slots>,
    discovery: Discovery,
    soft: SoftReferences,
    spared: bool,
    threads: usize,
    /// What there is to report, while it is [watching](Marking::trace_watching).
    found: Option<Vec<Address>>,
}

/// A class's bit in the map says that it has an instance. The next says that some instance is watched.
fn watch_bit(object: Object) -> Address {
    object.class().0 + ALIGNMENT as usize
}

impl Marker<'_> {
    #[inline(always)]
    fn reach(&mut self, target: Address) {
        if target >= HEAP.start && self.marks.mark(target) {
            self.objects.push(Object(target));
        }
    }

    fn trace_as_team(&mut self) {
        if self.threads > 1 && !self.objects.is_empty() {
            let objects = std::mem::take(&mut self.objects);
            let references = co_marker::mark(self.marks, &self.large, objects, self.threads);
            references.into_iter().for_each(|reference| self.scan_referent(reference));
        }
        self.trace();
    }

    fn trace(&mut self) {
        // Objects pass through a short queue on their way from the stack, while the processor fetches them.
        let mut queue = [Object(0); QUEUE_LENGTH];
        let (mut head, mut tail) = (0, 0);
        loop {
            while tail - head < QUEUE_LENGTH
                && let Some(object) = self.objects.pop()
            {
                prefetch(object.0);
                queue[tail % QUEUE_LENGTH] = object;
                tail += 1;
            }
            if head < tail {
                self.scan(queue[head % QUEUE_LENGTH]);
                head += 1;
            } else if let Some(slots) = self.remainders.pop() {
                self.scan_slots(slots);
            } else {
                return;
            }
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: Object) {
        if let Some(found) = &mut self.found {
            let class = object.class();
            found.extend((class.is_mortal() && !self.marks.is_marked(class.0)).then_some(class.0));
            found.extend(self.marks.is_marked(watch_bit(object)).then_some(object.0));
        }
        mark_rest(object, &self.large, |words| self.marks.mark_all(words));
        object.for_each_run(|run| self.scan_slots(run));
        if object.class().is_reference() {
            self.scan_referent(object);
        }
    }

    #[inline(always)]
    fn scan_slots(&mut self, mut slots: Slots) {
        while let Some(half) = slots.halve_if_over(SLICE_LENGTH) {
            self.remainders.push(half);
        }
        slots.rev().for_each(|slot| self.reach(slot.load()));
    }

    #[cold]
    fn scan_referent(&mut self, reference: Object) {
        let referent = reference.slot(self.discovery.fields.referent).load();
        if self.is_live(Object(referent)) {
            return;
        }
        let spare = self.soft == SoftReferences::Keep && reference.class().shape() == Shape::SoftReference;
        self.spared |= spare;
        if spare || !self.discovery.discover(reference) {
            self.reach(referent);
        }
    }
}

impl RootVisitor for Marker<'_> {
    fn visit_address(&mut self, root: &mut Address) {
        self.reach(*root);
    }
}

impl Marking for Marker<'_> {
    fn has_found(&self, address: Address) -> bool {
        self.marks.is_marked(address)
    }

    fn trace_from(&mut self, roots: impl Iterator<Item = u32>) {
        roots.for_each(|root| self.reach(decompress(root)));
        self.trace_as_team();
    }

    fn watch(&mut self, object: Address) {
        self.marks.mark(watch_bit(Object(object)));
    }

    fn trace_watching(&mut self, roots: impl Iterator<Item = u32>, found: &mut Vec<Address>) {
        self.found = Some(std::mem::take(found));
        roots.for_each(|root| self.reach(decompress(root)));
        self.trace();
        *found = self.found.take().unwrap_or_default();
    }
}

impl Tracer for Marker<'_> {
    fn discovery(&mut self) -> &mut Discovery {
        &mut self.discovery
    }

    fn is_live(&self, object: Object) -> bool {
        object.0 < HEAP.start || self.marks.is_marked(object.0)
    }

    fn keep_alive(&mut self, slot: Slot) {
        self.reach(slot.load());
        self.trace();
    }
}
