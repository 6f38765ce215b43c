//! Where each value is live, and which values are kept in the frame.
//!
//! A *resident* value has a slot, which is written once where the value is defined; a register only holds a copy.
//! These are the values that live across a call or into a handler. Any other value is in a register all its life.
//!
//! A *deferred* value is a condition that is not computed where it is defined, but by the jumps that test it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use jaot_ir::{Block, Exit, Function, Op, Order, Value};

const SLOT_SIZE: u32 = 8;
const STACK_ALIGNMENT: u32 = 16;

pub type Values = SmallVec<[Value; 4]>;

pub struct Lifetimes<'a> {
    function: &'a Function,
    order: &'a Order,
    deferred: FixedBitSet,
    used: FixedBitSet,
    pub residents: FixedBitSet,
    /// For each block, without its parameters.
    at_entry: Vec<FixedBitSet>,
}

pub struct Slots {
    /// For each resident, how far below `rbp` it is.
    pub offsets: Vec<u32>,
    pub frame_size: u32,
}

pub fn clobbers_registers(op: Op) -> bool {
    matches!(op, Op::Call(_) | Op::Helper(_) | Op::Leaf(_) | Op::Pure(_) | Op::Move)
}

impl<'a> Lifetimes<'a> {
    pub fn new(function: &'a Function, order: &'a Order) -> Self {
        let none = FixedBitSet::with_capacity(function.values.len());
        let (deferred, used) = classify(function, order);
        let at_entry = vec![none.clone(); function.blocks.len()];
        let mut lifetimes = Self { function, order, deferred, used, residents: FixedBitSet::new(), at_entry };
        let (mut residents, has_loops, mut changed) = (none, order.has_loops(), true);
        while std::mem::take(&mut changed) {
            for &block in order.blocks.iter().rev() {
                let live = lifetimes.walk_backwards(block, |value, live_after| {
                    if clobbers_registers(function[value].op) {
                        residents.union_with(live_after);
                    }
                });
                if let Exit::Catch([_, unwind]) = function[block].exit {
                    residents.union_with(lifetimes.at_entry(unwind));
                }
                changed |= has_loops && live != lifetimes.at_entry[block.index()];
                lifetimes.at_entry[block.index()] = live;
            }
        }
        Self { residents, ..lifetimes }
    }

    pub fn is_deferred(&self, value: Value) -> bool {
        self.deferred.contains(value.index())
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.used.contains(value.index())
    }

    pub fn is_resident(&self, value: Value) -> bool {
        self.residents.contains(value.index())
    }

    pub fn at_entry(&self, block: Block) -> &FixedBitSet {
        &self.at_entry[block.index()]
    }

    /// What has to be in a register or a slot for these arguments to be had.
    pub fn inputs(&self, arguments: &'a [Value]) -> impl Iterator<Item = Value> {
        let expand = |argument: &'a Value| match self.is_deferred(*argument) {
            true => &self.function[*argument].arguments[..],
            false => std::slice::from_ref(argument),
        };
        arguments.iter().flat_map(expand).copied().filter(|&it| self.function.constant(it).is_none())
    }

    /// The instructions of a block that make code, each with the values that it is the last to use.
    pub fn steps(&self, block: Block) -> Vec<(Value, Values)> {
        let mut steps = Vec::new();
        self.walk_backwards(block, |value, live_after| {
            let inputs = self.inputs(&self.function[value].arguments);
            steps.push((value, inputs.filter(|it| !live_after.contains(it.index())).collect()));
        });
        steps.reverse();
        steps
    }

    fn at_exit(&self, block: Block) -> FixedBitSet {
        let exit = &self.function[block].exit;
        let mut live = FixedBitSet::with_capacity(self.function.values.len());
        exit.successors().iter().for_each(|&successor| live.union_with(self.at_entry(successor)));
        live.extend(self.inputs(exit.operands()).map(Value::index));
        live
    }

    /// Visits the instructions with the other values that are live after each, and gives those live before them all.
    fn walk_backwards(&self, block: Block, mut visit: impl FnMut(Value, &FixedBitSet)) -> FixedBitSet {
        let (data, mut live) = (&self.function[block], self.at_exit(block));
        for &value in data.instructions.iter().rev().filter(|&&it| !self.is_deferred(it)) {
            live.remove(value.index());
            visit(value, &live);
            live.extend(self.inputs(&self.function[value].arguments).map(Value::index));
        }
        data.parameters.iter().for_each(|parameter| live.remove(parameter.index()));
        live
    }

    /// A linear scan: a resident keeps its slot from its definition to the last place in the order that needs it.
    pub fn assign_slots(&self) -> Slots {
        let function = self.function;
        let (mut definitions, mut ends, mut position) = (Vec::new(), vec![0; function.values.len()], 0);
        for &block in &self.order.blocks {
            let data = &function[block];
            definitions.extend(data.parameters.iter().map(|&parameter| (parameter, position)));
            for &value in data.instructions.iter().filter(|&&it| !self.is_deferred(it)) {
                position += 1;
                definitions.push((value, position));
                self.inputs(&function[value].arguments).for_each(|input| ends[input.index()] = position);
            }
            position += 1;
            let assigned = data.exit.successors().iter().flat_map(|&successor| &function[successor].parameters);
            let live = self.at_exit(block);
            live.intersection(&self.residents).chain(assigned.map(|it| it.index())).for_each(|it| ends[it] = position);
        }

        let (mut offsets, mut size) = (vec![0; function.values.len()], 0);
        let (mut taken, mut free) = (BinaryHeap::new(), BinaryHeap::new());
        for (value, start) in definitions.into_iter().filter(|&(value, _)| self.is_resident(value)) {
            while let Some(Reverse((_, offset))) = taken.peek().copied().filter(|&Reverse((end, _))| end <= start) {
                taken.pop();
                free.push(Reverse(offset));
            }
            let offset = free.pop().map_or(size + SLOT_SIZE, |Reverse(offset)| offset);
            (offsets[value.index()], size) = (offset, size.max(offset));
            taken.push(Reverse((ends[value.index()], offset)));
        }
        Slots { offsets, frame_size: size.next_multiple_of(STACK_ALIGNMENT) }
    }
}

/// The deferred values, and those that are used at all.
fn classify(function: &Function, order: &Order) -> (FixedBitSet, FixedBitSet) {
    let mut tests = vec![0; function.values.len()];
    let mut used = FixedBitSet::with_capacity(function.values.len());
    let mut note = |arguments: &[Value], starts_with_condition: bool| {
        let (condition, rest) = arguments.split_at(starts_with_condition.into());
        condition.iter().for_each(|it| tests[it.index()] += 1);
        used.extend(rest.iter().map(|it| it.index()));
    };
    for data in order.blocks.iter().map(|&block| &function[block]) {
        for instruction in data.instructions.iter().map(|&value| &function[value]) {
            note(&instruction.arguments, matches!(instruction.op, Op::Check { .. }));
        }
        note(data.exit.operands(), matches!(data.exit, Exit::Branch { .. }));
    }
    let mut deferred = FixedBitSet::with_capacity(function.values.len());
    for (index, (instruction, tests)) in function.values.iter().zip(tests).enumerate() {
        let is_cheap_enough = match instruction.op {
            Op::Test(_) => true,
            Op::InstanceOf { .. } | Op::Storable => tests == 1,
            _ => false,
        };
        deferred.set(index, is_cheap_enough && !used.contains(index));
        used.set(index, tests > 0 || used.contains(index));
    }
    (deferred, used)
}
