//! Translates a hot loop round by round, if constants show that it has only a few.
//!
//! Such a loop usually goes through the array of a variable-arity call. With constant indices, that array need not be made.
//! Each round is translated as it stands, test and all, so this is sound even if the count proves wrong.

use jaot_classfile::{Instruction, Kind};
use jaot_ir::{Op, Value};

use super::Walk;
use crate::{Class, Heat, Translated, body};

const MAX_ROUNDS: i64 = 4;
/// On the [size](body::Body::size) of all the rounds together, on the function's so far, and on the rounds in one method.
const MAX_LOOP_SIZE: usize = 120;
const MAX_FUNCTION_SIZE: usize = 10_000;
const MAX_TOTAL_ROUNDS: usize = 12;

impl<C: Class> Walk<'_, '_, C> {
    /// For the header of a loop, which has just begun.
    pub(super) fn is_short_loop(&self, header: usize) -> bool {
        let is_affordable = self.place.heat == Heat::Hot
            && self.unrolled_rounds < MAX_TOTAL_ROUNDS
            && self.code.function.values.len() <= MAX_FUNCTION_SIZE;
        let members = self.body.traits[header].members.as_ref().filter(|_| is_affordable);
        members.zip(self.rounds_left(header)).is_some_and(|(members, rounds)| {
            let size: usize = members.ones().map(|member| body::size(&self.body.blocks[member])).sum();
            (0..=MAX_ROUNDS).contains(&rounds) && rounds as usize * size <= MAX_LOOP_SIZE
        })
    }

    /// If the header only compares two constants, their difference.
    fn rounds_left(&self, header: usize) -> Option<i64> {
        use Instruction::{ArrayLength, If, Int, Load};
        let function = &self.code.function;
        let local = |index, kind| Some(self.state.local(function, index, kind).ok()?.value);
        let [(_, Load(Kind::Int, counter)), ref limit @ .., (_, If(Kind::Int, ..))] =
            self.body.blocks[header].instructions[..]
        else {
            return None;
        };
        let limit = match *limit {
            [(_, Int(limit))] => limit,
            [(_, Load(Kind::Int, limit))] => function.int_constant(local(limit, Kind::Int)?)?,
            [(_, Load(Kind::Reference, array)), (_, ArrayLength)] => {
                self.known_length(local(array, Kind::Reference)?)?
            }
            _ => return None,
        };
        Some(i64::from(limit) - i64::from(function.int_constant(local(counter, Kind::Int)?)?))
    }

    fn known_length(&self, array: Value) -> Option<i32> {
        let origin = &self.code.function[array];
        match origin.op {
            Op::NewArray(_) => self.code.function.int_constant(origin.arguments[1]),
            _ => self.code.ask_about(array, |run, array| run.length(array)),
        }
    }

    /// Whatever goes on to the next round is left waiting at the header.
    pub(super) fn translate_round(&mut self, header: usize) -> Translated {
        self.unrolled_rounds += 1;
        self.translate_contents(header)?;
        self.translate_members(header, header + 1)
    }
}
