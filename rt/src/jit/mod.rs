//! The run-time compiler: the build's own front end, optimiser and back end, on a thread of their own.
//!
//! | Step | An interpreted method | A method that has code |
//! | --- | --- | --- |
//! | It is found hot | by the interpreter's counters. | by [sampling](sampling). |
//! | It is [observed](crate::interpreter::Observation) | as it goes on. | while its [entry](entries) leads to the interpreter. |
//! | It is [compiled](compiler), and replaced | at its entry, or at the head of a loop. | at its entry. |
//!
//! Every guess in the new code is tested, with the general case behind it, so no frame ever has to be rebuilt. Code whose
//! guesses keep failing is observed and compiled again. It is freed when a class that it names is unloaded.

mod compiler;
mod entries;
#[expect(unsafe_code, reason = "it frees code")]
pub mod functions;
#[expect(unsafe_code, reason = "the linker makes the choice")]
mod presence;
mod queue;
mod report;
mod sampling;
mod worker;

use std::time::Duration;

pub use worker::busy_time;

use crate::class::Method;
use crate::heap::safepoint;
use crate::interpreter::{Compilation, Job, scaled};
use crate::program::{image, options};
use crate::{Env, Runtime, os};

/// A run that has used less processor time than this would gain little from compiling what it interprets, and from
/// replacing built code.
const BEFORE_COMPILING: Duration = Duration::from_millis(100);
const BEFORE_SAMPLING: Duration = Duration::from_millis(1_000);
/// From this attempt on, code is made to last.
const MAX_ATTEMPTS: u64 = 8;

fn has_run_for(time: Duration) -> bool {
    os::process_cpu_nanos() as u64 >= scaled(time.as_nanos() as u64)
}

impl Compilation for Runtime {
    fn is_compiler_on() -> bool {
        let options = &options::get().compiler;
        presence::compiler().is_some()
            && options.is_on.unwrap_or(image::header().code_size != 0)
            && options.threshold_scaling != 0.0
            && !worker::has_given_up()
    }

    fn is_compiler_due() -> bool {
        has_run_for(BEFORE_COMPILING) && worker::start() && !worker::has_given_up()
    }

    fn can_compile() -> bool {
        worker::can_compile()
    }

    fn request(env: &Env, job: Job) {
        if Self::is_compiler_on() {
            let ticket = queue::add(job);
            if !options::get().compiler.is_in_background && !safepoint::is_stopped_for_good() {
                queue::await_end(env, ticket);
            }
        }
    }

    fn stop_observing(method: Method) {
        functions::reinstate(method);
    }

    #[inline]
    fn note_poll(addresses: &[usize]) {
        sampling::record(addresses);
    }
}

/// The world is about to be stopped, which is the only sign of life that built code gives by itself.
pub fn notice_work() {
    if Runtime::is_compiler_on() && has_run_for(BEFORE_SAMPLING) && worker::start() {
        queue::wake();
    }
}

pub fn forget_dead_classes() {
    if worker::has_started() {
        queue::forget_dead();
        sampling::forget_dead();
        compiler::types::forget_dead();
    }
}
