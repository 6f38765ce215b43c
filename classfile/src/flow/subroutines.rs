//! Inlines subroutines (`jsr` and `ret`) by copying each block once for every *context* that reaches it: the stack of
//! subroutine calls that may still return.
//!
//! A `goto` or an exception leaves a subroutine without saying so. A call is therefore forgotten as soon as the local
//! variable with its return address is dead, or else all the code that follows would be copied too.

use std::collections::HashMap;

use super::{Block, falls_off_the_end};
use crate::{FormatError, Instruction, Kind, Result};

/// Nesting multiplies the copies, so their instructions, edges and contexts together have a limit.
const MAX_SIZE: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Call {
    subroutine: usize,
    continuation: usize,
    /// Where the subroutine keeps its return address, if its first block shows that.
    local: Option<u16>,
}

/// Takes blocks in bytecode order, and gives the copies that the first one reaches.
pub fn inline<'a>(blocks: &[Block<'a>]) -> Result<Vec<Block<'a>>> {
    let mut liveness = Liveness::new(blocks);
    let mut originals = vec![(0, Vec::<Call>::new())];
    let mut numbers = HashMap::from([(originals[0].clone(), 0)]);
    let mut copies = Vec::new();
    let mut size = 0;
    while let Some((index, context)) = originals.get(copies.len()).cloned() {
        let mut copy = blocks.get(index).ok_or_else(falls_off_the_end)?.clone();
        size += copy.instructions.len() + (copy.successors.len() + copy.handlers.len()) * (1 + context.len());
        if size > MAX_SIZE {
            return Err(FormatError::malformed("subroutines are nested too deeply"));
        }
        let mut number = |block: usize, context: &[Call]| {
            *numbers.entry((block, context.to_vec())).or_insert_with_key(|original| {
                originals.push(original.clone());
                originals.len() - 1
            })
        };
        for (_, handler) in &mut copy.handlers {
            *handler = number(*handler, liveness.live_calls(&context, *handler));
        }
        match copy.last() {
            Instruction::Jsr(_) => {
                let subroutine = copy.successors[0];
                // Subroutines are not recursive: an earlier call of the same one has been abandoned.
                let mut context: Vec<_> =
                    context.into_iter().take_while(|call| call.subroutine != subroutine).collect();
                context.push(Call { subroutine, continuation: index + 1, local: return_local(&blocks[subroutine]) });
                copy.successors[0] = number(subroutine, &context);
            }
            Instruction::Ret(local) => {
                let innermost = |local| context.iter().rposition(|call| call.local == local);
                let depth = innermost(Some(local)).or_else(|| innermost(None));
                let depth = depth.ok_or_else(|| FormatError::malformed("a ret has no jsr to return to"))?;
                let continuation = context[depth].continuation;
                copy.successors = vec![number(continuation, liveness.live_calls(&context[..depth], continuation))];
            }
            _ => {
                for successor in &mut copy.successors {
                    *successor = number(*successor, liveness.live_calls(&context, *successor));
                }
            }
        }
        copies.push(copy);
    }
    Ok(copies)
}

/// Follows the return address from the top of the stack into a local variable, as far as only slots are moved.
fn return_local(entry: &Block) -> Option<u16> {
    let mut slots_above = 0;
    for &(_, instruction) in &entry.instructions {
        match instruction {
            Instruction::Nop | Instruction::Increment { .. } => {}
            Instruction::Null | Instruction::Int(_) | Instruction::Float(_) => slots_above += 1,
            Instruction::Load(kind, _) => slots_above += kind.slots(),
            Instruction::Store(Kind::Reference, local) if slots_above == 0 => return Some(local),
            Instruction::Store(kind, _) => slots_above = slots_above.checked_sub(kind.slots())?,
            Instruction::Stack(operation) => {
                let (popped, pushed) = operation.effect();
                slots_above = match slots_above.checked_sub(popped) {
                    Some(untouched) => untouched + pushed.len(),
                    None => pushed.iter().rev().position(|&slot| slot == popped - 1 - slots_above)?,
                };
            }
            _ => return None,
        }
    }
    None
}

/// Finds the blocks from which a `ret` can be reached before its local variable is overwritten.
struct Liveness<'b, 'a> {
    blocks: &'b [Block<'a>],
    /// For each block, where control comes from, and whether by an exception.
    predecessors: Vec<Vec<(usize, bool)>>,
    /// For each return local asked about, whether it is live on entry to each block. `None` stands for any.
    live: HashMap<Option<u16>, Vec<bool>>,
}

impl<'b, 'a> Liveness<'b, 'a> {
    fn new(blocks: &'b [Block<'a>]) -> Self {
        let mut predecessors = vec![Vec::new(); blocks.len() + 1];
        for (index, block) in blocks.iter().enumerate() {
            let continuation = matches!(block.last(), Instruction::Jsr(_)).then_some(index + 1);
            for successor in block.successors.iter().copied().chain(continuation) {
                predecessors[successor].push((index, false));
            }
            for &(_, handler) in &block.handlers {
                predecessors[handler].push((index, true));
            }
        }
        Self { blocks, predecessors, live: HashMap::new() }
    }

    /// The context without the innermost calls that can no longer return, once control is at `block`.
    fn live_calls<'c>(&mut self, context: &'c [Call], block: usize) -> &'c [Call] {
        let innermost = context.iter().rposition(|call| self.is_live(call.local, block));
        &context[..innermost.map_or(0, |depth| depth + 1)]
    }

    fn is_live(&mut self, local: Option<u16>, block: usize) -> bool {
        let Self { blocks, predecessors, live } = self;
        live.entry(local).or_insert_with(|| {
            let overwrites = |block: usize| {
                let mut instructions = blocks[block].instructions.iter();
                instructions.any(|(_, instruction)| matches!(*instruction, Instruction::Store(_, to) if local == Some(to)))
            };
            let returns =
                |block: usize| matches!(blocks[block].last(), Instruction::Ret(from) if local.is_none_or(|local| local == from));
            let mut live = vec![false; predecessors.len()];
            let mut pending: Vec<_> = (0..blocks.len()).filter(|&block| returns(block) && !overwrites(block)).collect();
            while let Some(block) = pending.pop() {
                if !std::mem::replace(&mut live[block], true) {
                    let reaching = predecessors[block].iter().filter(|&&(from, throws)| throws || !overwrites(from));
                    pending.extend(reaching.map(|&(from, _)| from));
                }
            }
            live
        })[block]
    }
}
