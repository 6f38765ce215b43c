//! What the registers hold at the start of a block, and the moves that make each jump to it conform.
//!
//! A block with several predecessors follows its *leader*: the most frequent of those that have been allocated.

use jaot_ir::{Block, Exit, Value};
use smallvec::SmallVec;

use super::Allocator;
use super::lifetimes::Demands;
use super::moves::{Move, Moves};
use super::registers::{Bank, Holdings, Place};

/// A loop that calls in this share of its rounds keeps nothing but its parameters in registers.
const MIN_CALLING_SHARE: f32 = 0.5;

/// The values that are to be in registers, each with whether it is to be in its slot too.
type Kept = SmallVec<[(Value, bool); 16]>;

impl<'a> Allocator<'a> {
    /// Queues the moves for a block that ends in a jump. All blocks must have been allocated.
    pub fn conform(&mut self, from: Block, to: Block) {
        let (offered, wanted) = (self.end_of(from), &self.at_start[to.index()]);
        let moving = |value: Value, target| {
            let source = offered.find(value).map_or_else(|| self.place_outside_registers(value), Place::Register);
            Move { kind: self.function.kind(value), target, source }
        };
        let stays = |&(_, value): &(_, Value)| self.lifetimes.is_live_into(to, value);
        let loads = wanted.iter().filter(stays).map(|(register, value)| moving(value, Place::Register(register)));
        let unsaved = offered.iter().filter(|&(it, value)| !offered.is_saved(it) && wanted.has_saved(value));
        let stores = unsaved.filter(stays).map(|(_, value)| moving(value, Place::Slot(self.slot(value))));
        let passed = self.passed(from, to).map(|(parameter, argument)| {
            moving(argument, wanted.find(parameter).map_or_else(|| Place::Slot(self.slot(parameter)), Place::Register))
        });
        let moves: Moves = loads.chain(stores).chain(passed).collect();
        self.queue_all(moves);
    }

    /// Decides what the registers hold at the start of the current block.
    pub(super) fn decide_start(&mut self) -> Holdings {
        let (block, flow) = (self.block, self.lifetimes.flow);
        let allocated = flow.order.predecessors(block).iter().copied().filter(|it| self.at_end[it.index()].is_some());
        let leader = allocated.max_by(|&one, &other| flow.frequency(one).total_cmp(&flow.frequency(other)));
        let leader = leader.expect("a block comes after one of its predecessors");
        let mut offered = self.end_of(leader).clone();
        for (register, value) in self.end_of(leader).iter() {
            if !self.lifetimes.is_live_into(block, value) {
                offered.release(register);
            }
        }
        match self.function[leader].exit {
            Exit::Catch([_, unwind]) if unwind == block => return Holdings::default(),
            Exit::Jump(..) => {}
            _ => return offered,
        }
        let kept = match flow.loop_at(block) {
            Some(index) => self.kept_for_loop(&self.lifetimes.loops[index], leader, &offered),
            None => self.kept_at_merge(&offered),
        };
        let wanted = self.arrange(leader, &offered, &kept);
        for (_, value) in offered.iter().filter(|&(_, value)| wanted.has_saved(value)) {
            self.slots.assign(value, self.lifetimes.extent(value), self.lifetimes.heir(value));
        }
        for (parameter, argument) in self.passed(leader, block).filter(|&(it, _)| wanted.find(it).is_none()) {
            self.slots.assign(parameter, self.lifetimes.extent(parameter), Some(argument));
        }
        wanted.iter().for_each(|(register, value)| self.homes[value.index()] = Some(register));
        wanted
    }

    fn kept_at_merge(&self, offered: &Holdings) -> Kept {
        let flow = self.lifetimes.flow;
        let sources = flow.order.predecessors(self.block);
        // A cold predecessor has no say in a warm block.
        let has_say = |source: &&Block| flow.is_cold(self.block) || !flow.is_cold(**source);
        let ends = || sources.iter().filter(has_say).filter_map(|source| self.at_end[source.index()].as_ref());
        let is_complete = ends().count() == sources.len();
        let keep = |(register, value)| {
            let is_agreed = ends().all(|end| end.find(value).is_some());
            let is_kept = match offered.is_saved(register) {
                true => {
                    is_agreed && is_complete
                        || flow.is_busy(self.block) && self.is_needed_before_call(value, self.position)
                }
                false => is_agreed || self.is_needed_before_call(value, self.position),
            };
            is_kept.then(|| (value, offered.is_saved(register) && ends().all(|end| end.has_saved(value))))
        };
        offered.iter().filter_map(keep).collect()
    }

