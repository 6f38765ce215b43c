//! Methods that get their vectors from virtual calls on their own arguments.
//!
//! A guess has the general call behind it, whose result would have every vector boxed that it meets. So such a method is
//! translated twice: for the classes that those arguments were seen with, and for all others.

use std::sync::Arc;

use jaot_abi::linking::Method;
use jaot_ir::{Block, Function};

use super::{Walk, translate_root};
use crate::builder::{Builder, VectorUse};
use crate::intrinsics::vectors::handles_vectors;
use crate::operand::{Operand, Returned};
use crate::policy::{Guard, Guess, Place};
use crate::{Body, Class, Translated, Type};

impl<C: Class> Walk<'_, '_, C> {
    pub(super) fn note_vector_source(&mut self, resolved: Method<C>, receiver: Operand<C>, guesses: &[Guess<C>]) {
        if let Some(Guess { guard: Guard::Class(class), .. }) = guesses.first()
            && self.code.vectors.usage != VectorUse::None
            && !self.method.class.is_library()
            && self.code.function[Function::ENTRY].parameters.contains(&receiver.value)
            && handles_vectors(resolved)
        {
            self.code.vectors.sources.entry(receiver.value).or_insert(class.id());
        }
    }
}

/// Like [`translate_root`], with the sources that an earlier attempt has noted.
pub fn translate<C: Class>(
    code: &mut Builder<C>,
    place: Place,
    body: Arc<Body>,
    arguments: &[Operand<C>],
) -> Translated<Returned<C>> {
    if code.vectors.sources.is_empty() {
        return translate_root(code, place, body, arguments);
    }
    let for_guesses = |code: &mut Builder<C>, failures: &mut Vec<Block>| {
        let guess = |&argument: &Operand<C>| {
            let class = code.vectors.sources.get(&argument.value).and_then(|&id| code.environment.type_with_id(id));
            class.map_or(Ok(argument), |class| require_class(code, argument, class, failures))
        };
        let guessed = arguments.iter().map(guess).collect::<Translated<Vec<_>>>()?;
        translate_root(code, place, body.clone(), &guessed)
    };
    code.with_fallback(for_guesses, |code| {
        code.vectors.usage = VectorUse::Instructions;
        translate_root(code, place, body.clone(), arguments)
    })
}

fn require_class<C: Class>(
    code: &mut Builder<C>,
    object: Operand<C>,
    class: Type<C>,
    failures: &mut Vec<Block>,
) -> Translated<Operand<C>> {
    let is_null = code.is_null(object);
    code.require(is_null, false, failures)?;
    let is_expected = code.has_class(object.non_null(), class);
    code.require(is_expected, true, failures)?;
    Ok(object.non_null().exactly(class))
}
