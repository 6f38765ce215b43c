//! Observers of the optimiser: one that verifies what each pass leaves, and one that times the passes.

use std::fmt;
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use jaot_ir::Function;
use jaot_optimize::{Observer, Pass};

static VERIFIES: LazyLock<bool> = LazyLock::new(|| std::env::var_os("JAOT_VERIFY_SSA").is_some());

/// Verifies the function after each pass if `JAOT_VERIFY_SSA` is set, as it is in the tests, and lets another observer watch.
pub struct Verifier<'a>(pub &'a mut dyn Observer);

impl Verifier<'_> {
    pub fn check(function: &Function, maker: &str) {
        if *VERIFIES {
            function.assert_valid(maker);
        }
    }
}

impl Observer for Verifier<'_> {
    fn before(&mut self, pass: &Pass, function: &Function) {
        self.0.before(pass, function);
    }

    fn after(&mut self, pass: &Pass, function: &Function) {
        self.0.after(pass, function);
        Self::check(function, pass.name);
    }
}

/// How often each step of compiling has run and for how long, on all threads together.
#[derive(Default)]
pub struct Timings(Mutex<IndexMap<&'static str, (u64, Duration)>>);

impl Timings {
    pub fn add(&self, step: &'static str, start: Instant) {
        let (elapsed, mut steps) = (start.elapsed(), self.0.lock().unwrap());
        let (runs, total) = steps.entry(step).or_default();
        (*runs, *total) = (*runs + 1, *total + elapsed);
    }
}

impl fmt::Display for Timings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:16}{:>10}{:>10}", "Step", "Runs", "Seconds")?;
        let steps = self.0.lock().unwrap().clone().sorted_by(|_, one, _, other| other.1.cmp(&one.1));
        steps
            .into_iter()
            .try_for_each(|(step, (runs, total))| write!(f, "\n{step:16}{runs:10}{:10.3}", total.as_secs_f64()))
    }
}

/// Adds the time of each step to the timings, if any are kept.
pub struct Timer<'a> {
    timings: Option<&'a Timings>,
    start: Option<Instant>,
}

impl<'a> Timer<'a> {
    /// It is running from now on.
    pub fn new(timings: Option<&'a Timings>) -> Self {
        Self { timings, start: timings.map(|_| Instant::now()) }
    }

    pub fn stop(&mut self, step: &'static str) {
        self.timings.zip(self.start.take()).into_iter().for_each(|(timings, start)| timings.add(step, start));
    }
}

impl Observer for Timer<'_> {
    fn before(&mut self, _: &Pass, _: &Function) {
        // Only translation comes before a pass without having been stopped.
        self.stop("translation");
        *self = Self::new(self.timings);
    }

    fn after(&mut self, pass: &Pass, _: &Function) {
        self.stop(pass.name);
    }
}
