//! When an interpreted method becomes the run-time compiler's business. It runs plainly until it has been called often or
//! has looped for long, is then [observed](super::observation), and is compiled once its counts are ripe.

use std::sync::atomic::Ordering::Relaxed;

use super::{Body, Frame, Loop, Observation, Runnable};
use crate::class::Method;
use crate::class::adoption::{self, Opening};
use crate::program::options;
use crate::{Env, Runtime};

/// Compiling a method takes about as long as interpreting it so often.
const WARM_CALLS: u64 = 1_000;
const WARM_ROUNDS: u64 = 20_000;
/// A method whose gate waits for classes is called so often before it has them loaded.
const CALLS_BEFORE_LOADING: u64 = 30;

/// What the interpreter needs of the run-time compiler.
pub trait Compilation {
    /// Whether this run may compile.
    fn is_compiler_on() -> bool;
    /// Whether it has also gone on for long enough.
    fn is_compiler_due() -> bool;
    /// If not, a frame that is observed may never get back to compiled code.
    fn can_compile() -> bool;
    /// It may wait for the job to be done.
    fn request(env: &Env, job: Job);
    /// Sends the method's calls back to the code that it has.
    fn stop_observing(method: Method);
    /// A thread has polled in compiled code, which returns to each of these addresses.
    fn note_poll(addresses: &[usize]);
}

#[derive(Clone, Copy)]
pub struct Job {
    pub method: Method,
    /// Only this loop of it.
    pub lone_loop: Option<&'static Loop>,
}

/// A threshold, as `-XX:CompileThresholdScaling` makes it.
pub fn scaled(threshold: u64) -> u64 {
    (threshold as f64 * options::get().compiler.threshold_scaling) as u64
}

impl Body {
    /// Lets a plain body run for a while before it is looked at. A frame in a subroutine cannot change its body, since it
    /// holds the positions of instructions.
    pub(super) fn set_alarms(&self) {
        if Runtime::is_compiler_on() {
            self.calls.ring_after(scaled(WARM_CALLS));
            if !self.has_subroutines() {
                self.back_edges.ring_after(scaled(WARM_ROUNDS));
            }
        }
    }

    pub(super) fn awaiting_gate(&self) -> &Self {
        self.awaits_gate.store(true, Relaxed);
        self.calls.ring_after(CALLS_BEFORE_LOADING);
        self
    }

    /// A gate that never gets to load its classes, as in an agent's own code, gives way to the compiler.
    fn retry_gate(&self, env: &Env) {
        let opening = adoption::open_gate(env, self.method, true);
        if opening == Opening::Pending && (self.calls.get() < WARM_CALLS || !Runtime::is_compiler_on()) {
            return self.calls.ring_after(CALLS_BEFORE_LOADING);
        }
        self.calls.silence();
        match opening {
            Opening::Open(entry) => self.take_built_code(entry),
            _ => self.set_alarms(),
        }
        self.awaits_gate.store(false, Relaxed);
    }

    /// What a plain body's frame goes on in, now that one of its alarms has rung.
    fn warm_observation(&self) -> Option<&'static Observation> {
        let is_due = self.existing_observation().is_some() || Runtime::is_compiler_due();
        let observation = is_due.then(|| self.observation()).flatten();
        if observation.is_none() {
            self.calls.silence();
            self.back_edges.silence();
            if !is_due {
                self.set_alarms();
            }
            if self.awaits_gate.load(Relaxed) {
                self.calls.ring_after(0);
            }
        }
        observation
    }
}

/// For a frame that has not started, and whose body's alarm for calls has rung.
#[cold]
pub(super) fn at_entry(env: &Env, frame: Frame) {
    let body = frame.body();
    if body.is_observed {
        if body.method.counts().is_some_and(Observation::reaches_limit) {
            Runtime::stop_observing(body.method);
        }
        return resolve_catch_types(env, body);
    }
    if body.awaits_gate.load(Relaxed) {
        return body.retry_gate(env);
    }
    // One that has yet to get its lock is at another instruction.
    let Some(observation) = body.warm_observation().filter(|_| frame.position().0 == body.ops.as_ptr()) else { return };
    frame.switch_to(&observation.body, observation.body.ops.as_ptr());
    if observation.body.calls.tick() {
        at_entry(env, frame);
    }
    if observation.is_ripe() && !observation.is_requested.swap(true, Relaxed) {
        resolve_catch_types(env, body);
        Runtime::request(env, Job { method: body.method, lone_loop: None });
    }
}

/// For a frame that has just jumped backwards, and whose body's alarm for that has rung.
#[cold]
pub(super) fn at_back_edge(env: &Env, frame: Frame) {
    let body = frame.body();
    let Some(observation) = body.warm_observation() else { return };
    frame.switch_to(&observation.body, observation.body.op_at(frame.bci()));
    if body.method.body().code().is_none() && observation.attempts.get() == 0 {
        body.calls.ring_after(0);
    }
    if observation.calls() == 0 && observation.rounds() == 0 {
        resolve_catch_types(env, body);
    }
}

/// Compiled code cannot wait for an exception before it finds out what its handlers catch. A failure is remembered, and
/// comes again in its proper place.
fn resolve_catch_types(env: &Env, body: &Body) {
    let class = body.method.class;
    for index in body.handlers().iter().filter_map(|handler| handler.catch_type) {
        env.scope(|env| _ = class.resolve_class(env, index).map_err(|thrown| env.catch(thrown)));
    }
}
