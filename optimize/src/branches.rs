//! Replaces branches by arithmetic, where that is shorter as well as not having to be predicted.
//!
//! A *diamond* is a branch whose two sides pass values to the same block. It goes if each value is the same on both sides,
//! the condition's own truth, or the smaller or the larger of the two integers that were compared. If its chance shows
//! that it is hard to predict, it is also worth computing both sides, if that is cheap, and selecting.
//!
//! Two tests that a number is within bounds, and that fail to the same place, become one unsigned test.

use jaot_classfile::{Kind, Operator};
use jaot_ir::{Block, BlockData, Builtin, Chance, Const, Exit, Function, Op, Predicate, Range, Type, Value};

use crate::builder::Builder;

/// A branch is taken to be hard to predict unless it goes one way more than this many times as often as the other.
const MAX_ODDS: i32 = 4;
/// How many selects, and instructions of its sides, may take the place of such a branch.
const MAX_ADDED: usize = 4;

/// Returns whether it changed anything.
pub fn flatten(function: &mut Function) -> bool {
    let mut changed = false;
    for block in (0..function.blocks.len()).map(Block::from_index) {
        changed |= flatten_diamond(function, block).or_else(|| join_bounds(function, block)).is_some();
    }
    changed
}

/// Where a block that does nothing jumps, and with what.
fn bare_jump(function: &Function, block: Block) -> Option<(Block, &[Value])> {
    match &function[block].exit {
        Exit::Jump(target, arguments) if function[block].instructions.is_empty() => Some((*target, arguments)),
        _ => None,
    }
}

/// How to get what a diamond passes.
enum Choice {
    Same(Value),
    Negation,
    Extreme(Builtin, [Value; 2]),
    Select([Value; 2]),
}

fn flatten_diamond(function: &mut Function, block: Block) -> Option<()> {
    let Exit::Branch { condition, targets, chance } = function[block].exit else { return None };
    let [Exit::Jump(merge, if_true), Exit::Jump(other, if_false)] = targets.map(|side| &function[side].exit) else {
        return None;
    };
    let merge = Some(*merge).filter(|merge| merge == other)?;
    let is_erratic =
        chance.is_some_and(|chance| matches!(chance.odds(), [yes, no] if yes.max(no) <= MAX_ODDS * yes.min(no)));
    let work = || targets.iter().flat_map(|&side| &function[side].instructions).copied();
    let choices = if_true.iter().zip(if_false).map(|(&one, &other)| choice(function, condition, [one, other]));
    let choices: Vec<Choice> = choices.collect::<Option<_>>()?;
    let added = work().count() + choices.iter().filter(|choice| matches!(choice, Choice::Select(_))).count();
    if added > if is_erratic { MAX_ADDED } else { 0 } || !work().all(|value| is_cheap(function, value)) {
        return None;
    }
    for value in Vec::from_iter(work()) {
        function[value].known = Type::Any;
        function[block].instructions.push(value);
    }
    targets.into_iter().for_each(|side| function[side] = BlockData::default());
    let mut builder = Builder { function, block };
    let arguments = choices.into_iter().map(|choice| match choice {
        Choice::Same(value) => value,
        Choice::Negation => builder.with_constant(Operator::Xor, condition, 1),
        Choice::Extreme(builtin, [one, other]) => builder.binary(Op::Builtin(builtin), one, other),
        Choice::Select([yes, no]) => builder.append(Op::Select, &[condition, yes, no], builder.function.kind(yes)),
    });
    function[block].exit = Exit::Jump(merge, arguments.collect());
    Some(())
}

/// Whether an instruction takes one cycle, and does no harm on the side that did not need it.
fn is_cheap(function: &Function, value: Value) -> bool {
    use Operator::*;
    matches!(function[value].op, Op::Arithmetic(Add | Sub | And | Or | Xor | Shl | Shr | Ushr) | Op::Negate)
        && matches!(function.kind(value), Kind::Int | Kind::Long)
}

