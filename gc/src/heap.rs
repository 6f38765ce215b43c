//! The heap as the VM sees it: allocation and the choice of collection.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use jaot_abi::memory::Address;
use jaot_abi::object::ALIGNMENT;

use crate::collect::{Collector, SoftReferences};
use crate::figures::{Pauses, Report, Statistics, Usage};
use crate::machine::{PROCESSORS, default_max_size};
use crate::mapping::ReserveError;
use crate::sizing::Sizing;
use crate::space::large::{LARGE_SIZE, LargeSpace};
use crate::space::{Block, Spaces};
use crate::vm::{Extent, Vm};

/// A bigger object that does not fit a thread's buffer is allocated by itself, and the thread keeps the buffer.
pub const MAX_BUFFERED_SIZE: usize = 2 << 10;
/// Every thread that allocates leaves part of a buffer unused at a collection.
const LARGEST_BUFFER: usize = 32 << 10;
const SMALLEST_BUFFER: usize = 4 << 10;
const SMALLEST_HEAP: usize = 2 << 20;
/// When the system has no room for an eden of this size, the program would do little but collect.
const LEAST_LIMITED_EDEN: usize = 4 << 20;
/// Huge pages round every space up, so they wait until the heap is this big.
const HUGE_PAGE_THRESHOLD: usize = 8 << 20;
/// A collection gets a thread for each this many bytes that it is expected to trace, up to the limit.
const BYTES_PER_THREAD: usize = 1 << 20;
const MAX_THREADS: usize = 8;
/// With [`Options::collect_every`], one collection in this many has a team, however little there is to do.
const TEAM_PERIOD: u64 = 5;
/// With [`Options::collect_every`], one collection in this many is full.
const FULL_PERIOD: u64 = 8;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// `-Xmx` in bytes, or else [`default_max_size`]. It is brought within what the heap can be: 2 MiB to 29.5 GiB.
    pub max_size: Option<usize>,
    /// Collect whenever this many bytes have been allocated, now and then fully, and poison freed memory.
    pub collect_every: Option<NonZeroUsize>,
    /// Check the roots, the fields and the cards before and after each collection, and panic at a fault.
    pub verify: bool,
    /// How many to count on, in place of [`PROCESSORS`].
    pub processors: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// An allocation of this many bytes failed.
    Allocation(usize),
    /// `System.gc()`: a full collection, which gives back all the memory that it can.
    Explicit,
    /// Likewise for a program that has stopped working, and whose eden may be small again.
    Idle,
}

/// The allocation does not fit even with every soft reference cleared. Usually some memory is left for the error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfMemory;

/// The Java heap. It lies at fixed addresses, so a process has one at a time.
pub struct Heap {
    collector: Collector,
    sizing: Sizing,
    options: Options,
    max_size: usize,
    /// How much more may be allocated before the next collection. It never takes the heap past its maximum.
    budget: usize,
    /// How large an eden the system has room for, if it has refused one since the last full collection.
    eden_limit: usize,
    /// How many bytes the last young collection copied.
    survived: usize,
    /// What mortal classes took outside the heap after the last full collection, and what has been added since.
    class_memory: usize,
    new_class_memory: usize,
    full_is_due: bool,
    has_huge_pages: bool,
    /// When the last collection ended.
    resumed: Instant,
    young: Pauses,
    full: Pauses,
    reports: Vec<Report>,
}

impl Heap {
    /// Maps the start of the heap, and its tables, without touching any.
    pub fn new(options: Options) -> Result<Self, ReserveError> {
        let wanted = options.max_size.unwrap_or_else(default_max_size);
        let max_size = wanted.clamp(SMALLEST_HEAP, Spaces::size_limit(Sizing::max_eden(wanted)));
        let spaces = Spaces::reserve(max_size, Sizing::max_eden(max_size))?;
        let mut heap = Self {
            collector: Collector::new(spaces, options.collect_every.is_some())?,
            sizing: Sizing::new(max_size),
            options,
            max_size,
            budget: 0,
            eden_limit: usize::MAX,
            survived: 0,
            class_memory: 0,
            new_class_memory: 0,
            full_is_due: false,
            has_huge_pages: false,
            resumed: Instant::now(),
            young: Pauses::default(),
            full: Pauses::default(),
            reports: Vec::new(),
        };
        heap.open_eden(0)?;
        Ok(heap)
    }

