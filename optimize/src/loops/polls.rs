//! Every loop starts with a poll, so that no thread can hold up a collection.
//!
//! A poll also stops LLVM from vectorising a loop and from hoisting its loads. So an innermost loop that counts its
//! way through an array is *strip-mined*: it runs for a *strip* of some thousand rounds without a poll, inside a new loop
//! that polls between the strips. That is sound for any counter and any limit, since the loop's own test is still
//! what ends it.

use jaot_classfile::{Kind, Operator};

use super::counting::{Counter, ExitTest};
use super::{add_entry, ops, size};
use crate::builder::Builder;
use jaot_ir::{Block, Builtin, Chance, Const, Dominators, Exit, Function, Location, Loop, Op, Order, Predicate, Value};

/// How many instructions may run between two polls. At worst, when each misses the cache, that is some milliseconds.
const STRIP_SIZE: usize = 1 << 18;

/// Constant branches may have left no way round.
pub fn remove_if_straight(function: &mut Function) {
    let order = Order::new(function);
    if !order.has_loops() {
        order.blocks.into_iter().for_each(|block| _ = take_polls(function, block));
    }
}

pub fn strip_mine(function: &mut Function) {
    let order = Order::new(function);
    if !order.has_loops() {
        return;
    }
    let dominators = Dominators::new(&order);
    let loops = Loop::all(&order, &dominators).into_iter();
    let suitable = loops.filter(|found| found.is_innermost && is_worthwhile(function, found));
    // Each makes one more loop.
    let room = Function::MAX_LOOPS.saturating_sub(order.headers().count());
    let plans: Vec<_> = suitable.filter_map(|it| Plan::new(function, &order, &dominators, it)).take(room).collect();
    plans.into_iter().for_each(|plan| plan.carry_out(function));
}

/// Gives one of the polls that the block had.
pub(super) fn take_polls(function: &mut Function, block: Block) -> Option<Value> {
    let Function { blocks, values, .. } = function;
    blocks[block.index()].instructions.extract_if(.., |value| values[value.index()].op == Op::Poll).last()
}

fn is_worthwhile(function: &Function, candidate: &Loop) -> bool {
    let all = || candidate.blocks.iter().flat_map(|&block| ops(function, block));
    let is_element =
        |op| matches!(op, Op::Load(it) | Op::Store(it) if matches!(it.location, Location::Element(_) | Location::Raw));
    ops(function, candidate.header).any(|op| op == Op::Poll)
        && all().any(is_element)
        && !all().any(|op| matches!(op, Op::Leaf(_) | Op::Pure(_) | Op::Move))
}

struct Plan {
    found: Loop,
    counter: Counter,
    /// How far the counter moves in a strip.
    span: i32,
    cut: Cut,
}

/// Where a strip ends.
enum Cut {
    /// The loop is shorter than a strip.
    Nowhere,
    /// At the loop's own test, whose limit becomes the nearer of that and the strip's. This costs a round nothing.
    Limit {
        test: ExitTest,
        /// Where the test ends a round, the latch that follows. Otherwise a round does nothing before the test, and
        /// so can start again.
        latch: Option<Block>,
    },
    /// At a test of its own, in the header.
    Start,
}

impl Plan {
    fn new(function: &Function, order: &Order, dominators: &Dominators, found: Loop) -> Option<Self> {
        let counter = Counter::of(function, &found, dominators)?;
        let rounds = (STRIP_SIZE / size(function, &found).next_power_of_two()).max(1);
        let span = counter.step.checked_mul(rounds as i32).filter(|span| span.unsigned_abs() < 1 << 30)?;
        let mut plan = Self { found, counter, span, cut: Cut::Start };
        // A counter that may step over its limit could step over a strip's too.
        let test = plan.counter.exit.filter(|_| plan.counter.is_bounded);
        plan.cut = test.and_then(|test| plan.cut_at(function, order, test)).unwrap_or(Cut::Start);
        Some(plan)
    }

    fn cut_at(&self, function: &Function, order: &Order, test: ExitTest) -> Option<Cut> {
        let (block, first) = (test.block, self.counter.first.and_then(|first| function.int_constant(first)));
        if let Some((first, limit)) = first.zip(function.int_constant(test.limit))
            && first.checked_add(test.offset)?.abs_diff(limit) <= self.span.unsigned_abs()
        {
            return Some(Cut::Nowhere);
        }
        // Going round again repeats these blocks, the whole of a round up to the test.
        let mut before = self.found.blocks.iter().filter(|&&it| order.position(it) <= order.position(block));
        let is_repeatable = |op: Op| op.is_removable() || matches!(op, Op::Check { .. } | Op::Poll);
        if before.all(|&it| ops(function, it).all(is_repeatable)) {
            return Some(Cut::Limit { test, latch: None });
        }
        let onward = function[block].exit.successors()[test.staying_side];
        let is_bare_latch = function[onward].instructions.is_empty() && self.found.latches.contains(&onward);
        is_bare_latch.then_some(Cut::Limit { test, latch: Some(onward) })
    }

