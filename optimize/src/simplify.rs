//! Tidies the graph: drops unreachable blocks and needless parameters, joins straight lines of blocks, and
//! lets jumps skip the merges that only lead to another.

use super::substitution::{Substitution, retain_parameters};
use jaot_ir::{Block, BlockData, Exit, Function, Order, Value};

/// Returns whether a parameter turned out to be just another value, which may let other passes do more.
pub fn simplify(function: &mut Function) -> bool {
    let order = Order::new(function);
    for index in 0..function.blocks.len() {
        if !order.is_reachable(Block::from_index(index)) {
            function.blocks[index] = BlockData::default();
        }
    }
    let merged = remove_trivial_parameters(function, &order);
    for &block in &order.blocks {
        while let Exit::Jump(next, _) = function[block].exit
            && order.predecessors(next).len() == 1
        {
            let next = std::mem::take(&mut function[next]);
            function[block].instructions.extend(next.instructions);
            function[block].exit = next.exit;
        }
    }
    skip_bare_merges(function, &order);
    merged
}

/// A merge that only jumps to another dominates nothing, so its parameters have no other use. The way into a loop and the
/// way round it stay as they are.
fn skip_bare_merges(function: &mut Function, order: &Order) {
    let is_merge = |block: Block| order.predecessors(block).len() > 1 && !order.is_header(block);
    let is_bare =
        |data: &BlockData| data.instructions.is_empty() && matches!(data.exit, Exit::Jump(to, _) if is_merge(to));
    let mut skipped = Vec::new();
    for &block in order.blocks.iter().rev() {
        if let Exit::Jump(next, ref passed) = function[block].exit
            && is_merge(next)
            && is_bare(&function[next])
        {
            let mut exit = function[next].exit.clone();
            for operand in exit.operands_mut() {
                *operand =
                    function[next].parameters.iter().position(|it| it == operand).map_or(*operand, |it| passed[it]);
            }
            function[block].exit = exit;
            skipped.push(next);
        }
    }
    skipped.into_iter().for_each(|block| function[block] = BlockData::default());
}

/// A parameter is trivial if it only ever receives one value, or itself.
fn remove_trivial_parameters(function: &mut Function, order: &Order) -> bool {
    let mut substitution = Substitution::default();
    let mut merged = false;
    loop {
        let mut changed = false;
        for &block in &order.blocks[1..] {
            let predecessors = order.predecessors(block);
            for (position, &parameter) in function[block].parameters.iter().enumerate() {
                let received = predecessors.iter().map(|&from| function[from].exit.operands()[position]);
                let others = received.map(|value| substitution.resolve(value)).filter(|&value| value != parameter);
                if let Some(only) = only_value(function, others) {
                    substitution.replace(parameter, only);
                    changed = true;
                }
            }
            retain_parameters(function, block, predecessors, |it| substitution.resolve(it) == it);
        }
        if !changed {
            substitution.apply(function);
            return merged;
        }
        merged = true;
    }
}

fn only_value(function: &Function, mut values: impl Iterator<Item = Value>) -> Option<Value> {
    let first = values.next()?;
    let constant = function.constant(first);
    values.all(|value| value == first || constant.is_some() && function.constant(value) == constant).then_some(first)
}
