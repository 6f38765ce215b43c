//! Arithmetic on `int` and `long`.

use jaot_classfile::{Operator, Storage};

use super::Generator;
use super::memory::width_in_memory;
use super::x86::Register::{R11, Rax, Rcx, Rdx};
use super::x86::{Binary, Condition, Operand, Shift, Width};
use jaot_ir::{Builtin, Value};

impl Generator<'_> {
    pub(super) fn arithmetic(&mut self, operator: Operator, left: Value, right: Value) {
        let binary = match operator {
            Operator::Div | Operator::Rem => return self.divide(operator, left, right),
            Operator::Shl => return self.shift(Shift::Left, left, right),
            Operator::Shr => return self.shift(Shift::SignedRight, left, right),
            Operator::Ushr => return self.shift(Shift::Right, left, right),
            Operator::Mul => None,
            Operator::Add => Some(Binary::Add),
            Operator::Sub => Some(Binary::Sub),
            Operator::And => Some(Binary::And),
            Operator::Or => Some(Binary::Or),
            Operator::Xor => Some(Binary::Xor),
        };
        let can_be_overwritten =
            |value: Value| matches!(self.place(value), Operand::Register(_)) && !self.live.contains(value.index());
        let swaps = operator != Operator::Sub && !can_be_overwritten(left) && can_be_overwritten(right);
        let (left, right) = if swaps { (right, left) } else { (left, right) };
        let (width, source, target) = (self.width(left), self.operand(right), self.copy_of(left));
        match binary {
            Some(binary) => self.code.binary(binary, width, target, source),
            None => self.code.multiply(width, target, source),
        }
        self.define(target);
    }

    /// The processor masks the distance as Java does.
    fn shift(&mut self, shift: Shift, value: Value, distance: Value) {
        let width = self.width(value);
        let known =
            self.function.int_constant(distance).map(|it| it as u32 % if width == Width::Qword { 64 } else { 32 });
        if known.is_none() {
            self.claim(Rcx);
            self.code.mov(Width::Dword, Rcx, self.place(distance));
        }
        let target = self.copy_of(value);
        self.code.shift(shift, width, target, known);
        self.define(target);
    }

    /// Dividing the most negative number by -1 would trap, so that divides its negation by 1.
    fn divide(&mut self, operator: Operator, left: Value, right: Value) {
        [Rax, Rdx].into_iter().for_each(|register| self.claim(register));
        let (width, divisor) = (self.width(left), self.place(right));
        self.code.mov(width, R11, divisor);
        self.code.mov(width, Rax, self.place(left));
        if !matches!(divisor, Operand::Number(number) if number != -1) {
            self.code.cmp(width, R11, Operand::Number(-1));
            self.detour_if(Condition::EQUAL, |this| [Rax, R11].into_iter().for_each(|it| this.code.negate(width, it)));
        }
        self.code.divide(width, R11);
        self.define(if operator == Operator::Div { Rax } else { Rdx });
    }

    pub(super) fn negate(&mut self, value: Value) {
        let target = self.copy_of(value);
        self.code.negate(self.width(value), target);
        self.define(target);
    }

    pub(super) fn convert(&mut self, value: Value, to: Storage) {
        let (source, target) = (self.register(value), self.result());
        match to {
            Storage::Long => self.code.extend(self.width(value), true, target, source),
            Storage::Int => self.code.extend(Width::Dword, false, target, source),
            Storage::Boolean => {
                self.code.mov(Width::Dword, target, source);
                self.code.binary(Binary::And, Width::Dword, target, Operand::Number(1));
            }
            _ => self.code.extend(width_in_memory(to), to != Storage::Char, target, source),
        }
        self.define(target);
    }

    pub(super) fn compare(&mut self, left: Value, right: Value) {
        let (first, second, target) = (self.register(left), self.operand(right), self.result());
        self.code.cmp(self.width(left), first, second);
        self.code.set_if(Condition::GREATER, target);
        self.code.set_if(Condition::LESS, R11);
        self.code.binary(Binary::Sub, Width::Byte, target, R11);
        self.code.extend(Width::Byte, true, target, target);
        self.define(target);
    }

    pub(super) fn builtin(&mut self, builtin: Builtin, arguments: &[Value]) {
        let width = self.width(self.current);
        self.code.mov(width, R11, self.place(arguments[arguments.len() - 1]));
        if builtin == Builtin::Absolute {
            self.code.negate(width, R11);
        }
        let target = self.copy_of(arguments[0]);
        self.code.cmp(width, R11, target);
        let is_better = if builtin == Builtin::Minimum { Condition::LESS } else { Condition::GREATER };
        self.code.mov_if(is_better, width, target, R11);
        self.define(target);
    }
}
