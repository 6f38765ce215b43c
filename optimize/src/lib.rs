//! Optimisations that need to know Java. Inlining and devirtualisation happen earlier, during translation;
//! loop and machine-level optimisations are LLVM's, for the functions that it gets.

mod allocation;
mod bounds;
mod counting;
mod dead_code;
mod escape;
mod fold;
mod merges;
mod polls;
mod redundancy;
mod simplify;
mod substitution;
mod threading;

pub use fold::{Folded, fold};
pub use polls::strip_mine;

use jaot_ir::Function;

/// Replacing one object by scalars can free the objects that it held, so a few rounds are worth having.
const MAX_ROUNDS: usize = 3;

pub fn optimize(function: &mut Function) {
    simplify::simplify(function);
    if threading::thread_jumps(function) {
        simplify::simplify(function);
    }
    for _ in 0..MAX_ROUNDS {
        redundancy::eliminate(function);
        dead_code::eliminate(function);
        let merged_values = simplify::simplify(function);
        if merges::split(function) {
            dead_code::eliminate(function);
        }
        let replaced_objects = escape::replace_by_scalars(function);
        if replaced_objects {
            dead_code::eliminate(function);
            simplify::simplify(function);
        } else if !merged_values {
            break;
        }
    }
    if bounds::eliminate(function) {
        simplify::simplify(function);
        dead_code::eliminate(function);
    }
    polls::remove_if_straight(function);
    allocation::sink_and_drop_barriers(function);
}
