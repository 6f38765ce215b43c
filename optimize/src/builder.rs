//! Appending arithmetic to a block.

use jaot_classfile::{Kind, Operator};
use jaot_ir::{Block, Const, Function, Op, Predicate, Value};

use crate::fold;

pub struct Builder<'a> {
    pub function: &'a mut Function,
    pub block: Block,
}

impl Builder<'_> {
    pub fn append(&mut self, op: Op, arguments: &[Value], kind: Kind) -> Value {
        let value = self.function.add_value(op, arguments, Some(kind));
        self.function[self.block].instructions.push(value);
        value
    }

    pub fn int(&mut self, int: i32) -> Value {
        self.function.add_constant(Const::Int(int))
    }

    pub fn test(&mut self, predicate: Predicate, left: Value, right: Value) -> Value {
        self.append(Op::Test(predicate), &[left, right], Kind::Int)
    }

    /// An operation whose result is of the kind of its first argument.
    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.append(op, &[left, right], self.function.kind(left))
    }

    pub fn arithmetic(&mut self, operator: Operator, left: Value, right: Value) -> Value {
        self.binary(Op::Arithmetic(operator), left, right)
    }

    pub fn with_constant(&mut self, operator: Operator, left: Value, number: i64) -> Value {
        let is_shift = matches!(operator, Operator::Shl | Operator::Shr | Operator::Ushr);
        let constant = fold::number(if is_shift { Kind::Int } else { self.function.kind(left) }, number);
        if let Some(same) = fold::identity(operator, left, number) {
            return same;
        }
        let right = self.function.add_constant(constant);
        self.arithmetic(operator, left, right)
    }
}
