//! The copy loop of a young collection, for several threads at once.
//!
//! Each copies into buffers of its own, and claims an object by swapping its header. The rare things, references and
//! large objects, are set aside for the [one thread](super::young) that has the bookkeeping for them.

use std::ops::Range;
use std::sync::Mutex;

use jaot_abi::memory::Address;

use super::team::{self, Worker};
use crate::object::{COPY_OVERRUN, Object, Slot, prefetch};
use crate::space::old::SharedIndex;
use crate::space::{BumpSpace, Spaces, cards};

const BUFFER_SIZE: usize = 32 << 10;
/// A larger object gets a buffer to itself, which bounds what is left unused at the end of each.
const MAX_BUFFERED_SIZE: usize = BUFFER_SIZE / 16;

/// What the team leaves undone.
#[derive(Default)]
pub struct Leftovers {
    /// Slots that refer to large objects.
    pub slots: Vec<Slot>,
    /// Copies of `Reference`s, whose referents have not been looked at.
    pub references: Vec<Object>,
    pub aged_and_live: usize,
}

/// Updates the slots, copying all that they lead to.
pub fn update_slots(spaces: &mut Spaces, slots: Vec<Slot>, threads: usize) -> Vec<Leftovers> {
    let (large_start, nursery_start, eden_end) =
        (spaces.large.addresses().start, spaces.nursery_start(), spaces.eden.used().end);
    let (old, index) = spaces.old.share();
    let (old, survivors) = (Mutex::new(old), Mutex::new(&mut spaces.next_survivors));
    let new_copier = |_| Copier {
        large_start,
        nursery_start,
        eden_end,
        young: Buffer { space: &survivors, index: None, free: 0..0, is_exhausted: false },
        old: Buffer { space: &old, index: Some(index), free: 0..0, is_exhausted: false },
        leftovers: Leftovers::default(),
    };
    let mut copiers: Vec<_> = (0..threads).map(new_copier).collect();
    team::drain(slots, &mut copiers);
    copiers.into_iter().map(|copier| copier.leftovers).collect()
}

/// Aligned so that no two threads write to one cache line.
#[repr(align(128))]
struct Copier<'a, 'b> {
    large_start: Address,
    nursery_start: Address,
    eden_end: Address,
    young: Buffer<'a, 'b>,
    old: Buffer<'a, 'b>,
    leftovers: Leftovers,
}

impl Worker for Copier<'_, '_> {
    type Task = Slot;

    #[inline(always)]
    fn perform(&mut self, slot: Slot, stack: &mut Vec<Slot>) {
        let target = Object(slot.load());
        if target.0 < self.nursery_start {
            return self.leftovers.slots.push(slot);
        }
        let copy = self.evacuate(target, stack);
        slot.store(copy.0);
        if copy.0 >= self.nursery_start && slot.0 < self.nursery_start {
            cards::dirty(slot);
        }
    }
}

impl Copier<'_, '_> {
    #[inline(always)]
    fn evacuate(&mut self, object: Object, stack: &mut Vec<Slot>) -> Object {
        let claim = match object.begin_claim() {
            Ok(claim) => claim,
            Err(copy) => return copy,
        };
        let (size, is_aged) = (claim.size, object.0 >= self.eden_end);
        let young = if is_aged { None } else { self.young.allocate(size) };
        let address =
            young.or_else(|| self.old.allocate(size)).expect("the old space has addresses for the whole heap");
        let copy = object.copy_to(address, size);
        if let Err(winner) = object.finish_claim(claim, copy) {
            Object::make_gap(address..address + size);
            return winner;
        }
        self.leftovers.aged_and_live += if is_aged { size } else { 0 };
        copy.for_each_run(|run| {
            for slot in run.rev().filter(|slot| slot.load() >= self.large_start) {
                prefetch(slot.load());
                stack.push(slot);
            }
        });
        if copy.class().is_reference() {
            self.leftovers.references.push(copy);
        }
        copy
    }
}

/// A thread's own part of a space. It has [`COPY_OVERRUN`] more bytes after its end.
struct Buffer<'a, 'b> {
    space: &'a Mutex<&'b mut BumpSpace>,
    index: Option<SharedIndex<'a>>,
    free: Range<Address>,
    is_exhausted: bool,
}

impl Buffer<'_, '_> {
    #[inline(always)]
    fn allocate(&mut self, size: usize) -> Option<Address> {
        let start = if size <= self.free.end - self.free.start {
            self.free.start += size;
            self.free.start - size
        } else if self.is_exhausted {
            return None;
        } else {
            self.allocate_slowly(size)?
        };
        self.index.inspect(|index| index.record(start, size));
        Some(start)
    }

    #[cold]
    fn allocate_slowly(&mut self, size: usize) -> Option<Address> {
        let reserve = |size| self.space.lock().unwrap().allocate(size + COPY_OVERRUN);
        if size > MAX_BUFFERED_SIZE {
            // A copy of this size is exact, so the gap after it stays whole.
            return reserve(size).inspect(|start| self.close(start + size..start + size));
        }
        let start = reserve(BUFFER_SIZE);
        self.is_exhausted = start.is_none();
        let start = start?;
        self.close(self.free.clone());
        self.free = start + size..start + BUFFER_SIZE;
        Some(start)
    }

    fn close(&self, unused: Range<Address>) {
        if unused.end != 0 {
            Object::make_gap(unused.start..unused.end + COPY_OVERRUN);
            self.index.inspect(|index| index.record(unused.start, unused.len() + COPY_OVERRUN));
        }
    }
}

impl Drop for Buffer<'_, '_> {
    fn drop(&mut self) {
        self.close(self.free.clone());
    }
}
