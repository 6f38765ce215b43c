//! Running [one loop](jaot_abi::loops) of an observed frame as compiled code, for a method that may never return.

use std::sync::Mutex;

use jaot_abi::loops::{Handover, Handovers};
use jaot_classfile::Kind;

use super::counters::{Alarm, Counter};
use super::warming::scaled;
use super::{Body, Compilation, Frame, Job, Observation, frame, request};
use crate::arch::{Next, Places};
use crate::{Env, Runtime};

/// A loop is observed for so many rounds before it is compiled.
const RIPE_ROUNDS: u64 = 5_000;
/// Its code is given up when it has so often come to a part of the loop that it lacks.
const MAX_SURPRISES: u64 = 100;

pub struct Loop {
    /// That of its header.
    pub bci: u16,
    pub(super) rounds: Alarm,
    /// How often the compiler has taken it up.
    pub attempts: Counter,
    /// How many calls of the method had been observed when the alarm last rang.
    calls: Counter,
    state: Mutex<State>,
}

#[derive(Clone, Copy)]
enum State {
    Observed,
    /// The compiler has it, or can do nothing with it.
    Requested,
    /// With the body that a frame has while it runs the code.
    Compiled(&'static LoopCode, &'static Body),
}

pub struct LoopCode {
    address: usize,
    handovers: Handovers,
    source: &'static Loop,
    observation: &'static Observation,
    surprises: Counter,
}

impl Loop {
    pub(super) fn new(bci: u16) -> Self {
        let (rounds, attempts, calls) = Default::default();
        let new = Self { bci, rounds, attempts, calls, state: Mutex::new(State::Observed) };
        new.observe_for(scaled(RIPE_ROUNDS));
        new
    }

    /// Has the loop go round so often before the compiler is asked for it.
    pub fn observe_for(&self, rounds: u64) {
        let mut state = self.state.lock().unwrap();
        *state = State::Observed;
        self.rounds.ring_after(rounds.max(1));
    }

    /// Frames that come to the header enter this code from now on.
    pub fn install(&'static self, observation: &'static Observation, address: usize, handovers: Handovers) {
        let owner = observation.body.method.class.owner();
        let code =
            owner.keep(LoopCode { address, handovers, source: self, observation, surprises: Counter::default() });
        let mut state = self.state.lock().unwrap();
        *state = State::Compiled(code, owner.keep(observation.body.awaiting_loop(code)));
        self.rounds.ring_always();
    }

    /// Keeps frames from entering the code at this address, and tells whether they still did.
    pub fn withdraw(&self, address: usize) -> bool {
        let mut state = self.state.lock().unwrap();
        let was_in_use = matches!(*state, State::Compiled(code, _) if code.address == address);
        if was_in_use {
            *state = State::Observed;
            self.rounds.ring_after(scaled(RIPE_ROUNDS).max(1));
        }
        was_in_use
    }

    /// For a frame at the header, when the alarm has rung. It gives the call of the loop's code, if there is any.
    pub(super) fn enter(&'static self, env: &Env, frame: Frame) -> Option<Next> {
        let mut state = self.state.lock().unwrap();
        let State::Compiled(code, awaiting) = *state else {
            let (method, is_observed) = (frame.body().method, matches!(*state, State::Observed));
            let calls = frame.body().calls.get();
            if is_observed && calls > self.calls.get() + 1 {
                // Frames come and go, so compiling the whole method will do.
                self.calls.set(calls);
                self.rounds.ring_after(scaled(RIPE_ROUNDS).max(1));
                return None;
            }
            *state = State::Requested;
            self.rounds.silence();
            drop(state);
            if is_observed {
                Runtime::request(env, Job { method, lone_loop: Some(self) });
            }
            return None;
        };
        for (position, &(slot, kind)) in code.handovers.entry.values.iter().enumerate() {
            let word = frame::to_register(kind, frame.slot_bits(slot, kind));
            env.with_state(|state| state.loop_values.0[position] = word);
        }
        // The code has all that is still of use, so the frame must keep nothing alive.
        frame.switch_to(awaiting, awaiting.ops.as_ptr());
        frame.clear(0);
        frame.await_result(Some(Kind::Int));
        // SAFETY: the registers are this thread's.
        unsafe { Places::outgoing(env.registers()).finish(code.address) };
        Some(request(env, Next::Call, frame, frame.locals().addr()))
    }
}

impl LoopCode {
    /// Makes the frame go on where the code has just left the loop.
    #[inline(never)]
    pub(super) fn leave(&self, env: &Env, frame: Frame, exit: usize) {
        let (body, Handover { bci, depth, values, is_surprise }) =
            (&self.observation.body, &self.handovers.exits[exit]);
        frame.switch_to(body, body.op_at(*bci));
        frame.clear(*depth);
        for (position, &(slot, kind)) in values.iter().enumerate() {
            let bits = frame::from_register(kind, env.with_state(|state| state.loop_values.0[position]));
            // SAFETY: no safepoint has come since the code wrote the word.
            unsafe { frame.set_slot_bits(slot, kind, bits) };
        }
        if *is_surprise && self.surprises.increment() >= scaled(MAX_SURPRISES) {
            self.source.withdraw(self.address);
        }
    }
}
