//! Type inference (JVMS 4.10.2): merges frames along the edges of the control-flow graph until nothing changes.
//!
//! Each copy of a subroutine has frames of its own, so the locals that it leaves alone keep their callers' types.

use std::collections::BTreeSet;

use super::{Frame, Transfer, Type};
use crate::error::require;
use crate::flow::{Block, ControlFlow};
use crate::{Instruction, Result};

/// The frame on entry to each block.
pub fn infer<'a>(transfer: &mut Transfer<'a, '_>, flow: &ControlFlow) -> Result<Vec<Frame<'a>>> {
    transfer.check_frame_count(flow.blocks.len())?;
    let mut inference =
        Inference { blocks: &flow.blocks, entries: vec![None; flow.blocks.len()], changed: BTreeSet::new() };
    inference.merge(transfer, 0, &transfer.entry_frame()?, &[])?;
    // Taking blocks in reverse postorder lets a loop settle before what follows it is looked at.
    while let Some(index) = inference.changed.pop_first() {
        inference.visit(transfer, index)?;
    }
    Ok(inference.entries.into_iter().flatten().collect())
}

struct Inference<'a, 'f> {
    blocks: &'f [Block<'f>],
    entries: Vec<Option<Frame<'a>>>,
    changed: BTreeSet<usize>,
}

impl<'a> Inference<'a, '_> {
    fn visit(&mut self, transfer: &mut Transfer<'a, '_>, index: usize) -> Result<()> {
        let block = &self.blocks[index];
        let mut frame = self.entries[index].clone().unwrap_or_default();
        let mut locals_changed = true;
        for &(bci, instruction) in &block.instructions {
            if locals_changed {
                self.throw(transfer, block, &frame)?;
            }
            transfer.execute(&mut frame, bci, instruction)?;
            locals_changed = matches!(instruction, Instruction::Store(..) | Instruction::New(_));
            if !block.handlers.is_empty() && transfer.calls_constructor(instruction) {
                self.throw(transfer, block, &frame)?;
            }
        }
        for &successor in &block.successors {
            if let Instruction::Ret(local) = block.last() {
                let expected = Type::ReturnAddress(self.blocks[successor].start());
                require(*frame.local(local.into()) == expected, "a ret uses the address of another subroutine")?;
            }
            self.merge(transfer, successor, &frame, &frame.stack)?;
        }
        Ok(())
    }

    fn throw(&mut self, transfer: &Transfer<'a, '_>, block: &Block, frame: &Frame<'a>) -> Result<()> {
        let mut handlers = block.handlers.iter();
        handlers.try_for_each(|&(catch_type, handler)| {
            self.merge(transfer, handler, frame, &[transfer.caught(catch_type)?])
        })
    }

    fn merge(&mut self, transfer: &Transfer, index: usize, frame: &Frame<'a>, stack: &[Type<'a>]) -> Result<()> {
        let changed = match &mut self.entries[index] {
            Some(entry) => entry.merge(frame, stack),
            unvisited => {
                let entry = Frame { locals: frame.locals.clone(), stack: stack.to_vec(), ..*frame };
                transfer.check_size(unvisited.insert(entry)).map(|()| true)
            }
        };
        if changed.map_err(|error| error.at(self.blocks[index].start()))? {
            self.changed.insert(index);
        }
        Ok(())
    }
}
