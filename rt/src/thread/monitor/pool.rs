//! Which object has which [`Monitor`].

use std::ptr::{null_mut, slice_from_raw_parts_mut};
use std::sync::Mutex;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use jaot_abi::object::STATUS_TAG_BITS;
use jaot_gc::Extent;
use rustc_hash::FxHashSet;

use super::{INFLATED, Monitor, ONE_REENTRY, OWNER_SHIFT, REENTRY_MASK, TAG_MASK, THIN};
use crate::Env;
use crate::heap::Survivors;
use crate::heap::safepoint::StoppedWorld;
use crate::object::{Object, Peer, Raw, Recent};

const CHUNK_LENGTH: usize = 1 << 8;

/// Monitors never move, so that finding one takes no lock.
static CHUNKS: [AtomicPtr<Monitor>; (1 << (32 - STATUS_TAG_BITS)) / CHUNK_LENGTH] =
    [const { AtomicPtr::new(null_mut()) }; _];

struct Pool {
    /// The positions of the chunks that there are, and of those that there were. Together they are all from zero up.
    chunks: Vec<usize>,
    vacancies: Vec<usize>,
    /// The indices of the monitors that have no object.
    free: Vec<u32>,
    recent: Recent<u32>,
}

static POOL: Mutex<Pool> =
    Mutex::new(Pool { chunks: Vec::new(), vacancies: Vec::new(), free: Vec::new(), recent: Recent::new() });

fn indices_in(chunk: usize) -> std::ops::Range<u32> {
    (chunk * CHUNK_LENGTH) as u32..((chunk + 1) * CHUNK_LENGTH) as u32
}

impl Pool {
    fn assign(&mut self, object: Raw) -> u32 {
        if self.free.is_empty() {
            let position = self.vacancies.pop().unwrap_or(self.chunks.len());
            let chunk: Box<[_]> = std::iter::repeat_with(Monitor::default).take(CHUNK_LENGTH).collect();
            CHUNKS[position].store(Box::into_raw(chunk).cast(), Release);
            self.chunks.push(position);
            self.free.extend(indices_in(position).rev());
        }
        let index = self.free.pop().expect("a new chunk is all free");
        Monitor::at(index).object.store(object.0, Relaxed);
        self.recent.push(index);
        index
    }

    fn in_use(&self) -> impl Iterator<Item = (&'static Monitor, Raw)> {
        let monitors = self.chunks.iter().flat_map(|&chunk| indices_in(chunk)).map(Monitor::at);
        monitors.map(|monitor| (monitor, monitor.object())).filter(|(_, object)| !object.is_null())
    }

    /// Lists the free monitors anew, and frees the chunks that have no others.
    fn shrink(&mut self) {
        self.free = Vec::new();
        self.chunks.retain(|&chunk| {
            let free = || indices_in(chunk).rev().filter(|&index| Monitor::at(index).object().is_null());
            let is_used = free().count() < CHUNK_LENGTH;
            if is_used {
                self.free.extend(free());
            } else {
                let monitors = slice_from_raw_parts_mut(CHUNKS[chunk].swap(null_mut(), Relaxed), CHUNK_LENGTH);
                // SAFETY: `assign` made the box. A thread has a monitor at a safepoint only if it keeps its object.
                drop(unsafe { Box::from_raw(monitors) });
                self.vacancies.push(chunk);
            }
            is_used
        });
    }
}

impl Monitor {
    #[inline]
    fn at(index: u32) -> &'static Monitor {
        // SAFETY: indices come from the pool, which has the chunk for as long as any of it is in use.
        unsafe { &*CHUNKS[index as usize / CHUNK_LENGTH].load(Acquire).add(index as usize % CHUNK_LENGTH) }
    }

    /// The object's monitor, which it gets now if it has none. Unless the thread owns or awaits it, it
    /// is good only until the next safepoint.
    #[inline]
    pub fn of(object: Object) -> &'static Monitor {
        let status = object.status().load(Acquire);
        Self::at(if status & TAG_MASK == INFLATED { status >> STATUS_TAG_BITS } else { inflate(object) })
    }

    /// Its object, for a thread that owns or awaits it.
    pub fn subject<'s>(&self, env: &'s Env) -> Option<Object<'s>> {
        Object::from_raw(env, self.object())
    }

    fn object(&self) -> Raw {
        Raw(self.object.load(Relaxed))
    }

    /// Returns whether its object has survived.
    fn follow(&self, survivor: &mut impl Survivors) -> bool {
        let moved = survivor(self.object());
        self.object.store(moved.unwrap_or_default().0, Relaxed);
        moved.is_some()
    }
}

#[cold]
fn inflate(object: Object) -> u32 {
    let mut pool = POOL.lock().unwrap();
    let mut status = object.status().load(Acquire);
    if status & TAG_MASK == INFLATED {
        return status >> STATUS_TAG_BITS;
    }
    // SAFETY: every collection sweeps the pool.
    let index = pool.assign(unsafe { object.raw() });
    let monitor = Monitor::at(index);
    loop {
        let (owner, reentries, hash) = match status & TAG_MASK {
            THIN => (status >> OWNER_SHIFT, (status & REENTRY_MASK) / ONE_REENTRY, 0),
            _ => (0, 0, status >> STATUS_TAG_BITS),
        };
        monitor.owner.store(owner, Relaxed);
        monitor.reentries.store(reentries.into(), Relaxed);
        monitor.hash.store(hash, Relaxed);
        match object.status().compare_exchange(status, index << STATUS_TAG_BITS | INFLATED, AcqRel, Acquire) {
            Ok(_) => return index,
            Err(changed) => status = changed,
        }
    }
}

/// Before a full collection, takes from objects the monitors that no thread holds, wants or waits on.
pub fn deflate_idle(world: &StoppedWorld) {
    let awaited: FxHashSet<_> = world.threads().filter_map(|it| it.own.awaited.get()).map(std::ptr::from_ref).collect();
    let mut pool = POOL.lock().unwrap();
    pool.recent.clear();
    // A thread that is asleep for a monitor may take it even now, so that is asked first.
    for (monitor, object) in pool.in_use().filter(|&(it, _)| !awaited.contains(&std::ptr::from_ref(it)) && it.is_idle())
    {
        object.status().store(monitor.hash.load(Relaxed) << STATUS_TAG_BITS, Relaxed);
        monitor.object.store(Raw::NULL.0, Relaxed);
    }
}

/// Frees the monitors of objects that have died.
pub fn sweep(extent: Extent, survivor: &mut impl Survivors) {
    let pool = &mut *POOL.lock().unwrap();
    match extent {
        Extent::Young => pool.recent.age(|&mut index| {
            let survives = Monitor::at(index).follow(survivor);
            pool.free.extend((!survives).then_some(index));
            survives
        }),
        Extent::All => {
            pool.in_use().for_each(|(monitor, _)| _ = monitor.follow(survivor));
            pool.shrink();
        }
    }
}

/// The bytes that monitors take.
pub fn size() -> usize {
    POOL.lock().unwrap().chunks.len() * CHUNK_LENGTH * size_of::<Monitor>()
}

/// The object whose monitor a stopped thread is asleep for or on, and the id of its owner or zero.
pub fn awaited_by<'s>(world: &StoppedWorld<'s>, thread: Peer) -> Option<(Object<'s>, u32)> {
    let monitor = world.thread(thread).own.awaited.get()?;
    Some((monitor.subject(world.env)?, monitor.owner.load(Relaxed) & !Monitor::CONTENDED))
}
