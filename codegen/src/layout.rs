//! The order of the blocks in the code.
//!
//! Busy blocks are chained along their most frequent edges, so that those fall through (Pettis and Hansen, "Profile
//! Guided Code Positioning"). That also rotates a loop whose test is at the top. The other blocks stay in the order of
//! the schedule, where most jumps are short.

use jaot_ir::{Block, BlockData, Exit, Function, Loop, Order};

use crate::flow::Flow;

/// A block with only one warm way on needs a jump unless that falls through, where any other can use its second way.
const ONLY_WAY_BONUS: f32 = 1.25;
/// An edge needs this share of its target's runs to draw the target away from its other predecessors.
const MIN_SHARE: f32 = 0.6;
/// A loop whose header runs less often for each call is not worth padding.
const MIN_ALIGNED_FREQUENCY: f32 = 4.0;

/// How far a jump is followed through others. A chain can be a cycle.
pub const MAX_HOPS: usize = 8;

pub struct Placed {
    pub block: Block,
    /// Whether it is the top of a hot inner loop.
    pub is_aligned: bool,
}

/// Makes a return of each jump to a block that only returns, since that takes no more bytes than the jump.
pub fn duplicate_returns(function: &mut Function) {
    for block in Order::new(function).blocks.into_iter().rev() {
        let Exit::Jump(target, arguments) = &function[block].exit else { continue };
        if let BlockData { parameters, instructions, exit: Exit::Return(result) } = &function[*target]
            && instructions.is_empty()
        {
            let passed = |value| parameters.iter().position(|&it| it == value).map_or(value, |index| arguments[index]);
            function[block].exit = Exit::Return(result.map(passed));
        }
    }
}

/// `is_empty` tells the blocks that do nothing but jump.
pub fn arrange(function: &Function, flow: &Flow, schedule: &[Block], is_empty: impl Fn(Block) -> bool) -> Vec<Placed> {
    // The assembler drops the empty blocks, so an edge leads to what lies beyond them.
    let onward = |&block: &Block| match function[block].exit {
        Exit::Jump(next, _) | Exit::Catch([next, _]) if block != Function::ENTRY && is_empty(block) => Some(next),
        _ => None,
    };
    let solid: Vec<_> = schedule.iter().copied().filter(|block| onward(block).is_none()).collect();
    let mut edges = Vec::new();
    for (position, &from) in solid.iter().enumerate().filter(|&(_, &block)| flow.is_busy(block)) {
        let (successors, bonus) = match &function[from].exit {
            Exit::Branch { targets, .. } if targets.iter().any(|&it| flow.is_cold(it)) => {
                (&targets[..], ONLY_WAY_BONUS)
            }
            Exit::Branch { targets, .. } => (&targets[..], 1.0),
            Exit::Switch { .. } => continue,
            exit => (exit.normal_successors(), ONLY_WAY_BONUS),
        };
        for &next in successors {
            let frequency = flow.frequency(if successors.len() == 1 { from } else { next });
            let to = std::iter::successors(Some(next), onward).take(MAX_HOPS).last().unwrap_or(next);
            let is_due = frequency >= MIN_SHARE * flow.frequency(to) || solid.get(position + 1) == Some(&to);
            if is_due && flow.is_cold(from) == flow.is_cold(to) {
                edges.push((frequency * bonus, from, to));
            }
        }
    }
    edges.sort_by(|one, other| other.0.total_cmp(&one.0));
    let mut chains = Chains::new(function.blocks.len());
    edges.into_iter().for_each(|(_, from, to)| chains.link(from, to));

    let is_hot = |found: &Loop| function.is_hot && flow.frequency(found.header) >= MIN_ALIGNED_FREQUENCY;
    let mut wants_alignment: Vec<_> = flow.loops.iter().map(|found| found.is_innermost && is_hot(found)).collect();
    let place = |block| {
        let is_aligned = flow
            .innermost(block)
            .filter(|_| onward(&block).is_none())
            .is_some_and(|index| std::mem::take(&mut wants_alignment[index]));
        Placed { block, is_aligned }
    };
    chains.in_order_of(schedule).into_iter().map(place).collect()
}

/// Runs of blocks that are to follow one another.
struct Chains {
    next: Vec<Option<Block>>,
    previous: Vec<Option<Block>>,
    /// For the first block of a chain the last, and for the last the first.
    other_end: Vec<Block>,
}

impl Chains {
    fn new(count: usize) -> Self {
        let other_end = (0..count).map(Block::from_index).collect();
        Self { next: vec![None; count], previous: vec![None; count], other_end }
    }

    /// Does nothing unless the one ends a chain and the other starts a different one.
    fn link(&mut self, from: Block, to: Block) {
        let (first, last) = (self.other_end[from.index()], self.other_end[to.index()]);
        if self.next[from.index()].is_none() && self.previous[to.index()].is_none() && first != to {
            (self.next[from.index()], self.previous[to.index()]) = (Some(to), Some(from));
            (self.other_end[first.index()], self.other_end[last.index()]) = (last, first);
        }
    }

    /// Puts each chain where the earliest of its blocks is.
    fn in_order_of(&self, schedule: &[Block]) -> Vec<Block> {
        let (mut blocks, mut is_placed) = (Vec::with_capacity(schedule.len()), vec![false; self.next.len()]);
        for &block in schedule {
            if !is_placed[block.index()] {
                let first = std::iter::successors(Some(block), |it| self.previous[it.index()]).last();
                let chain = std::iter::successors(first, |it| self.next[it.index()]);
                blocks.extend(chain.inspect(|it| is_placed[it.index()] = true));
            }
        }
        blocks
    }
}
