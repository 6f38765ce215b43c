//! Finds a loop's *counter*: an `int` that moves by a constant step in each round, until some test ends the loop.

use jaot_classfile::{Kind, Operator};

use jaot_ir::{Block, Dominators, Exit, Function, Loop, Op, Predicate, Value};

/// A counter's tests may be this far ahead of it or behind it.
const MAX_OFFSET: u32 = 1 << 10;

pub struct Counter {
    /// A parameter of the loop's header, and its position among those.
    pub value: Value,
    pub position: usize,
    pub step: i32,
    /// What it starts with, if the loop has one way in.
    pub first: Option<Value>,
    pub exit: Option<ExitTest>,
    /// Whether some test is certain to end the loop, at the latest just after the counter has wrapped around.
    pub is_bounded: bool,
    /// Whether it is certain that the counter only ever moves away from its first value.
    pub never_wraps: bool,
}

/// A branch that every round comes to, and that leaves the loop once the counter is past a limit.
#[derive(Clone, Copy)]
pub struct ExitTest {
    pub block: Block,
    /// Which of its targets is in the loop.
    pub staying_side: usize,
    /// A `Less`, of which the operand at `counted_side` is the counter plus `offset`, and the other the limit.
    pub condition: Value,
    pub counted_side: usize,
    pub offset: i32,
    pub limit: Value,
    /// Whether the limit itself is past the last round.
    pub is_strict: bool,
}

impl Counter {
    pub fn of(function: &Function, found: &Loop, dominators: &Dominators) -> Option<Self> {
        let (blocks, entries) = (Vec::from_iter(found.every_round(dominators)), &found.entries);
        let counters = function[found.header].parameters.iter().enumerate().filter_map(|(position, &value)| {
            let passed_by = |from: Block| function[from].exit.operands()[position];
            let mut steps = found.latches.iter().map(|&it| offset_from(function, passed_by(it), value));
            let step = steps.next()?.filter(|&step| step != 0 && steps.all(|it| it == Some(step)))?;
            let first = (entries.len() == 1).then(|| passed_by(entries[0]));
            let counter = Self { value, position, step, first, exit: None, is_bounded: false, never_wraps: false };

            let exits: Vec<_> = blocks.iter().filter_map(|&block| counter.exit_at(function, found, block)).collect();
            let limits =
                exits.iter().filter(|exit| counter.must_reach(function, exit)).map(|it| Stop::Limit(it.offset));
            let indices = blocks.iter().flat_map(|&block| counter.indices_in(function, found, block)).map(Stop::Index);
            let stops: Vec<_> = limits.chain(indices).collect();
            let never_wraps = stops.iter().any(|&stop| match stop {
                Stop::Limit(offset) => offset == 0,
                // No array has more than `i32::MAX - 2` elements.
                Stop::Index(offset) => offset == 0 && step <= 3,
            });
            let (exit, is_bounded) = (exits.first().copied(), !stops.is_empty());
            (is_bounded || exit.is_some()).then_some(Self { exit, is_bounded, never_wraps, ..counter })
        });
        counters.min_by_key(|counter| (!counter.is_bounded, counter.exit.is_none()))
    }

    fn exit_at(&self, function: &Function, found: &Loop, block: Block) -> Option<ExitTest> {
        let (condition, holds) = condition_to_stay(function, found, block)?;
        let operands = &Some(&function[condition]).filter(|test| test.op == Op::Test(Predicate::Less))?.arguments;
        let counted_side = usize::from((self.step > 0) != holds);
        let limit = Some(operands[1 - counted_side]).filter(|&it| offset_from(function, it, self.value).is_none())?;
        let (offset, staying_side) = (self.offset_of(function, operands[counted_side])?, usize::from(!holds));
        Some(ExitTest { block, staying_side, condition, counted_side, offset, limit, is_strict: holds })
    }

    /// Whether the counter cannot step over the limit by wrapping around.
    fn must_reach(&self, function: &Function, exit: &ExitTest) -> bool {
        let (end, stride) = (if self.step > 0 { i32::MAX } else { i32::MIN }, self.step.unsigned_abs());
        exit.is_strict && stride == 1 || function.int_constant(exit.limit).is_some_and(|it| it.abs_diff(end) >= stride)
    }

    /// The offsets at which a block needs the counter to be within an array's bounds, for the loop to go on.
    fn indices_in(&self, function: &Function, found: &Loop, block: Block) -> Vec<i32> {
        if matches!(function[block].exit, Exit::Catch([_, unwind]) if found.contains(unwind)) {
            return Vec::new();
        }
        let checks = function[block].instructions.iter().filter_map(|&value| match function[value].op {
            Op::Check { expected, .. } => Some((function[value].arguments[0], expected)),
            _ => None,
        });
        let required = checks.chain(condition_to_stay(function, found, block)).filter(|&(_, holds)| holds);
        let tests = required.map(|(condition, _)| &function[condition]);
        let bounds =
            tests.filter(|it| it.op == Op::Test(Predicate::Below) && function[it.arguments[1]].op == Op::Length);
        bounds.filter_map(|test| self.offset_of(function, test.arguments[0])).collect()
    }

    fn offset_of(&self, function: &Function, value: Value) -> Option<i32> {
        offset_from(function, value, self.value).filter(|offset| offset.unsigned_abs() <= MAX_OFFSET)
    }
}

/// A test that ends a loop, with how far from the counter the number is that it looks at.
#[derive(Clone, Copy)]
enum Stop {
    Limit(i32),
    Index(i32),
}

/// If the block's branch may leave the loop: its condition, and the outcome that does not.
fn condition_to_stay(function: &Function, found: &Loop, block: Block) -> Option<(Value, bool)> {
    let Exit::Branch { condition, targets, .. } = function[block].exit else { return None };
    let [if_true, if_false] = targets.map(|target| found.contains(target));
    (if_true != if_false).then_some((condition, if_true))
}

/// The constant by which an `int` differs from `base`.
pub fn offset_from(function: &Function, value: Value, base: Value) -> Option<i32> {
    if value == base {
        return (function.kind(base) == Kind::Int).then_some(0);
    }
    let instruction = &function[value];
    let Op::Arithmetic(operator @ (Operator::Add | Operator::Sub)) = instruction.op else { return None };
    let amount = function.int_constant(instruction.arguments[1])?;
    let amount = if operator == Operator::Add { amount } else { amount.checked_neg()? };
    offset_from(function, instruction.arguments[0], base)?.checked_add(amount)
}
