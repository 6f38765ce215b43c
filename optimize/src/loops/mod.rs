//! The passes that work on loops, and what they all want to know of them.

mod counting;
pub mod hoisting;
pub mod peeling;
pub mod polls;
pub mod unswitching;
pub mod versioning;

use jaot_ir::{Block, Dominators, Exit, Frequencies, Function, Loop, Op, Order, Value};

use crate::duplication;

/// A loop is copied only if it runs this many rounds each time, and this many in an average call.
const MIN_ROUNDS: f32 = 2.5;
const MIN_ROUNDS_IN_CALL: f32 = 0.5;

struct Survey {
    dominators: Dominators,
    frequencies: Frequencies,
    /// The block of each value but the constants.
    homes: Vec<Option<Block>>,
}

impl Survey {
    /// Also gives the loops that are worth any work, each before those inside it. They have one entry, and do not call
    /// in every round: no register survives a call, and no knowledge of memory.
    fn new(function: &Function) -> Option<(Self, Vec<Loop>)> {
        let order = Some(Order::new(function)).filter(Order::has_loops)?;
        let dominators = Dominators::new(&order);
        let mut loops = Loop::all(&order, &dominators);
        let frequencies = Frequencies::new(function, &order, &loops);
        let calls = |block| ops(function, block).any(|op| matches!(op, Op::Call(_)));
        loops.retain(|found| found.entries.len() == 1 && !found.every_round(&dominators).any(calls));
        Some((Self { dominators, frequencies, homes: function.homes() }, loops))
    }

    fn is_outside(&self, value: Value, found: &Loop) -> bool {
        self.homes.get(value.index()).copied().flatten().is_none_or(|home| !found.contains(home))
    }

    fn is_worth_copying(&self, function: &Function, found: &Loop, max_size: usize) -> bool {
        let (rounds, entries) = (self.frequencies[found.header], self.frequencies[found.entries[0]]);
        found.is_innermost
            && rounds >= MIN_ROUNDS_IN_CALL.max(MIN_ROUNDS * entries)
            && size(function, found) <= max_size
            && function.values.len() <= duplication::MAX_FUNCTION_SIZE
    }
}

fn size(function: &Function, found: &Loop) -> usize {
    found.blocks.iter().map(|&block| function[block].instructions.len()).sum()
}

fn ops(function: &Function, block: Block) -> impl Iterator<Item = Op> {
    function[block].instructions.iter().map(|&value| function[value].op)
}

/// A new block that takes the same parameters as a loop's header, and jumps there with them.
fn add_entry(function: &mut Function, header: Block) -> Block {
    let (entry, parameters) = (function.add_block(), function[header].parameters.clone());
    let passed = parameters.into_iter().map(|it| function.add_parameter(entry, function.kind(it))).collect();
    function[entry].exit = Exit::Jump(header, passed);
    entry
}