    /// Maps the first `size` bytes of the heap, which must be empty, for objects that the caller puts there.
    ///
    /// # Safety
    ///
    /// Before the next collection valid objects lie there without gaps, and refer to nothing in the heap but each other.
    pub unsafe fn adopt(&mut self, size: usize) -> Result<(), ReserveError> {
        self.collector.spaces.old.adopt(size);
        self.open_eden(0)
    }

    /// Whether the object stays at this address for as long as it lives.
    pub fn is_immovable(&self, object: Address) -> bool {
        self.collector.spaces.large.addresses().contains(&object)
    }

    /// An allocation buffer with room for at least an object of `size` bytes, which is aligned and at most
    /// [`MAX_BUFFERED_SIZE`]. `None` calls for a collection.
    pub fn allocate_buffer(&mut self, size: usize) -> Option<Block> {
        let eden = &mut self.collector.spaces.eden;
        let preferred = (self.sizing.eden() / 128).clamp(SMALLEST_BUFFER, LARGEST_BUFFER);
        let size = align_down(preferred.min(eden.available()).min(self.budget)).max(size);
        self.allocate_object(size)
    }

    /// Room for one object of `size` bytes, which is aligned. `None` calls for a collection.
    pub fn allocate_object(&mut self, size: usize) -> Option<Block> {
        let budget = self.budget.checked_sub(footprint(size))?;
        let spaces = &mut self.collector.spaces;
        let block = if size < LARGE_SIZE {
            Block::dirty(spaces.eden.allocate(size)?, size)
        } else {
            spaces.allocate_large(size)?
        };
        self.budget = budget;
        Some(block)
    }

    /// Counts memory outside the heap that a mortal class has taken. It brings collections nearer, as objects would.
    pub fn charge_class(&mut self, size: usize) {
        self.budget = self.budget.saturating_sub(size);
        self.new_class_memory += size;
    }

    /// Collects as much as `cause` needs. After `Ok`, the allocation that failed succeeds if it is the next one.
    /// Whatever the result, objects have moved, and there may be [pending references](Self::has_pending_references).
    pub fn collect(&mut self, cause: Cause, vm: &mut impl Vm) -> Result<(), OutOfMemory> {
        self.reports.clear();
        self.collector.spaces.old.index_adopted();
        self.verify(vm, "before a collection");
        let (request, outcome) = match cause {
            Cause::Allocation(size) => match self.make_room(footprint(size), vm) {
                Ok(()) => (size, Ok(())),
                Err(error) => (0, Err(error)),
            },
            Cause::Explicit | Cause::Idle => {
                if cause == Cause::Idle {
                    self.sizing.forget_work();
                }
                self.collect_full(vm, SoftReferences::Keep, 0);
                self.release_unused();
                (0, Ok(()))
            }
        };
        let opened = self.open_eden(request).or_else(|_| self.open_eden_after_refusal(request, vm));
        self.verify(vm, "after a collection");
        let after = self.statistics();
        self.reports.last_mut().into_iter().for_each(|last| last.after = after);
        self.resumed = Instant::now();
        outcome.and(opened)
    }

    /// The collections that the last call of [`Self::collect`] made.
    pub fn reports(&self) -> &[Report] {
        &self.reports
    }

    /// The system has refused the heap more memory, so it makes do with what it has, as it would at its maximum size.
    fn open_eden_after_refusal(&mut self, request: usize, vm: &mut impl Vm) -> Result<(), OutOfMemory> {
        self.collect_full(vm, SoftReferences::Clear, 0);
        self.release_unused();
        self.eden_limit = self.sizing.eden();
        loop {
            self.collector.spaces.unmap_unused();
            if self.open_eden(request).is_ok() {
                return Ok(());
            }
            if self.eden_limit <= LEAST_LIMITED_EDEN {
                break;
            }
            self.eden_limit /= 2;
        }
        // This much is for handling the error.
        self.eden_limit = LARGE_SIZE;
        self.collector.spaces.unmap_unused();
        _ = self.open_eden(0);
        (self.eden_limit, self.full_is_due) = (usize::MAX, true);
        Err(OutOfMemory)
    }

