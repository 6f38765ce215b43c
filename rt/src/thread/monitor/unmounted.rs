//! The virtual threads that wait for a monitor, or on one, while they are unmounted.
//!
//! The thread joins one of the monitor's queues, tells the JDK why by its `state`, and yields. Each release of the
//! monitor hands one entrant to the JDK's unblocker thread, which schedules it to try again. The JDK may also resume it
//! for no reason, so it keeps one *ticket* for its place in either queue until it has the monitor.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::fence;
use std::sync::{Condvar, Mutex};

use super::inflated::{Monitor, Queues, Ticket, Waiter};
use super::owner_id;
use crate::class::NamedField;
use crate::object::{Global, Object};
use crate::thread::identity::VIRTUAL_THREAD;
use crate::{Env, field};

/// Values of `VirtualThread.state`.
const RUNNING: i32 = 2;
const BLOCKING: i32 = 12;
const BLOCKED: i32 = 13;
const WAITING: i32 = 15;
const WAIT: i32 = 16;
const TIMED_WAITING: i32 = 17;
const TIMED_WAIT: i32 = 18;

static UNBLOCKED: Mutex<VecDeque<Global>> = Mutex::new(VecDeque::new());
static HAS_UNBLOCKED: Condvar = Condvar::new();

fn state() -> &'static NamedField {
    field!(VIRTUAL_THREAD, "state")
}

/// A volatile store.
fn set_state(thread: Object, value: i32) {
    thread.set(state(), value);
    fence(SeqCst);
}

/// Whether the current thread, which is virtual, is not in the middle of parking or yielding.
pub fn is_running(env: &Env) -> bool {
    env.thread().get::<i32>(state()) == RUNNING
}

/// Takes the monitor, or else joins its entrants and gives what `prepare` has made ready for the thread to unmount. If
/// that is nothing, the carrier waits.
pub fn contend<T>(env: &Env, object: Object, ticket: Ticket, prepare: impl FnOnce() -> Option<T>) -> Option<T> {
    let monitor = || Monitor::of(object);
    if !monitor().try_acquire(owner_id(env)) {
        // This may collect, and so leave the object with another monitor.
        let Some(suspension) = prepare() else {
            monitor().acquire(env);
            monitor().withdraw(ticket);
            return None;
        };
        // A release that comes too late for the second try sees the entrant.
        monitor().update_queues(|queues| queues.entrants.insert(ticket, Global::new(env.thread())));
        if !monitor().try_acquire(owner_id(env)) {
            set_state(env.thread(), BLOCKING);
            return Some(suspension);
        }
    }
    monitor().withdraw(ticket);
    None
}

impl Queues {
    /// Turns an unmounted waiter into an entrant.
    pub(super) fn notify_unmounted(&mut self, env: &Env, ticket: Ticket, waiter: Global) {
        let thread = waiter.get(env);
        thread.set(field!(VIRTUAL_THREAD, "notified"), true);
        // That is a volatile store, and an exchange that fails is only a load.
        fence(SeqCst);
        // In any other state it is yet to look at `notified`, or is on its way back already.
        for waiting in [WAIT, TIMED_WAIT] {
            thread.exchange(state(), waiting, BLOCKED);
        }
        self.entrants.insert(ticket, waiter);
    }
}

impl Monitor {
    /// Releases it and joins its waiters, for a thread that is about to unmount. It gives the count of re-entries.
    pub fn wait_unmounted(&self, env: &Env, ticket: Ticket, millis: i64) -> u64 {
        let (thread, reentries) = (env.thread(), self.reentries.swap(0, Relaxed));
        thread.set(field!(VIRTUAL_THREAD, "notified"), false);
        thread.set(field!(VIRTUAL_THREAD, "timeout"), millis);
        set_state(thread, if millis > 0 { TIMED_WAITING } else { WAITING });
        self.update_queues(|queues| queues.waiters.insert(ticket, Waiter::Unmounted(Global::new(thread))));
        self.release();
        reentries
    }

    fn withdraw(&self, ticket: Ticket) {
        if self.has_entrants.load(SeqCst) {
            self.update_queues(|queues| queues.entrants.remove(&ticket));
        }
    }

    #[cold]
    pub(super) fn unblock_entrant(&self) {
        if let Some((_, thread)) = self.update_queues(|queues| queues.entrants.pop_first()) {
            UNBLOCKED.lock().unwrap().push_back(thread);
            HAS_UNBLOCKED.notify_one();
        }
    }
}

/// `VirtualThread.takeVirtualThreadListToUnblock`, with lists of one.
pub fn take_unblocked(env: &Env) -> Object<'_> {
    let thread = env.blocking(|| {
        let mut threads = HAS_UNBLOCKED.wait_while(UNBLOCKED.lock().unwrap(), |threads| threads.is_empty()).unwrap();
        threads.pop_front().expect("there is one")
    });
    let thread = thread.get(env);
    thread.set(field!(VIRTUAL_THREAD, "onWaitingList"), true);
    thread
}
