//! Rewrites one instruction as a simpler one, by the laws of wrapping integers and by what is known of its arguments.
//!
//! Equal computations are also given one form, so that they get one number: a constant goes on the right, subtracting a
//! constant is adding, and a condition is not a comparison with zero. Floats are left alone, as few laws hold for them.

use jaot_classfile::{Kind, Operator, Storage};
use jaot_ir::{Builtin, Const, Function, Op, Predicate, Range, Symbol, Value};
use smallvec::{SmallVec, smallvec};

use crate::fold::{self, Folded};
use crate::knowledge::Knowledge;

pub enum Rewrite {
    Same(Folded),
    Instruction(Op, SmallVec<[Folded; 2]>),
}

/// Rewriting again and again comes to an end.
pub fn rewrite(function: &Function, knowledge: &Knowledge, value: Value) -> Option<Rewrite> {
    let (algebra, instruction) = (Algebra { function, knowledge }, &function[value]);
    let first = instruction.arguments.first().map(|&first| function.kind(first));
    let takes_integers = matches!(first, Some(Kind::Int | Kind::Long));
    let is_constant = |value| function.constant(value).is_some();
    match (instruction.op, &instruction.arguments[..]) {
        (op, &[left, right]) if commutes(op, first?) && is_constant(left) && !is_constant(right) => {
            instead(op, [right, left])
        }
        (Op::Arithmetic(operator), &[left, right]) if takes_integers => match fold::integer(function.constant(right)) {
            Some(number) => algebra.with_constant(operator, left, number),
            None => algebra.arithmetic(operator, left, right),
        },
        (Op::Convert(storage), &[from]) if takes_integers => algebra.convert(storage, from),
        (Op::Builtin(builtin), arguments) if takes_integers => algebra.builtin(builtin, arguments),
        (Op::Test(Predicate::Equal), &[left, right]) => algebra.equal(left, right),
        (Op::Select, &[condition, yes, no]) => same(if knowledge.truth(function, condition)? { yes } else { no }),
        (Op::ClassOf, &[object]) => {
            let class = knowledge.type_of(function, object).exact_class()?;
            Some(Rewrite::Same(Folded::Const(Const::Symbol(Symbol::Class(class)))))
        }
        (Op::InstanceOf { test, if_null: Some(_) }, &[object])
            if !knowledge.type_of(function, object).may_be_null() =>
        {
            instead(Op::InstanceOf { test, if_null: None }, [object])
        }
        (Op::Check { expected, failure }, &[condition, ref details @ ..]) => {
            let condition = opposite(function, knowledge, condition)?;
            instead(Op::Check { expected: !expected, failure }, [&[condition], details].concat())
        }
        _ => None,
    }
}

/// If a condition only negates another, that other.
pub fn opposite(function: &Function, knowledge: &Knowledge, condition: Value) -> Option<Value> {
    let &[other, constant] = &function[condition].arguments[..] else { return None };
    match (function[condition].op, function.int_constant(constant)?) {
        (Op::Test(Predicate::Equal), 0) => Some(other),
        (Op::Arithmetic(Operator::Xor), 1) => {
            Some(other).filter(|&it| knowledge.range(function, it).is_within(Range::TRUTH))
        }
        _ => None,
    }
}

/// Whether the order of its two arguments of this kind makes no difference.
pub fn commutes(op: Op, kind: Kind) -> bool {
    use Operator::{Add, And, Mul, Or, Xor};
    match op {
        Op::Arithmetic(Add | Mul | And | Or | Xor) => matches!(kind, Kind::Int | Kind::Long),
        _ => matches!(op, Op::Test(Predicate::Equal) | Op::Builtin(Builtin::Minimum | Builtin::Maximum)),
    }
}

fn same(value: Value) -> Option<Rewrite> {
    Some(Rewrite::Same(Folded::Value(value)))
}

fn instead(op: Op, arguments: impl IntoIterator<Item = Value>) -> Option<Rewrite> {
    Some(Rewrite::Instruction(op, arguments.into_iter().map(Folded::Value).collect()))
}

/// `left operator number`
fn by_constant(operator: Operator, left: Value, number: Const) -> Option<Rewrite> {
    Some(Rewrite::Instruction(Op::Arithmetic(operator), smallvec![Folded::Value(left), Folded::Const(number)]))
}

struct Algebra<'a> {
    function: &'a Function,
    knowledge: &'a Knowledge<'a>,
}

