//! Which calls to inline. Without a profile, being in a loop is the evidence that a call is hot.

use std::sync::Arc;

use jaot_abi::jdk::CALL_SITE_METHOD;
use jaot_abi::profile::Probe;
use jaot_classfile::flow::Block;

use super::body::{self, Body};
use super::heat::Heat;
use super::state::Operand;
use super::{Translator, runs_bytecode};
use crate::classes::{Class, Method, Type};
use jaot_ir::Op;

/// A body of this [size](Body::size) is no larger than the call that it replaces.
const TRIVIAL_SIZE: usize = 4;
const FORCED_SIZE: usize = 120;
/// Longer bytecode is not even analysed.
const MAX_BYTECODE_LENGTH: usize = 600;
const MAX_DEPTH: usize = 14;

struct Limits {
    /// On the callee, if it has no loops and if it has.
    size: usize,
    size_with_loops: usize,
    /// On the function so far, in SSA values, beyond which only trivial bodies are inlined.
    budget: usize,
}

impl Limits {
    /// A call is `promising` if it is in a loop or passes an object whose class is known, as a lambda's is.
    fn new(heat: Heat, is_promising: bool) -> Self {
        let (size, size_with_loops, budget) = match (heat, is_promising) {
            (Heat::Cold | Heat::Plain, false) => (5, 0, 400),
            (Heat::Cold | Heat::Plain, true) => (20, 0, 500),
            (Heat::Warm, false) => (28, 0, 700),
            (Heat::Warm, true) => (60, 30, 2_000),
            (Heat::Hot, false) => (110, 60, 3_500),
            (Heat::Hot, true) => (130, 80, 4_500),
        };
        Self { size, size_with_loops, budget }
    }
}

impl Translator<'_> {
    pub(super) fn body_to_inline(&self, method: Method, arguments: &[Operand]) -> Option<Arc<Body>> {
        let heat = self.local_heat();
        let activations = self.callers.iter().skip(1).chain([&self.scope]).filter(|it| it.method == method).count();
        let may_recur = heat >= Heat::Warm && !method.class.is_library() || heat == Heat::Hot;
        let length = method.info().code.as_ref()?.bytecode.len();
        let is_too_deep = activations > usize::from(may_recur) || self.callers.len() > MAX_DEPTH;
        if length > MAX_BYTECODE_LENGTH || is_too_deep || !runs_bytecode(method) {
            return None;
        }
        let body = self.shared.bodies.get(method, || Body::new(method).map(Arc::new))?;
        let is_mostly_cold = body.traits[0].is_cold && heat != Heat::Hot;
        let fits = self.warm_size(method, &body) <= self.size_limit(heat, method, &body, arguments);
        (!body.dont_inline && !is_mostly_cold && fits).then_some(body)
    }

    /// What never ran counts for less, as nothing will be inlined into it.
    fn warm_size(&self, method: Method, body: &Body) -> usize {
        let Some((counts, _)) = self.counts_for(method) else { return body.size };
        let size = |block: &Block<'static>| match counts.get(Probe::Block, block.start()) {
            0 => body::size(block) / 3,
            _ => body::size(block),
        };
        body.blocks.iter().map(size).sum::<usize>().min(body.size)
    }

    /// A lambda's body has no other caller, so inlining it there copies nothing.
    fn is_in_lambda_wrapper(&self) -> bool {
        let method = self.scope.method;
        method.class.is_generated() && (method.info().name != CALL_SITE_METHOD || self.heat >= Heat::Warm)
    }

    fn size_limit(&self, heat: Heat, method: Method, body: &Body, arguments: &[Operand]) -> usize {
        let is_lambda = |it: &Operand| it.exact_type().and_then(Type::class).is_some_and(Class::is_generated);
        let passes_lambda = arguments.iter().any(is_lambda);
        let passes_new_object =
            heat >= Heat::Warm && arguments.iter().any(|it| matches!(self.function[it.value].op, Op::New { .. }));
        let is_promising = passes_lambda || passes_new_object || self.scope.is_in_loop();
        let limits = Limits::new(heat, is_promising);
        if heat == Heat::Cold {
            // Even a trivial body may bring others with it.
            usize::from(body.blocks.len() == 1)
        } else if self.function.values.len() > limits.budget {
            TRIVIAL_SIZE
        } else if body.force_inline {
            FORCED_SIZE.max(limits.size)
        } else if body.has_loops && !passes_lambda {
            limits.size_with_loops
        } else if method.info().name == "<init>" && (is_promising || heat >= Heat::Warm) || self.is_in_lambda_wrapper()
        {
            limits.size.max(24)
        } else {
            limits.size
        }
    }
}
