//! Makes a copy of a loop run its first round, if every round makes a check that can fail only in the first.
//!
//! The copy dominates the loop, so the check there, and the loads that waited for it, become
//! [redundant](crate::redundancy). Nothing moves, and so an exception still comes exactly when it did.

use jaot_ir::{Function, Loop, Op};
use rustc_hash::FxHashSet;

use super::hoisting::repeats;
use super::polls::take_polls;
use super::{Survey, add_entry};
use crate::duplication::Duplicator;
use crate::memory::Writes;

const MAX_SIZE: usize = 120;

/// Returns whether it peeled any loop.
pub fn peel(function: &mut Function) -> bool {
    let Some((survey, mut loops)) = Survey::new(function) else { return false };
    loops.retain(|found| survey.is_worth_copying(function, found, MAX_SIZE) && repeats_check(function, &survey, found));
    let mut duplicator = Duplicator::default();
    for found in loops {
        let (copies, second_round) = (duplicator.copy(function, &found.blocks), add_entry(function, found.header));
        function[found.entries[0]].exit.successors_mut()[0] = copies[&found.header];
        found.latches.iter().for_each(|latch| function[copies[latch]].exit.successors_mut()[0] = second_round);
        take_polls(function, copies[&found.header]);
    }
    duplicator.mend(function)
}

fn repeats_check(function: &Function, survey: &Survey, found: &Loop) -> bool {
    let (writes, mut invariants) = (Writes::of(function, found), FxHashSet::default());
    found.every_round(&survey.dominators).flat_map(|block| &function[block].instructions).any(|&value| {
        let instruction = &function[value];
        let is_invariant = |&argument| invariants.contains(&argument) || survey.is_outside(argument, found);
        repeats(instruction.op, &writes)
            && instruction.arguments.iter().all(is_invariant)
            && invariants.insert(value)
            && matches!(instruction.op, Op::Check { .. } | Op::Initialize(_) | Op::InstanceOf { .. })
    })
}
