//! The shape of a function: the order of its blocks, and their dominators.

use fixedbitset::FixedBitSet;

use super::{Block, Exit, Function};

/// The reachable blocks in reverse postorder, with their predecessors.
pub struct Order {
    pub blocks: Vec<Block>,
    positions: Vec<u32>,
    /// Those of each block lie side by side, from its start to the next block's.
    predecessors: Vec<Block>,
    starts: Vec<u32>,
    has_loops: bool,
}

impl Order {
    const UNREACHED: u32 = u32::MAX;

    pub fn new(function: &Function) -> Self {
        let count = function.blocks.len();
        let (mut blocks, mut starts) = (Vec::with_capacity(count), vec![0; count + 1]);
        let successors = |block: Block| function[block].exit.successors().iter().rev();
        let mut path = vec![(Function::ENTRY, successors(Function::ENTRY))];
        while let Some((block, rest)) = path.last_mut() {
            let Some(&next) = rest.next() else {
                blocks.push(*block);
                path.pop();
                continue;
            };
            starts[next.index()] += 1;
            if starts[next.index()] == 1 && next != Function::ENTRY {
                path.push((next, successors(next)));
            }
        }
        // The counts become the ends of the lists, which are filled backwards.
        (1..=count).for_each(|index| starts[index] += starts[index - 1]);
        let mut predecessors = vec![Function::ENTRY; starts[count] as usize];
        let (mut positions, mut has_loops) = (vec![Self::UNREACHED; count], false);
        for (position, &block) in (0..blocks.len() as u32).rev().zip(&blocks) {
            for next in successors(block) {
                starts[next.index()] -= 1;
                predecessors[starts[next.index()] as usize] = block;
                has_loops |= positions[next.index()] == Self::UNREACHED;
            }
            positions[block.index()] = position;
        }
        blocks.reverse();
        Self { blocks, positions, predecessors, starts, has_loops }
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.positions[block.index()] != Self::UNREACHED
    }

    pub fn position(&self, block: Block) -> usize {
        self.positions[block.index()] as usize
    }

    /// In reverse postorder.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[self.starts[block.index()] as usize..self.starts[block.index() + 1] as usize]
    }

    /// The predecessors that do not close a cycle.
    pub fn earlier_predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.predecessors(block).iter().copied().filter(move |&from| self.position(from) < self.position(block))
    }

    /// The predecessors that close a cycle.
    pub fn latches(&self, header: Block) -> impl Iterator<Item = Block> {
        self.predecessors(header).iter().copied().filter(move |&from| self.position(from) >= self.position(header))
    }

    /// Whether a cycle closes here.
    pub fn is_header(&self, block: Block) -> bool {
        self.predecessors(block).last().is_some_and(|&from| self.position(from) >= self.position(block))
    }

    pub fn headers(&self) -> impl Iterator<Item = Block> {
        self.blocks.iter().copied().filter(|&block| self.is_header(block))
    }

    pub fn has_loops(&self) -> bool {
        self.has_loops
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
}

/// The dominator tree, by the iterative algorithm of Cooper, Harvey and Kennedy.
pub struct Dominators {
    /// Every block comes before those that it dominates, and they follow it without a gap.
    pub preorder: Vec<Block>,
    /// For each block, the part of `preorder` that it dominates.
    spans: Vec<std::ops::Range<u32>>,
    parents: Vec<Block>,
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
        let mut parent_blocks = vec![Function::ENTRY; order.positions.len()];
        let mut next_free = vec![0; parents.len()];
        for (position, &block) in order.blocks.iter().enumerate() {
            let start = next_free[parents[position]];
            next_free[parents[position]] += sizes[position];
            next_free[position] = start + 1;
            preorder[start as usize] = block;
            spans[block.index()] = start..start + sizes[position];
            parent_blocks[block.index()] = order.blocks[parents[position]];
        }
        Self { preorder, spans, parents: parent_blocks }
    }

    /// The nearest other block that dominates it. The entry is its own.
    pub fn parent(&self, block: Block) -> Block {
        self.parents[block.index()]
    }

    pub fn dominates(&self, above: Block, below: Block) -> bool {
        self.spans[above.index()].contains(&self.spans[below.index()].start)
    }

    /// The nearest block that dominates both.
    pub fn common(&self, mut one: Block, other: Block) -> Block {
        while !self.dominates(one, other) {
            one = self.parent(one);
        }
        one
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
            changed |= std::mem::replace(&mut parents[position], parent) != parent && order.has_loops;
        }
    }
    parents
}
