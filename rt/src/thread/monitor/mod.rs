//! Monitors and identity hashes, which share an object's status word:
//!
//! ```text
//!   hash, or zero                         00   unlocked
//!   owner's id (25)   re-entries (5)      01   thin
//!   index of a Monitor                    10   inflated
//! ```
//!
//! Any thread inflates a word that it cannot use as it is: to wait for the lock or on it, or to have both a hash and a
//! lock. Every change is a compare-and-swap, so the owner notices. An object keeps its monitor until it dies.

mod unmounting;

use std::collections::BTreeMap;
use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicPtr, AtomicU32, AtomicU64};
use std::time::Duration;

use jaot_abi::object::STATUS_TAG_BITS;

pub use self::unmounting::{OBJECT_WAIT, may_unmount, take_unblocked};
use super::lifecycle::Status;
use super::{Env, Peer};
use crate::object::{Global, Object, Raw};
use crate::platform::{futex_wait, futex_wake};
use crate::{Result, Thrown};

const TAG_MASK: u32 = (1 << STATUS_TAG_BITS) - 1;
const UNLOCKED: u32 = 0;
const THIN: u32 = 1;
const INFLATED: u32 = 2;
const ONE_REENTRY: u32 = 1 << STATUS_TAG_BITS;
const OWNER_SHIFT: u32 = STATUS_TAG_BITS + 5;
const REENTRY_MASK: u32 = (1 << OWNER_SHIFT) - ONE_REENTRY;
pub(super) const MAX_OWNER: u32 = u32::MAX >> OWNER_SHIFT;

/// How many times to look at a taken lock before doing something slower.
const SPINS: u32 = 100;

pub(super) fn lock_word(thread: u32) -> u32 {
    thread << OWNER_SHIFT | THIN
}

/// The id of the current Java thread, which may be a virtual one.
#[inline]
fn owner_id(env: &Env) -> u32 {
    env.with_state(|state| state.lock_word) >> OWNER_SHIFT
}

/// A place in a queue. Later ones are greater, and none is zero.
type Ticket = i64;

