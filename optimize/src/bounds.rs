//! Removes the bounds checks that a loop's own test makes needless.
//!
//! A [counter](super::counting) that never wraps around stays between its first value and its limit. An index at a
//! constant distance from it needs no check if the lower of those two is a constant that keeps the index from being
//! negative, and the upper is far enough below the array's length.

use jaot_abi::calls::Helper;

use super::counting::{Counter, offset_from};
use super::substitution::retain_instructions;
use jaot_ir::{Dominators, Function, Loop, Op, Order, Value};

/// Returns whether it removed any.
pub fn eliminate(function: &mut Function) -> bool {
    let order = Order::new(function);
    if !order.has_loops() {
        return false;
    }
    let dominators = Dominators::new(&order);
    let mut needless = vec![false; function.values.len()];
    for found in Loop::all(&order, &dominators) {
        needless_in(function, &dominators, &found).into_iter().flatten().for_each(|it| needless[it.index()] = true);
    }
    let has_any = needless.contains(&true);
    for &block in order.blocks.iter().filter(|_| has_any) {
        retain_instructions(function, block, |_, value| !needless[value.index()]);
    }
    has_any
}

fn needless_in(function: &Function, dominators: &Dominators, found: &Loop) -> Option<Vec<Value>> {
    let counter = Counter::of(function, found, dominators).filter(|counter| counter.never_wraps)?;
    let (first, exit) = (counter.first?, counter.exit.filter(|exit| exit.offset == 0)?);
    // Each end of the counter's range, as a value and a constant to add to it.
    let (start, end) = ((first, 0), (exit.limit, -counter.step.signum() * i32::from(exit.is_strict)));
    let ((low, low_offset), (high, high_offset)) = if counter.step > 0 { (start, end) } else { (end, start) };
    let least = i64::from(function.int_constant(low)?) + i64::from(low_offset);
    let is_inside = |index: Value, length: Value| {
        let offset = i64::from(offset_from(function, index, counter.value)?);
        let above_length = i64::from(offset_from(function, high, length)?) + i64::from(high_offset);
        Some(least + offset >= 0 && above_length + offset < 0)
    };
    let body = function[exit.block].exit.successors()[exit.staying_side];
    let blocks = found.blocks.iter().filter(|&&block| dominators.dominates(body, block));
    let checks = blocks.flat_map(|&block| &function[block].instructions).copied().filter(|&check| {
        let instruction = &function[check];
        instruction.op == Op::Check { expected: true, failure: Helper::ThrowIndexOutOfBounds }
            && is_inside(instruction.arguments[1], instruction.arguments[2]) == Some(true)
    });
    Some(checks.collect())
}
