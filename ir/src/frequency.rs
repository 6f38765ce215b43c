//! How often each block runs in one call, estimated from the chances of the branches.
//!
//! This is the method of Wu and Larus. The chance of going round each loop is found first, from the inside out, and says
//! how many rounds an entry is worth. One pass in reverse postorder then shares each block's runs among its successors.

use std::ops::Index;

use fixedbitset::FixedBitSet;

use crate::{Block, Exit, Function, Loop, Order};

/// The weight of a way that ends in a throw, where an ordinary way has 1.
const FAILURE: f32 = 1.0 / 4096.0;
/// The weight of a way out of a loop, if its chance is not known.
const LOOP_EXIT: f32 = 1.0 / 8.0;
const MAX_ROUNDS: f32 = 1024.0;
/// Keeps the deepest nest of loops finite.
const MAX_RUNS: f32 = 1e12;

/// Indexed by block. The entry has 1, and a block that cannot be reached has 0.
pub struct Frequencies(Vec<f32>);

impl Frequencies {
    /// `loops` are [all](Loop::all) that the function has.
    pub fn new(function: &Function, order: &Order, loops: &[Loop]) -> Self {
        let (count, innermost) = (function.blocks.len(), Loop::innermost(function, loops));
        let failing = order.failing_blocks(function);
        let mut flow = Flow { function, order, innermost, failing, rounds: vec![1.0; count], runs: vec![0.0; count] };
        for found in loops.iter().rev() {
            flow.spread(&found.blocks);
            let again: f32 = found.latches.iter().map(|latch| flow.runs[latch.index()]).sum();
            flow.rounds[found.header.index()] = 1.0 / (1.0 - again).max(1.0 / MAX_ROUNDS);
        }
        flow.spread(&order.blocks);
        Self(flow.runs)
    }
}

impl Index<Block> for Frequencies {
    type Output = f32;

    fn index(&self, block: Block) -> &f32 {
        &self.0[block.index()]
    }
}

struct Flow<'a> {
    function: &'a Function,
    order: &'a Order,
    innermost: Vec<Option<&'a Loop>>,
    failing: FixedBitSet,
    /// For the header of a loop, how often it runs each time that the loop is entered.
    rounds: Vec<f32>,
    runs: Vec<f32>,
}

impl Flow<'_> {
    /// Follows one arrival at the first of these blocks through the rest.
    fn spread(&mut self, blocks: &[Block]) {
        blocks.iter().for_each(|block| self.runs[block.index()] = 0.0);
        self.runs[blocks[0].index()] = 1.0;
        for &block in blocks {
            let runs = (self.runs[block.index()] * self.rounds[block.index()]).min(MAX_RUNS);
            self.runs[block.index()] = runs;
            let successors = self.function[block].exit.successors();
            let total: f32 = (0..successors.len()).map(|way| self.weight(block, way)).sum();
            let forward = |&(_, &next): &(usize, &Block)| self.order.position(next) > self.order.position(block);
            for (way, &next) in successors.iter().enumerate().filter(forward) {
                self.runs[next.index()] += runs * self.weight(block, way) / total;
            }
        }
    }

    /// `way` counts the block's successors.
    fn weight(&self, from: Block, way: usize) -> f32 {
        let exit = &self.function[from].exit;
        let to = exit.successors()[way];
        match exit {
            Exit::Branch { chance: Some(chance), .. } => chance.odds()[way] as f32,
            Exit::Switch { chances, .. } if !chances.is_empty() => chances[way].odds()[0] as f32,
            Exit::Catch(_) => [1.0, FAILURE][way],
            _ if self.failing.contains(to.index()) => FAILURE,
            _ if self.innermost[from.index()].is_some_and(|found| !found.contains(to)) => LOOP_EXIT,
            _ => 1.0,
        }
    }
}
