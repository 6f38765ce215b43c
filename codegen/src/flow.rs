//! Where a function spends its time: which loops each block is in, and whether it is cold or busy.
//!
//! This steers the size and the speed of code, and nothing relies on it to be right.

use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;
use jaot_ir::{Block, Chance, Dominators, Exit, Frequencies, Function, Loop, Order};

/// A way that is taken less often than this leads to cold code.
const UNLIKELY: f32 = 1.0 / 16.0;
/// A block of a hot function is busy if it runs in this share of the calls.
const MIN_BUSY_FREQUENCY: f32 = 1.0 / 256.0;

pub struct Flow {
    pub order: Order,
    /// Each comes before those inside it. A loop is known by its index here.
    pub loops: Vec<Loop>,
    /// For each loop, the one around it.
    parents: Vec<Option<usize>>,
    /// For each block, its innermost loop and how many it is in.
    nesting: Vec<(Option<usize>, u32)>,
    frequencies: Frequencies,
    failing: FixedBitSet,
    warm: FixedBitSet,
    is_hot: bool,
}

impl Flow {
    pub fn new(function: &Function) -> Self {
        let order = Order::new(function);
        let loops = if order.has_loops() { Loop::all(&order, &Dominators::new(&order)) } else { Vec::new() };
        let (mut nesting, mut parents) = (vec![(None, 0); function.blocks.len()], Vec::new());
        for (index, found) in loops.iter().enumerate() {
            let (parent, depth) = nesting[found.header.index()];
            parents.push(parent);
            found.blocks.iter().for_each(|block| nesting[block.index()] = (Some(index), depth + 1));
        }
        let (frequencies, failing) = (Frequencies::new(function, &order, &loops), order.failing_blocks(function));
        let (warm, is_hot) = (FixedBitSet::new(), function.is_hot);
        let flow = Self { order, loops, parents, nesting, frequencies, failing, warm, is_hot };
        Self { warm: flow.warm_blocks(function), ..flow }
    }

    /// How often a block runs for each call of the function.
    pub fn frequency(&self, block: Block) -> f32 {
        self.frequencies[block]
    }

    /// Whether a block fails, or only such blocks and unlikely ways lead to it.
    pub fn is_cold(&self, block: Block) -> bool {
        !self.warm.contains(block.index())
    }

    /// Whether a block may run often enough for its speed to count for more than its size.
    pub fn is_busy(&self, block: Block) -> bool {
        match self.is_hot {
            true => !self.failing.contains(block.index()) && self.frequency(block) >= MIN_BUSY_FREQUENCY,
            false => !self.is_cold(block) && self.innermost(block).is_some(),
        }
    }

    pub fn innermost(&self, block: Block) -> Option<usize> {
        self.nesting[block.index()].0
    }

    /// The loops that a block is in, from the inside out.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = usize> {
        std::iter::successors(self.innermost(block), |&inner| self.parents[inner])
    }

    /// The loop that a block is the header of.
    pub fn loop_at(&self, block: Block) -> Option<usize> {
        self.innermost(block).filter(|&index| self.loops[index].header == block)
    }

    fn depth(&self, block: Block) -> u32 {
        self.nesting[block.index()].1
    }

    fn is_forward(&self, from: Block, to: Block) -> bool {
        self.order.position(from) < self.order.position(to)
    }

    fn warm_blocks(&self, function: &Function) -> FixedBitSet {
        let mut warm = FixedBitSet::with_capacity(function.blocks.len());
        warm.insert(Function::ENTRY.index());
        for &block in &self.order.blocks {
            let exit = &function[block].exit;
            for (way, &next) in exit.successors().iter().enumerate().filter(|(_, next)| self.is_forward(block, **next))
            {
                let is_likely = match exit {
                    Exit::Branch { .. } => self.is_likely(block, next),
                    // Of many ways, each may be unlikely.
                    Exit::Switch { chances, .. } => chances.get(way) != Some(&Chance::of(0.0)),
                    _ => true,
                };
                if warm.contains(block.index()) && is_likely && !self.failing.contains(next.index()) {
                    warm.insert(next.index());
                }
            }
        }
        warm
    }

    /// The way out of a long loop is seldom taken in any one round, so it is compared with the ways in.
    fn is_likely(&self, branch: Block, target: Block) -> bool {
        let left =
            self.loops_around(branch).take(self.depth(branch).saturating_sub(self.depth(target)) as usize).last();
        let entries = left.map_or(std::slice::from_ref(&branch), |index| &self.loops[index].entries);
        self.frequency(target) >= UNLIKELY * entries.iter().map(|&entry| self.frequency(entry)).sum::<f32>()
    }

    /// The order in which to allocate registers. A warm block follows the warm ones that lead forward to it, the blocks
    /// of a loop stay together, the likelier way comes first, and the cold blocks come last.
    pub(crate) fn schedule(&self, function: &Function) -> Vec<Block> {
        let awaits = |from: Block, to: Block| !self.is_cold(from) && !self.is_cold(to) && self.is_forward(from, to);
        let mut awaited = vec![0; function.blocks.len()];
        for &block in &self.order.blocks {
            awaited[block.index()] = self.order.predecessors(block).iter().filter(|&&from| awaits(from, block)).count();
        }
        let mut schedule = Vec::with_capacity(self.order.blocks.len());
        let mut ready = BinaryHeap::from([((0, 0, 0, 0), Function::ENTRY)]);
        while let Some((_, block)) = ready.pop() {
            schedule.push(block);
            for (index, &next) in
                function[block].exit.successors().iter().enumerate().filter(|(_, it)| awaits(block, **it))
            {
                awaited[next.index()] -= 1;
                if awaited[next.index()] == 0 {
                    // The bits of positive floats are in the order of their values.
                    ready.push(((self.depth(next), schedule.len(), self.frequency(next).to_bits(), !index), next));
                }
            }
        }
        schedule.extend(self.order.blocks.iter().filter(|&&block| self.is_cold(block)));
        schedule
    }
}
