//! Proves that one `int` is at most another, which is what a bounds check asks and ranges alone cannot tell.
//!
//! As in Bodík, Gupta and Sarkar's ABCD, inequalities of the form `a <= b + constant` make a graph, and a proof is a path
//! that is searched for on demand. They come from the tests above, from definitions, and from counters that only move one
//! way. They speak of whole numbers, so an addition counts only if it cannot have wrapped around.

use jaot_classfile::{Kind, Operator};
use jaot_ir::{Block, Builtin, Function, Op, Range, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Change, Knowledge};

/// How many steps the search for one proof may take.
const FUEL: u32 = 24;
/// How long a path may be, so that a cycle does not take all the fuel.
const MAX_DEPTH: u32 = 5;

/// For a value, others that it is at most, each with a constant added.
#[derive(Default)]
pub(super) struct Bounds(FxHashMap<Value, SmallVec<[(Value, i64); 2]>>);

impl Bounds {
    pub fn remove_latest(&mut self, value: Value) {
        self.0.get_mut(&value).and_then(SmallVec::pop);
    }
}

impl Knowledge<'_> {
    /// Whether it is certain that `left <= right + slack`, for integers of one kind.
    pub fn is_at_most(&self, function: &Function, left: Value, right: Value, slack: i64) -> bool {
        let fuel = if function.kind(left) == Kind::Int { FUEL } else { 0 };
        Search { knowledge: self, function, fuel }.prove(left, right, slack, 0)
    }

    /// From here on `smaller <= larger + slack`.
    pub(super) fn bound(&mut self, function: &Function, smaller: Value, larger: Value, slack: i64) {
        // Ranges say all there is to say about constants.
        if function.constant(smaller).is_none() && function.constant(larger).is_none() {
            let base = self.as_sum(function, smaller).map(|(base, amount)| (base, slack - amount));
            for (value, slack) in base.into_iter().chain([(smaller, slack)]) {
                self.bounds.0.entry(value).or_default().push((larger, slack));
                self.trail.push(Change::Bounded(value));
            }
        }
    }

    /// A parameter of a loop that no round makes larger is at most what it started with, and the other way round.
    pub(super) fn order_counters(&mut self, function: &Function, header: Block) {
        let order = self.order;
        let mut entries = order.earlier_predecessors(header);
        let (Some(entry), None) = (entries.next(), entries.next()) else { return };
        for (position, &counter) in function[header].parameters.iter().enumerate() {
            let passed_by = |from: Block| function[from].exit.operands()[position];
            let step = |latch| match passed_by(latch) {
                next if next == counter => Some(0),
                next => self.as_sum(function, next).filter(|&(base, _)| base == counter).map(|(_, amount)| amount),
            };
            let all =
                |is_allowed: fn(i64) -> bool| order.latches(header).all(|latch| step(latch).is_some_and(is_allowed));
            match function.kind(counter) {
                Kind::Int if all(|step| step <= 0) => self.bound(function, counter, passed_by(entry), 0),
                Kind::Int if all(|step| step >= 0) => self.bound(function, passed_by(entry), counter, 0),
                _ => {}
            }
        }
    }

    /// The `int` as another plus a constant, if either's range shows that the sum has not wrapped around.
    fn as_sum(&self, function: &Function, value: Value) -> Option<(Value, i64)> {
        let (Op::Arithmetic(Operator::Add), &[base, amount]) = (function[value].op, &function[value].arguments[..])
        else {
            return None;
        };
        let amount = i64::from(function.int_constant(amount)?);
        let can_move = |value, by: i64| {
            let Range { min, max } = self.range(function, value);
            Range::new(min + by, max + by).is_within(Range::of_kind(Kind::Int))
        };
        (can_move(base, amount) || can_move(value, -amount)).then_some((base, amount))
    }
}

struct Search<'a> {
    knowledge: &'a Knowledge<'a>,
    function: &'a Function,
    fuel: u32,
}

impl Search<'_> {
    fn range(&self, value: Value) -> Range {
        self.knowledge.range(self.function, value)
    }

    fn prove(&mut self, left: Value, right: Value, slack: i64, depth: u32) -> bool {
        if left == right {
            return slack >= 0;
        }
        if i128::from(self.range(left).max) <= i128::from(self.range(right).min) + i128::from(slack) {
            return true;
        }
        let (knowledge, function) = (self.knowledge, self.function);
        if self.fuel == 0 || depth == MAX_DEPTH || function.constant(left).is_some() {
            return false;
        }
        self.fuel -= 1;
        let tested = knowledge.bounds.0.get(&left).into_iter().flatten().rev().copied();
        let mut above = tested.take(FUEL as usize).chain(self.defined_bounds(left));
        above.any(|(bound, amount)| self.prove(bound, right, slack - amount, depth + 1))
            || knowledge
                .as_sum(function, right)
                .is_some_and(|(base, amount)| self.prove(left, base, slack + amount, depth + 1))
    }

    /// What a value is at most by the way in which it is computed.
    fn defined_bounds(&self, value: Value) -> impl Iterator<Item = (Value, i64)> + use<> {
        let instruction = &self.function[value];
        let mut bounds = [self.knowledge.as_sum(self.function, value), None];
        if let (&[left, right], Op::Arithmetic(_) | Op::Builtin(_)) = (&instruction.arguments[..], instruction.op) {
            let natural = |value| (self.range(value).min >= 0).then_some(value);
            let at_most = |value: Option<Value>| value.map(|value| (value, 0));
            match instruction.op {
                Op::Builtin(Builtin::Minimum) => bounds = [Some(left), Some(right)].map(at_most),
                Op::Arithmetic(Operator::And) => bounds = [natural(left), natural(right)].map(at_most),
                Op::Arithmetic(Operator::Shr | Operator::Ushr | Operator::Div) => bounds[0] = at_most(natural(left)),
                // The divisor is not zero.
                Op::Arithmetic(Operator::Rem) => bounds[0] = natural(right).map(|divisor| (divisor, -1)),
                Op::Arithmetic(Operator::Sub) if natural(right).is_some() && self.range(left).min >= -1 => {
                    bounds[0] = Some((left, -self.range(right).min));
                }
                _ => {}
            }
        }
        bounds.into_iter().flatten()
    }
}
