//! Removes instructions and parameters that nothing with an effect depends on.

use super::substitution::{retain_instructions, retain_parameters};
use jaot_ir::{Block, Exit, Function, Order, Value};

pub fn eliminate(function: &mut Function) {
    let order = Order::new(function);
    let live = mark(function, &order);
    for &block in &order.blocks {
        retain_instructions(function, block, |_, value| live[value.index()]);
        if block != Function::ENTRY {
            retain_parameters(function, block, order.predecessors(block), |parameter| live[parameter.index()]);
        }
    }
}

fn mark(function: &Function, order: &Order) -> Vec<bool> {
    let mut parameters: Vec<Option<(Block, usize)>> = vec![None; function.values.len()];
    let mut pending: Vec<Value> = Vec::new();
    for &block in &order.blocks {
        let data = &function[block];
        for (position, parameter) in data.parameters.iter().enumerate() {
            parameters[parameter.index()] = Some((block, position));
        }
        pending.extend(data.instructions.iter().filter(|&&value| !function[value].op.is_removable()));
        if !matches!(data.exit, Exit::Jump(..)) {
            pending.extend(data.exit.operands());
        }
    }
    let mut live = vec![false; function.values.len()];
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut live[value.index()], true) {
            continue;
        }
        pending.extend(&function[value].arguments);
        if let Some((block, position)) = parameters[value.index()] {
            pending.extend(order.predecessors(block).iter().map(|&from| function[from].exit.operands()[position]));
        }
    }
    live
}
