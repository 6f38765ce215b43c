//! The second half of a full collection: slides the marked objects together, keeping their order.
//!
//! New addresses come from the [mark map](super::mark_map) alone, so threads can take the heap piece by piece. Each
//! updates the objects of its piece where they lie, which is the costly part, and moves them once the pieces that were
//! at their destination have moved.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::{iter, mem, ptr, thread};

use jaot_abi::memory::{Address, HEAP};

use super::mark_map::MarkMap;
use super::{Collector, team, visit_roots};
use crate::object::{Object, Slot};
use crate::space::Spaces;
use crate::space::cards::{self, CARD_SIZE};
use crate::space::old::SharedIndex;
use crate::vm::{Extent, RootVisitor, Vm};

/// A piece is still in the cache when it is moved.
const PIECE_SIZE: usize = 64 << 10;

impl Collector {
    pub(super) fn compact(&mut self, vm: &mut impl Vm, threads: usize) {
        let Self { spaces, marks, pending, poison } = self;
        let old = spaces.old.space.used();
        let regions = [old.clone(), spaces.eden.used(), spaces.survivors.used()];
        let top = regions.into_iter().fold(old.start, |destination, region| marks.plan(region, destination));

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

        let (parts, pieces) = (parts_of_large_objects(spaces), pieces(spaces, marks));
        let (_, index) = spaces.old.share();
        team::in_order(parts.len() + pieces.len(), threads, |number| match parts.get(number) {
            Some((object, part)) => compactor.update_part(*object, part),
            None => compactor.slide(&pieces[..=number - parts.len()], index),
        });

        cards::clean(old);
        spaces.old.space.truncate(top, *poison);
        spaces.eden.clear(*poison);
        spaces.survivors.clear(*poison);
    }
}

/// A part of a space, which no live object reaches into or out of.
struct Piece {
    addresses: Range<Address>,
    has_moved: AtomicBool,
}

/// In order of address.
fn pieces(spaces: &Spaces, marks: &MarkMap) -> Vec<Piece> {
    let in_old = |rest: Range<Address>| match marks.is_marked(rest.start) {
        true => spaces.old.object_at_card(rest.start).extent().end,
        false => rest.start,
    };
    // The nursery has no index to find an object by.
    let in_nursery = |rest: Range<Address>| marks.first_unmarked(rest.clone()).unwrap_or(rest.end);
    let nursery = [spaces.eden.used(), spaces.survivors.used()].into_iter().flat_map(|space| cut(space, in_nursery));
    let all = cut(spaces.old.space.used(), in_old).chain(nursery);
    all.map(|addresses| Piece { addresses, has_moved: AtomicBool::new(false) }).collect()
}

fn parts_of_large_objects(spaces: &Spaces) -> Vec<(Object, Range<Address>)> {
    let objects = spaces.large.objects().filter(|object| !object.class().is_primitive_array());
    objects.flat_map(|object| cut(object.extent(), |rest| rest.start).map(move |part| (object, part))).collect()
}

/// `first_cut` gives the first place where a range that starts with a card may be cut.
fn cut(
    mut rest: Range<Address>,
    first_cut: impl Fn(Range<Address>) -> Address,
) -> impl Iterator<Item = Range<Address>> {
    iter::from_fn(move || {
        let wanted = (rest.start + PIECE_SIZE) / CARD_SIZE * CARD_SIZE;
        let end = if wanted < rest.end { first_cut(wanted..rest.end) } else { rest.end };
        Some(mem::replace(&mut rest.start, end)..end).filter(|piece| !piece.is_empty())
    })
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
    fn update(&self, slot: Slot) {
        let target = slot.load();
        if self.moves(target) {
            slot.store(self.marks.destination(target));
        }
    }

    fn update_part(&self, object: Object, part: &Range<Address>) {
        object.for_each_run(|run| run.within(part).for_each(|slot| self.update(slot)));
        let referent = object.slot(self.referent);
        if object.class().is_reference() && part.contains(&referent.0) {
            self.update(referent);
        }
    }

    /// Deals with the last of the pieces. Other threads have taken those before it.
    fn slide(&self, pieces: &[Piece], index: SharedIndex) {
        let (piece, earlier) = pieces.split_last().expect("there is one to deal with");
        let runs = || self.marks.marked_runs(piece.addresses.clone());
        let start = runs().next().map_or(0, |run| self.forward(run.start));
        let mut end = start;
        for mut run in runs() {
            while run.start < run.end {
                let (object, size) = (Object(run.start), Object(run.start).size());
                object.for_each_slot(self.referent, |slot| self.update(slot));
                index.record(end, size);
                (run.start, end) = (run.start + size, end + size);
            }
        }

        let in_the_way = &earlier[earlier.partition_point(|other| other.addresses.end <= start)..];
        for other in in_the_way.iter().take_while(|other| other.addresses.start < end) {
            while !other.has_moved.load(Acquire) {
                thread::yield_now();
            }
        }
        let mut destination = start;
        for run in runs() {
            if destination != run.start {
                // SAFETY: the destination is in the old space, and whatever was live there has moved already.
                unsafe { ptr::copy(run.start as *const u8, destination as *mut u8, run.len()) };
            }
            destination += run.len();
        }
        piece.has_moved.store(true, Release);
    }
}

impl RootVisitor for Compactor<'_> {
    fn visit_address(&mut self, root: &mut Address) {
        *root = self.forward(*root);
    }
}
