//! What is known of the values at each point of a walk down the dominator tree.
//!
//! A value starts with the [type](Type) that its definition gives it. The branches and checks that the walk passes narrow
//! types, [order](ordering) integers and establish *facts*. All that holds only in the blocks that they dominate, so each
//! change goes on a trail, and is undone when the walk leaves those blocks.

mod assumption;
mod inference;
mod ordering;
mod ranges;

use fixedbitset::FixedBitSet;
use jaot_classfile::Kind;
use jaot_ir::{Block, ClassId, Classes, Dominators, Exit, Function, Op, Order, Range, Type, Value};
use ordering::Bounds;
use rustc_hash::FxHashMap;

/// Each target of a switch looks through all its cases, so a larger one teaches nothing.
const MAX_CASES: usize = 32;

/// A statement that no type can make.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fact {
    NonZero(Value),
    /// It says nothing of the case that the value is null.
    Instance(Value, ClassId),
    Initialized(ClassId),
}

enum Change {
    /// With the type that the value had before.
    Narrowed(Value, Type),
    Established(Fact),
    Bounded(Value),
}

/// To use it, go through the blocks in the dominators' preorder: [enter](Self::enter) each, [visit](Self::visit) its
/// instructions, and [leave](Self::leave) it. Instructions may be changed or dropped before they are visited.
pub struct Knowledge<'a> {
    classes: &'a dyn Classes,
    order: &'a Order,
    dominators: &'a Dominators,
    /// For the parameter of a block that is yet to be entered, what the jumps so far have passed.
    types: Vec<Type>,
    facts: FxHashMap<Fact, bool>,
    bounds: Bounds,
    trail: Vec<Change>,
    /// The current block and those that dominate it, each with the length that the trail had before it.
    scopes: Vec<(Block, usize)>,
    reached: FixedBitSet,
    /// The instruction whose exception the current block catches.
    caught: Option<Value>,
}

impl<'a> Knowledge<'a> {
    pub fn new(function: &Function, classes: &'a dyn Classes, order: &'a Order, dominators: &'a Dominators) -> Self {
        Self {
            classes,
            order,
            dominators,
            types: function.values.iter().map(|instruction| instruction.known).collect(),
            facts: FxHashMap::default(),
            bounds: Bounds::default(),
            trail: Vec::new(),
            scopes: Vec::new(),
            reached: FixedBitSet::with_capacity_and_blocks(function.blocks.len(), [1 << Function::ENTRY.index()]),
            caught: None,
        }
    }

    /// Returns false, and the block is to be skipped, if the exits that were left lead there no more.
    pub fn enter(&mut self, function: &Function, block: Block) -> bool {
        self.enter_assuming(function, block, |_, _| Type::Any)
    }

    /// The jumps back to a loop's header have not been seen yet. So `assume` gives the type of each of its parameters,
    /// from what the other jumps pass.
    pub fn enter_assuming(
        &mut self,
        function: &Function,
        block: Block,
        mut assume: impl FnMut(Value, Type) -> Type,
    ) -> bool {
        let was_reached = self.reached.contains(block.index());
        if !was_reached && !self.has_side_entrance(block) {
            return false;
        }
        self.reached.insert(block.index());
        while let Some((_, length)) = self.scopes.pop_if(|(above, _)| !self.dominators.dominates(*above, block)) {
            self.undo(length);
        }
        self.scopes.push((block, self.trail.len()));
        let is_header = self.order.is_header(block);
        for &parameter in &function[block].parameters {
            let passed = if was_reached { self.types[parameter.index()] } else { Type::Never };
            let passed = if is_header { assume(parameter, passed) } else { passed };
            self.types[parameter.index()] = function[parameter].known.meet(passed, self.classes);
        }
        if is_header {
            self.order_counters(function, block);
        } else if let &[from] = self.order.predecessors(block) {
            self.follow_edge(function, from, block);
        }
        let data = &function[block];
        self.caught = data.instructions.last().copied().filter(|_| matches!(data.exit, Exit::Catch(_)));
        true
    }

    /// Whether a block that comes later may lead here, without this one having run.
    fn has_side_entrance(&self, block: Block) -> bool {
        self.reached.contains(self.dominators.parent(block).index())
            && self.order.latches(block).any(|latch| !self.dominators.dominates(block, latch))
    }

