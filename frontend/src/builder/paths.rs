//! Where control divides, and where it meets again.

use jaot_classfile::{Kind, Operator};
use jaot_ir::{Block, Chance, Const, Exit, Predicate, Value};

use super::Builder;
use crate::operand::{Operand, Returned};
use crate::{Class, Stop, Translated, unless_dead};

/// A block without an exit yet, on its way to a merge, with what it brings there.
pub struct Arrival<T> {
    pub block: Block,
    pub brings: T,
}

/// One way to come by a result.
pub type Outcome<C> = Arrival<[Returned<C>; 1]>;

impl<C: Class> Builder<'_, C> {
    /// Ends the block, and returns the blocks for true and for false; a constant condition gives only one.
    pub fn branch(&mut self, condition: Value, chance: Option<Chance>) -> [Option<Block>; 2] {
        if let Some(int) = self.function.int_constant(condition) {
            return [int != 0, int == 0].map(|is_taken| is_taken.then_some(self.block));
        }
        let targets = [(); 2].map(|()| self.function.add_block());
        self.finish_block(Exit::Branch { condition, targets, chance });
        targets.map(Some)
    }

    /// Goes on where the condition is as `expected`, and adds the other way to `failures`.
    pub fn require(&mut self, condition: Value, expected: bool, failures: &mut Vec<Block>) -> Translated {
        let [yes, no] = self.branch(condition, Some(Chance::usually(expected)));
        let (success, failure) = if expected { (yes, no) } else { (no, yes) };
        failures.extend(failure);
        self.block = success.ok_or(Stop::DeadEnd)?;
        Ok(())
    }

    /// Runs `fast`, and `slow` wherever one of its [requirements](Self::require) fails.
    pub fn with_fallback(
        &mut self,
        fast: impl FnOnce(&mut Self, &mut Vec<Block>) -> Translated<Returned<C>>,
        slow: impl FnOnce(&mut Self) -> Translated<Returned<C>>,
    ) -> Translated<Returned<C>> {
        let mut failures = Vec::new();
        let result = fast(self, &mut failures);
        self.fall_back(result, failures, slow)
    }

    /// Merges the result of the path just built with that of `slow`, which the `failures` on that path lead to.
    pub fn fall_back(
        &mut self,
        result: Translated<Returned<C>>,
        failures: Vec<Block>,
        slow: impl FnOnce(&mut Self) -> Translated<Returned<C>>,
    ) -> Translated<Returned<C>> {
        let mut outcomes = Vec::from_iter(unless_dead(result)?.map(|result| self.outcome(result)));
        if !failures.is_empty() {
            self.join(failures);
            outcomes.extend(unless_dead(slow(self))?.map(|result| self.outcome(result)));
        }
        self.merge_outcomes(outcomes)
    }

    /// Builds `arm` for each case, and merges their results. Any other key goes to `otherwise`.
    pub fn choose<Case: Copy>(
        &mut self,
        key: Value,
        cases: impl IntoIterator<Item = (i32, Case)>,
        mut arm: impl FnMut(&mut Self, Case) -> Translated<Returned<C>>,
        otherwise: impl FnOnce(&mut Self) -> Translated<Returned<C>>,
    ) -> Translated<Returned<C>> {
        let mut cases: Vec<_> = cases.into_iter().collect();
        cases.sort_by_key(|&(number, _)| number);
        let targets: Vec<Block> = (0..=cases.len()).map(|_| self.function.add_block()).collect();
        let numbers = cases.iter().map(|&(number, _)| number).zip(1..).collect();
        self.finish_block(Exit::Switch { key, cases: numbers, targets: targets.clone(), chances: Vec::new() });
        let mut outcomes = Vec::new();
        for (&block, (_, case)) in targets[1..].iter().zip(cases) {
            self.block = block;
            outcomes.extend(unless_dead(arm(self, case))?.map(|result| self.outcome(result)));
        }
        self.block = targets[0];
        outcomes.extend(unless_dead(otherwise(self))?.map(|result| self.outcome(result)));
        self.merge_outcomes(outcomes)
    }

    /// Builds `arm` once for a true condition and once for a false one, and merges their results.
    pub fn either(
        &mut self,
        condition: Value,
        mut arm: impl FnMut(&mut Self, bool) -> Translated<Returned<C>>,
    ) -> Translated<Returned<C>> {
        let mut outcomes = Vec::new();
        for (block, is_true) in self.branch(condition, None).into_iter().zip([true, false]) {
            let Some(block) = block else { continue };
            self.block = block;
            outcomes.extend(unless_dead(arm(self, is_true))?.map(|result| self.outcome(result)));
        }
        self.merge_outcomes(outcomes)
    }

    /// A loop over `0..count`. It has no poll, so the count must be small.
    pub fn repeat(&mut self, count: Value, round: impl FnOnce(&mut Self, Value) -> Translated) -> Translated {
        let [header, body, end] = [(); 3].map(|()| self.function.add_block());
        let (index, zero, one) = (self.function.add_parameter(header, Kind::Int), self.int(0), self.int(1));
        self.finish_block(Exit::Jump(header, vec![zero]));
        self.block = header;
        let condition = self.test(Predicate::Less, index, count);
        self.finish_block(Exit::Branch { condition, targets: [body, end], chance: None });
        self.block = body;
        round(self, index)?;
        let next = self.arithmetic(Operator::Add, index, one);
        self.finish_block(Exit::Jump(header, vec![next]));
        self.block = end;
        Ok(())
    }

    /// Continues in a block that all of these jump to.
    pub fn join(&mut self, blocks: Vec<Block>) {
        self.block = self.function.add_block();
        for block in blocks {
            self.function[block].exit = Exit::Jump(self.block, Vec::new());
        }
    }

    /// The current block as one way to come by a result.
    pub fn outcome(&self, result: Returned<C>) -> Outcome<C> {
        Arrival { block: self.block, brings: [result] }
    }

    pub fn merge_outcomes(&mut self, outcomes: Vec<Outcome<C>>) -> Translated<Returned<C>> {
        self.merge(outcomes).map(|[result]| result)
    }

    /// Continues in a block where all the arrivals meet. Each brings a row of slots, and this gives the row there. A slot
    /// is empty unless all bring the same kind of value in it.
    pub fn merge<T>(&mut self, mut arrivals: Vec<Arrival<T>>) -> Translated<T>
    where
        T: Clone + AsRef<[Option<Operand<C>>]> + AsMut<[Option<Operand<C>>]>,
    {
        let first = arrivals.first().ok_or(Stop::DeadEnd)?;
        if arrivals.len() == 1 {
            self.block = first.block;
            return Ok(arrivals.remove(0).brings);
        }
        if arrivals.iter().any(|arrival| arrival.brings.as_ref().len() != first.brings.as_ref().len()) {
            return Err(Stop::Untranslatable);
        }
        let mut merged = first.brings.clone();
        self.block = self.function.add_block();
        let mut passed_slots = Vec::new();
        for (index, slot) in merged.as_mut().iter_mut().enumerate() {
            let Some(Operand { value, .. }) = *slot else { continue };
            let kind = self.function.kind(value);
            let incoming = arrivals.iter().map(|arrival| arrival.brings.as_ref()[index]);
            if !incoming.clone().all(|other| other.is_some_and(|other| self.function.kind(other.value) == kind)) {
                *slot = None;
                continue;
            }
            let incoming = incoming.flatten();
            let mut common = self.common_knowledge(value, incoming.clone());
            if incoming.clone().any(|other| other.value != value) {
                common.value = self.function.add_parameter(self.block, kind);
                self.define(common);
                passed_slots.push(index);
            }
            *slot = Some(common);
        }
        for Arrival { block, brings } in arrivals {
            let arguments = passed_slots.iter().flat_map(|&index| brings.as_ref()[index]).map(|it| it.value).collect();
            self.function[block].exit = Exit::Jump(self.block, arguments);
        }
        Ok(merged)
    }

    fn common_knowledge(&self, value: Value, incoming: impl Iterator<Item = Operand<C>> + Clone) -> Operand<C> {
        let is_non_null = incoming.clone().all(|operand| operand.is_non_null);
        let objects = incoming.filter(|operand| self.function.constant(operand.value) != Some(Const::Null));
        Operand { value, is_non_null, ..objects.reduce(Operand::or).unwrap_or(Operand::plain(value)) }
    }
}
