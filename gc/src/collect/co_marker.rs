//! The marking loop of a full collection, for several threads at once.
//!
//! Two threads [may both](SharedMarks) scan an object. That only marks again what is marked, and no thread scans one twice.

use std::ops::Range;

use jaot_abi::memory::{Address, HEAP};
use jaot_abi::object::ALIGNMENT;

use super::mark::{SLICE_LENGTH, mark_rest};
use super::mark_map::{MarkMap, SharedMarks};
use super::team::{self, Worker};
use crate::object::{Object, Slots, prefetch};

/// Long enough for a target to arrive from memory while it waits.
const QUEUE_LENGTH: usize = 32;

/// Marks all that is strongly reachable from objects that have their first words marked. Gives the `Reference`s among
/// them, whose referents have not been looked at.
pub fn mark(marks: &mut MarkMap, large: &Range<Address>, objects: Vec<Object>, threads: usize) -> Vec<Object> {
    objects.iter().for_each(|&object| mark_rest(object, large, |words| marks.mark_all(words)));
    let marker = |marks| Marker { marks, large, queue: [0; _], oldest: 0, references: Vec::new() };
    let mut markers: Vec<_> = marks.share(threads).map(marker).collect();
    team::drain(objects.into_iter().map(Task::Object).collect(), &mut markers);
    let mut references: Vec<_> = markers.into_iter().flat_map(|marker| marker.references).collect();
    references.sort_unstable_by_key(|reference| reference.0);
    references.dedup();
    references
}

enum Task {
    /// It is marked, and has yet to be scanned.
    Object(Object),
    /// A part of a long array.
    Slots(Slots),
}

/// Aligned so that no two threads write to one cache line.
#[repr(align(128))]
struct Marker<'a> {
    marks: SharedMarks<'a>,
    large: &'a Range<Address>,
    /// A ring in which targets wait to be marked, while the processor fetches them and their marks. Zero is a free place.
    queue: [Address; QUEUE_LENGTH],
    oldest: usize,
    references: Vec<Object>,
}

impl Worker for Marker<'_> {
    type Task = Task;

    #[inline(always)]
    fn perform(&mut self, task: Task, stack: &mut Vec<Task>) {
        let object = match task {
            Task::Object(object) => object,
            Task::Slots(slots) => return self.scan(slots, stack),
        };
        // Scanning a large one twice would be costly. The map has no other use for its second word.
        if self.large.contains(&object.0) && !self.marks.claim(object.0 + ALIGNMENT as usize) {
            return;
        }
        object.for_each_run(
            #[inline(always)]
            |run| self.scan(run, stack),
        );
        if object.class().is_reference() {
            self.references.push(object);
        }
    }

    fn catch_up(&mut self, stack: &mut Vec<Task>) {
        (0..QUEUE_LENGTH).for_each(|_| self.enqueue(0, stack));
    }
}

impl Marker<'_> {
    #[inline(always)]
    fn scan(&mut self, mut slots: Slots, stack: &mut Vec<Task>) {
        // Halving leaves parts of every size, so that a long array can be shared evenly.
        while let Some(half) = slots.halve_if_over(SLICE_LENGTH) {
            stack.push(Task::Slots(half));
        }
        for target in slots.map(|slot| slot.load()).filter(|&target| target >= HEAP.start) {
            // Most objects reach into a second cache line.
            prefetch(target);
            prefetch(target + 64);
            self.marks.prefetch(target);
            self.enqueue(target, stack);
        }
    }

    /// Marks the target whose place this one takes.
    #[inline(always)]
    fn enqueue(&mut self, target: Address, stack: &mut Vec<Task>) {
        let object = Object(std::mem::replace(&mut self.queue[self.oldest % QUEUE_LENGTH], target));
        self.oldest += 1;
        if object.0 != 0 && self.marks.mark(object.0) {
            mark_rest(
                object,
                self.large,
                #[inline(always)]
                |words| self.marks.mark_all(words),
            );
            if object.class().may_refer() {
                stack.push(Task::Object(object));
            }
        }
    }
}
