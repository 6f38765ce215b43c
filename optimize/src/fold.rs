//! Local simplification of one operation, by looking at where its arguments come from.
//!
//! Translation uses this too, for what decides branches and checks, since that shrinks what gets inlined. What takes more
//! knowledge or new instructions is [algebra](crate::algebra).

use jaot_classfile::{Kind, Operator, Storage};
use jaot_ir::{Access, ClassId, Const, Function, Location, Op, Predicate, StringContents, Symbol, Type, Value};

pub enum Folded {
    Const(Const),
    Value(Value),
}

pub fn fold(function: &Function, op: Op, arguments: &[Value]) -> Option<Folded> {
    let constant = |position: usize| function.constant(arguments[position]);
    let origin = |position: usize| &function[arguments[position]];
    let truth = |holds: bool| Some(Folded::Const(Const::Int(holds.into())));
    match op {
        Op::Arithmetic(operator) => match (integer(constant(0)), integer(constant(1))?) {
            (Some(left), right) => {
                let kind = function.kind(arguments[0]);
                Some(Folded::Const(number(kind, arithmetic(operator, kind, left, right)?)))
            }
            (None, right) => identity(operator, arguments[0], right).map(Folded::Value),
        },
        Op::Convert(storage) if is_already(function, arguments[0], storage) => Some(Folded::Value(arguments[0])),
        Op::Convert(storage) => convert(integer(constant(0))?, storage).map(Folded::Const),
        Op::Test(predicate) if arguments[0] == arguments[1] && !is_float(function.kind(arguments[0])) => {
            truth(matches!(predicate, Predicate::Equal | Predicate::LessOrEqual))
        }
        Op::Test(Predicate::Equal) if constant(1) == Some(Const::Null) && is_never_null(origin(0).op) => truth(false),
        Op::Test(predicate) => truth(test(predicate, constant(0)?, constant(1)?)?),
        Op::Length => match origin(0).op {
            Op::NewArray(_) => Some(Folded::Value(origin(0).arguments[1])),
            Op::Const(Const::Symbol(Symbol::LiteralBytes(text))) => {
                Some(Folded::Const(Const::Int(StringContents::of_literal(text).bytes.len() as i32)))
            }
            _ => None,
        },
        Op::ClassOf => match origin(0).op {
            Op::NewArray(_) => Some(Folded::Value(origin(0).arguments[0])),
            other => Some(Folded::Const(Const::Symbol(Symbol::Class(class_of(other)?)))),
        },
        Op::InstanceOf { if_null, .. } if constant(0) == Some(Const::Null) => truth(if_null == Some(true)),
        Op::InstanceOf { test, .. } if class_of(origin(0).op) == Some(test.class) => truth(true),
        Op::Storable if constant(1) == Some(Const::Null) => truth(true),
        Op::Storable => {
            let is_element = matches!(origin(1).op, Op::Load(Access { location: Location::Element(_), .. }));
            truth(true).filter(|_| is_element && origin(1).arguments[0] == arguments[0])
        }
        _ => None,
    }
}

fn is_never_null(op: Op) -> bool {
    matches!(op, Op::New { .. } | Op::NewArray(_) | Op::Mirror | Op::Const(Const::Symbol(_)))
}

fn class_of(op: Op) -> Option<ClassId> {
    match op {
        Op::New { class, .. } => Some(class),
        Op::Const(constant) => Type::of_constant(constant).exact_class(),
        _ => None,
    }
}

fn is_float(kind: Kind) -> bool {
    matches!(kind, Kind::Float | Kind::Double)
}

pub fn integer(constant: Option<Const>) -> Option<i64> {
    match constant? {
        Const::Int(int) => Some(int.into()),
        Const::Long(long) => Some(long),
        _ => None,
    }
}

/// An `int` keeps the lower half.
pub fn number(kind: Kind, number: i64) -> Const {
    if kind == Kind::Int { Const::Int(number as i32) } else { Const::Long(number) }
}

/// The left argument, if the operation with this on the right leaves it as it is.
pub fn identity(operator: Operator, left: Value, right: i64) -> Option<Value> {
    let neutral = match operator {
        Operator::Mul | Operator::Div => 1,
        Operator::And => -1,
        Operator::Rem => return None,
        _ => 0,
    };
    (right == neutral).then_some(left)
}

/// Whether converting the value to a type narrower than `int` would not change it.
fn is_already(function: &Function, value: Value, storage: Storage) -> bool {
    match function[value].op {
        Op::Convert(other) | Op::Load(Access { storage: other, .. }) => other == storage,
        Op::Test(_) | Op::InstanceOf { .. } => storage.kind() == Kind::Int,
        _ => false,
    }
}

fn convert(value: i64, storage: Storage) -> Option<Const> {
    Some(match storage {
        Storage::Boolean => Const::Int(value as i32 & 1),
        Storage::Byte => Const::Int((value as i8).into()),
        Storage::Char => Const::Int((value as u16).into()),
        Storage::Short => Const::Int((value as i16).into()),
        Storage::Int => Const::Int(value as i32),
        Storage::Long => Const::Long(value),
        _ => return None,
    })
}

pub fn arithmetic(operator: Operator, kind: Kind, left: i64, right: i64) -> Option<i64> {
    let is_int = kind == Kind::Int;
    let distance = right as u32 & if is_int { 31 } else { 63 };
    let result = match operator {
        Operator::Add => left.wrapping_add(right),
        Operator::Sub => left.wrapping_sub(right),
        Operator::Mul => left.wrapping_mul(right),
        Operator::Div | Operator::Rem if right == 0 => return None,
        Operator::Div => left.wrapping_div(right),
        Operator::Rem => left.wrapping_rem(right),
        Operator::Shl => left << distance,
        Operator::Shr => left >> distance,
        Operator::Ushr if is_int => (left as u32 >> distance).into(),
        Operator::Ushr => (left as u64 >> distance) as i64,
        Operator::And => left & right,
        Operator::Or => left | right,
        Operator::Xor => left ^ right,
    };
    integer(Some(number(kind, result)))
}

fn test(predicate: Predicate, left: Const, right: Const) -> Option<bool> {
    if is_float(left.kind()) {
        return None;
    }
    let (Some(left), Some(right)) = (integer(Some(left)), integer(Some(right))) else {
        // Two literals could be different encodings of one string.
        let is_text = |it| matches!(it, Const::Symbol(Symbol::Literal(_) | Symbol::LiteralBytes(_)));
        let are_literals = is_text(left) && is_text(right);
        return (predicate == Predicate::Equal && (left == right || !are_literals)).then_some(left == right);
    };
    Some(match predicate {
        Predicate::Equal => left == right,
        Predicate::Less => left < right,
        Predicate::LessOrEqual => left <= right,
        Predicate::Below => (left as u64) < (right as u64),
    })
}
