//! Which [`Body`] each method has. It is made when the method is first needed.

use std::sync::OnceLock;

use jaot_abi::calls::Entry;
use jaot_classfile::flow::ControlFlow;

use super::{Body, Compilation, Observation, call};
use crate::arch::Link;
use crate::class::adoption::{self, Opening};
use crate::class::{Execution, LogicalFrame, Method, MethodExt};
use crate::object::{Object, Value};
use crate::{Env, Result, Runtime};

#[derive(Default)]
pub struct Bodies {
    body: OnceLock<&'static Body>,
    /// For a method of an adopted class, what is called until `body` is settled.
    gate: OnceLock<&'static Body>,
}

pub trait Runnable {
    fn body(self) -> &'static Body;
    /// What has been observed of it, if anything has.
    fn counts(self) -> Option<&'static Observation>;

    /// Links an adopted class, and settles whether this method of it is to start compiled or interpreted.
    fn pass_gate(self, env: &Env) -> Result<&'static Body>;
}

impl Runnable for Method {
    #[inline]
    fn body(self) -> &'static Body {
        let state = self.class.execution_state(self.index);
        state.body.get().copied().unwrap_or_else(|| first_body(self, state))
    }

    fn counts(self) -> Option<&'static Observation> {
        self.class.existing_execution_state(self.index)?.body.get()?.existing_observation()
    }

    fn pass_gate(self, env: &Env) -> Result<&'static Body> {
        self.class.link(env)?;
        // With no compiler to take it over, a frame that starts in the interpreter stays there.
        let is_urgent = !Runtime::is_compiler_on() && has_loops(self);
        let opening = self.compiled_entry().map_or_else(|| adoption::open_gate(env, self, is_urgent), Opening::Open);
        let prepare = || match opening {
            Opening::Open(code) => Body::prepare(self, Some(code)),
            Opening::Never => Body::prepare(self, None),
            Opening::Pending => Body::prepare(self, None).awaiting_gate(),
        };
        Ok(self.class.execution_state(self.index).body.get_or_init(prepare))
    }
}

fn has_loops(method: Method) -> bool {
    let blocks = method.info().code.iter().flat_map(ControlFlow::new).flat_map(|flow| flow.blocks);
    blocks.enumerate().any(|(index, block)| block.edges().any(|(_, target)| target <= index))
}

#[cold]
fn first_body(method: Method, state: &Bodies) -> &'static Body {
    let code = method.compiled_entry();
    if code.is_none() && method.info().code.is_some() && method.class.is_adopted() {
        state.gate.get_or_init(|| Body::gate(method))
    } else {
        state.body.get_or_init(|| Body::prepare(method, code))
    }
}

impl Execution for Runtime {
    type MethodState = Bodies;

    fn call<'s>(env: &'s Env, method: Method, arguments: &[Value]) -> Result<Value<'s>> {
        call::call_at(env, method.body(), call::target_of(method.body()), arguments)
    }

    fn call_virtual<'s>(env: &'s Env, method: Method, receiver: Object, arguments: &[Value]) -> Result<Value<'s>> {
        call::call_at(env, method.body(), call::virtual_target_of(env, method.body(), receiver)?, arguments)
    }

    fn call_entry(env: &Env, entry: Entry) -> Result<()> {
        call::call_entry(env, entry)
    }

    #[inline]
    fn frames(innermost: Link) -> impl Iterator<Item = LogicalFrame> {
        super::logical_frames(innermost)
    }
}
