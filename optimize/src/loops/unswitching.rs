//! Asks before a loop what it would ask in every round, and has a copy of the loop for each answer.
//!
//! Above all that is the test of a receiver's class: the copy for the right guess has no call, and so keeps its registers
//! and its loads. The branches stay, so this is sound whatever it asks, and [redundancy](crate::redundancy) removes them.

use jaot_ir::{Block, Exit, Function, Loop, Op};

use super::Survey;
use crate::builder::Builder;
use crate::duplication::Duplicator;

const MAX_SIZE: usize = 100;
/// The branch must be in at least this share of the rounds.
const MIN_SHARE: f32 = 0.5;

/// Returns whether it copied any loop.
pub fn unswitch(function: &mut Function) -> bool {
    let Some((survey, loops)) = Survey::new(function) else { return false };
    let small = loops.iter().filter(|found| survey.is_worth_copying(function, found, MAX_SIZE));
    let plans: Vec<_> = small.filter_map(|found| Some((found, invariant_branch(function, &survey, found)?))).collect();
    let mut duplicator = Duplicator::default();
    for (found, block) in plans {
        let Exit::Branch { mut condition, chance, .. } = function[block].exit else { unreachable!("it was chosen") };
        let entry = found.entries[0];
        if let (Op::Test(predicate), &[left, right]) = (function[condition].op, &function[condition].arguments[..]) {
            condition = Builder { function, block: entry }.test(predicate, left, right);
        }
        let copy = duplicator.copy(function, &found.blocks)[&found.header];
        let targets = [found.header, copy].map(|header| {
            let edge = function.add_block();
            function[edge].exit = Exit::Jump(header, function[entry].exit.operands().to_vec());
            edge
        });
        function[entry].exit = Exit::Branch { condition, targets, chance };
    }
    duplicator.mend(function)
}

/// A block that chooses between two ways within the loop, by a value from outside or by comparing two.
fn invariant_branch(function: &Function, survey: &Survey, found: &Loop) -> Option<Block> {
    found.blocks.iter().copied().find(|&block| {
        let Exit::Branch { condition, targets, .. } = function[block].exit else { return false };
        let test = &function[condition];
        let inputs = if matches!(test.op, Op::Test(_)) { &test.arguments[..] } else { &[condition] };
        inputs.iter().all(|&input| survey.is_outside(input, found))
            && targets.iter().all(|&target| found.contains(target))
            && survey.frequencies[block] >= MIN_SHARE * survey.frequencies[found.header]
    })
}
