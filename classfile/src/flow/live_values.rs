//! Which local variables a block may read before it writes them, and as what.

use fixedbitset::FixedBitSet;

use super::Block;
use crate::{Instruction, Kind};

const KINDS: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference];

/// For each block, a bit for each local as each kind. In verified code a local is live as one kind at most.
pub struct LiveValues(Vec<FixedBitSet>);

impl LiveValues {
    pub fn new(blocks: &[Block], locals: usize) -> Self {
        let mut entries = vec![FixedBitSet::with_capacity(locals * KINDS.len()); blocks.len()];
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (index, block) in blocks.iter().enumerate().rev() {
                let entry = live_on_entry(block, &entries);
                has_changed |= entry != entries[index];
                entries[index] = entry;
            }
        }
        Self(entries)
    }

    pub fn at(&self, block: usize) -> impl Iterator<Item = (u16, Kind)> {
        self.0[block].ones().map(|bit| ((bit / KINDS.len()) as u16, KINDS[bit % KINDS.len()]))
    }
}

fn live_on_entry(block: &Block, entries: &[FixedBitSet]) -> FixedBitSet {
    let first_bit = |local: u16| usize::from(local) * KINDS.len();
    let mut live = FixedBitSet::with_capacity(entries[0].len());
    block.successors.iter().for_each(|&successor| live.union_with(&entries[successor]));
    for &(_, instruction) in block.instructions.iter().rev() {
        match instruction {
            Instruction::Load(kind, local) => live.insert(first_bit(local) + kind as usize),
            Instruction::Increment { local, .. } => live.insert(first_bit(local) + Kind::Int as usize),
            Instruction::Store(_, local) => live.remove_range(first_bit(local)..first_bit(local) + KINDS.len()),
            _ => {}
        }
    }
    block.handlers.iter().for_each(|&(_, handler)| live.union_with(&entries[handler]));
    live
}
