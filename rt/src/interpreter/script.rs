//! Natives that call Java code, or give up their thread, without leaving a Rust frame on the stack.
//!
//! Rust frames cannot be moved, so a virtual thread cannot be suspended above one. A *script* is a native in *steps*,
//! which the interpreter runs as the instructions of an ordinary frame. Between steps all its state is in that frame.

use jaot_classfile::Kind;

use super::body::Body;
use super::frame::{self, Frame};
use super::op::Op;
use super::{Runnable, call, request};
use crate::arch::{Next, SLACK};
use crate::class::{FromJava, IntoJava, Method};
use crate::object::{Object, Value};
use crate::{Env, Result};

pub type Step = fn(&Env, Activation) -> Result<Then<'_>>;

pub struct Script {
    /// A script that has no result returns after the last of them.
    pub steps: &'static [Step],
    /// Whether walks of the stack pass over it.
    pub is_invisible: bool,
}

/// How many variables a script has besides its parameters. Each starts as zero and has room for any value.
const VARIABLES: usize = 2;
const VALUE_SLOTS: usize = 2;

impl Script {
    /// The slots that its frame needs for variables, and for a result.
    pub(super) const SLOTS: (u32, usize) = ((VARIABLES * VALUE_SLOTS) as u32, VALUE_SLOTS);

    pub(super) fn ops(&self, result: Option<Kind>) -> Vec<Op> {
        self.steps.iter().map(|&step| Op::Step(step)).chain([Op::Return(result)]).collect()
    }
}

/// What follows a step.
pub enum Then<'s> {
    Return(Value<'s>),
    /// The call that is in transit, and then the next step.
    Call,
    /// The same step again, with the stack free down to this address.
    Retry(usize),
    /// Another interpreted frame goes on, as the innermost of the stack.
    Switch(Frame),
}

/// A script's frame.
#[derive(Clone, Copy)]
pub struct Activation {
    pub frame: Frame,
    /// The stack is free from the frame down to here.
    pub floor: usize,
}

impl Activation {
    fn read<'s, T: FromJava<'s>>(self, env: &'s Env, slot: usize) -> Result<T> {
        T::from_java(env, frame::Arguments::at(self.frame, slot).take(env, T::KIND))
    }

    pub fn parameter<'s, T: FromJava<'s>>(self, env: &'s Env, index: usize) -> Result<T> {
        let parameters = &self.frame.body().signature.parameters;
        assert_eq!(Some(parameters[index]), T::KIND);
        self.read(env, parameters[..index].iter().map(|kind| kind.slots()).sum())
    }

    fn variable_slot(self, index: usize) -> usize {
        assert!(index < VARIABLES);
        self.frame.body().signature.slots as usize + index * VALUE_SLOTS
    }

    pub fn variable<'s, T: FromJava<'s>>(self, env: &'s Env, index: usize) -> Result<T> {
        self.read(env, self.variable_slot(index))
    }

    pub fn set_variable(self, env: &Env, index: usize, value: impl IntoJava) -> Result<()> {
        self.frame.set_local(self.variable_slot(index), value.into_java(env)?);
        Ok(())
    }

    /// Calls exactly this method, whose class is initialised.
    pub fn call<'s>(self, env: &'s Env, method: Method, arguments: &[Value]) -> Then<'s> {
        self.call_at(env, method.body(), call::target_of(method.body()), arguments)
    }

    /// Calls the method that `receiver`, which is also the first argument, selects.
    pub fn call_virtual<'s>(
        self,
        env: &'s Env,
        method: Method,
        receiver: Object<'s>,
        arguments: &[Value],
    ) -> Result<Then<'s>> {
        Ok(self.call_at(env, method.body(), call::virtual_target_of(env, method.body(), receiver)?, arguments))
    }

    fn call_at<'s>(self, env: &'s Env, body: &'static Body, target: usize, arguments: &[Value]) -> Then<'s> {
        call::send(env, body, target, arguments);
        self.frame.await_result(body.signature.result);
        Then::Call
    }

    /// What the previous step's call returned.
    pub fn result(self, env: &Env) -> Value<'_> {
        frame::Arguments::at(self.frame, self.frame.body().entry_depth as usize).take(env, self.frame.awaited())
    }

    /// Chooses the step that the frame goes on with, when it is next [switched](Then::Switch) to.
    pub fn resume_at(self, step: usize) {
        let body = self.frame.body();
        self.frame.save_position(&body.ops[step], body.entry_depth as usize);
    }
}

/// Runs a step. Unless it needs the loop in assembly, the frame is left at its next instruction.
pub(super) fn run(env: &Env, step: Step, activation: Activation) -> Result<Option<Next>> {
    let (frame, body) = (activation.frame, activation.frame.body());
    Ok(match step(env, activation)? {
        Then::Return(value) => {
            frame.set_local(body.entry_depth as usize, value);
            let depth = body.entry_depth as usize + value.kind().map_or(0, Kind::slots);
            frame.save_position(body.ops.last().expect("a script returns"), depth);
            None
        }
        Then::Call => Some(request(env, Next::Call, frame, frame.locals().addr())),
        Then::Retry(bottom) => Some(request(env, Next::Retry, frame, bottom - SLACK)),
        Then::Switch(other) => Some(request(env, Next::Retry, other, other.locals().addr() - SLACK)),
    })
}