impl Algebra<'_> {
    fn range(&self, value: Value) -> Range {
        self.knowledge.range(self.function, value)
    }

    /// The arguments of a value, if this operator made it.
    fn made_by(&self, value: Value, operator: Operator) -> Option<[Value; 2]> {
        let instruction = &self.function[value];
        (instruction.op == Op::Arithmetic(operator)).then(|| [instruction.arguments[0], instruction.arguments[1]])
    }

    fn arithmetic(&self, operator: Operator, left: Value, right: Value) -> Option<Rewrite> {
        let zero = Const::zero(self.function.kind(left));
        // What is added to `part` to make `sum`.
        let rest = |sum, part| match self.made_by(sum, Operator::Add)? {
            [one, other] | [other, one] if one == part => Some(other),
            _ => None,
        };
        let before =
            |difference, part| self.made_by(difference, Operator::Sub).filter(|it| it[1] == part).map(|it| it[0]);
        match operator {
            Operator::Sub | Operator::Xor if left == right => Some(Rewrite::Same(Folded::Const(zero))),
            Operator::And | Operator::Or if left == right => same(left),
            Operator::Sub if self.function.constant(left) == Some(zero) => instead(Op::Negate, [right]),
            Operator::Sub => same(rest(left, right)?),
            Operator::Add => same(before(left, right).or_else(|| before(right, left))?),
            _ => None,
        }
    }

    fn with_constant(&self, operator: Operator, left: Value, number: i64) -> Option<Rewrite> {
        use Operator::*;
        let (kind, range) = (self.function.kind(left), self.range(left));
        let constant = |number| fold::number(kind, number);
        let power = (number > 0 && number.count_ones() == 1).then(|| Const::Int(number.trailing_zeros() as i32));
        let is_mask = number.wrapping_add(1).count_ones() == 1;
        match (operator, number) {
            (Sub, _) => by_constant(Add, left, constant(number.wrapping_neg())),
            (Mul | Div, -1) => instead(Op::Negate, [left]),
            (Mul, _) if let Some(distance) = power => by_constant(Shl, left, distance),
            // A shift rounds down and a division towards zero, which differ only below zero.
            (Div, _) if range.min >= 0 => by_constant(Shr, left, power?),
            (Rem, _) if range.min >= 0 && power.is_some() => by_constant(And, left, constant(number - 1)),
            (And, _) if is_mask && range.is_within(Range::new(0, number)) => same(left),
            (Add | Mul | And | Or | Xor, _) => {
                let [inner, first] = self.made_by(left, operator)?;
                let both = fold::arithmetic(operator, kind, fold::integer(self.function.constant(first))?, number)?;
                by_constant(operator, inner, constant(both))
            }
            _ => None,
        }
    }

    fn convert(&self, to: Storage, from: Value) -> Option<Rewrite> {
        let source = &self.function[from];
        match (to.kind(), self.function.kind(from)) {
            (Kind::Int, Kind::Int) if self.range(from).is_within(Range::of_storage(to)) => same(from),
            (Kind::Int, Kind::Long) if source.op == Op::Convert(Storage::Long) => {
                let narrow = Some(source.arguments[0]).filter(|&it| self.function.kind(it) == Kind::Int)?;
                instead(Op::Convert(to), [narrow])
            }
            _ => None,
        }
    }

    fn builtin(&self, builtin: Builtin, arguments: &[Value]) -> Option<Rewrite> {
        match (builtin, arguments) {
            (Builtin::Absolute, &[only]) if self.range(only).min >= 0 => same(only),
            (Builtin::Minimum | Builtin::Maximum, &[one, other]) => {
                let is_ordered = |&[low, high]: &[Value; 2]| self.knowledge.is_at_most(self.function, low, high, 0);
                same(
                    [[one, other], [other, one]].into_iter().find(is_ordered)?
                        [usize::from(builtin == Builtin::Maximum)],
                )
            }
            _ => None,
        }
    }

    fn equal(&self, left: Value, right: Value) -> Option<Rewrite> {
        let function = self.function;
        if function.int_constant(right) == Some(1) && self.range(left).is_within(Range::TRUTH) {
            return same(left);
        }
        // Comparing mirrors is comparing records, unless one class can have been unloaded and the other given its address.
        // That cannot be if one is a constant, or if both had instances when the function began.
        let record = |mirror: Value| (function[mirror].op == Op::Mirror).then(|| function[mirror].arguments[0]);
        let records = [record(left)?, record(right)?];
        let is_old = |&record: &Value| {
            let parameters = &function[Function::ENTRY].parameters;
            function[record].op == Op::ClassOf && parameters.contains(&function[record].arguments[0])
        };
        let is_safe = records.iter().any(|&record| function.constant(record).is_some()) || records.iter().all(is_old);
        instead(Op::Test(Predicate::Equal), records).filter(|_| is_safe)
    }
}
