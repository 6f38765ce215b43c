//! The runtime's side of the heap: allocating, stopping the world, and showing the collector the roots.
//!
//! The lock on the heap is also the right to [stop the world](safepoint). The memory of classes has [owners](Owner)
//! here too, since a collection is what frees it.

#[expect(unsafe_code, reason = "it writes new objects' headers")]
mod allocate;
#[expect(unsafe_code, reason = "its roots are weak")]
mod code_data;
#[expect(unsafe_code, reason = "it lends objects without handles")]
pub mod inspection;
#[expect(unsafe_code, reason = "it lends what a collection will free")]
mod owner;
#[expect(unsafe_code, reason = "the collector trusts it")]
mod roots;
#[expect(unsafe_code, reason = "it lends stopped threads")]
pub mod safepoint;
#[expect(unsafe_code, reason = "it maps and reads whole objects")]
pub mod snapshot;
#[expect(unsafe_code, reason = "its table is weak")]
pub mod strings;
#[expect(unsafe_code, reason = "it frees classes")]
pub mod unloading;

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock};

pub use code_data::CodeData;
use jaot_gc::{Cause, Heap, OutOfMemory, ReferenceFields, Report, Statistics};
pub use owner::Owner;
pub use roots::{Holders, Survivors};

use crate::object::{Object, Raw, Record};
use crate::program::options;
use crate::{Env, Runtime, Thrown, fatal, os};

/// What the heap needs to know of classes.
pub trait Classes {
    /// Keeps a mortal class loaded until the scope ends.
    fn keep_alive(env: &Env, record: Record);
    fn throw_out_of_memory(env: &Env) -> Thrown;
    /// It is called with the world stopped.
    fn reference_fields() -> ReferenceFields;
}

/// Those who watch the heap on an operator's behalf.
pub trait Onlookers {
    /// Makes a series of collections, with the heap locked. `collect` gives a report of each.
    fn around_collections(env: &Env, reason: &'static str, collect: impl FnOnce() -> Vec<Report>);
    /// The thread's buffer has no room for an object.
    fn note_allocation(env: &Env, record: Record, size: usize);
    /// The thread has polled, and goes on.
    fn note_poll_answered(env: &Env);
}

const WORTH_TRIMMING: usize = 1 << 20;

static HEAP: OnceLock<Mutex<Heap>> = OnceLock::new();
/// Counts the collections that left references pending.
static PENDING_EVENTS: AtomicU32 = AtomicU32::new(0);

pub fn create() {
    let heap = Heap::new(options::get().heap).unwrap_or_else(|error| fatal(error));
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

/// The reason is in HotSpot's words, which tools know.
fn collect(env: &Env, heap: &mut MutexGuard<Heap>, cause: Cause, reason: &'static str) -> Result<(), OutOfMemory> {
    let mut outcome = Ok(());
    Runtime::around_collections(env, reason, || {
        safepoint::stop_holding(env, heap, |world, heap| {
            world.threads().for_each(Env::drop_allocation_buffer);
            let tables = size_of_tables();
            outcome = heap.collect(cause, &mut roots::Roots(world));
            // What is freed goes to the arena of the thread that took it, where no other thread would use it.
            if tables >= size_of_tables() + WORTH_TRIMMING {
                os::trim_arenas();
            }
            heap.reports().to_vec()
        })
    });
    if heap.has_pending_references() {
        PENDING_EVENTS.fetch_add(1, Ordering::SeqCst);
        os::futex_wake(&PENDING_EVENTS, i32::MAX);
    }
    outcome
}

/// The bytes outside the heap that a collection may free.
fn size_of_tables() -> usize {
    Runtime::size_of_tables() + strings::size() + unloading::size()
}

/// Nothing is asked for, so nothing can be lacking.
pub fn collect_fully(env: &Env, reason: &'static str) {
    _ = collect(env, &mut lock(env), Cause::Explicit, reason);
}

/// Gives back all the memory that a program can do without while it does nothing.
pub fn shrink(env: &Env) {
    _ = collect(env, &mut lock(env), Cause::Idle, "Idle");
    env.blocking(os::trim_arenas);
}

pub fn statistics(env: &Env) -> Statistics {
    lock(env).statistics()
}

pub fn has_pending_references(env: &Env) -> bool {
    lock(env).has_pending_references()
}

pub fn take_pending_references(env: &Env) -> Option<Object<'_>> {
    Object::from_raw(env, Raw::at(lock(env).take_pending_references()))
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
