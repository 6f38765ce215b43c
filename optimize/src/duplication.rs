//! Copies blocks, and then mends the SSA form where a value has come to have several definitions.
//!
//! A use outside the copied blocks needs whichever definition ran last. That is looked for backwards from the use, and
//! each merge on the way that several of them may reach gets a parameter, as in the construction of Braun and others.

use std::collections::VecDeque;

use jaot_ir::{Block, BlockData, Dominators, Exit, Function, Order, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Mending takes time by the number of values times the blocks that they live through, so larger functions are left.
pub const MAX_FUNCTION_SIZE: usize = 20_000;

#[derive(Default)]
pub struct Duplicator {
    /// For each value that has been copied, itself and its copies, with their blocks.
    definitions: FxHashMap<Value, SmallVec<[(Block, Value); 2]>>,
    /// The blocks that were put on branches out of the originals, and their targets.
    edges: FxHashMap<Block, Block>,
}

/// The copy of each block.
pub type Copies = FxHashMap<Block, Block>;

impl Duplicator {
    /// Copies blocks that are given in reverse postorder. The copies lead to each other as the originals do, and otherwise to
    /// the same blocks. Nothing leads to them yet, and only the first may be made the target of anything else.
    pub fn copy(&mut self, function: &mut Function, blocks: &[Block]) -> Copies {
        let copies: Copies = blocks.iter().map(|&block| (block, function.add_block())).collect();
        let mut values = FxHashMap::default();
        for &block in blocks {
            let BlockData { mut parameters, mut instructions, mut exit } = function[block].clone();
            for value in parameters.iter_mut().chain(&mut instructions) {
                let (original, mut instruction) = (*value, function[*value].clone());
                rename(&values, &mut instruction.arguments);
                *value = Value::from_index(function.values.len());
                function.values.push(instruction);
                values.insert(original, *value);
                let definitions =
                    self.definitions.entry(original).or_insert_with(|| smallvec::smallvec![(block, original)]);
                definitions.push((copies[&block], *value));
            }
            rename(&values, exit.operands_mut());
            let is_jump = matches!(exit, Exit::Jump(..));
            for (side, target) in exit.successors_mut().iter_mut().enumerate() {
                *target = match copies.get(target) {
                    Some(&copy) => copy,
                    None if is_jump => *target,
                    None if let Some(&beyond) = self.edges.get(target) => add_edge(function, beyond),
                    None => {
                        let edge = add_edge(function, *target);
                        function[block].exit.successors_mut()[side] = edge;
                        self.edges.insert(edge, *target);
                        add_edge(function, *target)
                    }
                };
            }
            function[copies[&block]] = BlockData { parameters, instructions, exit };
        }
        copies
    }

    /// To be called once all the copies are in their places. Returns whether there are any.
    pub fn mend(self, function: &mut Function) -> bool {
        if self.definitions.is_empty() {
            return false;
        }
        let order = Order::new(function);
        let dominators = Dominators::new(&order);
        let at_exit = self.definitions.iter().flat_map(|(&value, all)| all.iter().map(move |it| ((value, it.0), it.1)));
        let mut mender = Mender {
            order: &order,
            dominators: &dominators,
            duplicator: &self,
            at_exit: at_exit.collect(),
            unfed: VecDeque::new(),
        };
        for &block in &order.blocks {
            for position in 0..function[block].instructions.len() {
                let user = function[block].instructions[position];
                for index in 0..function[user].arguments.len() {
                    function[user].arguments[index] = mender.current(function, function[user].arguments[index], block);
                }
            }
            for index in 0..function[block].exit.operands().len() {
                let current = mender.current(function, function[block].exit.operands()[index], block);
                function[block].exit.operands_mut()[index] = current;
            }
        }
        mender.feed_parameters(function);
        true
    }
}

fn rename(values: &FxHashMap<Value, Value>, operands: &mut [Value]) {
    operands.iter_mut().for_each(|operand| *operand = *values.get(operand).unwrap_or(operand));
}

/// A block that only jumps to the target, which keeps an edge from being critical.
pub fn add_edge(function: &mut Function, target: Block) -> Block {
    let edge = function.add_block();
    function[edge].exit = Exit::Jump(target, Vec::new());
    edge
}

struct Mender<'a> {
    order: &'a Order,
    dominators: &'a Dominators,
    duplicator: &'a Duplicator,
    /// What stands for a copied value at the end of a block.
    at_exit: FxHashMap<(Value, Block), Value>,
    /// The new parameters that the jumps do not pass yet, in the order in which they were added.
    unfed: VecDeque<(Value, Block)>,
}

impl Mender<'_> {
    /// What stands for a value where a block uses it. A block that defines it does so before any use.
    fn current(&mut self, function: &mut Function, value: Value, mut block: Block) -> Value {
        let Some(definitions) = self.duplicator.definitions.get(&value) else { return value };
        let mut passed = SmallVec::<[Block; 8]>::new();
        let found = loop {
            if let Some(&found) = self.at_exit.get(&(value, block)) {
                break found;
            }
            passed.push(block);
            assert_ne!(block, Function::ENTRY, "every way to a use of {value} passes a definition");
            // The way from a block's parent to the block leads only through what the parent dominates.
            let parent = self.dominators.parent(block);
            let is_on_way = |&(home, _): &(Block, Value)| {
                home != parent && self.order.is_reachable(home) && self.dominators.dominates(parent, home)
            };
            if self.order.predecessors(block).len() > 1 && definitions.iter().any(is_on_way) {
                let parameter = function.add_parameter(block, function.kind(value));
                function[parameter].known = function[value].known;
                self.unfed.push_back((value, block));
                break parameter;
            }
            block = parent;
        };
        self.at_exit.extend(passed.into_iter().map(|block| ((value, block), found)));
        found
    }

    fn feed_parameters(&mut self, function: &mut Function) {
        while let Some((value, block)) = self.unfed.pop_front() {
            for &from in self.order.predecessors(block) {
                let passed = self.current(function, value, from);
                function[from].exit.jump_arguments().push(passed);
            }
        }
    }
}
