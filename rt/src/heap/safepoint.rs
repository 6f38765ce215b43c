//! Stopping the world.
//!
//! A thread is either *running*, when it may touch the heap, or *safe*, when its stack can be walked and its
//! objects moved. To stop the others, a thread raises a flag, asks each to poll, and waits until all are safe.
//! A thread checks the flag whenever it stops being safe. At the end of the process it stays raised.

use std::sync::atomic::Ordering::{Release, SeqCst};
use std::sync::atomic::{AtomicU32, fence};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use jaot_gc::Heap;

use super::{Holders, Onlookers};
use crate::object::{Object, Peer};
use crate::os::{self, futex_wait, futex_wake};
use crate::{Env, Runtime, arch};

const SAFE: u32 = 0;
const RUNNING: u32 = 1;

/// How long to look at a running thread before sleeping until it stops.
const SPINS: u32 = 200;

/// A thread becomes safe without a fence, so it may fail to see that it should wake the one that waits for it.
const NAP: Duration = Duration::from_millis(1);
/// How long the end of the process waits for calls of C code that are under way, as on HotSpot.
const PATIENCE_AT_EXIT: Duration = Duration::from_millis(300);

/// Why threads must not run: any of the next two.
static STOPS: AtomicU32 = AtomicU32::new(0);
const FOR_A_WHILE: u32 = 1;
const FOR_GOOD: u32 = 2;

/// Every `Env` that there has been, oldest first.
static THREADS: Mutex<Vec<Peer>> = Mutex::new(Vec::new());

/// Makes a new `Env`, which is safe, one of those that are stopped and whose roots are visited.
pub fn register(peer: Peer) {
    THREADS.lock().unwrap().push(peer);
}

pub fn all_envs() -> Vec<Peer> {
    THREADS.lock().unwrap().clone()
}

/// Proof that every other thread is safe.
pub struct StoppedWorld<'s> {
    /// The thread that has stopped them.
    pub env: &'s Env,
    threads: Vec<Peer>,
}

impl<'s> StoppedWorld<'s> {
    /// The platform thread of any of its threads, as a handle that outlasts the stop.
    pub fn carrier_of(&self, thread: &Env) -> Option<Object<'s>> {
        thread.attached_carrier().map(|carrier| carrier.during(self.env))
    }

    /// Likewise, the virtual thread that it has mounted.
    pub fn carried_by(&self, thread: &Env) -> Option<Object<'s>> {
        thread.is_carrying().then(|| thread.thread().during(self.env))
    }

    pub fn threads(&self) -> impl Iterator<Item = &Env> {
        self.threads.iter().map(|&peer| self.thread(peer))
    }

    pub fn thread(&self, peer: Peer) -> &Env {
        // SAFETY: its thread leaves it alone until the world goes on.
        unsafe { peer.env() }
    }
}

pub fn stop_the_world<'s, R>(env: &'s Env, body: impl FnOnce(&StoppedWorld<'s>) -> R) -> R {
    stop_holding(env, &mut super::lock(env), |world, _| body(world))
}

/// Holding the heap is what keeps two threads from doing this at once.
pub(super) fn stop_holding<'s, R>(
    env: &'s Env,
    heap: &mut MutexGuard<Heap>,
    body: impl FnOnce(&StoppedWorld<'s>, &mut Heap) -> R,
) -> R {
    Runtime::before_stop();
    STOPS.fetch_or(FOR_A_WHILE, SeqCst);
    for peer in ask_others_to_poll(env) {
        let activity = &peer.shared().activity;
        for attempt in 0.. {
            match activity.load(SeqCst) {
                SAFE => break,
                _ if attempt < SPINS => std::hint::spin_loop(),
                _ => futex_wait(activity, RUNNING, Some(NAP)),
            }
        }
    }
    let result = body(&StoppedWorld { env, threads: all_envs() }, heap);
    STOPS.fetch_and(!FOR_A_WHILE, SeqCst);
    futex_wake(&STOPS, i32::MAX);
    result
}

/// Returns them. A thread that is added after this starts safe, and sees the flag.
fn ask_others_to_poll(env: &Env) -> Vec<Peer> {
    let others: Vec<_> = all_envs().into_iter().filter(|&peer| peer != env.peer()).collect();
    others.iter().filter(|peer| peer.is_running()).for_each(|peer| peer.request_poll());
    others
}

/// Has the other threads that are running poll, without waiting for that. It tells whether there were any.
pub fn nudge_others(env: &Env) -> bool {
    let threads = THREADS.lock().unwrap();
    let running = threads.iter().filter(|&&peer| peer != env.peer() && peer.is_running());
    running.map(|peer| peer.request_poll()).count() > 0
}

/// Has every other thread see this one's stores so far, even with loads that it orders in no way. A thread that is safe
/// needs nothing, since it acquires when it runs again.
#[inline]
pub fn show_stores_to_others(env: &Env) {
    if arch::KEEPS_ORDER {
        return;
    }
    fence(SeqCst);
    let is_any_running = THREADS.lock().unwrap().iter().any(|&peer| peer != env.peer() && peer.is_running());
    if is_any_running {
        os::restart_other_cores();
    }
}

/// Keeps every other thread from running Java code again, and so from calling libraries that are about to be torn
/// down. Of threads that call this together, only the first returns.
pub fn stop_for_good(env: &Env) {
    if STOPS.fetch_or(FOR_GOOD, SeqCst) & FOR_GOOD == 0 {
        env.begin_exiting();
    }
    env.poll();
    let (others, start) = (ask_others_to_poll(env), Instant::now());
    let is_busy = |peer: &Peer| peer.is_running() || peer.shared().is_in_c.load(SeqCst);
    env.blocking(move || {
        while others.iter().any(is_busy) && start.elapsed() < PATIENCE_AT_EXIT {
            std::thread::sleep(Duration::from_micros(50).max(start.elapsed() / 8));
        }
    });
}

pub fn is_stopped_for_good() -> bool {
    STOPS.load(SeqCst) & FOR_GOOD != 0
}

impl Peer {
    fn is_running(self) -> bool {
        self.shared().activity.load(SeqCst) == RUNNING
    }
}

impl Env {
    #[inline]
    pub fn become_safe(&self) {
        self.shared().activity.store(SAFE, Release);
        if STOPS.load(SeqCst) & FOR_A_WHILE != 0 {
            futex_wake(&self.shared().activity, 1);
        }
    }

    #[inline]
    pub fn become_running(&self) {
        self.shared().activity.swap(RUNNING, SeqCst);
        if STOPS.load(SeqCst) != 0 {
            self.sit_out_stops();
        }
    }

    #[cold]
    fn sit_out_stops(&self) {
        loop {
            let stops = STOPS.load(SeqCst);
            if stops == 0 || stops == FOR_GOOD && self.is_exiting() {
                return;
            }
            os::keeping_errno(|| {
                self.become_safe();
                futex_wait(&STOPS, stops, None);
            });
            self.shared().activity.swap(RUNNING, SeqCst);
        }
    }

    /// Runs something slow, such as a system call, while other threads are free to collect. `errno` survives.
    pub fn blocking<R>(&self, body: impl FnOnce() -> R + Send) -> R {
        self.become_safe();
        let result = body();
        self.become_running();
        result
    }

    /// A safepoint.
    #[cold]
    pub fn poll(&self) {
        if !self.has_memory_fault() {
            self.withdraw_poll_request();
        }
        self.become_running();
        Runtime::note_poll_answered(self);
    }
}
