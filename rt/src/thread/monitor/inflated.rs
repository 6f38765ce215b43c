//! A monitor in full: what an object gets once its status word is not enough.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU32, AtomicU64};
use std::time::Duration;

use super::{SPINS, owner_id};
use crate::object::{Global, Peer};
use crate::os::{futex_wait, futex_wake};
use crate::thread::status::Status;
use crate::thread::waiting::Wait;
use crate::{Env, Result};

/// A place in a queue. Later ones are greater, and none is zero.
pub type Ticket = i64;

pub fn new_ticket() -> Ticket {
    static NEXT: AtomicI64 = AtomicI64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

pub(super) enum Waiter {
    /// With its platform thread.
    Mounted(Peer, Global),
    Unmounted(Global),
}

#[derive(Default)]
pub(super) struct Queues {
    /// The wait set (JLS 17.2): the threads in `Object.wait` that have not been notified, and have not given up.
    pub(super) waiters: BTreeMap<Ticket, Waiter>,
    /// The unmounted virtual threads that want the monitor. Other threads sleep on its owner.
    pub(super) entrants: BTreeMap<Ticket, Global>,
}

#[derive(Default)]
pub struct Monitor {
    /// The owner's id or zero, with [`Monitor::CONTENDED`] if threads may be asleep on it.
    pub(super) owner: AtomicU32,
    /// Only the owner uses this.
    pub(super) reentries: AtomicU64,
    pub(super) hash: AtomicU32,
    /// Whose it is, held weakly. Null if it is free.
    pub(super) object: AtomicU32,
    pub(super) has_entrants: AtomicBool,
    /// Most monitors never have any.
    queues: Mutex<Option<Box<Queues>>>,
}

impl Monitor {
    pub(super) const CONTENDED: u32 = 1 << 31;

    #[inline]
    pub(super) fn is_owned_by(&self, env: &Env) -> bool {
        self.owner.load(Relaxed) & !Self::CONTENDED == owner_id(env)
    }

    #[inline]
    pub(super) fn try_acquire(&self, owner: u32) -> bool {
        self.owner.load(SeqCst) == 0 && self.owner.compare_exchange(0, owner, Acquire, Relaxed).is_ok()
    }

    pub(super) fn acquire_soon(&self, env: &Env) -> bool {
        for _ in 0..SPINS {
            if self.try_acquire(owner_id(env)) {
                return true;
            }
            std::hint::spin_loop();
        }
        false
    }

    /// The caller keeps the object alive.
    pub(super) fn acquire(&'static self, env: &Env) {
        // Others may be asleep too, so whoever has slept must wake one in turn.
        let as_owner = owner_id(env) | Self::CONTENDED;
        env.own.awaited.set(Some(self));
        env.timing(|| {
            let owner = self.owner.load(Relaxed) & !Self::CONTENDED;
            env.blocked_as(Status::Blocked, || self.sleep_until_acquired(as_owner));
            Wait::Entry { monitor: self, owner }
        });
        env.own.awaited.set(None);
    }

    fn sleep_until_acquired(&self, as_owner: u32) {
        while !self.try_acquire(as_owner) {
            if let Ok(owner) = self.owner.fetch_update(Relaxed, Relaxed, |it| (it != 0).then_some(it | Self::CONTENDED))
            {
                futex_wait(&self.owner, owner | Self::CONTENDED, None);
            }
        }
    }

    #[inline]
    pub(super) fn release(&self) {
        if self.owner.swap(0, SeqCst) & Self::CONTENDED != 0 {
            futex_wake(&self.owner, 1);
        }
        if self.has_entrants.load(SeqCst) {
            self.unblock_entrant();
        }
    }

    /// Whether it has no owner, and no thread in its queues.
    pub(super) fn is_idle(&self) -> bool {
        let is_empty = |queues: &Queues| queues.waiters.is_empty() && queues.entrants.is_empty();
        self.owner.load(Relaxed) == 0 && self.queues.lock().unwrap().as_deref().is_none_or(is_empty)
    }

    /// `update` must not reach a safepoint.
    pub(super) fn update_queues<R>(&self, update: impl FnOnce(&mut Queues) -> R) -> R {
        let mut queues = self.queues.lock().unwrap();
        let queues = queues.get_or_insert_default();
        let result = update(queues);
        self.has_entrants.swap(!queues.entrants.is_empty(), SeqCst);
        result
    }

    /// `Object.wait`, for a thread that stays mounted.
    pub fn wait(&'static self, env: &Env, timeout: Option<Duration>) -> Result<()> {
        let (notifier, ticket) = (&env.shared().part.signals.notifier, new_ticket());
        notifier.swap(0, SeqCst);
        env.begin_waiting(if timeout.is_some() { Status::WaitingTimed } else { Status::Waiting });
        let waiter = Waiter::Mounted(env.peer(), Global::new(env.carrier()));
        self.update_queues(|queues| queues.waiters.insert(ticket, waiter));
        let reentries = self.reentries.swap(0, Relaxed);
        self.release();

        env.own.awaited.set(Some(self));
        env.timing(|| {
            env.wait_until(timeout, || notifier.load(SeqCst) != 0);
            Wait::Notification { monitor: self, timeout, notifier: Some(notifier.load(SeqCst)).filter(|&id| id != 0) }
        });
        env.own.awaited.set(None);

        let was_notified = self.leave_wait_set(ticket);
        if self.acquire_soon(env) {
            env.end_waiting();
        } else {
            self.acquire(env);
        }
        self.end_wait(env, was_notified, reentries)
    }

    /// A waiter does this before it tries for the monitor, lest it take a notification from one that still waits.
    /// Returns whether it had been notified.
    pub fn leave_wait_set(&self, ticket: Ticket) -> bool {
        self.update_queues(|queues| queues.waiters.remove(&ticket)).is_none()
    }

    /// For a waiter that has the monitor again. A notification is never lost to an interrupt: that stays pending.
    pub fn end_wait(&self, env: &Env, was_notified: bool, reentries: u64) -> Result<()> {
        self.reentries.store(reentries, Relaxed);
        if was_notified { Ok(()) } else { env.check_interrupt(None) }
    }
}
