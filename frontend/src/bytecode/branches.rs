//! Conditional jumps and switches.

use indexmap::IndexSet;
use jaot_abi::profile::Probe;
use jaot_classfile::{Condition, Kind, Switch};
use jaot_ir::{Block, Chance, Exit, Op, Predicate, Value};

use super::{Walk, probes};
use crate::operand::Operand;
use crate::{Class, Stop, Translated};

impl<C: Class> Walk<'_, '_, C> {
    pub(super) fn jump_if_zero(&mut self, kind: Kind, condition: Condition) -> Translated {
        let operand = self.pop(kind)?;
        if kind == Kind::Reference {
            let is_null = self.code.is_null(operand);
            return self.jump_if(is_null, condition == Condition::Eq, Some((false, operand.value)));
        }
        let origin = self.code.function[operand.value].clone();
        match (origin.op, condition) {
            (Op::Compare { unordered }, _) => {
                self.jump_if_holds(condition, origin.arguments[0], origin.arguments[1], unordered)
            }
            (op, Condition::Eq | Condition::Ne) => {
                let tested =
                    matches!(op, Op::InstanceOf { if_null: Some(false), .. }).then(|| (true, origin.arguments[0]));
                self.jump_if(operand.value, condition == Condition::Ne, tested)
            }
            _ => {
                let zero = self.code.int(0);
                self.jump_if_holds(condition, operand.value, zero, 0)
            }
        }
    }

    pub(super) fn jump_if_compared(&mut self, kind: Kind, condition: Condition) -> Translated {
        let (right, left) = (self.pop(kind)?.value, self.pop(kind)?.value);
        self.jump_if_holds(condition, left, right, 0)
    }

    /// For floats, `unordered` is -1 or 1: what a comparison with NaN counts as.
    fn jump_if_holds(&mut self, condition: Condition, left: Value, right: Value, unordered: i8) -> Translated {
        // A predicate is false for NaN, so where NaN counts as less, `a < b` has to be `!(b <= a)`.
        let less = |left, right, nan_is_less: bool| match nan_is_less {
            true => (Predicate::LessOrEqual, right, left, false),
            false => (Predicate::Less, left, right, true),
        };
        let (predicate, left, right, holds) = match condition {
            Condition::Eq | Condition::Ne => (Predicate::Equal, left, right, true),
            Condition::Lt | Condition::Ge => less(left, right, unordered < 0),
            Condition::Gt | Condition::Le => less(right, left, unordered > 0),
        };
        let is_negated = matches!(condition, Condition::Ne | Condition::Ge | Condition::Le);
        let test = self.code.test(predicate, left, right);
        self.jump_if(test, holds != is_negated, None)
    }

    /// Ends the block with a conditional jump, which is taken if the condition is `taken_if`.
    /// `non_null_if` names a value that the outcome proves to be an object.
    fn jump_if(&mut self, condition: Value, taken_if: bool, non_null_if: Option<(bool, Value)>) -> Translated {
        let targets = [taken_if, !taken_if].map(|is_taken| self.successor(usize::from(!is_taken)));
        let [yes, no] = targets.map(|target| self.body.traits[target].rarity());
        let measured = self.activation.chance_of_jump(self.code.environment, self.start(), self.code.bci());
        let measured = measured.map(|chance| if taken_if { chance } else { chance.opposite() });
        let measured = self.code.odds.get(&condition).copied().or(measured);
        let guessed = (yes != no).then(|| Chance::usually(yes < no));
        let blocks = self.code.branch(condition, measured.or(guessed));
        // The outcome that teaches something goes last, as its knowledge stays in the state.
        let order = if matches!(non_null_if, Some((true, _))) { [1, 0] } else { [0, 1] };
        for side in order {
            let Some(block) = blocks[side] else { continue };
            self.code.block = block;
            if let Some((_, value)) = non_null_if.filter(|_| side == order[1]) {
                self.learn(Operand::plain(value).non_null());
            }
            if (side == 0) == taken_if {
                probes::count(self.code, Probe::Taken);
            }
            self.goto(targets[side])?;
        }
        Err(Stop::DeadEnd)
    }

    /// Where the current block begins.
    fn start(&self) -> u16 {
        self.current.map_or(0, |block| self.body.blocks[block].start())
    }

    pub(super) fn switch(&mut self, switch: Switch) -> Translated {
        let key = self.pop(Kind::Int)?.value;
        if let Some(key) = self.code.function.int_constant(key) {
            let position = switch.cases().position(|(case, _)| case == key).map_or(0, |case| case + 1);
            self.goto(self.successor(position))?;
            return Err(Stop::DeadEnd);
        }
        let mut successors = IndexSet::from([self.successor(0)]);
        let mut target = |case: usize| successors.insert_full(self.successor(case + 1)).0 as u32;
        let cases: Vec<_> = switch.cases().enumerate().map(|(case, (key, _))| (key, target(case))).collect();
        if !cases.is_sorted_by(|one, next| one.0 < next.0) {
            return Err(Stop::Untranslatable);
        }
        let targets: Vec<Block> = successors.iter().map(|_| self.code.function.add_block()).collect();
        let cases = cases.into_iter().filter(|&(_, target)| target != 0).collect();
        let starts = successors.iter().map(|&successor| self.body.blocks[successor].start());
        let chances = self.activation.chances_of_cases(self.code.environment, self.start(), starts);
        self.code.finish_block(Exit::Switch { key, cases, targets: targets.clone(), chances });
        for (block, successor) in targets.into_iter().zip(successors) {
            self.code.block = block;
            self.goto(successor)?;
        }
        Err(Stop::DeadEnd)
    }
}
