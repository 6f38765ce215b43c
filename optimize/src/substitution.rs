//! Replacing values by others, and taking instructions out.

use jaot_ir::{Block, Exit, Function, Value};

/// Replacements that are collected during a pass and applied to every use at its end.
#[derive(Default)]
pub struct Substitution {
    replacements: Vec<Option<Value>>,
}

impl Substitution {
    pub fn replace(&mut self, old: Value, new: Value) {
        if self.replacements.len() <= old.index() {
            self.replacements.resize(old.index() + 1, None);
        }
        self.replacements[old.index()] = Some(new);
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(&Some(replacement)) = self.replacements.get(value.index()) {
            value = replacement;
        }
        value
    }

    pub fn rewrite(&self, operands: &mut [Value]) {
        for operand in operands {
            *operand = self.resolve(*operand);
        }
    }

    pub fn apply(&self, function: &mut Function) {
        if self.replacements.is_empty() {
            return;
        }
        for block in &mut function.blocks {
            for value in &block.instructions {
                self.rewrite(&mut function.values[value.index()].arguments);
            }
            self.rewrite(block.exit.operands_mut());
        }
    }
}

/// Keeps the instructions of a block that `keep` accepts. If the one that its exit catches goes, so does the catch.
pub fn retain_instructions(function: &mut Function, block: Block, mut keep: impl FnMut(&mut Function, Value) -> bool) {
    let mut instructions = std::mem::take(&mut function[block].instructions);
    let last = instructions.last().copied();
    instructions.retain(|&value| keep(function, value));
    if let Exit::Catch([normal, _]) = function[block].exit
        && instructions.last().copied() != last
    {
        function[block].exit = Exit::Jump(normal, Vec::new());
    }
    function[block].instructions = instructions;
}

/// Keeps the parameters of a block that `keep` accepts, and the arguments that go with them.
pub fn retain_parameters(function: &mut Function, block: Block, predecessors: &[Block], keep: impl Fn(Value) -> bool) {
    let kept: Vec<bool> = function[block].parameters.iter().map(|&parameter| keep(parameter)).collect();
    if !kept.contains(&false) {
        return;
    }
    function[block].parameters.retain(|&parameter| keep(parameter));
    for &predecessor in predecessors {
        if let Exit::Jump(_, arguments) = &mut function[predecessor].exit {
            let mut kept = kept.iter();
            arguments.retain(|_| kept.next() == Some(&true));
        }
    }
}
