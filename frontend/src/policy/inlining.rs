//! Which calls to inline.

use std::sync::Arc;

use jaot_abi::jdk::CALL_SITE_METHOD;
use jaot_abi::linking::Method;
use jaot_abi::profile::Probe;
use jaot_classfile::Member;
use jaot_classfile::flow::Block;
use jaot_ir::Op;

use super::{CallSite, Heat, Place, accessors};
use crate::operand::Operand;
use crate::{Body, Class, Type, body, runs_bytecode};

/// A body of this [size](Body::size) is no larger than the call that it replaces.
const TRIVIAL_SIZE: usize = 4;
const FORCED_SIZE: usize = 120;
/// Longer bytecode is not even analysed.
const MAX_BYTECODE_LENGTH: usize = 600;
const MAX_DEPTH: usize = 14;
/// Without counts, each call in a chain may be this much of the size of the one before. Libraries are built of small
/// methods, and one call would otherwise bring dozens of them.
const NESTED_SHARE: f32 = 0.8;
/// Most hot blocks are only just so, and together take little of a run's time.
const MIN_RUNS_FOR_FULL_BUDGET: f64 = 10_000.0;

/// The limits on a function's depth and values up to which [plumbing](CallSite::is_plumbing) is inlined.
const MAX_PLUMBING_DEPTH: usize = 120;
const PLUMBING_BUDGET: usize = 10_000;
/// That budget also serves the casts, conversions and guards that plumbing calls, up to this size.
const MAX_FITTING_SIZE: usize = 30;
/// A function that has grown beyond this gains little from a copy of itself.
const MAX_SIZE_FOR_RECURSION: usize = 400;

struct Limits {
    /// On the callee, if it has no loops and if it has.
    size: usize,
    size_with_loops: usize,
    /// On the function so far, in SSA values, beyond which only trivial bodies are inlined.
    budget: usize,
}

impl Limits {
    /// A call is `promising` if it is in a loop, or if inlining it may do away with more than the call.
    fn new(place: Place, is_promising: bool) -> Self {
        // Without counts a function gets what its own code needs and a fixed allowance. So the whole program grows in
        // proportion to its methods, and the small ones, where most time is spent, can grow the most.
        let own = place.own_size;
        let (size, size_with_loops, budget) = match (place.heat, is_promising) {
            (Heat::Cold | Heat::Plain, false) => (5, 0, 400),
            (Heat::Cold | Heat::Plain, true) => (20, 0, 500),
            (Heat::Warm, false) => (28, 0, (100 + 4 * own).min(700)),
            (Heat::Warm, true) => (60, 30, (500 + 5 * own).min(2_000)),
            (Heat::Hot, _) if place.runs.is_some_and(|runs| runs < MIN_RUNS_FOR_FULL_BUDGET) => (60, 30, 1_000),
            (Heat::Hot, false) => (110, 60, 3_500),
            (Heat::Hot, true) => (130, 80, 4_500),
        };
        Self { size, size_with_loops, budget }
    }
}

/// An [accessor](accessors) of up to this size is inlined whatever the budget and the depth.
fn accessor_limit(heat: Heat) -> usize {
    match heat {
        Heat::Cold => TRIVIAL_SIZE - 1,
        Heat::Plain => 8,
        Heat::Warm | Heat::Hot => 14,
    }
}

impl<C: Class> CallSite<'_, '_, C> {
    pub fn body_to_inline(&self, method: Method<C>, arguments: &[Operand<C>]) -> Option<Arc<Body>> {
        if self.follows_plumbing()
            && runs_bytecode(method)
            && let Some(body) = self.code.environment.body(method).filter(|body| self.is_plumbing(body))
        {
            return Some(body);
        }
        let heat = self.place.heat;
        let activations = self.code.running().filter(|&it| it == method).count();
        let may_recur = heat >= Heat::Warm && !method.class.is_library() || heat == Heat::Hot;
        let may_recur =
            may_recur && (self.code.function.values.len() <= MAX_SIZE_FOR_RECURSION || !self.calls_root(method));
        let length = method.info().code.as_ref()?.bytecode.len();
        if length > MAX_BYTECODE_LENGTH || activations > usize::from(may_recur) || !runs_bytecode(method) {
            return None;
        }
        let body = self.code.environment.body(method)?;
        let is_mostly_cold = body.traits[0].is_cold && heat != Heat::Hot;
        let fits =
            self.depth <= MAX_DEPTH && self.warm_size(method, &body) <= self.size_limit(method, &body, arguments);
        let is_accessor = || accessors::size(self.code.environment, method, accessor_limit(heat)).is_some();
        (!body.dont_inline && !is_mostly_cold && (fits || is_accessor())).then_some(body)
    }

