//! Jump threading. Inlining leaves many a merge that is followed by a test of which way was taken: a callee returns null or
//! an object, and its caller compares the result with null.
//!
//! A *junction* is a merge, and the few blocks after it, that do next to nothing before they branch. A jump that is known
//! to decide the branch gets a copy of the junction, which leads straight to the outcome. Loops keep their headers, so
//! that they keep their shape.

use jaot_classfile::Operator;
use jaot_ir::{Arguments, Block, Classes, Dominators, Exit, Function, Op, Order, Value};
use smallvec::SmallVec;

use crate::duplication::{self, Duplicator};
use crate::knowledge::Knowledge;

/// Enough to narrow a value and to test it, after it has been returned through a few methods.
const MAX_INSTRUCTIONS: usize = 3;
const MAX_BLOCKS: usize = 4;

type Junction = SmallVec<[Block; MAX_BLOCKS]>;

/// Returns whether it changed anything.
pub fn thread_jumps(function: &mut Function, classes: &dyn Classes) -> bool {
    let order = Order::new(function);
    let is_merge = |&block: &Block| order.predecessors(block).len() > 1;
    let mut merges = order.blocks.iter().copied().filter(is_merge);
    if function.values.len() > duplication::MAX_FUNCTION_SIZE
        || !merges.any(|it| junction_at(function, &order, it).is_some())
    {
        return false;
    }
    let dominators = Dominators::new(&order);
    let mut knowledge = Knowledge::new(function, classes, &order, &dominators);
    let mut short_cuts = Vec::new();
    for &block in &dominators.preorder {
        knowledge.enter(function, block);
        knowledge.visit_all(function, block);
        if let Exit::Jump(merge, _) = function[block].exit
            && is_merge(&merge)
            && let Some(junction) = junction_at(function, &order, merge)
            && let Some(holds) = knowledge.tentatively(|knowledge| outcome(function, knowledge, block, &junction))
        {
            short_cuts.push((block, junction, holds));
        }
        knowledge.leave(function, block);
    }

    // A jump that takes a short cut may be part of another's junction, so all the copies are made first.
    let mut duplicator = Duplicator::default();
    let copies = short_cuts.iter().map(|(source, junction, holds)| {
        let copies = duplicator.copy(function, junction);
        let last = copies[&junction[junction.len() - 1]];
        function[last].exit = Exit::Jump(function[last].exit.successors()[usize::from(!holds)], Vec::new());
        (*source, copies[&junction[0]])
    });
    for (source, copy) in Vec::from_iter(copies) {
        function[source].exit.successors_mut()[0] = copy;
    }
    duplicator.mend(function)
}

fn junction_at(function: &Function, order: &Order, merge: Block) -> Option<Junction> {
    let is_light = |&value: &Value| {
        matches!(
            function[value].op,
            Op::Convert(_) | Op::Arithmetic(Operator::And) | Op::Test(_) | Op::InstanceOf { .. }
        )
    };
    let (mut junction, mut block, mut size) = (Junction::new(), merge, 0);
    loop {
        let data = &function[block];
        size += data.instructions.len();
        if size > MAX_INSTRUCTIONS || !data.instructions.iter().all(is_light) || order.is_header(block) {
            return None;
        }
        junction.push(block);
        match data.exit {
            Exit::Jump(next, _) if junction.len() < MAX_BLOCKS => block = next,
            // Without a parameter it is rarely decided, and only hot code is worth the search.
            Exit::Branch { .. } if function.is_hot || !data.parameters.is_empty() => return Some(junction),
            _ => return None,
        }
    }
}

/// Whether the junction's condition holds for the jump from `source`, if that is certain.
fn outcome(function: &Function, knowledge: &mut Knowledge, source: Block, junction: &[Block]) -> Option<bool> {
    let mut passed = SmallVec::<[(Value, Value); 4]>::new();
    let resolve = |passed: &[(Value, Value)], value| passed.iter().find(|it| it.0 == value).map_or(value, |it| it.1);
    let mut from = source;
    for &block in junction {
        let arguments: Arguments = function[from].exit.operands().iter().map(|&it| resolve(&passed, it)).collect();
        passed.extend(function[block].parameters.iter().copied().zip(arguments));
        for &value in &function[block].instructions {
            let arguments: Arguments = function[value].arguments.iter().map(|&it| resolve(&passed, it)).collect();
            knowledge.suppose(value, knowledge.infer(function, value, &arguments));
        }
        from = block;
    }
    knowledge.truth(function, resolve(&passed, function[from].exit.operands()[0]))
}
