//! The marking loop of a full collection, for several threads at once.
//!
//! Two threads [may both](SharedMarks) scan an object. That only marks again what is marked, and no thread scans one twice.

use std::ops::Range;

use jaot_abi::memory::{Address, HEAP};
use jaot_abi::object::ALIGNMENT;

use super::mark::{SLICE_LENGTH, mark_rest};
use super::mark_map::{MarkMap, SharedMarks};
use super::team::{self, Worker};
use crate::object::{Object, Slots};

/// Marks all that is strongly reachable from objects that have their first words marked. Gives the `Reference`s among
/// them, whose referents have not been looked at.
pub fn mark(marks: &mut MarkMap, large: &Range<Address>, objects: Vec<Object>, threads: usize) -> Vec<Object> {
    let mut markers: Vec<_> =
        marks.share(threads).map(|marks| Marker { marks, large, references: Vec::new() }).collect();
    team::drain(objects.into_iter().map(Task::Object).collect(), &mut markers);
    let mut references: Vec<_> = markers.into_iter().flat_map(|marker| marker.references).collect();
    references.sort_unstable_by_key(|reference| reference.0);
    references.dedup();
    references
}

enum Task {
    Object(Object),
    /// The rest of a long array.
    Slots(Slots),
}

/// Aligned so that no two threads write to one cache line.
#[repr(align(128))]
struct Marker<'a> {
    marks: SharedMarks<'a>,
    large: &'a Range<Address>,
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
        mark_rest(object, self.large, |words| self.marks.mark_all(words));
        object.for_each_run(|run| self.scan(run, stack));
        if object.class().is_reference() {
            self.references.push(object);
        }
    }
}

impl Marker<'_> {
    #[inline(always)]
    fn scan(&mut self, mut slots: Slots, stack: &mut Vec<Task>) {
        stack.extend(slots.split_off(SLICE_LENGTH).map(Task::Slots));
        for target in slots.rev().map(|slot| slot.load()).filter(|&it| it >= HEAP.start && self.marks.mark(it)) {
            Object(target).prefetch();
            stack.push(Task::Object(Object(target)));
        }
    }
}
