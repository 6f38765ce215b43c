//! The data of a function that was compiled at run time: the objects that it uses, and a few words of its own.
//!
//! Such a function is only a faster way to do what its method does, so it must keep no class loaded. Its first objects are
//! its *keepers*: those of the mortal classes that it names, and the handles that it expects call sites to have. They are
//! held weakly, except by its frames, and the function dies with any of them. Until then it keeps its other objects.

use std::ops::Range;

use jaot_abi::memory::HEAP;
use jaot_gc::Marking;

use crate::object::space::Block;
use crate::object::{Object, Raw, RootSlot, Space};

const SLOT_SIZE: u32 = size_of::<Raw>() as u32;

pub struct CodeData {
    roots: Block,
    keepers: u32,
    values: Block,
    /// Whether the full collection that is running has found all the keepers.
    is_found: bool,
}

impl CodeData {
    /// The values start as zeros.
    pub fn new(keepers: &[Object], others: &[Object], values_size: u32) -> Self {
        let roots = Space::RootSlots.allocate_mortal(|_| (keepers.len() + others.len()) as u32 * SLOT_SIZE);
        let values = Space::StaticValues.allocate_mortal(|_| values_size);
        let data = Self { roots, keepers: keepers.len() as u32, values, is_found: false };
        keepers.iter().chain(others).enumerate().for_each(|(position, &object)| data.slot(position).set(Some(object)));
        data
    }

    /// The keepers come first.
    pub fn slot(&self, position: usize) -> RootSlot {
        RootSlot(self.roots.range.start + position as u32 * SLOT_SIZE)
    }

    /// The offsets of their root slots.
    pub fn keepers(&self) -> Range<u32> {
        self.roots.range.start..self.slot(self.keepers as usize).0
    }

    /// Their offset in the static values.
    pub fn values(&self) -> u32 {
        self.values.range.start
    }

    /// Traces from its other objects once marking has found the keepers, and tells whether that found any more.
    pub fn trace(&mut self, marking: &mut impl Marking) -> bool {
        let unmarked = |offsets: Range<u32>| {
            // SAFETY: nothing moves while the collector marks.
            let objects = RootSlot::all_in(offsets).map(|slot| unsafe { slot.raw() });
            objects.filter(|object| object.address() >= HEAP.start && !marking.has_found(object.address()))
        };
        if self.is_found || unmarked(self.keepers()).next().is_some() {
            return false;
        }
        let others: Vec<_> = unmarked(self.keepers().end..self.roots.range.end).map(|object| object.0).collect();
        self.is_found = true;
        marking.trace_from(others.iter().copied());
        !others.is_empty()
    }

    /// Ends a full collection's marking.
    pub fn survives(&mut self) -> bool {
        std::mem::take(&mut self.is_found)
    }

    /// # Safety
    /// The function will never run again.
    pub unsafe fn free(self) {
        // SAFETY: only the function uses the blocks.
        unsafe {
            self.roots.free();
            self.values.free();
        }
    }
}
