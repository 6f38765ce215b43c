//! Finding the compiled code that is worth compiling again, and having it observed.
//!
//! Code polls at its entry and in its loops anyway, so a sample is a request to poll. One that is answered at an entry
//! counts for the caller too, where the time before it went.
//!
//! A hot method makes hundreds of calls in the blink of an eye, all within one phase of the program. So built code is observed
//! in a few short *spells*, each begun by samples of its own.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{BEFORE_SAMPLING, MAX_ATTEMPTS, entries, functions, has_run_for, queue, worker};
use crate::class::{Method, MethodExt};
use crate::heap::safepoint;
use crate::interpreter::{Job, Observation, Runnable, scaled};
use crate::program::{code_space, sites};
use crate::{Env, os};

/// The time between samples doubles, up to the longest, whenever so many in a row have found nothing to do.
const SHORTEST_PERIOD: Duration = Duration::from_micros(500);
const LONGEST_PERIOD: Duration = Duration::from_millis(16);
const FRUITLESS_TICKS: u32 = 400;
/// Sampling stops when so many in a row have found no thread running.
const IDLE_TICKS: u32 = 50;
/// Built code gets a spell after so many samples, of which it loses half after every so many ticks.
const SAMPLES_PER_SPELL: u64 = 2;
const HALF_LIFE: u32 = 8_000;
const SPELLS: u64 = 3;
const BETWEEN_SPELLS: Duration = Duration::from_millis(15);
/// Observed methods are slow, so there are only so many at a time, and for only so long.
const MAX_OBSERVED: usize = 16;
const LONGEST_SPELL: Duration = Duration::from_millis(200);
/// Their frames are also large, so a recursion must not go on in them.
const MAX_CALLS: u64 = 1_000;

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
    samples: FxHashMap<Method, Samples>,
    observed: Vec<Spell>,
}

#[derive(Default)]
struct Samples {
    /// Since the last spell, and when that ended.
    count: u64,
    last_spell: Option<Instant>,
    spells: u64,
}

/// A while in which a method's entry leads to the interpreter.
struct Spell {
    method: Method,
    end: Instant,
    /// It ends sooner once there are so many calls, and the counts are so [ripe](Observation::ripeness).
    calls: u64,
    ripeness: f64,
    /// Whether the method is compiled then.
    is_last: bool,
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
    observed.retain(|spell| !spell.method.class.owner().is_dead());
}

pub struct Sampler {
    period: Duration,
    next: Instant,
    next_period: Instant,
    ticks: u32,
    /// How many of the last of them have found nothing to do, and no thread running.
    fruitless: u32,
    idle: u32,
}

impl Default for Sampler {
    fn default() -> Self {
        Self {
            period: SHORTEST_PERIOD,
            next: Instant::now(),
            next_period: Instant::now(),
            ticks: 0,
            fruitless: 0,
            idle: 0,
        }
    }
}

impl Sampler {
    /// Does what is due, and gives the time until more will be. There is none once the program is idle.
    pub fn tick(&mut self, env: &Env) -> Option<Duration> {
        let now = Instant::now();
        if now < self.next {
            return Some(self.next - now);
        }
        if now >= self.next_period {
            self.next_period = now + BETWEEN_SPELLS;
            Observation::next_period();
        }
        let mut findings = FINDINGS.lock().unwrap();
        findings.end_spells(now);
        (self.ticks, self.fruitless) = (self.ticks.wrapping_add(1), self.fruitless + 1);
        if findings.weigh_samples(now) {
            (self.period, self.fruitless) = (SHORTEST_PERIOD, 0);
        } else if self.fruitless == FRUITLESS_TICKS {
            (self.period, self.fruitless) = (LONGEST_PERIOD.min(2 * self.period), 0);
        }
        if self.ticks.is_multiple_of(HALF_LIFE) {
            findings.samples.values_mut().for_each(|samples| samples.count /= 2);
            findings.samples.retain(|_, samples| samples.count != 0 || samples.spells != 0);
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
            let has_room = self.observed.len() < MAX_OBSERVED && queue::is_empty() && worker::can_compile();
            self.observed.extend(match code_space::contains(address) {
                true if has_room => functions::weigh_sample(address).and_then(|it| Spell::begin(it, now, 1.0, true)),
                true => None,
                false => weigh_built_sample(&mut self.samples, address, now, has_room),
            });
        }
        self.observed.len() > before
    }

    fn end_spells(&mut self, now: Instant) {
        for Spell { method, is_last, .. } in self.observed.extract_if(.., |spell| spell.is_over(now)) {
            let observation = method.counts().expect("it has been observed");
            if is_last && observation.calls() >= 2 {
                queue::add(Job { method, lone_loop: None });
                continue;
            }
            if is_last {
                observation.attempts.increment();
                observation.is_requested.store(false, Relaxed);
            }
            functions::reinstate(method);
            self.samples.entry(method).and_modify(|samples| (samples.count, samples.last_spell) = (0, Some(now)));
        }
    }
}

/// Begins a spell, if the method deserves one by now and still runs the code that was built for it.
fn weigh_built_sample(
    all: &mut FxHashMap<Method, Samples>,
    address: usize,
    now: Instant,
    has_room: bool,
) -> Option<Spell> {
    let method = Method::from_id(sites::at(address)?.frames.last()?.0);
    let samples = all.entry(method).or_default();
    samples.count += 1;
    let attempts = method.counts().map_or(0, |observation| observation.attempts.get());
    let is_hot = attempts < MAX_ATTEMPTS && samples.count >= scaled(SAMPLES_PER_SPELL << (2 * attempts));
    let is_rested =
        samples.last_spell.is_none_or(|end| (now - end).as_nanos() as u64 >= scaled(BETWEEN_SPELLS.as_nanos() as u64));
    if !(is_hot && is_rested && has_room && method.body().runs_built_code() && has_run_for(BEFORE_SAMPLING)) {
        return None;
    }
    (samples.count, samples.spells) = (0, (samples.spells + 1) % SPELLS);
    Spell::begin(method, now, 1.0 / SPELLS as f64, samples.spells == 0)
}

impl Spell {
    /// `share` is how much riper the counts are to get.
    fn begin(method: Method, now: Instant, share: f64, is_last: bool) -> Option<Self> {
        let observation =
            (entries::can_redirect(method) && method.is_replaceable()).then(|| method.body().observation())??;
        let (calls, ripeness) = (observation.calls() + 1, observation.ripeness() + share);
        entries::redirect(method, observation.open(scaled(MAX_CALLS).max(2))).ok()?;
        Some(Self { method, end: now + LONGEST_SPELL, calls, ripeness, is_last })
    }

    fn is_over(&self, now: Instant) -> bool {
        now >= self.end
            || self.method.counts().is_some_and(|it| it.calls() >= self.calls && it.ripeness() >= self.ripeness)
    }
}