    fn follow_edge(&mut self, function: &Function, from: Block, to: Block) {
        match (&function[from].exit, function[from].instructions.last()) {
            (&Exit::Branch { condition, targets: [yes, _], .. }, _) => self.assume(function, condition, to == yes),
            (Exit::Switch { key, cases, targets, .. }, _) if to != targets[0] && cases.len() <= MAX_CASES => {
                let own = cases.iter().filter(|&&(_, target)| targets[target as usize] == to);
                let keys = own.map(|&(key, _)| Range::only(key.into())).reduce(Range::join);
                self.narrow(*key, keys.map_or(Type::Never, Type::Integer));
            }
            (&Exit::Catch([normal, _]), Some(&caught)) if to == normal => self.assume_completed(function, caught),
            _ => {}
        }
    }

    /// Goes past an instruction that has the [inferred](Self::infer) type.
    pub fn visit(&mut self, function: &Function, value: Value, inferred: Type) {
        self.types[value.index()] = inferred;
        if self.caught != Some(value) {
            self.assume_completed(function, value);
        }
    }

    /// Visits the instructions of a block as they are.
    pub fn visit_all(&mut self, function: &Function, block: Block) {
        for &value in &function[block].instructions {
            self.visit(function, value, self.infer(function, value, &function[value].arguments));
        }
    }

    pub fn leave(&mut self, function: &Function, block: Block) {
        if let Exit::Jump(target, ref arguments) = function[block].exit
            && self.order.position(target) > self.order.position(block)
        {
            for (parameter, &argument) in function[target].parameters.iter().zip(arguments) {
                let earlier =
                    if self.reached.contains(target.index()) { self.types[parameter.index()] } else { Type::Never };
                self.types[parameter.index()] = earlier.join(self.type_of(function, argument), self.classes);
            }
        }
        let onward = function[block].exit.successors().iter();
        let forward = onward.filter(|&&next| self.order.position(next) > self.order.position(block));
        self.reached.extend(forward.map(|next| next.index()));
    }

    /// The type that each value has where it is defined.
    pub fn finish(mut self) -> Vec<Type> {
        self.undo(0);
        self.types
    }

    /// Forgets afterwards whatever is learnt meanwhile.
    pub fn tentatively<T>(&mut self, explore: impl FnOnce(&mut Self) -> T) -> T {
        let length = self.trail.len();
        let result = explore(self);
        self.undo(length);
        result
    }

    fn undo(&mut self, length: usize) {
        for change in self.trail.drain(length..).rev() {
            match change {
                Change::Narrowed(value, old) => self.types[value.index()] = old,
                Change::Established(fact) => _ = self.facts.remove(&fact),
                Change::Bounded(value) => self.bounds.remove_latest(value),
            }
        }
    }

    /// Values that were made during the walk keep the types that they were made with.
    pub fn type_of(&self, function: &Function, value: Value) -> Type {
        self.types.get(value.index()).copied().unwrap_or_else(|| function[value].known)
    }

    pub fn range(&self, function: &Function, value: Value) -> Range {
        self.type_of(function, value).range(function.kind(value))
    }

    /// Whether an `int` is nonzero, if that is certain.
    pub fn truth(&self, function: &Function, condition: Value) -> Option<bool> {
        match self.type_of(function, condition).range(Kind::Int) {
            Range { min: 0, max: 0 } => Some(false),
            range if !range.contains(0) => Some(true),
            Range::TRUTH => None,
            _ => self.facts.get(&Fact::NonZero(condition)).copied(),
        }
    }

    /// Whether an instruction does nothing but what one above it has done or proved.
    pub fn is_settled(&self, function: &Function, value: Value) -> bool {
        match function[value].op {
            Op::Check { expected, .. } => self.truth(function, function[value].arguments[0]) == Some(expected),
            Op::Initialize(class) => self.facts.contains_key(&Fact::Initialized(class)),
            _ => false,
        }
    }

    /// From here on the value has this type as well.
    pub fn narrow(&mut self, value: Value, to: Type) {
        if let Some(known) = self.types.get(value.index()) {
            self.suppose(value, known.meet(to, self.classes));
        }
    }

    /// From here on the value has this type instead.
    pub fn suppose(&mut self, value: Value, new: Type) {
        let old = std::mem::replace(&mut self.types[value.index()], new);
        if old != new {
            self.trail.push(Change::Narrowed(value, old));
        }
    }

    fn establish(&mut self, fact: Fact, holds: bool) {
        if let std::collections::hash_map::Entry::Vacant(entry) = self.facts.entry(fact) {
            entry.insert(holds);
            self.trail.push(Change::Established(fact));
        }
    }
}
