//! The type of an instruction's result, from what is known of its arguments.

use jaot_classfile::{Kind, Operator, Storage};
use jaot_ir::{ClassId, Const, Function, Location, Op, Predicate, Range, Symbol, Type, TypeTest, Value};

use super::{Fact, Knowledge, ranges};
use crate::memory::are_different_objects;

impl Knowledge<'_> {
    /// The type that an instruction has if it runs here, with these arguments.
    pub fn infer(&self, function: &Function, value: Value, arguments: &[Value]) -> Type {
        let instruction = &function[value];
        let inferred = match instruction.kind {
            _ if instruction.op == Op::Select => {
                self.type_of(function, arguments[1]).join(self.type_of(function, arguments[2]), self.classes)
            }
            Some(kind @ (Kind::Int | Kind::Long)) => {
                let range = self.infer_range(function, instruction.op, kind, arguments);
                range.map_or(Type::Any, |range| Type::integer(range, kind))
            }
            Some(Kind::Reference) => infer_reference(function, instruction.op, arguments),
            _ => Type::Any,
        };
        instruction.known.meet(inferred, self.classes)
    }

    fn infer_range(&self, function: &Function, op: Op, kind: Kind, arguments: &[Value]) -> Option<Range> {
        let range = |position: usize| self.range(function, arguments[position]);
        let truth = |answer: Option<bool>| answer.map_or(Range::TRUTH, |holds| Range::only(holds.into()));
        let takes_integer = || matches!(function.kind(arguments[0]), Kind::Int | Kind::Long);
        Some(match op {
            Op::Arithmetic(Operator::Sub) if kind == Kind::Int => self.difference(function, arguments[0], arguments[1]),
            Op::Arithmetic(operator) => ranges::arithmetic(operator, kind, range(0), range(1)),
            Op::Negate => ranges::arithmetic(Operator::Sub, kind, Range::only(0), range(0)),
            Op::Convert(storage) if takes_integer() => ranges::convert(range(0), storage),
            Op::Builtin(builtin) if takes_integer() => {
                ranges::builtin(builtin, function.kind(arguments[0]), range(0), range(arguments.len() - 1))?
            }
            Op::Compare { .. } => Range::new(-1, 1),
            Op::Test(predicate) => truth(self.test(function, predicate, arguments[0], arguments[1])),
            Op::Length => Range::LENGTH,
            Op::InstanceOf { test, if_null } => truth(self.instance_of(function, arguments[0], test, if_null)),
            Op::Storable => truth(self.is_storable(function, arguments[0], arguments[1]).then_some(true)),
            // Raw memory may hold any byte where a boolean is read.
            Op::Load(access) if access.location == Location::Raw && access.storage == Storage::Boolean => return None,
            Op::Load(access) => Range::of_storage(access.storage),
            _ => return None,
        })
    }

    fn difference(&self, function: &Function, left: Value, right: Value) -> Range {
        let [larger, smaller] = [left, right].map(|value| self.range(function, value));
        let plain = ranges::arithmetic(Operator::Sub, Kind::Int, larger, smaller);
        if plain.min < 0 && smaller.min >= 0 && self.is_at_most(function, right, left, 0) {
            return Range::new(0, (larger.max - smaller.min).max(0));
        }
        plain
    }

    fn test(&self, function: &Function, predicate: Predicate, left: Value, right: Value) -> Option<bool> {
        let is_less = |left, right, gap: i64| self.is_at_most(function, left, right, -gap);
        let less =
            |gap| if is_less(left, right, gap) { Some(true) } else { is_less(right, left, 1 - gap).then_some(false) };
        match (predicate, function.kind(left)) {
            (_, Kind::Float | Kind::Double) => None,
            (Predicate::Equal, Kind::Reference) => self.are_same_reference(function, left, right),
            (Predicate::Equal, _) => self.are_equal(function, left, right),
            (Predicate::Less, _) => less(1),
            (Predicate::LessOrEqual, _) => less(0),
            // If the smaller of two numbers is not negative, their order is the same without signs.
            (Predicate::Below, _) => {
                less(1).filter(|&holds| self.range(function, if holds { left } else { right }).min >= 0)
            }
        }
    }

    fn are_equal(&self, function: &Function, left: Value, right: Value) -> Option<bool> {
        if let (Op::ClassOf, Some(Const::Symbol(Symbol::Class(class)))) = (function[left].op, function.constant(right))
        {
            let object = self.type_of(function, function[left].arguments[0]);
            return (object.meet(Type::exactly(class), self.classes) == Type::Never).then_some(false);
        }
        let [one, other] = [left, right].map(|value| self.range(function, value));
        if one == other && one.single().is_some() {
            return Some(true);
        }
        let is_nonzero = other == Range::only(0) && self.facts.contains_key(&Fact::NonZero(left));
        (is_nonzero || self.is_at_most(function, left, right, -1) || self.is_at_most(function, right, left, -1))
            .then_some(false)
    }

    fn are_same_reference(&self, function: &Function, left: Value, right: Value) -> Option<bool> {
        match [left, right].map(|value| self.type_of(function, value)) {
            [Type::Null, Type::Null] => Some(true),
            [one, other] if one.meet(other, self.classes) == Type::Never => Some(false),
            _ => are_different_objects(function, left, right).then_some(false),
        }
    }

    fn instance_of(&self, function: &Function, object: Value, test: TypeTest, if_null: Option<bool>) -> Option<bool> {
        let known = self.type_of(function, object);
        if known == Type::Null {
            return if_null;
        }
        let tested = self.facts.get(&Fact::Instance(object, test.class)).copied();
        let if_object = tested.or_else(|| known.is_instance_of(test.class, self.classes))?;
        (!known.may_be_null() || if_null.is_none_or(|answer| answer == if_object)).then_some(if_object)
    }

    /// An array takes what is of its component type, which is known only if the array's own class is.
    fn is_storable(&self, function: &Function, array: Value, element: Value) -> bool {
        let component = self.type_of(function, array).exact_class().and_then(|class| self.classes.component(class));
        let element = self.type_of(function, element);
        element == Type::Null || component.is_some_and(|it| element.is_instance_of(it, self.classes) == Some(true))
    }
}

fn infer_reference(function: &Function, op: Op, arguments: &[Value]) -> Type {
    match op {
        Op::New { class, .. } => Type::exactly(class),
        Op::NewArray(_) => match function.constant(arguments[0]) {
            Some(Const::Symbol(Symbol::Class(class))) => Type::exactly(class),
            _ => Type::NON_NULL,
        },
        Op::Mirror => Type::exactly(ClassId::CLASS),
        _ => Type::Any,
    }
}
