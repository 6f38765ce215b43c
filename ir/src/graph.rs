//! The shape of a function: block order, dominators and loops.

use fixedbitset::FixedBitSet;

use super::{Block, Exit, Function};

/// The reachable blocks in reverse postorder, with their predecessors.
pub struct Order {
    pub blocks: Vec<Block>,
    positions: Vec<u32>,
    predecessors: Vec<Vec<Block>>,
}

impl Order {
    const UNREACHED: u32 = u32::MAX;

    pub fn new(function: &Function) -> Self {
        let mut positions = vec![Self::UNREACHED; function.blocks.len()];
        let mut predecessors = vec![Vec::new(); function.blocks.len()];
        let mut blocks = Vec::new();
        let successors = |block: Block| function[block].exit.successors().iter().rev();
        let mut path = vec![(Function::ENTRY, successors(Function::ENTRY))];
        while let Some((block, rest)) = path.last_mut() {
            let Some(&next) = rest.next() else {
                blocks.push(*block);
                path.pop();
                continue;
            };
            predecessors[next.index()].push(*block);
            if predecessors[next.index()].len() == 1 {
                path.push((next, successors(next)));
            }
        }
        blocks.reverse();
        for (position, block) in blocks.iter().enumerate() {
            positions[block.index()] = position as u32;
        }
        Self { blocks, positions, predecessors }
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.positions[block.index()] != Self::UNREACHED
    }

    pub fn position(&self, block: Block) -> usize {
        self.positions[block.index()] as usize
    }

    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block.index()]
    }

    /// The predecessors that close a cycle.
    pub fn latches(&self, header: Block) -> impl Iterator<Item = Block> {
        self.predecessors(header).iter().copied().filter(move |&from| self.position(from) >= self.position(header))
    }

    /// The blocks outside a loop that jump to its header.
    pub fn entries(&self, found: &Loop) -> impl Iterator<Item = Block> {
        self.predecessors(found.header).iter().copied().filter(|from| !found.blocks.contains(from))
    }

    pub fn has_loops(&self) -> bool {
        self.blocks.iter().any(|&block| self.latches(block).next().is_some())
    }

    /// The blocks that can only end in a throw, or only be reached through one.
    pub fn failing_blocks(&self, function: &Function) -> FixedBitSet {
        let mut returns = FixedBitSet::with_capacity(function.blocks.len());
        for &block in self.blocks.iter().rev() {
            // A loop counts as a way on.
            let goes_on = |&next: &Block| returns.contains(next.index()) || self.position(next) <= self.position(block);
            let exit = &function[block].exit;
            returns.set(block.index(), matches!(exit, Exit::Return(_)) || exit.normal_successors().iter().any(goes_on));
        }
        let mut failing = returns.clone();
        failing.insert_range(..);
        failing.remove(Function::ENTRY.index());
        for &block in &self.blocks {
            if !failing.contains(block.index()) {
                let onward = function[block].exit.normal_successors().iter().map(|next| next.index());
                onward.filter(|&next| returns.contains(next)).for_each(|next| failing.remove(next));
            }
        }
        failing
    }

    /// The loop that starts at `header`, unless there is none or it has another way in.
    pub fn natural_loop(&self, header: Block, dominators: &Dominators) -> Option<Loop> {
        let latches: Vec<Block> = self.latches(header).collect();
        if latches.is_empty() || !latches.iter().all(|&latch| dominators.dominates(header, latch)) {
            return None;
        }
        let mut blocks = rustc_hash::FxHashSet::from_iter([header]);
        let mut pending = latches.clone();
        while let Some(block) = pending.pop() {
            if blocks.insert(block) {
                pending.extend(self.predecessors(block));
            }
        }
        Some(Loop { header, latches, blocks })
    }
}

pub struct Loop {
    pub header: Block,
    pub latches: Vec<Block>,
    pub blocks: rustc_hash::FxHashSet<Block>,
}

/// The dominator tree, by the iterative algorithm of Cooper, Harvey and Kennedy.
pub struct Dominators {
    /// Every block comes before those that it dominates, and they follow it without a gap.
    pub preorder: Vec<Block>,
    /// For each block, the part of `preorder` that it dominates.
    spans: Vec<std::ops::Range<u32>>,
}

impl Dominators {
    pub fn new(order: &Order) -> Self {
        let parents = immediate_dominators(order);
        let mut sizes = vec![1; parents.len()];
        for position in (1..parents.len()).rev() {
            sizes[parents[position]] += sizes[position];
        }
        let mut preorder = order.blocks.clone();
        let mut spans = vec![0..0; order.positions.len()];
        let mut next_free = vec![0; parents.len()];
        for (position, &block) in order.blocks.iter().enumerate() {
            let start = next_free[parents[position]];
            next_free[parents[position]] += sizes[position];
            next_free[position] = start + 1;
            preorder[start as usize] = block;
            spans[block.index()] = start..start + sizes[position];
        }
        Self { preorder, spans }
    }

    pub fn dominates(&self, above: Block, below: Block) -> bool {
        self.spans[above.index()].contains(&self.spans[below.index()].start)
    }

    /// The blocks that `block` dominates, itself first.
    pub fn dominated_by(&self, block: Block) -> &[Block] {
        let span = &self.spans[block.index()];
        &self.preorder[span.start as usize..span.end as usize]
    }
}

/// By position in the order; the entry is its own.
fn immediate_dominators(order: &Order) -> Vec<usize> {
    const UNKNOWN: usize = usize::MAX;
    let mut parents = vec![UNKNOWN; order.blocks.len()];
    parents[0] = 0;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (position, &block) in order.blocks.iter().enumerate().skip(1) {
            let known = order.predecessors(block).iter().map(|&from| order.position(from));
            let common = known.filter(|&from| parents[from] != UNKNOWN).reduce(|mut one, mut other| {
                while one != other {
                    if one > other { one = parents[one] } else { other = parents[other] }
                }
                one
            });
            let parent = common.expect("a block follows one of its predecessors");
            changed |= std::mem::replace(&mut parents[position], parent) != parent;
        }
    }
    parents
}
