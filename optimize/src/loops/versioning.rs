//! Takes bounds checks out of a loop whose limit is not known to be within the array.
//!
//! Tests before the loop ask whether both ends of the [counter](super::counting)'s range are in bounds, and if not, a copy
//! of the loop runs instead. This pass removes no check, so it is sound whatever it asks: that is left to
//! [redundancy](crate::redundancy), which proves each from those tests.

use jaot_classfile::Operator;
use jaot_ir::{Block, Chance, Exit, Function, Loop, Op, Predicate, Range, Value};

use super::counting::{Counter, offset_from};
use super::{Survey, add_entry};
use crate::builder::Builder;
use crate::duplication::Duplicator;

/// In a larger loop a check or two are not felt.
const MAX_SIZE: usize = 60;

/// Returns whether it copied any loop.
pub fn make_versions(function: &mut Function) -> bool {
    let Some((survey, loops)) = Survey::new(function) else { return false };
    let small = loops.iter().filter(|found| survey.is_worth_copying(function, found, MAX_SIZE));
    let plans: Vec<_> = small.filter_map(|found| Some((found, Guards::of(function, &survey, found)?))).collect();
    let mut duplicator = Duplicator::default();
    for (found, guards) in plans {
        let copy = duplicator.copy(function, &found.blocks)[&found.header];
        let otherwise = add_entry(function, copy);
        guards.emit(function, found.entries[0], otherwise);
    }
    duplicator.mend(function)
}

/// What must hold: `low + least >= 0`, and for each length, `high + offset < length`.
struct Guards {
    low: Value,
    least: i32,
    high: Value,
    lengths: Vec<(Value, i32)>,
}

impl Guards {
    fn of(function: &Function, survey: &Survey, found: &Loop) -> Option<Self> {
        let counter = Counter::of(function, found, &survey.dominators).filter(|it| it.step.abs() == 1)?;
        let exit = counter.exit.filter(|exit| exit.offset == 0 && survey.is_outside(exit.limit, found))?;
        // Each end of the counter's range, as a value and a constant to add to it.
        let (start, end) = ((counter.first?, 0), (exit.limit, -counter.step * i32::from(exit.is_strict)));
        let ((low, low_offset), (high, high_offset)) = if counter.step > 0 { (start, end) } else { (end, start) };

        let mut guards = Self { low, least: i32::MAX, high, lengths: Vec::new() };
        let body = function[exit.block].exit.successors()[exit.staying_side];
        let blocks = found.every_round(&survey.dominators).filter(|&block| survey.dominators.dominates(body, block));
        for test in blocks.flat_map(|block| &function[block].instructions).map(|&value| &function[value]) {
            if let (Op::Test(Predicate::Below), &[index, length]) = (test.op, &test.arguments[..])
                && let Some(offset) = offset_from(function, index, counter.value).and_then(|it| i16::try_from(it).ok())
                && survey.is_outside(length, found)
                && function[length].known.range(function.kind(length)).is_within(Range::LENGTH)
            {
                guards.add(length, low_offset + i32::from(offset), high_offset + i32::from(offset));
            }
        }
        let must_fail = function.int_constant(low).is_some_and(|low| low.saturating_add(guards.least) < 0);
        (!guards.lengths.is_empty() && !must_fail).then_some(guards)
    }

    fn add(&mut self, length: Value, from_low: i32, from_high: i32) {
        self.least = self.least.min(from_low);
        // Asking for less could make the sum with the length wrap around.
        let from_high = from_high.max(-2);
        match self.lengths.iter_mut().find(|known| known.0 == length) {
            Some((_, offset)) => *offset = from_high.max(*offset),
            None => self.lengths.push((length, from_high)),
        }
    }

    /// Puts the tests between a block and the loop that it jumps to.
    fn emit(self, function: &mut Function, entry: Block, otherwise: Block) {
        let jump = std::mem::take(&mut function[entry].exit);
        let mut builder = Builder { function, block: entry };
        let require_less = |builder: &mut Builder, smaller, larger| {
            let condition = builder.test(Predicate::Less, smaller, larger);
            let targets @ [onward, failed] = [(); 2].map(|()| builder.function.add_block());
            builder.function[failed].exit = Exit::Jump(otherwise, jump.operands().to_vec());
            builder.function[builder.block].exit = Exit::Branch { condition, targets, chance: Some(Chance::of(1.0)) };
            builder.block = onward;
        };
        let too_low = builder.int(-self.least - 1);
        require_less(&mut builder, too_low, self.low);
        for (length, offset) in self.lengths {
            let too_high = builder.with_constant(Operator::Add, length, (-offset).into());
            require_less(&mut builder, self.high, too_high);
        }
        builder.function[builder.block].exit = jump;
    }
}
