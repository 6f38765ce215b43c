//! Flight Recorder. The JDK's module `jdk.jfr` keeps the recordings, their settings and the descriptions of their events.
//! The runtime writes the events, its own and the program's, into the [chunks](chunk) that a recording is made of.
//!
//! Events gather in one buffer, with the [constants] that they refer to. No thread reaches a safepoint while it has that.

mod chunk;
pub mod commands;
mod constants;
mod encoding;
pub mod own_events;
pub mod program_events;
pub mod sampling;
pub mod types;

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicUsize};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use jaot_abi::jdk;
use rustc_hash::FxHashSet;

use self::chunk::{Batch, Chunk, Ending, Metadata};
use self::constants::{Constants, Trace};
use self::encoding::Encode;
use crate::class::Class;
use crate::object::Object;
use crate::thread::identity::thread_id;
use crate::{Env, Result, field, os};

/// The buffer goes to the chunk once it has this much.
const BATCH_SIZE: usize = 256 << 10;

/// The JDK sets these before anything records.
pub static MEMORY_SIZE: AtomicUsize = AtomicUsize::new(0);
pub static CHUNK_SIZE: AtomicUsize = AtomicUsize::new(0);
pub static STACK_DEPTH: AtomicUsize = AtomicUsize::new(0);

static IS_RECORDING: AtomicBool = AtomicBool::new(false);
/// The time at tick zero, in nanoseconds since the epoch. Within a recording it stays as it is, whatever the clock does.
static ORIGIN: AtomicI64 = AtomicI64::new(0);
static BUFFER: LazyLock<Mutex<Buffer>> = LazyLock::new(Mutex::default);
/// It is locked before the buffer, and only where collections can go on.
static OUTPUT: LazyLock<Mutex<Output>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Buffer {
    events: Vec<u8>,
    constants: Constants,
    /// The threads whose events are dropped.
    excluded: FxHashSet<i64>,
}

#[derive(Default)]
struct Output {
    /// Where the next chunk goes.
    path: Option<String>,
    chunk: Option<Chunk>,
    /// Without a chunk, the last full buffer.
    earlier: Option<Batch>,
    /// When the chunk began, or would have.
    start: i64,
    metadata: Metadata,
    is_final: bool,
}

#[inline]
pub fn is_recording() -> bool {
    IS_RECORDING.load(Acquire)
}

/// A tick is a nanosecond of uptime.
pub fn ticks() -> i64 {
    ticks_in(os::uptime())
}

fn ticks_in(time: Duration) -> i64 {
    time.as_nanos() as i64
}

/// In nanoseconds since the epoch.
pub fn time_at(ticks: i64) -> i64 {
    if is_recording() { ORIGIN.load(Relaxed) + ticks } else { os::wall_clock_nanos() as i64 - (self::ticks() - ticks) }
}

