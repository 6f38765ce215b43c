//! Runs functions on integers, `int` arrays and objects with integer fields, to compare them before and after a pass.
//!
//! It also holds a function to its word: each value must be of its recorded type, and each access must be legal.

use std::collections::BTreeMap;

use jaot_abi::calls::Helper;
use jaot_classfile::{Kind, Operator, Storage};
use jaot_ir::{Access, Builtin, Const, Exit, Function, Location, Op, Predicate, Range, Type, Value};

const MAX_BLOCKS_RUN: usize = 400;
const RUNS: usize = 40;

/// A reference is a number too: zero for null, and otherwise one more than an index into the heap.
type Number = i64;

/// An array's elements by index, or an object's fields by offset.
#[derive(Clone, Debug, PartialEq)]
struct Object {
    length: Number,
    slots: BTreeMap<Number, Number>,
}

#[derive(Debug, PartialEq)]
enum End {
    Returned(Option<Number>),
    Threw(Helper, Vec<Number>),
    /// It ran too long, or met an operation that is not known here.
    Unknown,
}

/// A small generator of numbers, so that every run is the same.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Mostly small, and otherwise where arithmetic has its edges.
    pub fn integer(&mut self, kind: Kind) -> Number {
        let Range { min, max } = Range::of_kind(kind);
        let (small, any) = (self.below(12) as Number - 3, (self.0 as Number) >> if kind == Kind::Int { 32 } else { 0 });
        if self.below(4) > 0 {
            small
        } else {
            self.pick(&[min, min + 1, max - 2, max - 1, max, 31, 255, -128, any, any])
        }
    }
}

/// Returns how many runs it could compare.
pub fn assert_same_behaviour(before: &Function, after: &Function) -> usize {
    let mut random = Random(1);
    let compare = |_: &usize| {
        let object = |length| Object { length, slots: (0..32).map(|slot| (slot, random.integer(Kind::Int))).collect() };
        let heap: Vec<Object> = [0, 3, 8, 8].into_iter().map(object).collect();
        let argument = |&parameter: &Value| match (before.kind(parameter), before[parameter].known) {
            (Kind::Reference, known) => (random.below(heap.len() + 1) as Number).max((!known.may_be_null()).into()),
            (kind, known) => random.integer(kind).clamp(known.range(kind).min, known.range(kind).max),
        };
        let arguments: Vec<Number> = before[Function::ENTRY].parameters.iter().map(argument).collect();
        let expected = Machine::run(before, &heap, &arguments);
        let actual = (expected.0 != End::Unknown).then(|| Machine::run(after, &heap, &arguments));
        let actual = actual.filter(|(end, _)| *end != End::Unknown);
        actual.inspect(|actual| assert_eq!(*actual, expected, "for {arguments:?}\n{before}\nbecame\n{after}")).is_some()
    };
    (0..RUNS).filter(compare).count()
}

struct Machine<'a> {
    function: &'a Function,
    values: Vec<Number>,
    heap: Vec<Object>,
}

impl<'a> Machine<'a> {
    /// Also gives what has become of the objects that there were.
    fn run(function: &'a Function, heap: &[Object], arguments: &[Number]) -> (End, Vec<Object>) {
        let mut machine = Self { function, values: vec![0; function.values.len()], heap: heap.to_vec() };
        let Err(end) = machine.run_blocks(arguments.to_vec());
        machine.heap.truncate(heap.len());
        (end, machine.heap)
    }

    fn run_blocks(&mut self, mut passed: Vec<Number>) -> Result<std::convert::Infallible, End> {
        let mut block = Function::ENTRY;
        for _ in 0..MAX_BLOCKS_RUN {
            let (data, mut has_thrown) = (&self.function[block], false);
            data.parameters.iter().zip(passed).for_each(|(&parameter, number)| self.define(parameter, number));
            for &value in &data.instructions {
                let is_caught = matches!(data.exit, Exit::Catch(_)) && data.instructions.last() == Some(&value);
                match self.evaluate(value) {
                    Ok(number) => self.define(value, number),
                    Err(End::Threw(..)) if is_caught => has_thrown = true,
                    Err(end) => return Err(end),
                }
            }
            passed = self.read(data.exit.operands())?;
            block = data
                .exit
                .successors()
                .get(match &data.exit {
                    Exit::Branch { .. } => usize::from(passed[0] == 0),
                    Exit::Switch { cases, .. } => {
                        cases.iter().find(|it| passed[0] == it.0.into()).map_or(0, |it| it.1 as usize)
                    }
                    Exit::Return(Some(result)) if self.function.kind(*result) == Kind::Reference => {
                        return Err(End::Returned(Some(passed[0].min(1))));
                    }
                    Exit::Return(_) => return Err(End::Returned(passed.first().copied())),
                    _ => has_thrown.into(),
                })
                .copied()
                .ok_or(End::Unknown)?;
        }
        Err(End::Unknown)
    }

