//! Moves a computation that only a rarer path uses onto that path.
//!
//! Arithmetic and lengths give the same wherever they run, and a block further down has passed every test that they needed.
//! A load moves only along a line of blocks that write nothing. Nothing moves into a loop, and nothing moves far if two
//! values would then stay live in place of one.

use jaot_ir::{Block, Dominators, Exit, Frequencies, Function, Loop, Op, Order};

use crate::memory::plain_access;

/// The new place may run at most this share of the times that the old one does.
const MAX_SHARE: f32 = 0.6;
/// A load moves past at most this many branches.
const MAX_DISTANCE: usize = 4;

pub fn sink(function: &mut Function) {
    let order = Order::new(function);
    let dominators = Dominators::new(&order);
    let loops = Loop::all(&order, &dominators);
    let (frequencies, innermost) = (Frequencies::new(function, &order, &loops), Loop::innermost(function, &loops));
    // For each value, the nearest block that dominates the uses that have been seen. Uses come before definitions here.
    let mut needed_in: Vec<Option<Block>> = vec![None; function.values.len()];
    let mut arrivals = vec![Vec::new(); function.blocks.len()];
    // For each block, whether the part that has been seen leaves memory as it is.
    let mut is_quiet = vec![false; function.blocks.len()];
    for &block in order.blocks.iter().rev() {
        let note_use = |needed: &mut Option<Block>, user| {
            *needed = Some(needed.map_or(user, |other| dominators.common(other, user)));
        };
        function[block].exit.operands().iter().for_each(|it| note_use(&mut needed_in[it.index()], block));
        let mut staying = Vec::with_capacity(function[block].instructions.len());
        is_quiet[block.index()] = !matches!(function[block].exit, Exit::Catch(_));
        for &value in function[block].instructions.iter().rev() {
            let instruction = &function[value];
            let may_move = |&target: &Block| match instruction.op {
                Op::Arithmetic(_) | Op::Negate | Op::Convert(_) | Op::Builtin(_) | Op::Length => true,
                Op::Load(_) => plain_access(instruction.op).is_some() && is_quiet_way(&order, &is_quiet, block, target),
                _ => false,
            };
            let pays = |&target: &Block| {
                let variables = instruction.arguments.iter().filter(|&&it| function.constant(it).is_none());
                target != block
                    && frequencies[target] <= MAX_SHARE * frequencies[block]
                    && innermost[target.index()].is_none_or(|found| found.contains(block))
                    && (variables.count() <= 1 || order.predecessors(target) == [block])
            };
            let home = needed_in[value.index()].filter(pays).filter(may_move);
            is_quiet[block.index()] &= !instruction.op.clobbers_memory() && !matches!(instruction.op, Op::Store(_));
            home.map_or(&mut staying, |target| &mut arrivals[target.index()]).push(value);
            instruction.arguments.iter().for_each(|it| note_use(&mut needed_in[it.index()], home.unwrap_or(block)));
        }
        staying.reverse();
        function[block].instructions = staying;
    }
    for (data, arrived) in function.blocks.iter_mut().zip(arrivals) {
        data.instructions.splice(..0, arrived.into_iter().rev());
    }
}

/// Whether the only way from one block to another is a short line of quiet ones.
fn is_quiet_way(order: &Order, is_quiet: &[bool], from: Block, to: Block) -> bool {
    let before = |&block: &Block| match *order.predecessors(block) {
        [only] if is_quiet[only.index()] => Some(only),
        _ => None,
    };
    std::iter::successors(before(&to), before).take(MAX_DISTANCE).any(|block| block == from)
}
