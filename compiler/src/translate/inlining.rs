//! Which calls to inline. Without a profile, being in a loop is the evidence that a call is hot.

use std::sync::Arc;

use super::body::Body;
use super::state::Operand;
use super::{Translator, runs_bytecode};
use crate::world::{Class, Method, Type};

/// Limits on [`Body::size`]. A trivial body is no larger than the call that it replaces.
const TRIVIAL_SIZE: usize = 4;
const SMALL_SIZE: usize = 12;
const IN_LOOP_SIZE: usize = 40;
const FORCED_SIZE: usize = 80;
/// Longer bytecode is not even analysed.
const MAX_BYTECODE_LENGTH: usize = 500;

/// Limits on the function, in SSA values, beyond which only trivial bodies are inlined.
const STRAIGHT_BUDGET: usize = 400;
const LOOP_BUDGET: usize = 1200;
const MAX_DEPTH: usize = 12;

impl Translator<'_> {
    pub(super) fn body_to_inline(&self, method: Method, arguments: &[Operand]) -> Option<Arc<Body>> {
        let is_running = self.callers.iter().chain([&self.scope]).any(|scope| scope.method == method);
        let length = method.info().code.as_ref()?.bytecode.len();
        if length > MAX_BYTECODE_LENGTH || is_running || self.callers.len() > MAX_DEPTH || !runs_bytecode(method) {
            return None;
        }
        let body = self.shared.bodies.get(method, || Body::new(method).map(Arc::new))?;
        let is_mostly_cold = body.traits[0].is_cold;
        (!body.dont_inline && !is_mostly_cold && body.size <= self.size_limit(method, &body, arguments)).then_some(body)
    }

    fn size_limit(&self, method: Method, body: &Body, arguments: &[Operand]) -> usize {
        let is_in_loop = self.scope.is_in_loop();
        let budget = if is_in_loop { LOOP_BUDGET } else { STRAIGHT_BUDGET };
        let is_lambda =
            |argument: &Operand| argument.exact_type().and_then(Type::class).is_some_and(Class::is_generated);
        if self.scope.is_cold() {
            // Even a trivial body may bring others with it.
            usize::from(body.blocks.len() == 1)
        } else if self.function.values.len() > budget {
            TRIVIAL_SIZE
        } else if body.force_inline {
            FORCED_SIZE
        } else if is_in_loop && (!body.has_loops || body.size <= SMALL_SIZE) || arguments.iter().any(is_lambda) {
            IN_LOOP_SIZE
        } else if body.has_loops {
            0
        } else if method.info().name == "<init>" || self.scope.method.class.is_generated() {
            2 * SMALL_SIZE
        } else {
            SMALL_SIZE
        }
    }
}
