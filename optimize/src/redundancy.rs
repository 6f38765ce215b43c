//! Removes what an earlier instruction has already computed, checked or loaded.
//!
//! One walk down the dominator tree numbers the pure values and gathers *facts*: what the checks and branches
//! above a block have proved. Loads are only reused along a line of blocks with no merge in it.

use std::hash::Hash;

use jaot_classfile::Kind;
use rustc_hash::FxHashMap;

use super::fold::{Folded, fold, is_never_null};
use super::substitution::{Substitution, retain_instructions};
use jaot_ir::{
    Access, Arguments, Block, ClassId, Const, Dominators, Exit, Function, Location, MemoryOrder, Op, Order, Predicate,
    Value,
};

/// Older loads are forgotten beyond this many, which keeps the pass linear.
const MAX_KNOWN_LOADS: usize = 32;

pub fn eliminate(function: &mut Function) {
    let order = Order::new(function);
    let dominators = Dominators::new(&order);
    let mut pass = Pass {
        substitution: Substitution::default(),
        constants: FxHashMap::default(),
        numbered: Scoped::new(&dominators),
        facts: Scoped::new(&dominators),
        memory: Vec::new(),
    };
    for index in 0..function.values.len() {
        let value = Value::from_index(index);
        if let Some(constant) = function.constant(value) {
            let first = *pass.constants.entry(constant).or_insert(value);
            if first != value {
                pass.substitution.replace(value, first);
            }
        }
    }
    let mut inherited_memory = vec![Vec::new(); function.blocks.len()];
    for &block in &dominators.preorder {
        pass.memory = std::mem::take(&mut inherited_memory[block.index()]);
        pass.visit_block(function, block);
        let successors = function[block].exit.normal_successors();
        for &successor in successors.iter().filter(|&&successor| order.predecessors(successor).len() == 1) {
            inherited_memory[successor.index()] = pass.memory.clone();
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fact {
    True(Value),
    Null(Value),
    NullOrInstance(Value, ClassId),
    Initialized(ClassId),
}

/// A value that a location is known to hold.
#[derive(Clone)]
struct Content {
    access: Access,
    address: Arguments,
    value: Value,
}

struct Pass<'a> {
    substitution: Substitution,
    constants: FxHashMap<Const, Value>,
    numbered: Scoped<'a, (Op, Option<Kind>, Arguments), Value>,
    facts: Scoped<'a, Fact, bool>,
    memory: Vec<Content>,
}

impl Pass<'_> {
    fn visit_block(&mut self, function: &mut Function, block: Block) {
        self.facts.enter(block);
        // What an instruction proves by not throwing holds only where it did not.
        let caught = match function[block].exit {
            Exit::Catch([normal, _]) => function[block].instructions.last().map(|&last| (last, normal)),
            _ => None,
        };
        retain_instructions(function, block, |function, value| {
            let after = caught.filter(|&(last, _)| last == value).map_or(block, |(_, normal)| normal);
            self.substitution.rewrite(&mut function[value].arguments);
            self.visit(function, value, block, after)
        });
        self.substitution.rewrite(function[block].exit.operands_mut());
        if let Exit::Branch { condition, targets: [yes, no], .. } = function[block].exit {
            if let Some(holds) = self.truth(function, condition, block) {
                function[block].exit = Exit::Jump(if holds { yes } else { no }, Vec::new());
            }
            self.facts.on_entry.insert(yes, implications(function, condition, true));
            self.facts.on_entry.insert(no, implications(function, condition, false));
        }
    }

    /// Returns whether the instruction is still needed.
    fn visit(&mut self, function: &mut Function, value: Value, block: Block, after: Block) -> bool {
        let (op, arguments) = (function[value].op, function[value].arguments.clone());
        match op {
            Op::Check { expected, .. } => {
                let is_needed = self.truth(function, arguments[0], block) != Some(expected);
                for (fact, holds) in implications(function, arguments[0], expected) {
                    self.facts.insert(fact, holds, after);
                }
                return is_needed;
            }
            Op::Initialize(class) if self.facts.get(&Fact::Initialized(class), block).is_some() => return false,
            Op::Initialize(class) => self.facts.insert(Fact::Initialized(class), true, after),
            Op::InstanceOf { test, .. } if self.is_non_null(function, arguments[0], block) => {
                function[value].op = Op::InstanceOf { test, if_null: None };
            }
            _ => {}
        }
        let same = self.find_equal(function, value, block, after).or_else(|| self.track_memory(op, &arguments, value));
        same.inspect(|&same| self.substitution.replace(value, same)).is_none()
    }

    fn find_equal(&mut self, function: &mut Function, value: Value, block: Block, after: Block) -> Option<Value> {
        let instruction = &function[value];
        if !instruction.op.is_pure() && instruction.op != Op::Mirror {
            return None;
        }
        let key = (instruction.op, instruction.kind, instruction.arguments.clone());
        let proved = || self.proved(function, value, block).map(|holds| Folded::Const(Const::Int(holds.into())));
        match fold(function, key.0, &key.2).or_else(proved) {
            Some(Folded::Value(same)) => Some(self.substitution.resolve(same)),
            Some(Folded::Const(constant)) => {
                Some(*self.constants.entry(constant).or_insert_with(|| function.add_constant(constant)))
            }
            None => self.numbered.get(&key, block).or_else(|| {
                self.numbered.insert(key, value, after);
                None
            }),
        }
    }

    /// Notes what the instruction does to memory. If it loads something known, returns that.
    fn track_memory(&mut self, op: Op, arguments: &[Value], value: Value) -> Option<Value> {
        if op.clobbers_memory() {
            self.memory.clear();
        }
        let (Op::Load(access) | Op::Store(access)) = op else { return None };
        if access.order != MemoryOrder::Plain || access.location == Location::Raw {
            return None;
        }
        let (address, stored) = arguments.split_at(access.location.argument_count());
        if stored.is_empty() {
            if let Some(known) = self.memory.iter().find(|known| known.access == access && *known.address == *address) {
                return Some(known.value);
            }
        } else {
            self.memory.retain(|known| known.access.location != access.location);
        }
        if self.memory.len() == MAX_KNOWN_LOADS {
            self.memory.remove(0);
        }
        self.memory.push(Content { access, address: address.into(), value: stored.first().copied().unwrap_or(value) });
        None
    }

    fn truth(&self, function: &Function, condition: Value, block: Block) -> Option<bool> {
        function.int_constant(condition).map(|int| int != 0).or_else(|| self.proved(function, condition, block))
    }

    fn proved(&self, function: &Function, condition: Value, block: Block) -> Option<bool> {
        let arguments = &function[condition].arguments;
        let derived = match function[condition].op {
            Op::Test(_) => null_tested(function, condition).and_then(|it| self.facts.get(&Fact::Null(it), block)),
            Op::InstanceOf { test, if_null } => {
                let null_would_fail = if_null == Some(false) && !self.is_non_null(function, arguments[0], block);
                self.facts.get(&Fact::NullOrInstance(arguments[0], test.class), block).filter(|_| !null_would_fail)
            }
            _ => None,
        };
        derived.or_else(|| self.facts.get(&Fact::True(condition), block))
    }

    fn is_non_null(&self, function: &Function, value: Value, block: Block) -> bool {
        is_never_null(function[value].op) || self.facts.get(&Fact::Null(value), block) == Some(false)
    }
}

fn null_tested(function: &Function, condition: Value) -> Option<Value> {
    let test = &function[condition];
    let is_null_test =
        test.op == Op::Test(Predicate::Equal) && function.constant(test.arguments[1]) == Some(Const::Null);
    is_null_test.then(|| test.arguments[0])
}

/// What follows from a condition's outcome.
fn implications(function: &Function, condition: Value, holds: bool) -> Vec<(Fact, bool)> {
    let mut facts = vec![(null_tested(function, condition).map_or(Fact::True(condition), Fact::Null), holds)];
    if let Op::InstanceOf { test, if_null } = function[condition].op
        && holds
    {
        let object = function[condition].arguments[0];
        facts.push((Fact::NullOrInstance(object, test.class), true));
        facts.extend((if_null == Some(false)).then_some((Fact::Null(object), false)));
    }
    facts
}

/// A map whose entries are seen only from the blocks that their own block dominates. Blocks are visited in preorder,
/// so an entry that is out of sight will never be seen again, and may be overwritten.
struct Scoped<'a, K, V> {
    dominators: &'a Dominators,
    entries: FxHashMap<K, (V, Block)>,
    /// Entries for a block that has not been visited yet.
    on_entry: FxHashMap<Block, Vec<(K, V)>>,
}

impl<'a, K: Eq + Hash, V: Copy> Scoped<'a, K, V> {
    fn new(dominators: &'a Dominators) -> Self {
        Self { dominators, entries: FxHashMap::default(), on_entry: FxHashMap::default() }
    }

    fn get(&self, key: &K, from: Block) -> Option<V> {
        self.entries.get(key).filter(|&&(_, home)| self.dominators.dominates(home, from)).map(|&(value, _)| value)
    }

    fn insert(&mut self, key: K, value: V, home: Block) {
        if self.get(&key, home).is_none() {
            self.entries.insert(key, (value, home));
        }
    }

    fn enter(&mut self, block: Block) {
        for (key, value) in self.on_entry.remove(&block).unwrap_or_default() {
            self.insert(key, value, block);
        }
    }
}
