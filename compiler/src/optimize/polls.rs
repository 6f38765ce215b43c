//! Every loop starts with a poll, so that no thread can hold up a collection. A poll also stops LLVM from
//! vectorising, so it is removed from an innermost loop that counts its way through an array. Such a loop takes time
//! in proportion to the array's size, as a collection does.

use jaot_classfile::Operator;

use crate::ssa::{Block, Dominators, Exit, Function, Location, Loop, Op, Order, Predicate, Value};

pub fn remove_from_bounded_loops(function: &mut Function) {
    let order = Order::new(function);
    let dominators = Dominators::new(&order);
    let has_loops = order.has_loops();
    for &block in &order.blocks {
        let is_header = order.latches(block).next().is_some();
        let is_short = |found: Loop| is_innermost(&order, &found) && is_bounded(function, &found, &dominators);
        let has_poll = function[block].instructions.iter().any(|&value| function[value].op == Op::Poll);
        if has_poll && (!has_loops || is_header && order.natural_loop(block, &dominators).is_some_and(is_short)) {
            let mut instructions = std::mem::take(&mut function[block].instructions);
            instructions.retain(|&value| function[value].op != Op::Poll);
            function[block].instructions = instructions;
        }
    }
}

fn is_innermost(order: &Order, candidate: &Loop) -> bool {
    candidate.blocks.iter().all(|&block| block == candidate.header || order.latches(block).next().is_none())
}

fn is_bounded(function: &Function, candidate: &Loop, dominators: &Dominators) -> bool {
    let ops = || candidate.blocks.iter().flat_map(|&block| &function[block].instructions).map(|&it| function[it].op);
    let is_element =
        |op| matches!(op, Op::Load(it) | Op::Store(it) if matches!(it.location, Location::Element(_) | Location::Raw));
    if !ops().any(is_element) || ops().any(|op| matches!(op, Op::Leaf(_) | Op::Pure(_) | Op::Move)) {
        return false;
    }
    let runs_every_round = |&&block: &&Block| candidate.latches.iter().all(|&it| dominators.dominates(block, it));
    let conditions: Vec<_> = candidate
        .blocks
        .iter()
        .filter(runs_every_round)
        .flat_map(|&it| conditions_to_go_on(function, it, candidate))
        .collect();
    function[candidate.header].parameters.iter().enumerate().any(|(position, &counter)| {
        let mut steps =
            candidate.latches.iter().map(|&it| offset_from(function, function[it].exit.operands()[position], counter));
        let Some(step) = steps.next().flatten().filter(|&step| step != 0 && steps.all(|it| it == Some(step))) else {
            return false;
        };
        conditions.iter().any(|&(condition, holds)| stops(function, condition, holds, counter, step))
    })
}

/// The conditions in a block, each with the outcome that keeps the loop going.
fn conditions_to_go_on(function: &Function, block: Block, candidate: &Loop) -> Vec<(Value, bool)> {
    let checks = function[block].instructions.iter().filter_map(|&value| match function[value].op {
        Op::Check { expected, .. } => Some((function[value].arguments[0], expected)),
        _ => None,
    });
    let stays = |target: &Block| candidate.blocks.contains(target);
    match &function[block].exit {
        Exit::Branch { condition, targets: [yes, no], .. } if stays(yes) != stays(no) => {
            checks.chain([(*condition, stays(yes))]).collect()
        }
        Exit::Catch([_, unwind]) if stays(unwind) => Vec::new(),
        _ => checks.collect(),
    }
}

/// Whether a counter that moves by `step` cannot keep this outcome for ever, not even by wrapping around.
fn stops(function: &Function, condition: Value, holds: bool, counter: Value, step: i32) -> bool {
    let test = &function[condition];
    let follows_counter = |side: usize| offset_from(function, test.arguments[side], counter).is_some();
    let is_far_from = |side: usize, limit: i32| {
        let bound = test.arguments[side];
        function.int_constant(bound).is_some_and(|it| it.abs_diff(limit) >= step.unsigned_abs())
    };
    let (rising, falling) = (step > 0, step < 0);
    match (test.op, holds) {
        // An index within an array's bounds is not negative.
        (Op::Test(Predicate::Below), true) => follows_counter(0) && function[test.arguments[1]].op == Op::Length,
        (Op::Test(Predicate::Less), true) => {
            rising && follows_counter(0) && (step == 1 || is_far_from(1, i32::MAX))
                || falling && follows_counter(1) && (step == -1 || is_far_from(0, i32::MIN))
        }
        (Op::Test(Predicate::Less), false) => {
            rising && follows_counter(1) && is_far_from(0, i32::MAX)
                || falling && follows_counter(0) && is_far_from(1, i32::MIN)
        }
        _ => false,
    }
}

/// The constant by which an `int` differs from `base`.
fn offset_from(function: &Function, value: Value, base: Value) -> Option<i32> {
    if value == base {
        return (function.kind(base) == jaot_classfile::Kind::Int).then_some(0);
    }
    let instruction = &function[value];
    let Op::Arithmetic(operator @ (Operator::Add | Operator::Sub)) = instruction.op else { return None };
    let amount = function.int_constant(instruction.arguments[1])?;
    let amount = if operator == Operator::Add { amount } else { amount.checked_neg()? };
    offset_from(function, instruction.arguments[0], base)?.checked_add(amount)
}