    /// Loads what the loop uses most before it starts, and saves there what it would otherwise save in every round.
    fn kept_for_loop(&self, demands: &Demands, leader: Block, offered: &Holdings) -> Kept {
        let mut kept = Kept::new();
        if demands.calls >= MIN_CALLING_SHARE * self.lifetimes.flow.frequency(self.block) {
            return kept;
        }
        let uses_within = |value| {
            let uses = self.lifetimes.uses_from(value, demands.positions.start);
            uses.partition_point(|it| it.position < demands.positions.end)
        };
        for bank in [Bank::Integer, Bank::Float] {
            let is_of_bank = |&value: &Value| Bank::from(self.function.kind(value)) == bank;
            let invariants = self.lifetimes.at_entry(self.block).iter().copied().filter(is_of_bank);
            let (mut used, idle): (Vec<_>, Vec<_>) = invariants.partition(|&value| uses_within(value) > 0);
            // One register is left for constants.
            let capacity = self.banks[bank as usize].allocatable.len() - 1;
            let pressure = demands.pressure[bank as usize] as usize;
            let excess = pressure.saturating_sub(idle.len() + capacity);
            let parameters = self.passed(leader, self.block).filter(|(it, _)| is_of_bank(it)).count();
            used.sort_by_key(|&value| std::cmp::Reverse(uses_within(value)));
            used.truncate(used.len().saturating_sub(excess).min(capacity.saturating_sub(parameters)));

            let is_quiet = demands.calls == 0.0 && excess == 0;
            kept.extend(used.into_iter().map(|value| (value, !is_quiet || offered.has_saved(value))));
            let held = idle.iter().filter(|&&value| is_quiet && offered.find(value).is_some());
            let spare = (capacity + idle.len()).saturating_sub(pressure);
            kept.extend(held.take(spare).map(|&value| (value, offered.has_saved(value))));
        }
        kept
    }

    /// Gives registers to the kept values and the parameters: where it can, those that the leader has them in.
    fn arrange(&self, leader: Block, offered: &Holdings, kept: &Kept) -> Holdings {
        let (mut wanted, mut unplaced) = (Holdings::default(), Kept::new());
        for &(value, is_saved) in kept {
            offered.find(value).into_iter().for_each(|register| wanted.hold(register, value, is_saved));
        }
        let is_loop = self.lifetimes.flow.loop_at(self.block).is_some();
        for (parameter, argument) in self.passed(leader, self.block) {
            match self.end_of(leader).find(argument) {
                Some(register) if wanted.is_free(register) => wanted.hold(register, parameter, false),
                // It would go from one slot to another, which may well be the same.
                None if !is_loop
                    && self.lifetimes.is_saved_early(parameter)
                    && !self.is_needed_before_call(parameter, self.position) => {}
                _ => unplaced.push((parameter, false)),
            }
        }
        unplaced.extend(kept.iter().copied().filter(|&(value, _)| offered.find(value).is_none()));
        for (value, is_saved) in unplaced {
            let taken = wanted.occupied();
            if let Some(register) = self.preferences(value).find(|&register| !taken.contains(register)) {
                wanted.hold(register, value, is_saved);
            }
        }
        wanted
    }

    fn end_of(&self, block: Block) -> &Holdings {
        self.at_end[block.index()].as_ref().expect("the block has been allocated")
    }

    /// The parameters that are used, each with its argument.
    fn passed(&self, from: Block, to: Block) -> impl Iterator<Item = (Value, Value)> + use<'a> {
        let (function, lifetimes) = (self.function, self.lifetimes);
        let pairs = function[to].parameters.iter().copied().zip(function[from].exit.operands().iter().copied());
        pairs.filter(move |&(parameter, _)| lifetimes.is_used(parameter))
    }
}
