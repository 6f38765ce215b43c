//! The choices that make code fast or small, and can never make it wrong.

mod accessors;
mod guesses;
mod heat;
mod inlining;

pub use guesses::{Guard, Guess, are_exhaustive, with_chances};
pub use heat::{Activation, Heat, Place};

use crate::builder::Builder;

/// The call at the builder's current position.
#[derive(Clone, Copy)]
pub struct CallSite<'a, 'e, C: 'static> {
    pub code: &'a Builder<'e, C>,
    pub place: Place,
    /// Whether its own method has a handler for some class of exception around it.
    pub is_in_try: bool,
    /// How many methods it is inside of, other than [plumbing](Self::is_plumbing).
    pub depth: usize,
    /// Whether its own method is that.
    pub is_in_plumbing: bool,
}