    /// Every object, dead or alive. What a dead one refers to is among them too.
    ///
    /// # Safety
    ///
    /// The world is stopped, every [`Block`] has been zeroed, and all that lies in one has its header.
    pub unsafe fn objects(&self) -> impl Iterator<Item = Address> {
        self.collector.spaces.objects().map(|object| object.0)
    }

    pub fn has_pending_references(&self) -> bool {
        self.collector.pending != 0
    }

    /// The `Reference`s that collections have notified since the last call, chained through `discovered` up to a
    /// null; or null if there are none. Until this call the heap itself keeps them alive.
    pub fn take_pending_references(&mut self) -> Address {
        std::mem::take(&mut self.collector.pending)
    }

    pub fn statistics(&self) -> Statistics {
        let Spaces { eden, survivors, next_survivors, old, large, .. } = &self.collector.spaces;
        let (used, max) = (self.collector.spaces.used(), self.max_size);
        // The spaces keep pages for later, and together those may be more than they can ever fill at once.
        let mut spare = max.saturating_sub(used);
        let mut usage = |used: usize, committed: usize| {
            let unused = committed.saturating_sub(used).min(spare);
            spare -= unused;
            Usage { used, committed: used + unused }
        };
        let eden = usage(eden.used().len(), eden.committed().max(eden.used().len() + self.budget));
        let survivors = usage(survivors.used().len(), survivors.committed() + next_survivors.committed());
        let old = usage(old.space.used().len() + large.used(), old.space.committed() + large.committed());
        Statistics { used, committed: max - spare, max, eden, survivors, old, young: self.young, full: self.full }
    }

    /// Tries ever more thorough collections until `request` bytes fit.
    fn make_room(&mut self, request: usize, vm: &mut impl Vm) -> Result<(), OutOfMemory> {
        let count = self.young.count + self.full.count + 1;
        let is_forced = self.options.collect_every.is_some() && count.is_multiple_of(FULL_PERIOD);
        if !self.full_is_due && !is_forced {
            self.collect_young(vm);
            let taken = self.collector.spaces.used() + self.new_class_memory;
            self.full_is_due = taken + request > self.sizing.full_threshold();
            // A full collection can wait to replace the next young one, unless the heap is about to grow by a leap.
            if self.fits(request) && !(self.full_is_due && request > self.sizing.eden()) {
                return Ok(());
            }
        }
        // A soft reference to a small object can keep a whole loader's classes.
        let is_pressed = |heap: &Self| !heap.fits(request) || heap.class_memory > heap.max_size;
        if self.collect_full(vm, SoftReferences::Keep, request) && is_pressed(self) {
            self.collect_full(vm, SoftReferences::Clear, request);
        }
        if self.fits(request) { Ok(()) } else { Err(OutOfMemory) }
    }

    /// The margin ends a program that would do little but collect, and leaves room to handle the error.
    fn fits(&self, request: usize) -> bool {
        request + self.max_size / 64 <= self.free()
    }

    fn free(&self) -> usize {
        self.max_size - self.collector.spaces.used()
    }

    fn threads_for(&self, bytes: usize) -> usize {
        let is_forced =
            self.options.collect_every.is_some() && (self.young.count + self.full.count).is_multiple_of(TEAM_PERIOD);
        let threads = match bytes / BYTES_PER_THREAD {
            _ if is_forced => 2,
            0 | 1 => 1,
            wanted => wanted.min(MAX_THREADS).min(self.options.processors.map_or_else(|| *PROCESSORS, usize::from)),
        };
        // A team leaves gaps between its copies, for which there must be room.
        if self.free() / 4 > threads * BYTES_PER_THREAD + self.collector.spaces.nursery_used() / 16 {
            threads
        } else {
            1
        }
    }

