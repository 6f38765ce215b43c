//! Finding the compiled code that is worth compiling again, and having it observed.
//!
//! Code polls at its entry and in its loops anyway, so a sample is a request to poll. One that is answered at an entry
//! counts for the caller too, where the time before it went.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{BEFORE_SAMPLING, MAX_ATTEMPTS, entries, functions, has_run_for, queue};
use crate::class::{Method, MethodExt};
use crate::heap::safepoint;
use crate::interpreter::{Job, Runnable, scaled};
use crate::program::{code_space, sites};
use crate::{Env, os};

/// The time between samples doubles, up to the longest, whenever so many in a row have found nothing to do.
const SHORTEST_PERIOD: Duration = Duration::from_micros(500);
const LONGEST_PERIOD: Duration = Duration::from_millis(16);
const FRUITLESS_TICKS: u32 = 400;
/// Sampling stops when so many in a row have found no thread running.
const IDLE_TICKS: u32 = 50;
/// Built code is hot with so many samples, of which it loses half after every so many ticks.
const HOT_SAMPLES: u64 = 4;
const HALF_LIFE: u32 = 8_000;
/// Observed methods are slow, so there are only so many at a time, and for only so long.
const MAX_OBSERVED: usize = 16;
const OBSERVATION_TIME: Duration = Duration::from_secs(1);
/// One that has been called so often by then is compiled all the same.
const MIN_CALLS: u64 = 20;

static IS_SAMPLING: AtomicBool = AtomicBool::new(false);
static FINDINGS: Mutex<Findings> = Mutex::new(Findings {
    addresses: Vec::new(),
    samples: FxHashMap::with_hasher(FxBuildHasher),
    observed: Vec::new(),
});

struct Findings {
    /// Where polls have returned to since the last tick.
    addresses: Vec<usize>,
    /// Those of built code.
    samples: FxHashMap<Method, u64>,
    /// The methods whose entries lead to the interpreter, and since when.
    observed: Vec<(Method, Instant)>,
}

#[inline]
pub fn record(addresses: &[usize]) {
    /// In case the compiler's thread is long in coming back.
    const MAX_ADDRESSES: usize = 1 << 12;
    if IS_SAMPLING.load(Relaxed) {
        let recorded = &mut FINDINGS.lock().unwrap().addresses;
        if recorded.len() < MAX_ADDRESSES {
            recorded.extend(addresses);
        }
    }
}

/// Code is about to be freed.
pub fn forget_addresses() {
    FINDINGS.lock().unwrap().addresses.clear();
}

pub fn forget_dead() {
    let Findings { addresses, samples, observed } = &mut *FINDINGS.lock().unwrap();
    addresses.clear();
    samples.retain(|method, _| !method.class.owner().is_dead());
    observed.retain(|(method, _)| !method.class.owner().is_dead());
}

pub struct Sampler {
    period: Duration,
    next: Instant,
    ticks: u32,
    /// How many of the last of them have found nothing to do, and no thread running.
    fruitless: u32,
    idle: u32,
}

impl Default for Sampler {
    fn default() -> Self {
        Self { period: SHORTEST_PERIOD, next: Instant::now(), ticks: 0, fruitless: 0, idle: 0 }
    }
}

impl Sampler {
    /// Does what is due, and gives the time until more will be. There is none once the program is idle.
    pub fn tick(&mut self, env: &Env) -> Option<Duration> {
        let now = Instant::now();
        if now < self.next {
            return Some(self.next - now);
        }
        let mut findings = FINDINGS.lock().unwrap();
        findings.end_observations(now);
        (self.ticks, self.fruitless) = (self.ticks.wrapping_add(1), self.fruitless + 1);
        if findings.weigh_samples(now) {
            (self.period, self.fruitless) = (SHORTEST_PERIOD, 0);
        } else if self.fruitless == FRUITLESS_TICKS {
            (self.period, self.fruitless) = (LONGEST_PERIOD.min(2 * self.period), 0);
        }
        if self.ticks.is_multiple_of(HALF_LIFE) {
            findings.samples.values_mut().for_each(|samples| *samples /= 2);
            findings.samples.retain(|_, &mut samples| samples != 0);
        }
        let is_observing = !findings.observed.is_empty();
        drop(findings);

        self.idle = if safepoint::nudge_others(env) || is_observing { 0 } else { self.idle + 1 };
        let goes_on = self.idle < IDLE_TICKS;
        IS_SAMPLING.store(goes_on, Relaxed);
        if !goes_on {
            self.idle = 0;
            env.blocking(os::trim_arenas);
        }
        self.next = now + self.period;
        goes_on.then_some(self.period)
    }
}

impl Findings {
    /// Tells whether it has begun to observe anything.
    fn weigh_samples(&mut self, now: Instant) -> bool {
        let before = self.observed.len();
        for address in std::mem::take(&mut self.addresses) {
            let has_room = self.observed.len() < MAX_OBSERVED && queue::is_empty();
            let wanted = match code_space::contains(address) {
                true => has_room.then(|| functions::weigh_sample(address)).flatten(),
                false => self.weigh_built_sample(address).filter(|_| has_room),
            };
            self.observed.extend(wanted.filter(|&method| begin_observation(method)).map(|method| (method, now)));
        }
        self.observed.len() > before
    }

    /// Gives the method, if that is hot by now and still runs the code that was built for it.
    fn weigh_built_sample(&mut self, address: usize) -> Option<Method> {
        let method = Method::from_id(sites::at(address)?.frames.last()?.0);
        let samples = self.samples.entry(method).or_default();
        *samples += 1;
        let attempts = method.counts().map_or(0, |observation| observation.attempts.get());
        let is_hot = attempts < MAX_ATTEMPTS && *samples >= scaled(HOT_SAMPLES << attempts);
        (is_hot && method.body().runs_built_code() && has_run_for(BEFORE_SAMPLING)).then_some(method)
    }

    fn end_observations(&mut self, now: Instant) {
        self.observed.retain(|&(method, since)| {
            let observation = method.counts().expect("it is being observed");
            let is_overdue = now - since >= OBSERVATION_TIME;
            if observation.is_ripe() || is_overdue && observation.calls() >= MIN_CALLS {
                queue::add(Job { method, lone_loop: None });
            } else if is_overdue {
                observation.attempts.increment();
                functions::reinstate(method);
            } else {
                return true;
            }
            false
        });
    }
}

fn begin_observation(method: Method) -> bool {
    let observation = entries::can_redirect(method).then(|| method.body().observation()).flatten();
    observation.inspect(|it| it.age()).is_some_and(|it| entries::redirect(method, it.entry_address()).is_ok())
}