    fn carry_out(self, function: &mut Function) {
        let poll = take_polls(function, self.found.header).expect("it was worthwhile");
        self.poll_before_calls(function);
        match self.cut {
            Cut::Nowhere => {}
            Cut::Limit { test, latch } => self.cut_at_limit(function, poll, test, latch),
            Cut::Start => self.cut_at_start(function, poll),
        }
    }

    /// A method that calls no other has no poll either, and may itself run for a whole strip.
    fn poll_before_calls(&self, function: &mut Function) {
        for &block in &self.found.blocks {
            let first_call = ops(function, block).position(|op| matches!(op, Op::Call(_)));
            if let Some(position) = first_call {
                let poll = function.add_value(Op::Poll, &[], None);
                function[poll].frame = function[function[block].instructions[position]].frame;
                function[block].instructions.insert(position, poll);
            }
        }
    }

    /// Puts the loop over strips around this one. Gives its header, and the counter at the start of a strip.
    fn surround(&self, function: &mut Function) -> (Block, Value) {
        let outer = add_entry(function, self.found.header);
        let mut passed = function[outer].parameters.clone();
        for &entry in &self.found.entries {
            function[entry].exit = Exit::Jump(outer, function[entry].exit.operands().to_vec());
        }
        let start = &mut passed[self.counter.position];
        // This changes no value, but tells LLVM what it knew of the counter's range before.
        if let Some(first) = self.counter.first.filter(|_| self.counter.never_wraps) {
            *start = append(function, outer, self.farther(), [*start, first]);
        }
        let start = *start;
        function[outer].exit = Exit::Jump(self.found.header, passed);
        (outer, start)
    }

    /// Which of two numbers the counter reaches first, and which last.
    fn nearer(&self) -> Op {
        Op::Builtin(if self.span > 0 { Builtin::Minimum } else { Builtin::Maximum })
    }

    fn farther(&self) -> Op {
        Op::Builtin(if self.span > 0 { Builtin::Maximum } else { Builtin::Minimum })
    }

    fn cut_at_limit(&self, function: &mut Function, poll: Value, test: ExitTest, latch: Option<Block>) {
        let (block, (outer, start)) = (test.block, self.surround(function));
        let start = add(function, outer, start, test.offset);
        // The strip's limit stops short of wrapping around.
        let last_start = function.add_constant(Const::Int(if self.span > 0 { i32::MAX } else { i32::MIN } - self.span));
        let start = append(function, outer, self.nearer(), [start, last_start]);
        let stop = add(function, outer, start, self.span);

        let mut operands = [function[test.condition].arguments[test.counted_side]; 2];
        operands[1 - test.counted_side] = append(function, block, self.nearer(), [test.limit, stop]);
        let in_strip = append(function, block, Op::Test(Predicate::Less), operands);
        let again = match latch {
            Some(latch) => function[latch].exit.operands().to_vec(),
            None => function[self.found.header].parameters.clone(),
        };
        let (strip_end, resume) = (function.add_block(), resumption(function, poll, outer, again));
        let Exit::Branch { condition, targets, .. } = &mut function[block].exit else { unreachable!("it is the exit") };
        let mut after = *targets;
        (*condition, targets[1 - test.staying_side], after[test.staying_side]) = (in_strip, strip_end, resume);
        let chance = Some(Chance::of(if test.staying_side == 0 { 0.0 } else { 1.0 }));
        function[strip_end].exit = Exit::Branch { condition: test.condition, targets: after, chance };
    }

    fn cut_at_start(&self, function: &mut Function, poll: Value) {
        let (header, (outer, start)) = (self.found.header, self.surround(function));
        let (stop, round) = (add(function, outer, start, self.span), function.add_block());
        function[round].instructions = std::mem::take(&mut function[header].instructions);
        function[round].exit = std::mem::take(&mut function[header].exit);
        let condition = append(function, header, Op::Test(Predicate::Equal), [self.counter.value, stop]);
        let resume = resumption(function, poll, outer, function[header].parameters.clone());
        function[header].exit = Exit::Branch { condition, targets: [resume, round], chance: Some(Chance::of(0.0)) };
    }
}

/// A block that polls, and starts the next strip.
fn resumption(function: &mut Function, poll: Value, outer: Block, arguments: Vec<Value>) -> Block {
    let block = function.add_block();
    function[block].instructions.push(poll);
    function[block].exit = Exit::Jump(outer, arguments);
    block
}

fn append(function: &mut Function, block: Block, op: Op, arguments: [Value; 2]) -> Value {
    Builder { function, block }.append(op, &arguments, Kind::Int)
}

fn add(function: &mut Function, block: Block, value: Value, amount: i32) -> Value {
    Builder { function, block }.with_constant(Operator::Add, value, amount.into())
}