    /// Whether the JDK marks a method as one that only passes a call on, and this call is worth following. In a running
    /// program, where handles and layouts are constants, little of such a method is left however large it looks.
    pub fn is_plumbing(&self, body: &Body) -> bool {
        body.force_inline && !body.dont_inline && !body.has_loops && self.follows_plumbing()
    }

    fn calls_root(&self, method: Method<C>) -> bool {
        self.code.environment.run().is_some() && self.code.running().next() == Some(method)
    }

    fn follows_plumbing(&self) -> bool {
        self.code.environment.run().is_some()
            && self.place.heat == Heat::Hot
            && self.code.running().len() <= MAX_PLUMBING_DEPTH
            && self.code.function.values.len() <= PLUMBING_BUDGET
    }

    /// What never ran counts for less, as nothing will be inlined into it.
    fn warm_size(&self, method: Method<C>, body: &Body) -> usize {
        let environment = self.code.environment;
        if self.place.runs.is_none() || environment.peak(method).is_none() {
            return body.size;
        }
        let size = |block: &Block<'static>| match environment.count(method, Probe::Block, block.start()) {
            0 => body::size(block) / 3,
            _ => body::size(block),
        };
        body.blocks.iter().map(size).sum::<usize>().min(body.size)
    }

    /// A lambda's body has no other caller, so inlining it there copies nothing.
    fn is_in_lambda_wrapper(&self) -> bool {
        let method = self.code.method();
        method.class.is_generated()
            && (method.info().name != CALL_SITE_METHOD || self.place.function_heat >= Heat::Warm)
    }

    /// Whether inlining what uses an object may do away with it. One that holds an array is a container or a builder,
    /// and some call to make that grow will nearly always be left.
    fn may_vanish(&self, object: Operand<C>) -> bool {
        let is_array = |field: &Member| !field.is_static() && field.descriptor.starts_with('[');
        let holds_array = |class: C| class.ancestry().any(|class| class.file().fields.iter().any(is_array));
        matches!(self.code.function[object.value].op, Op::New { .. })
            && !object.exact_type().and_then(Type::class).is_some_and(holds_array)
    }

    fn size_limit(&self, method: Method<C>, body: &Body, arguments: &[Operand<C>]) -> usize {
        let heat = self.place.heat;
        let is_lambda = |it: &Operand<C>| it.exact_type().and_then(Type::class).is_some_and(C::is_generated);
        let passes_lambda = arguments.iter().any(is_lambda);
        let passes_new_object = heat >= Heat::Warm && arguments.iter().any(|&it| self.may_vanish(it));
        // An exception that is thrown and caught in one function is only a jump.
        let is_caught = self.is_in_try && body.throws && !method.class.is_library();
        let is_promising = passes_lambda || passes_new_object || is_caught || self.place.is_in_loop;
        let mut limits = Limits::new(self.place, is_promising);
        if self.is_in_plumbing && self.follows_plumbing() && body.size <= MAX_FITTING_SIZE {
            limits.budget = PLUMBING_BUDGET;
        }
        if heat == Heat::Cold {
            // Even a trivial body may bring others with it.
            usize::from(body.blocks.len() == 1)
        } else if body.force_inline && body.is_caller_sensitive {
            // Only inlined does it know its caller without a walk of the stack.
            FORCED_SIZE
        } else if self.code.function.values.len() > limits.budget {
            TRIVIAL_SIZE
        } else if body.force_inline {
            FORCED_SIZE.max(limits.size)
        } else if body.has_loops && !passes_lambda {
            limits.size_with_loops
        } else if method.info().name == "<init>" && (is_promising || heat >= Heat::Warm) || self.is_in_lambda_wrapper()
        {
            limits.size.max(24)
        } else if heat == Heat::Warm && !passes_lambda && !passes_new_object {
            let share = NESTED_SHARE.powi(self.code.running().len() as i32 - 1);
            ((limits.size as f32 * share) as usize).max(TRIVIAL_SIZE + 1)
        } else {
            limits.size
        }
    }
}