fn new_ticket() -> Ticket {
    static NEXT: AtomicI64 = AtomicI64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

enum Waiter {
    Mounted(Peer),
    Unmounted(Global),
}

#[derive(Default)]
struct Queues {
    /// The threads in `Object.wait` that have not been notified.
    waiters: BTreeMap<Ticket, Waiter>,
    /// The unmounted virtual threads that want the monitor. Other threads sleep on its owner.
    entrants: BTreeMap<Ticket, Global>,
}

#[derive(Default)]
pub(super) struct Monitor {
    /// The owner's id or zero, with [`Monitor::CONTENDED`] if threads may be asleep on it.
    owner: AtomicU32,
    /// Only the owner uses this.
    reentries: AtomicU64,
    hash: AtomicU32,
    has_entrants: AtomicBool,
    queues: Mutex<Queues>,
}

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
    const CONTENDED: u32 = 1 << 31;

    #[inline]
    fn at(index: u32) -> &'static Monitor {
        // SAFETY: indices come from the pool, which makes a chunk before it hands out any of it, and never frees one.
        unsafe { &*CHUNKS[index as usize / CHUNK_LENGTH].load(Acquire).add(index as usize % CHUNK_LENGTH) }
    }

    #[inline]
    fn of(object: Raw) -> &'static Monitor {
        let status = object.status().load(Acquire);
        Self::at(if status & TAG_MASK == INFLATED { status >> STATUS_TAG_BITS } else { inflate(object) })
    }

    #[inline]
    fn is_owned_by(&self, env: &Env) -> bool {
        self.owner.load(Relaxed) & !Self::CONTENDED == owner_id(env)
    }

    #[inline]
    fn try_acquire(&self, owner: u32) -> bool {
        self.owner.load(SeqCst) == 0 && self.owner.compare_exchange(0, owner, Acquire, Relaxed).is_ok()
    }

    fn acquire_soon(&self, env: &Env) -> bool {
        for _ in 0..SPINS {
            if self.try_acquire(owner_id(env)) {
                return true;
            }
            std::hint::spin_loop();
        }
        false
    }

    /// The caller keeps the object alive.
    fn acquire(&'static self, env: &Env) {
        // Others may be asleep too, so whoever has slept must wake one in turn.
        let as_owner = owner_id(env) | Self::CONTENDED;
        env.awaited.set(Some(self));
        env.blocked_as(Status::Blocked, || {
            while !self.try_acquire(as_owner) {
                if let Ok(owner) =
                    self.owner.fetch_update(Relaxed, Relaxed, |it| (it != 0).then_some(it | Self::CONTENDED))
                {
                    futex_wait(&self.owner, owner | Self::CONTENDED, None);
                }
            }
        });
        env.awaited.set(None);
    }

    #[inline]
    fn release(&self) {
        if self.owner.swap(0, SeqCst) & Self::CONTENDED != 0 {
            futex_wake(&self.owner, 1);
        }
        if self.has_entrants.load(SeqCst) {
            self.unblock_entrant();
        }
    }

    /// `update` must not reach a safepoint.
    fn update_queues<R>(&self, update: impl FnOnce(&mut Queues) -> R) -> R {
        let mut queues = self.queues.lock().unwrap();
        let result = update(&mut queues);
        self.has_entrants.store(!queues.entrants.is_empty(), SeqCst);
        result
    }

    /// `Object.wait`, for a thread that stays mounted.
    fn wait(&'static self, env: &Env, timeout: Option<Duration>) -> Result<()> {
        let (is_notified, ticket) = (&env.shared.signals.is_notified, new_ticket());
        is_notified.store(false, SeqCst);
        self.update_queues(|queues| queues.waiters.insert(ticket, Waiter::Mounted(env.peer())));
        let reentries = self.reentries.swap(0, Relaxed);
        self.release();

        let status = if timeout.is_some() { Status::WaitingTimed } else { Status::Waiting };
        env.awaited.set(Some(self));
        env.wait_until(status, timeout, || is_notified.load(SeqCst));
        env.awaited.set(None);

        if !self.acquire_soon(env) {
            self.acquire(env);
        }
        self.end_wait(env, ticket, reentries)
    }

    /// For a waiter that has the monitor again. A notification is never lost to an interrupt: that stays pending.
    fn end_wait(&self, env: &Env, ticket: Ticket, reentries: u64) -> Result<()> {
        self.reentries.store(reentries, Relaxed);
        let is_notified = self.update_queues(|queues| queues.waiters.remove(&ticket)).is_none();
        if is_notified { Ok(()) } else { env.check_interrupt(None) }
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

/// The id of the thread that has an object's monitor. The world is stopped.
pub fn owner_of(object: Raw) -> Option<u32> {
    let status = object.status().load(Relaxed);
    match status & TAG_MASK {
        THIN => Some(status >> OWNER_SHIFT),
        INFLATED => Some(Monitor::of(object).owner.load(Relaxed) & !Monitor::CONTENDED).filter(|&owner| owner != 0),
        _ => None,
    }
}

fn is_thin_and_own(env: &Env, status: u32) -> bool {
    status & !REENTRY_MASK == lock_word(owner_id(env))
}

/// Enters the monitor, even if that means holding up a virtual thread's carrier.
pub fn enter(env: &Env, object: Object) {
    if !try_enter(env, object) {
        Monitor::of(object.raw()).acquire(env);
    }
}

/// Enters the monitor and returns true, or else puts in transit a call that will, and may unmount the thread to wait.
#[inline]
pub fn enter_or_send(env: &Env, object: Object) -> bool {
    if !try_enter(env, object) {
        if may_unmount(env) {
            unmounting::send_enter(env, object);
            return false;
        }
        Monitor::of(object.raw()).acquire(env);
    }
    true
}

/// Enters the monitor unless another thread keeps it for more than a moment.
#[inline]
pub fn try_enter(env: &Env, object: Object) -> bool {
    let word = object.raw().status();
    for _ in 0..SPINS {
        let status = word.load(Relaxed);
        let locked = match status & TAG_MASK {
            UNLOCKED if status == 0 => lock_word(owner_id(env)),
            THIN if is_thin_and_own(env, status) && status & REENTRY_MASK != REENTRY_MASK => status + ONE_REENTRY,
            THIN => {
                std::hint::spin_loop();
                continue;
            }
            _ => break,
        };
        if word.compare_exchange(status, locked, Acquire, Relaxed).is_ok() {
            return true;
        }
    }
    let monitor = Monitor::of(object.raw());
    if monitor.is_owned_by(env) {
        monitor.reentries.store(monitor.reentries.load(Relaxed) + 1, Relaxed);
        return true;
    }
    monitor.acquire_soon(env)
}

/// Collects only if it throws.
#[inline]
pub fn exit(env: &Env, object: Raw) -> Result<()> {
    let status = object.status().load(Relaxed);
    if is_thin_and_own(env, status) {
        let unlocked = if status & REENTRY_MASK == 0 { 0 } else { status - ONE_REENTRY };
        if object.status().compare_exchange(status, unlocked, Release, Relaxed).is_ok() {
            return Ok(());
        }
    }
    let monitor = owned_monitor(env, object)?;
    match monitor.reentries.load(Relaxed) {
        0 => monitor.release(),
        reentries => monitor.reentries.store(reentries - 1, Relaxed),
    }
    Ok(())
}

pub fn is_held(env: &Env, object: Raw) -> bool {
    let status = object.status().load(Acquire);
    is_thin_and_own(env, status) || status & TAG_MASK == INFLATED && Monitor::of(object).is_owned_by(env)
}

#[inline]
fn owned_monitor(env: &Env, object: Raw) -> Result<&'static Monitor> {
    if is_held(env, object) { Ok(Monitor::of(object)) } else { Err(throw_not_owner(env)) }
}

