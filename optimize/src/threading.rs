//! Jump threading. Inlining leaves many a block whose one parameter is only tested, or only passed on.
//!
//! A jump that brings a constant to such a test goes straight to the outcome. A jump to a block that passes its
//! parameter on goes straight there, which is what brings the constants to the tests.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::fold::{Folded, fold};
use jaot_ir::{Arguments, Block, Dominators, Exit, Function, Op, Order, Value};

/// Enough to narrow a value and to test it.
const MAX_INSTRUCTIONS: usize = 2;

/// Returns whether it changed anything.
pub fn thread_jumps(function: &mut Function) -> bool {
    let order = Order::new(function);
    let is_header = |block: Block| order.is_header(block);
    let is_light = |&value: &Value| matches!(function[value].op, Op::Convert(_) | Op::Test(_));
    let is_junction = |&block: &Block| {
        let data = &function[block];
        let goes_on = match data.exit {
            Exit::Jump(next, ref arguments) => arguments.len() == 1 && !is_header(next),
            ref exit => matches!(exit, Exit::Branch { .. }),
        };
        let is_small = data.instructions.len() <= MAX_INSTRUCTIONS && data.instructions.iter().all(is_light);
        data.parameters.len() == 1 && goes_on && is_small && !is_header(block)
    };
    let junctions: Vec<Block> = order.blocks[1..].iter().copied().filter(is_junction).collect();
    if junctions.is_empty() {
        return false;
    }
    let (dominators, users) = (Dominators::new(&order), outside_users(function, &order, &junctions));
    let mut gained = FxHashMap::<Block, Vec<Block>>::default();
    let mut changed = false;
    for junction in junctions {
        let users = &users[&junction];
        let mut sources = [order.predecessors(junction), &gained.remove(&junction).unwrap_or_default()].concat();
        sources.retain(|&source| !matches!(function[source].exit, Exit::Unreachable));
        match function[junction].exit.clone() {
            Exit::Jump(next, arguments) if users.is_empty() => {
                for &source in &sources {
                    let passed = replay(function, junction, source, arguments[0]);
                    function[source].exit = Exit::Jump(next, vec![passed]);
                }
                function[junction].exit = Exit::Unreachable;
                gained.entry(next).or_default().extend(sources);
                changed = true;
            }
            Exit::Branch { condition, targets, .. } => {
                for source in sources {
                    let Some(side) = outcome(function, junction, source, condition) else { continue };
                    // The junction's values do not exist on the short cut.
                    if users.iter().all(|&user| dominators.dominates(targets[1 - side], user)) {
                        split_edge(function, junction, side, targets[side]);
                        function[source].exit = Exit::Jump(targets[side], Vec::new());
                        changed = true;
                    }
                }
            }
            _ => {}
        }
    }
    changed
}

/// For each junction, the other blocks that use its values.
fn outside_users(function: &Function, order: &Order, junctions: &[Block]) -> FxHashMap<Block, SmallVec<[Block; 4]>> {
    let mut users: FxHashMap<_, _> = junctions.iter().map(|&junction| (junction, SmallVec::new())).collect();
    let mut homes = vec![None; function.values.len()];
    for &junction in junctions {
        let values = function[junction].parameters.iter().chain(&function[junction].instructions);
        values.for_each(|value| homes[value.index()] = Some(junction));
    }
    for &block in &order.blocks {
        let arguments = function[block].instructions.iter().flat_map(|&value| &function[value].arguments);
        let used = arguments.chain(function[block].exit.operands()).filter_map(|value| homes[value.index()]);
        used.filter(|&home| home != block).for_each(|home| users.entry(home).or_default().push(block));
    }
    users
}

/// Which of the junction's targets a jump from `source` is bound to reach.
fn outcome(function: &mut Function, junction: Block, source: Block, condition: Value) -> Option<usize> {
    let length = function[source].instructions.len();
    let condition = replay(function, junction, source, condition);
    function[source].instructions.truncate(length);
    function.int_constant(condition).map(|int| usize::from(int == 0))
}

/// Repeats the junction's instructions at the end of `source`, and gives what `wanted` is there.
fn replay(function: &mut Function, junction: Block, source: Block, wanted: Value) -> Value {
    let argument = function[source].exit.operands()[0];
    let mut copies: SmallVec<[_; 4]> = smallvec::smallvec![(function[junction].parameters[0], argument)];
    let copy_of = |copies: &[(Value, Value)], value| copies.iter().find(|it| it.0 == value).map_or(value, |it| it.1);
    for value in function[junction].instructions.clone() {
        let (op, kind) = (function[value].op, function[value].kind);
        let arguments: Arguments = function[value].arguments.iter().map(|&it| copy_of(&copies, it)).collect();
        let copy = match fold(function, op, &arguments) {
            Some(Folded::Const(constant)) => function.add_constant(constant),
            Some(Folded::Value(same)) => same,
            None => {
                let copy = function.add_value(op, &arguments, kind);
                function[source].instructions.push(copy);
                copy
            }
        };
        copies.push((value, copy));
    }
    copy_of(&copies, wanted)
}

/// The target is about to have a second predecessor, which a branch's target must not.
fn split_edge(function: &mut Function, junction: Block, side: usize, target: Block) {
    if function[junction].exit.successors()[side] == target {
        let edge = function.add_block();
        function[edge].exit = Exit::Jump(target, Vec::new());
        if let Exit::Branch { targets, .. } = &mut function[junction].exit {
            targets[side] = edge;
        }
    }
}