/// A field of an event.
#[derive(Clone, Copy)]
enum Datum<'a> {
    /// Any integer that is wider than a byte.
    Number(i64),
    Byte(u8),
    Float(f32),
    Double(f64),
    Text(&'a str),
    String(Option<Object<'a>>),
    Thread(Option<Object<'a>>),
    Class(Option<Class>),
    Stack(Option<&'a Trace>),
    /// A constant that is nothing but a text, with the name of its type.
    Named(&'static str, &'static str),
}

fn write(env: &Env, event_type: i64, data: &[Datum]) {
    let Buffer { events, constants, excluded } = &mut *BUFFER.lock().unwrap();
    if !is_recording() || env.attached_carrier().is_some() && excluded.contains(&thread_id(env.thread())) {
        return;
    }
    events.event(event_type, |bytes| data.iter().for_each(|&datum| constants.encode(env, datum, bytes)));
}

pub fn is_excluded(thread: Object) -> bool {
    BUFFER.lock().unwrap().excluded.contains(&thread_id(thread))
}

pub fn set_excluded(thread: Object, is_excluded: bool) {
    let (excluded, id) = (&mut BUFFER.lock().unwrap().excluded, thread_id(thread));
    _ = if is_excluded { excluded.insert(id) } else { excluded.remove(&id) };
}

pub fn forget_dead_classes() {
    if is_recording() {
        BUFFER.lock().unwrap().constants.forget();
    }
    program_events::forget_dead();
}

fn with_output<R>(env: &Env, access: impl FnOnce(&mut Output) -> R + Send) -> R {
    env.blocking(|| access(&mut OUTPUT.lock().unwrap()))
}

pub fn begin(env: &Env) -> Result<()> {
    ORIGIN.store(time_at(0), Relaxed);
    IS_RECORDING.store(true, Release);
    with_output(env, |output| output.open(ticks()));
    field!(jdk::IS_RECORDING.0, jdk::IS_RECORDING.1).set_static(env, true)
}

pub fn end(env: &Env) -> Result<()> {
    with_output(env, |output| {
        output.close(ticks());
        IS_RECORDING.store(false, Relaxed);
        (output.path, output.earlier) = (None, None);
        take_batch(true);
    });
    field!(jdk::IS_RECORDING.0, jdk::IS_RECORDING.1).set_static(env, false)
}

/// Ends the chunk, and goes on in another or in memory.
pub fn set_output(env: &Env, path: Option<String>) {
    with_output(env, |output| {
        let now = ticks();
        output.close(now);
        (output.path, output.start) = (path, now);
        if is_recording() {
            output.open(now);
        }
    });
}

pub fn chunk_start(env: &Env) -> i64 {
    time_at(with_output(env, |output| output.start))
}

pub fn set_metadata(env: &Env, descriptor: Vec<u8>) {
    with_output(env, |output| output.metadata = Metadata { id: output.metadata.id + 1, descriptor });
}

/// Tells those who read the repository that no chunk will follow this one.
pub fn mark_final(env: &Env) {
    with_output(env, |output| output.is_final = true);
}

/// Lets those who stream the chunk see all that there is.
pub fn flush(env: &Env) {
    with_output(env, |output| output.publish(ticks(), Ending::None));
}

/// Empties the buffer if it is full, and tells whether the chunk is.
pub fn spill(env: &Env) -> bool {
    let size = || {
        let buffer = BUFFER.lock().unwrap();
        buffer.events.len() + buffer.constants.size()
    };
    with_output(env, |output| {
        match output.chunk {
            Some(_) if size() >= BATCH_SIZE => output.with_chunk(|chunk, _| chunk.add(take_batch(false), ticks())),
            None if size() >= MEMORY_SIZE.load(Relaxed) / 2 => output.earlier = Some(take_batch(true)),
            _ => {}
        }
        output.chunk.as_ref().is_some_and(|chunk| chunk.size() >= CHUNK_SIZE.load(Relaxed))
    })
}

/// Like [`spill`], for a thread that has just written an event.
fn spill_if_due(env: &Env) {
    static WRITTEN: AtomicUsize = AtomicUsize::new(0);
    const EVENTS_BETWEEN_LOOKS: usize = 256;
    if WRITTEN.fetch_add(1, Relaxed).is_multiple_of(EVENTS_BETWEEN_LOOKS) {
        spill(env);
    }
}

/// `is_last` says that later events will be read without these, and so need their constants anew.
fn take_batch(is_last: bool) -> Batch {
    let Buffer { events, constants, .. } = &mut *BUFFER.lock().unwrap();
    if is_last {
        constants.forget();
    }
    Batch { events: std::mem::take(events), pools: constants.take_pools() }
}

impl Output {
    fn open(&mut self, now: i64) {
        (self.start, self.is_final) = (now, false);
        let Some(path) = &self.path else { return };
        let created = Chunk::create(path, now, time_at(now));
        self.chunk = created.inspect_err(|error| eprintln!("jaot: warning: cannot record to {path}: {error}")).ok();
        if let Some(earlier) = self.earlier.take() {
            self.with_chunk(|chunk, _| chunk.add(earlier, now));
        }
    }

    fn publish(&mut self, now: i64, ending: Ending) {
        self.with_chunk(|chunk, metadata| {
            let added = chunk.add(take_batch(ending != Ending::None), now);
            chunk.publish(metadata, now, ending).and(added)
        });
    }

    fn close(&mut self, now: i64) {
        self.publish(now, if self.is_final { Ending::OfAll } else { Ending::OfChunk });
        self.chunk = None;
    }

    /// A program does not stop for want of its recording, which has a gap where the disk was full.
    fn with_chunk(&mut self, write: impl FnOnce(&mut Chunk, &Metadata) -> std::io::Result<()>) {
        static HAS_WARNED: AtomicBool = AtomicBool::new(false);
        if let Some(Err(error)) = self.chunk.as_mut().map(|chunk| write(chunk, &self.metadata)) {
            BUFFER.lock().unwrap().constants.forget();
            if !HAS_WARNED.swap(true, Relaxed) {
                eprintln!("jaot: warning: Flight Recorder is losing events, as it cannot write them: {error}");
            }
        }
    }
}
