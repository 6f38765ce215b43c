//! The order of the blocks in the code: likely ways fall through, and unlikely blocks come last.

use fixedbitset::FixedBitSet;

use jaot_ir::{Block, Dominators, Exit, Function, Loop, Order};

/// A branch's target is cold at odds of one to this many.
const COLD_ODDS: i32 = 15;

/// The blocks that fail, or that only those and unlikely branches lead to.
pub fn cold_blocks(function: &Function, order: &Order) -> FixedBitSet {
    let mut cold = order.failing_blocks(function);
    for &block in &order.blocks[1..] {
        let is_unlikely = |from: Block| match function[from].exit {
            Exit::Branch { targets: [yes, _], chance: Some(chance), .. } => {
                let [own, other] = if block == yes { chance } else { chance.opposite() }.odds();
                own * COLD_ODDS < other
            }
            _ => false,
        };
        let is_cold = cold.contains(block.index())
            || order.earlier_predecessors(block).all(|from| cold.contains(from.index()) || is_unlikely(from));
        cold.set(block.index(), is_cold);
    }
    cold
}

/// Depth first, but a block waits for all the warm ones that lead to it.
pub fn arrange(function: &Function, order: &Order, cold: &FixedBitSet) -> Vec<Block> {
    let is_warm = |block: &Block| !cold.contains(block.index());
    let depths = loop_depths(function, order);
    let mut awaited = vec![0; function.blocks.len()];
    for &block in order.blocks.iter().filter(|it| is_warm(it)) {
        awaited[block.index()] = order.earlier_predecessors(block).filter(is_warm).count();
    }
    let (mut arranged, mut ready) = (Vec::with_capacity(order.blocks.len()), vec![Function::ENTRY]);
    while let Some(block) = ready.pop() {
        arranged.push(block);
        let exit = &function[block].exit;
        let mut onward = exit.successors().to_vec();
        if !matches!(exit, Exit::Branch { chance: Some(chance), .. } if chance.odds()[0] < chance.odds()[1]) {
            onward.reverse();
        }
        onward.sort_by_key(|it| depths[it.index()]);
        for next in onward.into_iter().filter(|it| is_warm(it) && order.position(*it) > order.position(block)) {
            awaited[next.index()] -= 1;
            ready.extend((awaited[next.index()] == 0).then_some(next));
        }
    }
    arranged.extend(order.blocks.iter().filter(|it| !is_warm(it)));
    arranged
}

fn loop_depths(function: &Function, order: &Order) -> Vec<u32> {
    let mut depths = vec![0; function.blocks.len()];
    if order.has_loops() {
        let loops = Loop::all(order, &Dominators::new(order)).into_iter();
        loops.flat_map(|found| found.blocks).for_each(|block| depths[block.index()] += 1);
    }
    depths
}
