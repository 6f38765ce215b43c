//! Giving memory back once the program has stopped working. Nothing is timed until the heap has grown, nor after it has
//! shrunk.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use super::memory::Collection;
use crate::os::{self, dispatch};
use crate::program::options;
use crate::{Env, heap};

/// The heap has grown if it has this much more than it was last shrunk to, and a quarter more.
const WORTH_RETURNING: usize = 32 << 20;
const SHORTEST_DELAY: Duration = Duration::from_secs(15);
/// A request may come during the collection. This many times its pause makes that unlikely.
const PAUSES_PER_DELAY: u32 = 100;
/// A program is idle if it uses less than this share of one processor.
const IDLE_SHARE: f64 = 0.02;

static HAS_GROWN: AtomicBool = AtomicBool::new(false);
static SHRUNK_TO: AtomicUsize = AtomicUsize::new(0);

pub fn note(collection: &Collection) {
    let least = SHRUNK_TO.load(Relaxed);
    let has_grown = collection.report.after.committed >= least + WORTH_RETURNING.max(least / 4);
    if has_grown && options::get().monitoring.idle_delay != Some(Duration::ZERO) && !HAS_GROWN.swap(true, Relaxed) {
        dispatch::rouse();
    }
}

/// The thread that dispatches signals keeps the watch.
#[derive(Default)]
pub struct Watch(Option<Spell>);

struct Spell {
    start: Instant,
    length: Duration,
    cpu_nanos: i64,
}

impl Watch {
    /// Does what is due, and gives the time until more will be.
    pub fn tick(&mut self, env: &Env) -> Option<Duration> {
        if let Some(spell) = self.0.take_if(|spell| spell.start.elapsed() >= spell.length)
            && ((os::process_cpu_nanos() - spell.cpu_nanos) as f64) < IDLE_SHARE * spell.length.as_nanos() as f64
        {
            heap::shrink(env);
            SHRUNK_TO.store(heap::statistics(env).committed, Relaxed);
            HAS_GROWN.store(false, Relaxed);
        }
        let begin = || Spell { start: Instant::now(), length: delay(env), cpu_nanos: os::process_cpu_nanos() };
        let spell = HAS_GROWN.load(Relaxed).then(|| self.0.get_or_insert_with(begin))?;
        Some(spell.length.saturating_sub(spell.start.elapsed()))
    }
}

pub fn delay(env: &Env) -> Duration {
    let usual = || SHORTEST_DELAY.max(heap::statistics(env).full.longest * PAUSES_PER_DELAY);
    options::get().monitoring.idle_delay.unwrap_or_else(usual)
}
