//! Which object has which [`Monitor`].

use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use jaot_abi::object::STATUS_TAG_BITS;

use super::{INFLATED, Monitor, ONE_REENTRY, OWNER_SHIFT, REENTRY_MASK, TAG_MASK, THIN};
use crate::Env;
use crate::object::{Object, Raw};

const CHUNK_LENGTH: usize = 1 << 8;

/// Monitors never move, so that finding one takes no lock.
static CHUNKS: [AtomicPtr<Monitor>; (1 << (32 - STATUS_TAG_BITS)) / CHUNK_LENGTH] =
    [const { AtomicPtr::new(null_mut()) }; _];

struct Pool {
    /// Each inflated object, held weakly, with its monitor's index.
    in_use: Vec<(Raw, u32)>,
    free: Vec<u32>,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { in_use: Vec::new(), free: Vec::new() });

impl Pool {
    fn assign(&mut self, object: Raw) -> u32 {
        let index = self.free.pop().unwrap_or_else(|| {
            let next = self.in_use.len();
            if next.is_multiple_of(CHUNK_LENGTH) {
                let chunk: Vec<_> = std::iter::repeat_with(Monitor::default).take(CHUNK_LENGTH).collect();
                CHUNKS[next / CHUNK_LENGTH].store(chunk.leak().as_mut_ptr(), Release);
            }
            next as u32
        });
        self.in_use.push((object, index));
        index
    }
}

impl Monitor {
    #[inline]
    fn at(index: u32) -> &'static Monitor {
        // SAFETY: indices come from the pool, which makes a chunk before it hands out any of it, and never frees one.
        unsafe { &*CHUNKS[index as usize / CHUNK_LENGTH].load(Acquire).add(index as usize % CHUNK_LENGTH) }
    }

    /// The object's monitor, which it gets now if it has none.
    #[inline]
    pub(super) fn of(object: Raw) -> &'static Monitor {
        let status = object.status().load(Acquire);
        Self::at(if status & TAG_MASK == INFLATED { status >> STATUS_TAG_BITS } else { inflate(object) })
    }
}

#[cold]
fn inflate(object: Raw) -> u32 {
    let mut pool = POOL.lock().unwrap();
    let mut status = object.status().load(Acquire);
    if status & TAG_MASK == INFLATED {
        return status >> STATUS_TAG_BITS;
    }
    let index = pool.assign(object);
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

/// Frees the monitors of objects that have died.
pub fn sweep(survivor: &mut impl FnMut(Raw) -> Option<Raw>) {
    let Pool { in_use, free } = &mut *POOL.lock().unwrap();
    in_use.retain_mut(|(object, index)| {
        survivor(*object).map(|moved| *object = moved).ok_or_else(|| free.push(*index)).is_ok()
    });
}

/// The object whose monitor a stopped thread is asleep for or on, and the id of its owner or zero.
pub fn awaited_by(thread: &Env) -> Option<(Object, u32)> {
    let monitor = thread.awaited.get()?;
    let &(object, _) = POOL.lock().unwrap().in_use.iter().find(|it| std::ptr::eq(Monitor::at(it.1), monitor))?;
    Some((Object::from_raw(object)?, monitor.owner.load(Relaxed) & !Monitor::CONTENDED))
}
