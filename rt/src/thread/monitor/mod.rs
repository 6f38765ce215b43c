//! Monitors and identity hashes, which share an object's status word:
//!
//! ```text
//!   hash, or zero                         00   unlocked
//!   owner's id (25)   re-entries (5)      01   thin
//!   index of a Monitor                    10   inflated
//! ```
//!
//! Any thread inflates a word that it cannot use as it is: to wait for the lock or on it, or to have both a hash and a
//! lock. Every change is a compare-and-swap, so the owner notices. A full collection takes back the monitors
//! that are idle.

mod inflated;
#[expect(unsafe_code, reason = "monitors refer weakly to objects, and are found without a lock")]
mod pool;
pub mod unmounted;

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use jaot_abi::object::STATUS_TAG_BITS;

use self::inflated::Waiter;
pub use self::inflated::{Monitor, Ticket, new_ticket};
pub use self::pool::{awaited_by, deflate_idle, size, sweep};
use super::status::Status;
use crate::object::Object;
use crate::{Env, Result, Thrown};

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

/// The id of the thread that has an object's monitor. The world is stopped.
pub fn owner_of(object: Object) -> Option<u32> {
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
        enter_contended(env, object);
    }
}

/// Like [`enter`], for a thread that has just [tried](try_enter).
pub fn enter_contended(env: &Env, object: Object) {
    Monitor::of(object).acquire(env);
}

/// Enters the monitor unless another thread keeps it for more than a moment.
#[inline]
pub fn try_enter(env: &Env, object: Object) -> bool {
    let word = object.status();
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
    let monitor = Monitor::of(object);
    if monitor.is_owned_by(env) {
        monitor.reentries.store(monitor.reentries.load(Relaxed) + 1, Relaxed);
        return true;
    }
    monitor.acquire_soon(env)
}

/// Collects only if it throws.
#[inline]
pub fn exit(env: &Env, object: Object) -> Result<()> {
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

pub fn is_held(env: &Env, object: Object) -> bool {
    let status = object.status().load(Acquire);
    is_thin_and_own(env, status) || status & TAG_MASK == INFLATED && Monitor::of(object).is_owned_by(env)
}

#[inline]
pub fn owned_monitor(env: &Env, object: Object) -> Result<&'static Monitor> {
    if is_held(env, object) { Ok(Monitor::of(object)) } else { Err(throw_not_owner(env)) }
}

#[cold]
fn throw_not_owner(env: &Env) -> Thrown {
    env.scope(|env| env.throw("java/lang/IllegalMonitorStateException", "current thread is not owner"))
}

/// Wakes up to `count` waiting threads.
pub fn notify(env: &Env, object: Object, count: usize) -> Result<()> {
    if is_thin_and_own(env, object.status().load(Relaxed)) {
        return Ok(());
    }
    owned_monitor(env, object)?.update_queues(|queues| {
        for _ in 0..count {
            match queues.waiters.pop_first() {
                Some((_, Waiter::Mounted(peer, thread))) => {
                    env.scope(|env| Status::Blocked.assign_to(thread.get(env)));
                    peer.shared().part.signals.notifier.swap(owner_id(env), SeqCst);
                    peer.wake();
                }
                Some((ticket, Waiter::Unmounted(thread))) => {
                    env.scope(|env| queues.notify_unmounted(env, ticket, thread))
                }
                None => break,
            }
        }
    });
    Ok(())
}

/// Zero if the object has no identity hash yet.
pub fn existing_hash(object: Object) -> u32 {
    match object.status().load(Relaxed) {
        status if status & TAG_MASK == UNLOCKED => status >> STATUS_TAG_BITS,
        _ => Monitor::of(object).hash.load(Relaxed),
    }
}

#[inline]
pub fn identity_hash(env: &Env, object: Object) -> i32 {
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
