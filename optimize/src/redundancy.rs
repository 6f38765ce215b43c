//! Removes what is already known: values that have been computed or loaded, and tests whose outcome is certain.
//!
//! One walk down the dominator tree [simplifies](crate::algebra) each instruction by the [knowledge](crate::knowledge)
//! there, numbers the pure values, and follows what [memory](crate::memory) holds. It also records each value's type.

use std::cell::OnceCell;

use jaot_classfile::Kind;
use jaot_ir::{Arguments, Block, Classes, Const, Dominators, Exit, Function, Loop, Op, Order, Value};
use rustc_hash::FxHashMap;

use crate::algebra::{self, Rewrite};
use crate::fold::{Folded, fold};
use crate::knowledge::Knowledge;
use crate::memory::{Memory, Recalled, Writes};
use crate::substitution::{Substitution, retain_instructions};

pub fn eliminate(function: &mut Function, classes: &dyn Classes) {
    let order = Order::new(function);
    let dominators = Dominators::new(&order);
    let mut pass = Pass {
        order: &order,
        dominators: &dominators,
        loops: OnceCell::new(),
        knowledge: Knowledge::new(function, classes, &order, &dominators),
        substitution: Substitution::default(),
        constants: FxHashMap::default(),
        numbered: FxHashMap::default(),
        memory: Memory::default(),
        memory_at_entry: vec![None; function.blocks.len()],
    };
    for value in (0..function.values.len()).map(Value::from_index) {
        if let Some(first) = function.constant(value).map(|constant| *pass.constants.entry(constant).or_insert(value))
            && first != value
        {
            pass.substitution.replace(value, first);
        }
    }
    for &block in &dominators.preorder {
        if pass.knowledge.enter(function, block) {
            pass.visit_block(function, block);
            pass.knowledge.leave(function, block);
        }
    }
}

struct Pass<'a> {
    order: &'a Order,
    dominators: &'a Dominators,
    loops: OnceCell<Vec<Loop>>,
    knowledge: Knowledge<'a>,
    substitution: Substitution,
    constants: FxHashMap<Const, Value>,
    /// Each with the block from which on it exists. Once the walk has left what that dominates, it never comes back.
    numbered: FxHashMap<(Op, Kind, Arguments), (Value, Block)>,
    memory: Memory,
    /// What the edges that have been seen agree on.
    memory_at_entry: Vec<Option<Memory>>,
}

