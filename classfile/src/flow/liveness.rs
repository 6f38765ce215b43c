//! Which local variables hold references that the method may still use.

use fixedbitset::FixedBitSet;

use super::{Block, ControlFlow};
use crate::{Code, Instruction, Kind, Result};

/// The table has a bit for each local at each bci, so locals past these count as live everywhere.
const MAX_LOCALS: usize = 1 << 10;

/// A local is live before an instruction if some path from there loads a reference from it before storing to it.
#[derive(Default)]
pub struct Liveness {
    locals: usize,
    /// A row for each bci.
    live: FixedBitSet,
}

impl Liveness {
    pub fn new(code: &Code) -> Result<Self> {
        let blocks = ControlFlow::new(code)?.blocks;
        let locals = MAX_LOCALS.min(code.max_locals.into());
        let mut entries = vec![FixedBitSet::with_capacity(locals); blocks.len()];
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (index, block) in blocks.iter().enumerate().rev() {
                let entry = walk_back(block, &entries, |_, _| ());
                has_changed |= entry != entries[index];
                entries[index] = entry;
            }
        }
        // The copies of a subroutine share their rows, which so have what any caller needs.
        let mut live = FixedBitSet::with_capacity(code.bytecode.len() * locals);
        for block in &blocks {
            walk_back(block, &entries, |bci, row| live.extend(row.ones().map(|it| usize::from(bci) * locals + it)));
        }
        Ok(Self { locals, live })
    }

    /// The locals from which no reference is loaded again, once control is at this instruction.
    pub fn dead_at(&self, bci: u16) -> impl Iterator<Item = usize> {
        (0..self.locals).filter(move |local| !self.live.contains(usize::from(bci) * self.locals + local))
    }
}

/// Shows `visit` what is live before each instruction of a block, from the last, and gives what is on entry.
fn walk_back(block: &Block, entries: &[FixedBitSet], mut visit: impl FnMut(u16, &FixedBitSet)) -> FixedBitSet {
    let mut caught = FixedBitSet::with_capacity(entries[0].len());
    block.handlers.iter().for_each(|&(_, handler)| caught.union_with(&entries[handler]));
    let mut live = caught.clone();
    block.successors.iter().for_each(|&successor| live.union_with(&entries[successor]));
    for &(bci, instruction) in block.instructions.iter().rev() {
        match instruction {
            Instruction::Load(Kind::Reference, local) if usize::from(local) < live.len() => live.insert(local.into()),
            Instruction::Store(_, local) if usize::from(local) < live.len() => {
                live.set(local.into(), caught.contains(local.into()))
            }
            _ => {}
        }
        visit(bci, &live);
    }
    live
}
