//! The three spaces at fixed places that classes take blocks of: records, root slots and static values.
//!
//! The first part of each is for what lasts, and starts with what the compiler put there. The second is for mortal
//! classes. Its blocks are rounded up to powers of two, so that those of any class that dies suit the next.

use std::ops::Range;
use std::sync::Mutex;

use jaot_abi::calls::{ROOT_SLOTS_CAPACITY, STATIC_VALUES_CAPACITY};
use jaot_abi::memory::CLASS_SPACE;
use jaot_gc::MORTAL_RECORDS;

use super::{Raw, statics};
use crate::program::image;
use crate::{fatal, os};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    /// By address.
    Records,
    /// By offset, as is the next.
    RootSlots,
    StaticValues,
}

static SPACES: [Mutex<Parts>; 3] = [
    Parts::new(CLASS_SPACE.start, MORTAL_RECORDS.start, MORTAL_RECORDS.end),
    Parts::new(0, ROOT_SLOTS_CAPACITY / 2, ROOT_SLOTS_CAPACITY),
    Parts::new(0, STATIC_VALUES_CAPACITY / 2, STATIC_VALUES_CAPACITY),
];

struct Parts {
    permanent: Part,
    mortal: Part,
    /// The starts of the mortal part's free blocks, by the logarithm of their size.
    free: [Vec<u32>; u32::BITS as usize],
}

impl Parts {
    const fn new(start: usize, middle: usize, end: usize) -> Mutex<Self> {
        let (permanent, mortal) = (Part::new(start as u32, middle as u32), Part::new(middle as u32, end as u32));
        Mutex::new(Self { permanent, mortal, free: [const { Vec::new() }; _] })
    }
}

struct Part {
    used: Range<u32>,
    end: u32,
}

impl Part {
    const fn new(start: u32, end: u32) -> Self {
        Self { used: start..start, end }
    }

    fn take(&mut self, space: Space, size: u32) -> u32 {
        if size > self.end - self.used.end {
            fatal("there is no room for more classes");
        }
        // The records' addresses are only reserved, and become memory a step at a time.
        let [old, new] = [self.used.end, self.used.end + size].map(|end| (end as usize).next_multiple_of(1 << 20));
        if space == Space::Records && old < new {
            // SAFETY: the pages are this part's.
            let made = unsafe { os::make_writable(old..new) };
            made.unwrap_or_else(|error| fatal(format!("there is no memory for more classes: {error}")));
        }
        self.used.end += size;
        self.used.end - size
    }
}

/// Zeroed bytes of a space's mortal part.
pub struct Block {
    pub space: Space,
    pub range: Range<u32>,
}

/// Maps the image, and sets aside what it uses of each space. There are no classes before this.
pub fn prepare() {
    let size = image::map();
    Space::Records.allocate_permanent(|_| size as u32);
    // Slot zero is always null.
    Space::RootSlots.allocate_permanent(|_| image::header().root_slots_used.max(size_of::<Raw>() as u32));
    Space::StaticValues.allocate_permanent(|_| image::header().static_values_used.next_multiple_of(8));
}

impl Space {
    /// Takes a block for ever. How big a record is depends on where it lies.
    pub fn allocate_permanent(self, size_at: impl Fn(u32) -> u32) -> u32 {
        let permanent = &mut SPACES[self as usize].lock().unwrap().permanent;
        permanent.take(self, size_at(permanent.used.end))
    }

    pub fn allocate_mortal(self, size_at: impl Fn(u32) -> u32) -> Block {
        let Parts { mortal, free, .. } = &mut *SPACES[self as usize].lock().unwrap();
        let mut size = size_at(mortal.used.end).max(size_of::<u32>() as u32).next_power_of_two();
        loop {
            let free = &mut free[size.ilog2() as usize];
            let start = free.pop().unwrap_or_else(|| mortal.take(self, size));
            if size_at(start) <= size {
                return Block { space: self, range: start..start + size };
            }
            free.push(start);
            size *= 2;
        }
    }

    /// How far the permanent part and the mortal one have ever been used.
    pub fn used(self) -> [Range<u32>; 2] {
        let parts = SPACES[self as usize].lock().unwrap();
        [parts.permanent.used.clone(), parts.mortal.used.clone()]
    }

    pub(super) fn pointer(self, position: u32) -> *mut u8 {
        match self {
            Self::Records => position as usize as *mut u8,
            Self::RootSlots => statics::reference_at(position).cast(),
            Self::StaticValues => statics::value_at(position),
        }
    }
}

impl Block {
    /// # Safety
    /// Nothing uses the block any more.
    pub unsafe fn free(self) {
        // SAFETY: the block is mapped, and the caller's.
        unsafe { self.space.pointer(self.range.start).write_bytes(0, self.range.len()) };
        SPACES[self.space as usize].lock().unwrap().free[self.range.len().ilog2() as usize].push(self.range.start);
    }
}