    fn read(&self, operands: &[Value]) -> Result<Vec<Number>, End> {
        let read = |&operand: &Value| match self.function.constant(operand) {
            None => Ok(self.values[operand.index()]),
            Some(Const::Int(int)) => Ok(int.into()),
            Some(Const::Long(long)) => Ok(long),
            Some(Const::Null) => Ok(0),
            Some(_) => Err(End::Unknown),
        };
        operands.iter().map(read).collect()
    }

    fn define(&mut self, value: Value, number: Number) {
        let is_of_type = match self.function[value].known {
            Type::Integer(range) => range.contains(number),
            Type::Null => number == 0,
            Type::Never => false,
            known => number != 0 || known.may_be_null(),
        };
        assert!(is_of_type, "{value} is {number} in\n{}", self.function);
        self.values[value.index()] = number;
    }

    fn evaluate(&mut self, value: Value) -> Result<Number, End> {
        let (function, instruction) = (self.function, &self.function[value]);
        let is_float = |&it: &Value| matches!(function[it].kind, Some(Kind::Float | Kind::Double));
        if instruction.arguments.iter().chain([&value]).any(is_float) {
            return Err(End::Unknown);
        }
        let is_int = instruction.kind == Some(Kind::Int);
        let number = match (instruction.op, &self.read(&instruction.arguments)?[..]) {
            (Op::Arithmetic(operator), &[left, right]) => arithmetic(operator, is_int, left, right),
            (Op::Negate, &[only]) => only.wrapping_neg(),
            (Op::Convert(Storage::Byte), &[only]) => (only as i8).into(),
            (Op::Convert(Storage::Char), &[only]) => (only as u16).into(),
            (Op::Convert(Storage::Int | Storage::Long), &[only]) => only,
            (Op::Test(Predicate::Equal), &[left, right]) => (left == right).into(),
            (Op::Test(Predicate::Less), &[left, right]) => (left < right).into(),
            (Op::Test(Predicate::LessOrEqual), &[left, right]) => (left <= right).into(),
            (Op::Test(Predicate::Below), &[left, right]) => ((left as u64) < right as u64).into(),
            (Op::Builtin(Builtin::Minimum), &[left, right]) => left.min(right),
            (Op::Builtin(Builtin::Maximum), &[left, right]) => left.max(right),
            (Op::Builtin(Builtin::Absolute), &[only]) => only.wrapping_abs(),
            (Op::Select, &[condition, yes, no]) => [yes, no][usize::from(condition == 0)],
            (Op::Check { expected, .. }, &[condition, ..]) if (condition != 0) == expected => 0,
            (Op::Check { failure, .. }, [_, details @ ..]) => return Err(End::Threw(failure, details.to_vec())),
            (Op::Length, &[array]) => self.object(array).length,
            (Op::Load(access), address) => *self.slot(access, address)?,
            (Op::Store(access), [address @ .., stored]) => std::mem::replace(self.slot(access, address)?, *stored),
            (Op::New { .. }, _) => {
                self.heap.push(Object { length: 0, slots: BTreeMap::new() });
                self.heap.len() as Number
            }
            (Op::Poll | Op::Publish, _) => 0,
            _ => return Err(End::Unknown),
        };
        Ok(if is_int { (number as i32).into() } else { number })
    }

    fn object(&mut self, reference: Number) -> &mut Object {
        assert_ne!(reference, 0, "null is accessed in\n{}", self.function);
        &mut self.heap[reference as usize - 1]
    }

    fn slot(&mut self, access: Access, address: &[Number]) -> Result<&mut Number, End> {
        let function = self.function;
        let (object, slot) = match (access.location, address) {
            _ if access.storage != Storage::Int => return Err(End::Unknown),
            // Apart from the elements, since any object also serves as an array.
            (Location::Field { offset, .. }, &[object]) => (self.object(object), Number::from(offset) + 8),
            (Location::Element(_), &[array, index]) => {
                let array = self.object(array);
                assert!((0..array.length).contains(&index), "{index} is out of bounds in\n{function}");
                (array, index)
            }
            _ => return Err(End::Unknown),
        };
        Ok(object.slots.entry(slot).or_default())
    }
}

fn arithmetic(operator: Operator, is_int: bool, left: Number, right: Number) -> Number {
    let distance = right as u32 % if is_int { 32 } else { 64 };
    match operator {
        Operator::Add => left.wrapping_add(right),
        Operator::Sub => left.wrapping_sub(right),
        Operator::Mul => left.wrapping_mul(right),
        Operator::Div => left.wrapping_div(right),
        Operator::Rem => left.wrapping_rem(right),
        Operator::Shl => left << distance,
        Operator::Shr => left >> distance,
        Operator::Ushr => ((if is_int { left as u32 as u64 } else { left as u64 }) >> distance) as Number,
        Operator::And => left & right,
        Operator::Or => left | right,
        Operator::Xor => left ^ right,
    }
}