fn choice(function: &Function, condition: Value, sides: [Value; 2]) -> Option<Choice> {
    let (test, kind) = (&function[condition], function.kind(sides[0]));
    let is_truth = test.known.range(Kind::Int).is_within(Range::TRUTH);
    let orders = |operands: [Value; 2]| test.op == Op::Test(Predicate::Less) && *test.arguments == operands;
    Some(match sides.map(|side| function.int_constant(side)) {
        _ if sides[0] == sides[1] => Choice::Same(sides[0]),
        _ if matches!(kind, Kind::Float | Kind::Double) => return None,
        [Some(1), Some(0)] if is_truth => Choice::Same(condition),
        [Some(0), Some(1)] if is_truth => Choice::Negation,
        _ if orders(sides) => Choice::Extreme(Builtin::Minimum, sides),
        _ if orders([sides[1], sides[0]]) => Choice::Extreme(Builtin::Maximum, sides),
        _ => Choice::Select(sides),
    })
}

/// What an outcome of a comparison says of an `int`.
#[derive(Clone, Copy)]
enum Limit {
    AtLeast(i32),
    AtMost(i32),
    Under(Value),
}

fn limit(function: &Function, condition: Value, holds: bool) -> Option<(Value, Limit)> {
    let (Op::Test(Predicate::Less), &[left, right]) = (function[condition].op, &function[condition].arguments[..])
    else {
        return None;
    };
    match (function.int_constant(left), function.int_constant(right), holds) {
        (Some(int), _, true) => Some((right, Limit::AtLeast(int.checked_add(1)?))),
        (Some(int), _, false) => Some((right, Limit::AtMost(int))),
        (_, Some(int), true) => Some((left, Limit::AtMost(int.checked_sub(1)?))),
        (_, Some(int), false) => Some((left, Limit::AtLeast(int))),
        _ => holds.then_some((left, Limit::Under(right))),
    }
}

/// A block's branch, if one side only jumps on.
struct Guard {
    number: Value,
    limit: Limit,
    passed: Block,
    failed: Block,
    chance_to_pass: Option<Chance>,
}

fn guards(function: &Function, block: Block) -> impl Iterator<Item = Guard> {
    [true, false].into_iter().filter_map(move |holds| {
        let Exit::Branch { condition, targets: [yes, no], chance } = function[block].exit else { return None };
        let (passed, failed, chance_to_pass) =
            if holds { (yes, no, chance) } else { (no, yes, chance.map(Chance::opposite)) };
        let (number, limit) = bare_jump(function, failed).and(limit(function, condition, holds))?;
        Some(Guard { number, limit, passed, failed, chance_to_pass })
    })
}

fn join_bounds(function: &mut Function, block: Block) -> Option<()> {
    let (first, second) = guards(function, block).find_map(|first| {
        let goes_with = |second: &Guard| {
            second.number == first.number && bare_jump(function, second.failed) == bare_jump(function, first.failed)
        };
        guards(function, first.passed).find(goes_with).map(|second| (first, second))
    })?;
    // The second block will run even where the first test fails, so it must do no more than test.
    let middle = first.passed;
    let condition = function[middle].exit.operands()[0];
    function[middle].instructions.iter().all(|&value| value == condition).then_some(())?;
    let (start, count) = match (first.limit, second.limit) {
        (Limit::AtLeast(0), Limit::Under(end)) | (Limit::Under(end), Limit::AtLeast(0)) => {
            (0, Some(end).filter(|&end| function[end].known.range(Kind::Int).min >= 0)?)
        }
        (Limit::AtLeast(min), Limit::AtMost(max)) | (Limit::AtMost(max), Limit::AtLeast(min)) if min <= max => {
            (min, function.add_constant(Const::Int(max.checked_sub(min)?.checked_add(1)?)))
        }
        _ => return None,
    };
    function[middle]
        .instructions
        .clone()
        .into_iter()
        .for_each(|test| function[test].known = Type::Integer(Range::TRUTH));
    let mut builder = Builder { function, block: middle };
    let distance = builder.with_constant(Operator::Add, first.number, -i64::from(start));
    let condition = builder.test(Predicate::Below, distance, count);
    let chance = first.chance_to_pass.zip(second.chance_to_pass).map(|(first, second)| first.and(second));
    function[middle].exit = Exit::Branch { condition, targets: [second.passed, second.failed], chance };
    function[block].exit = Exit::Jump(middle, Vec::new());
    Some(())
}