impl Pass<'_> {
    fn visit_block(&mut self, function: &mut Function, block: Block) {
        self.recall_memory(function, block);
        for position in 0..function[block].parameters.len() {
            let parameter = function[block].parameters[position];
            function[parameter].known = self.knowledge.type_of(function, parameter);
            if let Some(constant) = function[parameter].known.constant(function.kind(parameter)) {
                let constant = self.value_of(function, Folded::Const(constant));
                self.substitution.replace(parameter, constant);
            }
        }
        // The result of an instruction whose exception is caught exists only where it has not thrown.
        let caught = match function[block].exit {
            Exit::Catch([normal, _]) => function[block].instructions.last().map(|&last| (last, normal)),
            _ => None,
        };
        retain_instructions(function, block, |function, value| {
            let home = caught.filter(|&(last, _)| last == value).map_or(block, |(_, normal)| normal);
            self.visit(function, value, block, home)
        });
        self.simplify_exit(function, block);
        self.pass_memory_on(function, block);
    }

    /// Returns whether the instruction is still needed.
    fn visit(&mut self, function: &mut Function, value: Value, block: Block, home: Block) -> bool {
        self.substitution.rewrite(&mut function[value].arguments);
        if let Some(simpler) = self.simplify(function, value) {
            return self.replace(function, value, simpler);
        }
        if self.knowledge.is_settled(function, value) || self.memory.is_needless_store(function, value) {
            return false;
        }
        let inferred = self.knowledge.infer(function, value, &function[value].arguments);
        function[value].known = inferred;
        if let Some(same) = self.find_same(function, value, block, home) {
            return self.replace(function, value, same);
        }
        self.knowledge.visit(function, value, inferred);
        self.memory.update(function, value);
        true
    }

    fn replace(&mut self, function: &mut Function, value: Value, by: Folded) -> bool {
        let same = self.value_of(function, by);
        self.substitution.replace(value, same);
        // The value's type may rest on a test that comes after the other's definition, so it is lent only from here on.
        self.knowledge.narrow(same, function[value].known);
        false
    }

    /// Rewrites the instruction in place, unless it turns out to be something that there is already.
    fn simplify(&mut self, function: &mut Function, value: Value) -> Option<Folded> {
        loop {
            if let Some(folded) = fold(function, function[value].op, &function[value].arguments) {
                return Some(folded);
            }
            match algebra::rewrite(function, &self.knowledge, value)? {
                Rewrite::Same(same) => return Some(same),
                Rewrite::Instruction(op, arguments) => {
                    let arguments = arguments.into_iter().map(|argument| self.value_of(function, argument)).collect();
                    (function[value].op, function[value].arguments) = (op, arguments);
                }
            }
        }
    }

    fn find_same(&mut self, function: &Function, value: Value, block: Block, home: Block) -> Option<Folded> {
        let instruction = &function[value];
        let (op, kind) = (instruction.op, instruction.kind?);
        if let Op::Load(_) = op {
            return self.memory.recall(function, value).map(|recalled| match recalled {
                Recalled::Value(value) => Folded::Value(value),
                Recalled::Zero => Folded::Const(Const::zero(kind)),
            });
        }
        if !op.is_pure() && op != Op::Mirror {
            return None;
        }
        if let Some(constant) = instruction.known.constant(kind) {
            return Some(Folded::Const(constant));
        }
        let mut arguments = instruction.arguments.clone();
        if algebra::commutes(op, kind) {
            arguments.sort_unstable();
        }
        let earlier = self.numbered.entry((op, kind, arguments)).or_insert((value, home));
        if earlier.0 != value && self.dominators.dominates(earlier.1, block) {
            return Some(Folded::Value(earlier.0));
        }
        *earlier = (value, home);
        None
    }

    fn value_of(&mut self, function: &mut Function, folded: Folded) -> Value {
        match folded {
            Folded::Value(value) => self.substitution.resolve(value),
            Folded::Const(constant) => {
                *self.constants.entry(constant).or_insert_with(|| function.add_constant(constant))
            }
        }
    }

    fn simplify_exit(&self, function: &mut Function, block: Block) {
        self.substitution.rewrite(function[block].exit.operands_mut());
        while let Exit::Branch { condition, targets: [yes, no], chance } = function[block].exit
            && let Some(condition) = algebra::opposite(function, &self.knowledge, condition)
        {
            function[block].exit =
                Exit::Branch { condition, targets: [no, yes], chance: chance.map(|it| it.opposite()) };
        }
        let certain = match function[block].exit {
            Exit::Branch { condition, targets, .. } => {
                self.knowledge.truth(function, condition).map(|holds| targets[usize::from(!holds)])
            }
            Exit::Switch { key, ref cases, ref targets, .. } => {
                self.knowledge.range(function, key).single().map(|key| {
                    targets[cases
                        .iter()
                        .find(|&&(case, _)| i64::from(case) == key)
                        .map_or(0, |&(_, target)| target as usize)]
                })
            }
            _ => None,
        };
        certain.into_iter().for_each(|target| function[block].exit = Exit::Jump(target, Vec::new()));
    }

    fn recall_memory(&mut self, function: &Function, block: Block) {
        self.memory = self.memory_at_entry[block.index()].take().unwrap_or_default();
        if self.order.is_header(block) && !self.memory.is_empty() {
            let loops = self.loops.get_or_init(|| Loop::all(self.order, self.dominators));
            match loops.binary_search_by_key(&self.order.position(block), |found| self.order.position(found.header)) {
                Ok(index) => self.memory.keep_through(function, &Writes::of(function, &loops[index])),
                Err(_) => self.memory = Memory::default(),
            }
        }
    }

    fn pass_memory_on(&mut self, function: &Function, block: Block) {
        // A handler starts with nothing known: making an exception runs Java code.
        let Some((&last, others)) = function[block].exit.normal_successors().split_last() else { return };
        others.iter().for_each(|next| self.memory_at_entry[next.index()] = Some(self.memory.clone()));
        match &mut self.memory_at_entry[last.index()] {
            Some(agreed) => agreed.intersect(&self.memory),
            unseen => *unseen = Some(std::mem::take(&mut self.memory)),
        }
    }
}
