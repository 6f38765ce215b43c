//! Decides where the references that live across a safepoint are kept for the collector.
//!
//! Each such reference has a slot in one array in the frame. LLVM sees ordinary pointers and ordinary memory that
//! any call may change, so it cannot carry a stale or derived pointer across a safepoint, and needs no
//! knowledge of the collector.
//!
//! A *resident* reference is stored in its slot once, where it is defined, and loaded at each use. That is what
//! a register allocator would do around calls anyway. The others cross only calls of helpers, which are slow paths:
//! they stay in registers, and are stored and loaded again on the slow path alone.

use fixedbitset::FixedBitSet;
use jaot_classfile::Kind;
use rustc_hash::FxHashMap;

use jaot_ir::{Block, Exit, Function, Op, Order, Value};

#[derive(Default)]
pub struct Roots {
    pub slot_count: u32,
    pub homes: FxHashMap<Value, Home>,
    /// The references that each safepoint has to keep.
    pub live_across: FxHashMap<Value, Vec<Value>>,
}

#[derive(Clone, Copy)]
pub struct Home {
    pub slot: u32,
    pub is_resident: bool,
}

impl Roots {
    pub fn new(function: &Function, order: &Order) -> Self {
        let liveness = Liveness::new(function, order);
        let mut roots = Self::default();
        let mut residents = FixedBitSet::with_capacity(liveness.references.len());
        let mut slotted = residents.clone();
        liveness.walk_backwards(|block, value, live_after| {
            let op = function[value].op;
            if !op.is_safepoint() {
                return;
            }
            let handler = match function[block].exit {
                Exit::Catch([_, unwind]) if function[block].instructions.last() == Some(&value) => Some(unwind),
                _ => None,
            };
            let for_handler = handler.map(|unwind| &liveness.at_entry[unwind.index()]);
            let Some(live) = (if matches!(op, Op::Check { .. }) { for_handler } else { Some(live_after) }) else {
                return;
            };
            slotted.union_with(live);
            if let Some(kept) = if matches!(op, Op::Call(_)) { Some(live) } else { for_handler } {
                residents.union_with(kept);
            }
            roots.live_across.insert(value, live.ones().map(|number| liveness.references[number]).collect());
        });

        // In SSA form, taking the first free slot at each definition, from the top down, needs the fewest slots.
        let mut definitions = Vec::new();
        liveness.walk_backwards(|_, value, live_after| {
            if let Some(number) = liveness.number(value).filter(|&number| slotted.contains(number)) {
                definitions.push((
                    value,
                    residents.contains(number),
                    live_after.intersection(&slotted).collect::<Vec<_>>(),
                ));
            }
        });
        for (value, is_resident, neighbours) in definitions.into_iter().rev() {
            let mut taken = FixedBitSet::with_capacity(roots.slot_count as usize + 1);
            taken.extend(
                neighbours.iter().flat_map(|&it| roots.homes.get(&liveness.references[it])).map(|it| it.slot as usize),
            );
            let slot = taken.zeroes().next().expect("one more slot is always free") as u32;
            roots.slot_count = roots.slot_count.max(slot + 1);
            roots.homes.insert(value, Home { slot, is_resident });
        }
        roots
    }
}

/// Which references are live where. Constants are left out, since they never move.
struct Liveness<'a> {
    function: &'a Function,
    order: &'a Order,
    references: Vec<Value>,
    numbers: Vec<Option<u32>>,
    /// For each block, without its parameters.
    at_entry: Vec<FixedBitSet>,
}

impl<'a> Liveness<'a> {
    fn new(function: &'a Function, order: &'a Order) -> Self {
        let defined = order
            .blocks
            .iter()
            .flat_map(|&block| function[block].parameters.iter().chain(&function[block].instructions));
        let references: Vec<Value> =
            defined.copied().filter(|&it| function[it].kind == Some(Kind::Reference)).collect();
        let mut numbers = vec![None; function.values.len()];
        for (number, reference) in references.iter().enumerate() {
            numbers[reference.index()] = Some(number as u32);
        }
        let mut at_entry = vec![FixedBitSet::new(); function.blocks.len()];
        at_entry.iter_mut().for_each(|set| set.grow(references.len()));
        let mut liveness = Self { function, order, references, numbers, at_entry };
        let has_loops = order.has_loops();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in order.blocks.iter().rev() {
                let live = liveness.walk_block(block, &mut |_, _, _| {});
                changed |= has_loops && live != liveness.at_entry[block.index()];
                liveness.at_entry[block.index()] = live;
            }
        }
        liveness
    }

    fn number(&self, value: Value) -> Option<usize> {
        self.numbers[value.index()].map(|number| number as usize)
    }

    /// Visits every instruction and parameter, last first, with the other references that are live after it.
    fn walk_backwards(&self, mut visit: impl FnMut(Block, Value, &FixedBitSet)) {
        for &block in self.order.blocks.iter().rev() {
            self.walk_block(block, &mut visit);
        }
    }

    fn walk_block(&self, block: Block, visit: &mut impl FnMut(Block, Value, &FixedBitSet)) -> FixedBitSet {
        let data = &self.function[block];
        let mut live = FixedBitSet::with_capacity(self.references.len());
        for successor in data.exit.successors() {
            live.union_with(&self.at_entry[successor.index()]);
        }
        live.extend(data.exit.operands().iter().filter_map(|&operand| self.number(operand)));
        for &value in data.parameters.iter().chain(&data.instructions).rev() {
            if let Some(number) = self.number(value) {
                live.remove(number);
            }
            visit(block, value, &live);
            live.extend(self.function[value].arguments.iter().filter_map(|&argument| self.number(argument)));
        }
        live
    }
}
