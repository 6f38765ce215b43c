//! The runtime's side of the heap: allocating, and showing the collector the roots.
//!
//! The lock on the heap is also the right to [stop the world](crate::thread::safepoint).

mod allocate;
mod copy;
pub mod log;
mod strings;

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock};

pub use copy::array_copy;
use jaot_abi::memory::Address;
use jaot_gc::{Cause, Extent, Heap, Marking, OutOfMemory, ReferenceFields, RootVisitor, Statistics};
pub use strings::{intern, intern_text, is_interned};

use crate::class::unloading;
use crate::object::{Global, Object, Raw, statics};
use crate::program::options;
use crate::thread::monitor;
use crate::thread::safepoint::{self, StoppedWorld};
use crate::{Env, fatal, field, os};

const WORTH_TRIMMING: usize = 1 << 20;

static HEAP: OnceLock<Mutex<Heap>> = OnceLock::new();
/// Counts the collections that left references pending.
static PENDING_EVENTS: AtomicU32 = AtomicU32::new(0);

pub fn create() {
    let heap = Heap::new(options::get().heap).unwrap_or_else(|error| fatal(error));
    log::IS_VERBOSE.store(options::get().verbose_gc, Ordering::Relaxed);
    HEAP.get_or_init(|| Mutex::new(heap));
}

/// Takes the lock, which may mean waiting out a collection. The holder must not block or poll.
pub fn lock(env: &Env) -> MutexGuard<'static, Heap> {
    let heap = HEAP.get().expect("the heap is created first");
    loop {
        if let Ok(guard) = heap.try_lock() {
            return guard;
        }
        env.blocking(|| drop(heap.lock()));
    }
}

fn collect(env: &Env, heap: &mut MutexGuard<Heap>, cause: Cause) -> Result<(), OutOfMemory> {
    let before = heap.statistics();
    let outcome = safepoint::stop_the_world(env, heap, |world, heap| {
        world.threads().for_each(Env::drop_allocation_buffer);
        let tables = size_of_tables();
        let outcome = heap.collect(cause, &mut Roots(world));
        // What is freed goes to the arena of the thread that took it, where no other thread would use it.
        if tables >= size_of_tables() + WORTH_TRIMMING {
            os::trim_arenas();
        }
        outcome
    });
    log::record(cause, before, heap.statistics());
    if heap.has_pending_references() {
        PENDING_EVENTS.fetch_add(1, Ordering::SeqCst);
        os::futex_wake(&PENDING_EVENTS, i32::MAX);
    }
    outcome
}

/// The bytes outside the heap that a collection may free.
fn size_of_tables() -> usize {
    monitor::size() + strings::size() + unloading::size()
}

pub fn collect_fully(env: &Env) {
    // Nothing was asked for, so nothing can be lacking.
    _ = collect(env, &mut lock(env), Cause::Explicit);
}

pub fn statistics(env: &Env) -> Statistics {
    lock(env).statistics()
}

/// Shows `body` every object, with the world stopped. It costs a full collection, since eden cannot be listed.
pub fn survey<R>(env: &Env, body: impl FnOnce(&StoppedWorld, &mut dyn Iterator<Item = Raw>) -> R) -> R {
    // Nobody can allocate between the two stops: each thread has lost its buffer, and a new one takes the lock.
    let mut heap = lock(env);
    _ = collect(env, &mut heap, Cause::Explicit);
    safepoint::stop_the_world(env, &mut heap, |world, heap| body(world, &mut heap.old_objects().map(Raw::at)))
}

pub fn has_pending_references(env: &Env) -> bool {
    lock(env).has_pending_references()
}

pub fn take_pending_references(env: &Env) -> Option<Object> {
    Object::from_raw(Raw::at(lock(env).take_pending_references()))
}

pub fn await_pending_references(env: &Env) {
    loop {
        let seen = PENDING_EVENTS.load(Ordering::SeqCst);
        if has_pending_references(env) {
            return;
        }
        env.blocking(|| os::futex_wait(&PENDING_EVENTS, seen, None));
    }
}

/// Looking these up runs no Java code, so it is safe with the world stopped.
fn reference_fields() -> ReferenceFields {
    ReferenceFields {
        referent: field!("java/lang/ref/Reference", "referent").offset(),
        discovered: field!("java/lang/ref/Reference", "discovered").offset(),
        next: field!("java/lang/ref/Reference", "next").offset(),
    }
}

struct Roots<'a>(&'a StoppedWorld);

// SAFETY: the world is stopped, and every reference that outlasts a safepoint is in one of these places.
unsafe impl jaot_gc::Vm for Roots<'_> {
    fn strong_roots(&mut self, extent: Extent, visitor: &mut impl RootVisitor) {
        let [permanent, _] = statics::roots();
        // SAFETY: no other thread is running.
        visitor.visit_all(unsafe { &mut *permanent });
        Global::visit_roots(extent, visitor);
        self.0.threads().for_each(|thread| thread.visit_roots(visitor));
    }

    fn weak_roots(&mut self, extent: Extent, survivor: &mut impl FnMut(Address) -> Option<Address>) {
        let mut survivor = |object: Raw| survivor(object.address()).map(Raw::at);
        strings::sweep(extent, &mut survivor);
        monitor::sweep(extent, &mut survivor);
        crate::jni::sweep(extent, &mut survivor);
    }

    fn begin_full_collection(&mut self) {
        Global::forget_recent();
        strings::forget_recent();
        crate::jni::forget_recent();
        monitor::deflate_idle(self.0);
        unloading::begin();
    }

    fn class_roots(&mut self, visitor: &mut impl RootVisitor) {
        let [_, mortal] = statics::roots();
        // SAFETY: no other thread is running.
        visitor.visit_all(unsafe { &mut *mortal });
    }

    fn trace_classes(&mut self, marking: &mut impl Marking) {
        unloading::trace(self.0, marking);
    }

    fn unload_classes(&mut self) -> usize {
        // SAFETY: the collector calls this once it has marked.
        unsafe { unloading::unload() }
    }

    fn reference_fields(&self) -> ReferenceFields {
        reference_fields()
    }
}