#[cold]
fn throw_not_owner(env: &Env) -> Thrown {
    env.handles.scoped(|| env.throw("java/lang/IllegalMonitorStateException", "current thread is not owner"))
}

/// Wakes up to `count` waiting threads.
pub fn notify(env: &Env, object: Object, count: usize) -> Result<()> {
    if is_thin_and_own(env, object.raw().status().load(Relaxed)) {
        return Ok(());
    }
    owned_monitor(env, object.raw())?.update_queues(|queues| {
        for _ in 0..count {
            match queues.waiters.pop_first() {
                Some((_, Waiter::Mounted(peer))) => {
                    peer.shared().signals.is_notified.store(true, SeqCst);
                    peer.wake();
                }
                Some((ticket, Waiter::Unmounted(thread))) => {
                    env.handles.scoped(|| queues.notify_unmounted(ticket, thread))
                }
                None => break,
            }
        }
    });
    Ok(())
}

/// Zero if the object has no identity hash yet.
pub fn existing_hash(object: Raw) -> u32 {
    match object.status().load(Relaxed) {
        status if status & TAG_MASK == UNLOCKED => status >> STATUS_TAG_BITS,
        _ => Monitor::of(object).hash.load(Relaxed),
    }
}

#[inline]
pub fn identity_hash(env: &Env, object: Raw) -> i32 {
    let new_hash = || (env.next_hash() >> STATUS_TAG_BITS).max(1);
    let mut status = object.status().load(Relaxed);
    if status == 0 {
        let hashed = new_hash() << STATUS_TAG_BITS;
        status = object.status().compare_exchange(0, hashed, Relaxed, Relaxed).map_or_else(|other| other, |_| hashed);
    }
    if status & TAG_MASK == UNLOCKED {
        return (status >> STATUS_TAG_BITS) as i32;
    }
    let hash = &Monitor::of(object).hash;
    _ = hash.fetch_update(Relaxed, Relaxed, |hash| (hash == 0).then(new_hash));
    hash.load(Relaxed) as i32
}
