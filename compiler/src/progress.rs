//! What a build says of itself, on standard output: one changing line on a terminal, and a line a stage elsewhere.

use std::io::{self, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

const TICK: Duration = Duration::from_millis(120);
/// How often a long stage shows that it is alive, where there is no terminal.
const LINE_INTERVAL: Duration = Duration::from_secs(15);
const STAGE: &str = "{spinner} {msg} {elapsed}";
const STAGE_WITH_METHODS: &str = "{spinner} {msg} [{bar:24}] {human_pos}/{human_len} new methods {elapsed}";

pub struct Progress {
    is_quiet: bool,
    start: Instant,
    last_line: Mutex<Instant>,
    /// Hidden unless there is a terminal. It counts the methods that need code, and those that have it.
    bar: ProgressBar,
}

impl Progress {
    pub fn new(is_quiet: bool) -> Self {
        let target = if is_quiet { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stdout() };
        let bar = ProgressBar::with_draw_target(Some(0), target).with_finish(ProgressFinish::AndClear);
        let progress = Self { is_quiet, start: Instant::now(), last_line: Instant::now().into(), bar };
        progress.set_style(STAGE);
        if !progress.bar.is_hidden() {
            progress.bar.enable_steady_tick(TICK);
        }
        progress
    }

    fn set_style(&self, template: &str) {
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        self.bar.set_style(style.progress_chars("=> "));
    }

    pub fn say(&self, line: &str) {
        if !self.is_quiet {
            // A build does not fail for want of a reader.
            _ = self.bar.suspend(|| writeln!(io::stdout(), "{line}"));
        }
    }

    /// Stands in for the bar, unless a line was written within `interval`.
    fn log(&self, text: &str, interval: Duration) {
        let mut last_line = self.last_line.lock().unwrap();
        if self.bar.is_hidden() && last_line.elapsed() >= interval {
            *last_line = Instant::now();
            self.say(&format!("[{:5.1} s] {text}", self.elapsed().as_secs_f64()));
        }
    }

    pub fn stage(&self, name: &'static str) {
        self.set_style(STAGE);
        self.bar.set_message(name);
        self.log(name, Duration::ZERO);
    }

    /// More methods have turned out not to be in the cache.
    pub fn expect_methods(&self, count: usize) {
        self.bar.inc_length(count as u64);
        if count != 0 {
            self.set_style(STAGE_WITH_METHODS);
        }
    }

    pub fn finish_methods(&self, count: usize) {
        self.bar.inc(count as u64);
        self.log(&format!("  {} new methods so far", HumanCount(self.new_methods())), LINE_INTERVAL);
    }

    /// A method has been compiled as soon as it was found.
    pub fn add_finished_method(&self) {
        self.bar.inc_length(1);
        self.finish_methods(1);
    }

    pub fn new_methods(&self) -> u64 {
        self.bar.position()
    }

    pub fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    pub fn finish(self, summary: &str) {
        self.bar.finish_and_clear();
        self.say(summary);
    }
}
