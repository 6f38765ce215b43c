//! Arithmetic, conversions and comparisons.

use jaot_abi::calls::Helper;
use jaot_classfile::{Condition, Kind, Operator, Storage};

use super::{Flow, Translator};
use jaot_ir::{Const, Op, Predicate, Value};

impl Translator<'_> {
    pub(super) fn unary(&mut self, op: Op, from: Kind, to: Kind) -> Flow {
        let operand = self.pop_value(from)?;
        let result = self.compute(op, &[operand], to);
        self.push_value(result);
        Ok(())
    }

    pub(super) fn binary(&mut self, kind: Kind, operator: Operator) -> Flow {
        let is_shift = matches!(operator, Operator::Shl | Operator::Shr | Operator::Ushr);
        let right = self.pop_value(if is_shift { Kind::Int } else { kind })?;
        let left = self.pop_value(kind)?;
        if matches!((operator, kind), (Operator::Div | Operator::Rem, Kind::Int | Kind::Long)) {
            let zero = self.constant(Const::zero(kind));
            let is_zero = self.test(Predicate::Equal, right, zero);
            self.check(is_zero, false, Helper::ThrowDivisionByZero, &[]);
        }
        let result = self.arithmetic(operator, left, right);
        self.push_value(result);
        Ok(())
    }

    /// The value that a field, element or result of this type ends up with.
    pub(super) fn narrow(&mut self, value: Value, storage: Storage) -> Value {
        match storage {
            Storage::Boolean | Storage::Byte | Storage::Char | Storage::Short => {
                self.compute(Op::Convert(storage), &[value], Kind::Int)
            }
            _ => value,
        }
    }

    pub(super) fn compare(&mut self, kind: Kind, unordered: i8) -> Flow {
        let (right, left) = (self.pop_value(kind)?, self.pop_value(kind)?);
        let result = self.compute(Op::Compare { unordered }, &[left, right], Kind::Int);
        self.push_value(result);
        Ok(())
    }

    pub(super) fn jump_if_zero(&mut self, kind: Kind, condition: Condition) -> Flow {
        let operand = self.pop(kind)?;
        if kind == Kind::Reference {
            let is_null = self.is_null(operand);
            return self.jump_if(is_null, condition == Condition::Eq, Some((false, operand.value)));
        }
        let origin = self.function[operand.value].clone();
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
                let zero = self.int(0);
                self.jump_if_holds(condition, operand.value, zero, 0)
            }
        }
    }

    pub(super) fn jump_if_compared(&mut self, kind: Kind, condition: Condition) -> Flow {
        let (right, left) = (self.pop_value(kind)?, self.pop_value(kind)?);
        self.jump_if_holds(condition, left, right, 0)
    }

    /// For floats, `unordered` is -1 or 1: what a comparison with NaN counts as.
    fn jump_if_holds(&mut self, condition: Condition, left: Value, right: Value, unordered: i8) -> Flow {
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
        let test = self.test(predicate, left, right);
        self.jump_if(test, holds != is_negated, None)
    }
}
