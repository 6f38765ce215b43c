//! Translates bytecode to [SSA form](jaot_ir) by abstract interpretation.
//!
//! The locals and the operand stack hold SSA values, together with what is known of their types. Callees are inlined
//! as they are met, so constants and exact types flow into them, and branches that those decide are never translated.
//!
//! Each part has its own state, and uses only the parts before it:
//!
//! - An [`Environment`] answers for the classes, the constants and the counts. The crate has no other input.
//! - `builder` holds the function that is being made, and writes Java's operations into it with their checks.
//! - `policy` decides what is hot, what to inline and which receivers to test for. It changes nothing.
//! - `intrinsics` writes the JDK's methods that the compiler implements itself.
//! - `bytecode` walks one copy of one method, and starts another walk for each callee that it inlines.

mod body;
mod builder;
mod bytecode;
mod environment;
mod hierarchy;
mod intrinsics;
mod operand;
mod policy;
mod run;
mod types;

use std::sync::Arc;

pub use body::{ASSERTIONS_DISABLED, Body};
pub use builder::literal;
use builder::{Builder, VectorUse, Vectors};
pub use environment::{Class, Environment, Handle, StaticFinal};
pub use hierarchy::Hierarchy;
pub use intrinsics::vectors::uses_vectors;
use jaot_abi::jdk::is_replaced;
use jaot_abi::linking::Method;
use jaot_abi::loops::Handovers;
use jaot_classfile::{FormatError, Kind};
use jaot_ir::{Function, Op};
pub use policy::Heat;
use policy::Place;
pub use run::{Known, Linkage, ObjectId, Run};
use rustc_hash::FxHashMap;
pub use types::{ArrayType, Type};

/// `None` if the method is the runtime's to run: it is abstract, native, replaced, or beyond this translator.
pub fn translate<C: Class>(environment: &dyn Environment<C>, method: Method<C>) -> Option<Function> {
    let (function, heat) = attempt(environment, method, |code| {
        let parameters = code.add_parameters();
        let body = if runs_bytecode(method) { Body::new(environment, method)? } else { Body::default() };
        let place = Place::of_root(environment, method, &body);
        let result = match runs_bytecode(method) {
            true => bytecode::vector_sources::translate(code, place, Arc::new(body), &parameters),
            false => intrinsics::expand(code, place.heat, method, &parameters)?,
        };
        match result {
            Ok(result) => code.return_from_function(result),
            Err(Stop::DeadEnd) => {}
            Err(Stop::Untranslatable) => return None,
        }
        Some(place.function_heat)
    })?;
    // An intrinsic that is a whole function serves every caller.
    Some(Function { is_hot: heat >= Heat::Warm || !runs_bytecode(method), ..function })
}

/// Translates only the loop whose header is at `bci`.
pub fn translate_loop<C: Class>(
    environment: &dyn Environment<C>,
    method: Method<C>,
    bci: u16,
) -> Option<(Function, Handovers)> {
    let (function, handovers) = attempt(environment, method, |code| {
        let body = Body::new(environment, method)?;
        let header = body.blocks.iter().position(|block| block.start() == bci)?;
        let place = Place::of_loop(environment, method, &body, bci);
        bytecode::lone_loop::translate(code, place, Arc::new(body), header).ok()
    })?;
    Some((Function { result: Some(Kind::Int), is_hot: true, is_loop: true, ..function }, handovers))
}

/// Translates once more if it has learnt where vectors come from, or if what it has made of them is unsound.
fn attempt<C: Class, T>(
    environment: &dyn Environment<C>,
    method: Method<C>,
    translate: impl Fn(&mut Builder<C>) -> Option<T>,
) -> Option<(Function, T)> {
    let mut usage =
        if environment.run().is_some_and(Run::has_vectors) { VectorUse::AroundLoops } else { VectorUse::None };
    let mut sources = FxHashMap::default();
    loop {
        let mut code = Builder::new(environment, method);
        code.vectors = Vectors { usage, sources: sources.clone(), ..Vectors::default() };
        let outcome = translate(&mut code)?;
        let takes_lock = || code.function.instructions().any(|instruction| instruction.op == Op::MonitorEnter);
        match &code.vectors {
            vectors if !vectors.parts.is_empty() && takes_lock() => (usage, sources) = Default::default(),
            vectors if sources.is_empty() && !vectors.sources.is_empty() => sources = vectors.sources.clone(),
            vectors if vectors.has_misjudged => usage = VectorUse::Instructions,
            _ => return Some((code.function, outcome)),
        }
    }
}

/// Whether calling the method runs its bytecode.
fn runs_bytecode<C: Class>(method: Method<C>) -> bool {
    let info = method.info();
    info.code.is_some()
        && !(method.class.is_library() && is_replaced(method.class.name(), &info.name, &info.descriptor))
}

/// Why translation cannot go on from here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stop {
    /// Control never gets past this point, and the current block is finished.
    DeadEnd,
    /// The bytecode is not well formed, so the whole function is left to the runtime.
    Untranslatable,
}

/// What a piece of translation gives, if control goes on after it.
type Translated<T = ()> = Result<T, Stop>;

impl From<FormatError> for Stop {
    fn from(_: FormatError) -> Self {
        Self::Untranslatable
    }
}

/// `None` if control does not come back.
fn unless_dead<T>(flow: Translated<T>) -> Translated<Option<T>> {
    match flow {
        Err(Stop::DeadEnd) => Ok(None),
        other => other.map(Some),
    }
}
