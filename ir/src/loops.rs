//! Natural loops: the cycles that can only be entered at one block, their *header*.

use rustc_hash::FxHashSet;

use crate::{Block, Dominators, Function, Order};

pub struct Loop {
    pub header: Block,
    /// The blocks that jump back to the header.
    pub latches: Vec<Block>,
    /// The blocks outside that jump to the header.
    pub entries: Vec<Block>,
    /// In reverse postorder, with those of the loops inside.
    pub blocks: Vec<Block>,
    /// Whether it has no cycle inside.
    pub is_innermost: bool,
    members: FxHashSet<Block>,
}

impl Loop {
    /// Each loop comes before those inside it. A cycle with several ways in is not among them.
    pub fn all(order: &Order, dominators: &Dominators) -> Vec<Self> {
        order.headers().filter_map(|header| Self::at(header, order, dominators)).collect()
    }

    /// For each block, the smallest loop that it is in.
    pub fn innermost<'a>(function: &Function, all: &'a [Self]) -> Vec<Option<&'a Self>> {
        let mut innermost = vec![None; function.blocks.len()];
        for found in all {
            found.blocks.iter().for_each(|block| innermost[block.index()] = Some(found));
        }
        innermost
    }

    fn at(header: Block, order: &Order, dominators: &Dominators) -> Option<Self> {
        let latches: Vec<Block> = order.latches(header).collect();
        if !latches.iter().all(|&latch| dominators.dominates(header, latch)) {
            return None;
        }
        let (mut members, mut blocks, mut pending) = (FxHashSet::from_iter([header]), vec![header], latches.clone());
        while let Some(block) = pending.pop() {
            if members.insert(block) {
                blocks.push(block);
                pending.extend(order.predecessors(block));
            }
        }
        blocks.sort_unstable_by_key(|&block| order.position(block));
        let entries = order.earlier_predecessors(header).collect();
        let is_innermost = !blocks[1..].iter().any(|&block| order.is_header(block));
        Some(Self { header, latches, entries, blocks, is_innermost, members })
    }

    pub fn contains(&self, block: Block) -> bool {
        self.members.contains(&block)
    }

    /// The blocks that every complete round passes, in the order in which it does.
    pub fn every_round(&self, dominators: &Dominators) -> impl Iterator<Item = Block> {
        let is_passed = |&block: &Block| self.latches.iter().all(|&latch| dominators.dominates(block, latch));
        self.blocks.iter().copied().filter(is_passed)
    }
}