    fn collect_young(&mut self, vm: &mut impl Vm) {
        let (start, at_start) = (Instant::now(), self.statistics());
        let promoted_before = self.collector.spaces.old.space.used().len();
        let survival =
            self.collector.collect_young(vm, self.sizing.survivor_capacity(), self.threads_for(self.survived));
        let spaces = &self.collector.spaces;
        self.survived = spaces.old.space.used().len() - promoted_before + spaces.survivors.used().len();
        let pause = self.report(Extent::Young, start, at_start);
        if self.options.collect_every.is_none() {
            self.sizing.after_young(start - self.resumed, pause, &survival);
        }
    }

    /// Returns whether it spared the referent of a soft reference.
    fn collect_full(&mut self, vm: &mut impl Vm, soft: SoftReferences, request: usize) -> bool {
        let (start, at_start) = (Instant::now(), self.statistics());
        let before = self.collector.spaces.used() - self.collector.spaces.eden.used().len();
        let remains = self.collector.collect_full(vm, soft, self.threads_for(before));
        (self.class_memory, self.new_class_memory) = (remains.class_memory, 0);
        let granted = if self.fits(request) { request } else { 0 };
        let spaces = &mut self.collector.spaces;
        self.sizing.after_full(before + granted, spaces.used() + granted, self.class_memory);
        // The old space keeps the pages that it will fill again before the next full collection.
        let kept = self.sizing.full_threshold().min(self.max_size - self.sizing.eden());
        spaces.old.shrink_to(kept.saturating_sub(spaces.large.used() + granted));
        spaces.large.shrink_to(self.sizing.eden() + granted);
        (self.full_is_due, self.eden_limit) = (false, usize::MAX);
        self.report(Extent::All, start, at_start);
        remains.has_spared_soft
    }

    /// A collection has ended. This gives its pause.
    fn report(&mut self, extent: Extent, start: Instant, before: Statistics) -> Duration {
        let pause = start.elapsed();
        let pauses = if extent == Extent::Young { &mut self.young } else { &mut self.full };
        pauses.record(pause);
        self.reports.push(Report { extent, start, pause, before, after: self.statistics() });
        pause
    }

    fn release_unused(&mut self) {
        let spaces = &mut self.collector.spaces;
        spaces.old.shrink_to(0);
        spaces.large.shrink_to(0);
        for space in [&mut spaces.eden, &mut spaces.survivors, &mut spaces.next_survivors] {
            space.shrink_to(0);
        }
    }

    /// Sizes the empty eden and the budget, given that an object of `size` bytes comes first.
    /// After an error nothing can be allocated.
    fn open_eden(&mut self, size: usize) -> Result<(), ReserveError> {
        let large = if size < LARGE_SIZE { 0 } else { footprint(size) };
        // Half of what is free is for the copies that the next collection makes.
        let affordable = self.sizing.eden().min((self.free() - large) / 2).min(self.eden_limit);
        let wanted = self.options.collect_every.map_or(affordable, |interval| affordable.min(interval.get()));
        let capacity = align_down(wanted).max(size.saturating_sub(large));
        self.budget = capacity + large;

        let spaces = &mut self.collector.spaces;
        if self.options.collect_every.is_some() {
            spaces.eden.rotate(capacity);
        }
        spaces.eden.set_capacity(capacity);
        spaces.eden.shrink_to(capacity);
        spaces.next_survivors.shrink_to(affordable / 2);
        if !self.has_huge_pages && spaces.used() + self.budget >= HUGE_PAGE_THRESHOLD {
            spaces.use_huge_pages();
            self.has_huge_pages = true;
        }
        let mapped = spaces.map_nursery().and_then(|()| if large == 0 { Ok(()) } else { spaces.map_large(size) });
        mapped.inspect_err(|_| self.budget = 0)
    }

    fn verify(&mut self, vm: &mut impl Vm, when: &str) {
        if self.options.verify {
            self.collector.verify(vm, when);
        }
    }
}

/// How much of the heap an object of `size` bytes takes.
fn footprint(size: usize) -> usize {
    if size < LARGE_SIZE { size } else { LargeSpace::footprint(size) }
}

fn align_down(size: usize) -> usize {
    size - size % ALIGNMENT as usize
}
