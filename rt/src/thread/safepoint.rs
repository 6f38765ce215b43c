//! Stopping the world.
//!
//! A thread is either *running*, when it may touch the heap, or *safe*, when its stack can be walked and its
//! objects moved. To stop the others, a thread raises a flag, asks each to poll, and waits until all are safe.
//! A thread checks the flag whenever it stops being safe.

use std::sync::MutexGuard;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use jaot_abi::thread::POLL_REQUESTED;
use jaot_gc::Heap;

use super::{Env, Peer, lifecycle};
use crate::platform::{self, futex_wait, futex_wake};

pub(super) const SAFE: u32 = 0;
const RUNNING: u32 = 1;

/// How long to look at a running thread before sleeping until it stops.
const SPINS: u32 = 200;

static IS_STOPPING: AtomicU32 = AtomicU32::new(0);

/// Proof that every other thread is safe.
pub struct World(Vec<Peer>);

impl World {
    pub fn threads(&self) -> impl Iterator<Item = &Env> {
        self.0.iter().map(|&peer| self.thread(peer))
    }

    pub fn thread(&self, peer: Peer) -> &Env {
        // SAFETY: its thread leaves it alone until the world goes on.
        unsafe { &*peer.0 }
    }
}

/// Holding the heap is what keeps two threads from doing this at once.
pub fn stop_the_world<R>(env: &Env, heap: &mut MutexGuard<Heap>, body: impl FnOnce(&World, &mut Heap) -> R) -> R {
    lifecycle::start_deferred();
    IS_STOPPING.store(1, SeqCst);
    // A thread that is added after this starts safe, and sees the flag.
    let others: Vec<_> = lifecycle::all_envs().into_iter().filter(|&peer| peer != env.peer()).collect();
    for peer in &others {
        if peer.shared().activity.load(SeqCst) == RUNNING {
            peer.polled_limit().store(POLL_REQUESTED, SeqCst);
        }
    }
    for peer in others {
        let activity = &peer.shared().activity;
        for attempt in 0.. {
            match activity.load(SeqCst) {
                SAFE => break,
                _ if attempt < SPINS => std::hint::spin_loop(),
                _ => futex_wait(activity, RUNNING, None),
            }
        }
    }
    let result = body(&World(lifecycle::all_envs()), heap);
    IS_STOPPING.store(0, SeqCst);
    futex_wake(&IS_STOPPING, i32::MAX);
    result
}

impl Env {
    pub(super) fn become_safe(&self) {
        self.shared.activity.store(SAFE, SeqCst);
        if IS_STOPPING.load(SeqCst) != 0 {
            futex_wake(&self.shared.activity, 1);
        }
    }

    pub(super) fn become_running(&self) {
        loop {
            self.shared.activity.store(RUNNING, SeqCst);
            if IS_STOPPING.load(SeqCst) == 0 {
                return;
            }
            platform::keeping_errno(|| {
                self.become_safe();
                futex_wait(&IS_STOPPING, 1, None);
            });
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
        self.peer().polled_limit().store(self.stack_limit.get(), SeqCst);
        self.become_running();
    }
}
