//! Arithmetic on `int` and `long`. Every result that is an `int` has zeros in the upper half of its register.

use std::mem::offset_of;

use jaot_abi::thread::ThreadState;
use jaot_classfile::{Kind, Operator, Storage};
use jaot_ir::{Builtin, Const, Op, Value};

use super::Generator;
use super::encoding::{Binary, Condition, Memory, Operand, Shift, Unary, Width};
use super::memory::width_in_memory;
use super::registers::{R10, R11, RAX, RCX, RDX};
use crate::allocator::{Place, RegisterSet};
use crate::selection;

impl Generator<'_> {
    pub(super) fn arithmetic(&mut self, operator: Operator, left: Value, right: Value) {
        let binary = match operator {
            Operator::Div | Operator::Rem => return self.divide(operator, left, right),
            Operator::Shl => return self.shift(Shift::Left, left, right),
            Operator::Shr => return self.shift(Shift::SignedRight, left, right),
            Operator::Ushr => return self.shift(Shift::Right, left, right),
            Operator::Or if self.is_absorbed(left) && self.is_absorbed(right) => return self.rotate(),
            Operator::Mul => return self.multiply(left, right),
            Operator::Add => Binary::Add,
            Operator::Sub => Binary::Sub,
            Operator::And => Binary::And,
            Operator::Or => Binary::Or,
            Operator::Xor => Binary::Xor,
        };
        let kept = match self.function.constant(right).filter(|_| operator == Operator::And) {
            Some(Const::Int(0xff)) => Some(Width::Byte),
            Some(Const::Int(0xffff)) => Some(Width::Word),
            Some(Const::Long(0xffff_ffff)) => Some(Width::Dword),
            _ => None,
        };
        if let Some(width) = kept {
            return self.extend(left, width, false);
        }
        let (width, (left, right)) = (self.width(left), self.in_best_order(operator, left, right));
        let source = self.operand(right);
        let sum = match (operator, self.place(left), source) {
            _ if self.allocator.is_expendable(left) => None,
            (Operator::Add, Operand::Register(base), Operand::Register(index)) => {
                Some(Memory::indexed(base, index, 0, 0))
            }
            (Operator::Add, Operand::Register(base), Operand::Number(number)) => Some(Memory::at(base, number as i32)),
            (Operator::Sub, Operand::Register(base), Operand::Number(number)) => {
                (number as i32).checked_neg().map(|number| Memory::at(base, number))
            }
            _ => None,
        };
        let target = if sum.is_some() { self.result() } else { self.overwrite(left) };
        match sum {
            Some(sum) => self.code.lea(width, target, sum),
            None => {
                self.code.binary(binary, width, target, source);
                self.note_zero_flag();
            }
        }
        self.define(target);
    }

    /// The left operand gets overwritten, and only the right one can be a constant or stay in memory.
    pub(super) fn in_best_order(&self, operator: Operator, left: Value, right: Value) -> (Value, Value) {
        let fitness = |value: Value| match self.function.constant(value) {
            _ if self.is_absorbed(value) => 0,
            Some(_) => 1,
            None => 2 + u8::from(self.allocator.is_expendable(value)),
        };
        if selection::is_commutative(operator) && fitness(right) > fitness(left) {
            (right, left)
        } else {
            (left, right)
        }
    }

    fn multiply(&mut self, left: Value, right: Value) {
        let width = self.width(left);
        let (left, right) = if self.function.constant(left).is_some() { (right, left) } else { (left, right) };
        let is_immediate = self.is_absorbed(right) && selection::read_by(self.function, right).is_none()
            || self.function.constant(right).is_some() && !self.place(right).is_wide_number();
        let target;
        if is_immediate {
            let (source, factor) = (self.variable(left), self.operand(right));
            match factor {
                Operand::Number(number) if number > 1 && number.count_ones() == 1 && !self.is_absorbed(left) => {
                    target = self.overwrite(left);
                    self.code.shift(Shift::Left, width, target, Some(number.ilog2()));
                }
                _ => {
                    target = self.result();
                    self.code.multiply_by_constant(width, target, source, factor);
                }
            }
        } else {
            let (left, right) = self.in_best_order(Operator::Mul, left, right);
            let source = self.operand(right);
            target = self.overwrite(left);
            self.code.multiply(width, target, source);
        }
        self.define(target);
    }

    /// The processor masks the distance as Java does.
    fn shift(&mut self, shift: Shift, value: Value, distance: Value) {
        let width = self.width(value);
        let known = self.function.int_constant(distance).map(|it| it as u32 % width.bits());
        if known.is_none() {
            self.allocate(|allocator| allocator.fix(distance, RCX));
        }
        let target = self.overwrite(value);
        self.code.shift(shift, width, target, known);
        self.define(target);
    }

    fn rotate(&mut self) {
        let (value, distance) = selection::rotation(self.function, self.step.value).expect("both shifts are absorbed");
        let target = self.overwrite(value);
        self.code.shift(Shift::RotateLeft, self.width(value), target, Some(distance));
        self.define(target);
    }

    /// Puts the operands in `rax` and `r11`, for an instruction that writes `rax` and `rdx`.
    fn pass_in_rax(&mut self, left: Value, right: Value) {
        let placed = [(left, Place::Register(RAX)), (right, Place::Register(R11))];
        self.allocate(|allocator| allocator.pass(placed, RegisterSet::of(&[RDX])));
    }

    /// Dividing the most negative number by -1 would trap, so that divides its negation by 1.
    fn divide(&mut self, operator: Operator, left: Value, right: Value) {
        let width = self.width(left);
        self.pass_in_rax(left, right);
        self.code.cmp(width, R11, Operand::Number(-1));
        self.detour_if(Condition::EQUAL, |this, _| {
            [RAX, R11].into_iter().for_each(|it| this.code.unary(Unary::Negate, width, it));
        });
        self.code.extend_rax_into_rdx(width);
        self.code.unary(Unary::SignedDivide, width, R11);
        self.define(if operator == Operator::Div { RAX } else { RDX });
    }

    pub(super) fn negate(&mut self, value: Value) {
        let target = self.overwrite(value);
        self.code.unary(Unary::Negate, self.width(value), target);
        self.define(target);
    }

    pub(super) fn convert(&mut self, value: Value, to: Storage) {
        let source = &self.function[value];
        let is_half = || self.function.int_constant(source.arguments[1]).is_some_and(|it| it as u32 % 64 >= 32);
        let target = match to {
            Storage::Long => return self.extend(value, self.width(value), true),
            Storage::Int
                if source.op == Op::Arithmetic(Operator::Ushr) && source.kind == Some(Kind::Long) && is_half() =>
            {
                self.overwrite(value)
            }
            Storage::Boolean => {
                let target = self.overwrite(value);
                self.code.binary(Binary::And, Width::Dword, target, Operand::Number(1));
                self.note_zero_flag();
                target
            }
            _ => return self.extend(value, width_in_memory(to), !matches!(to, Storage::Char | Storage::Int)),
        };
        self.define(target);
    }

    fn extend(&mut self, value: Value, from: Width, is_signed: bool) {
        let (source, target) = (self.variable(value), self.result());
        self.code.extend(from, is_signed, target, source);
        self.define(target);
    }

    pub(super) fn builtin(&mut self, builtin: Builtin, arguments: &[Value]) {
        let (value, width) = (arguments[0], self.width(arguments[0]));
        let target;
        match builtin {
            Builtin::Reinterpret if self.is_float(value) => {
                let source = self.place(value);
                target = self.result();
                self.code.mov(width, target, source);
            }
            Builtin::Reinterpret => target = self.overwrite(value),
            Builtin::Minimum | Builtin::Maximum => {
                let (value, other) = self.in_best_order(Operator::Add, value, arguments[1]);
                let other = self.variable(other);
                target = self.overwrite(value);
                self.code.cmp(width, target, other);
                let is_worse = if builtin == Builtin::Minimum { Condition::GREATER } else { Condition::LESS };
                self.code.mov_if(is_worse, width, target, other);
            }
            Builtin::Absolute => {
                let source = self.register(value);
                target = self.fresh();
                self.code.mov(width, target, source);
                self.code.unary(Unary::Negate, width, target);
                self.code.mov_if(Condition::LESS, width, target, source.into());
            }
            Builtin::LeadingZeros | Builtin::TrailingZeros => {
                // The highest bit's number becomes the count by an exclusive or, which the answer for zero allows for.
                let (is_leading, bits) = (builtin == Builtin::LeadingZeros, i64::from(width.bits()));
                let source = self.variable(value);
                target = self.result();
                self.code.mov(Width::Dword, R11, Operand::Number(if is_leading { 2 * bits - 1 } else { bits }));
                self.code.scan_bits(is_leading, width, target, source);
                self.code.mov_if(Condition::EQUAL, Width::Dword, target, R11.into());
                if is_leading {
                    self.code.binary(Binary::Xor, Width::Dword, target, Operand::Number(bits - 1));
                }
            }
            Builtin::ReverseBytes => {
                target = self.overwrite(value);
                self.code.swap_bytes(width, target);
            }
            Builtin::BitCount => return self.count_bits(value),
            Builtin::MultiplyHigh | Builtin::UnsignedMultiplyHigh => {
                self.pass_in_rax(value, arguments[1]);
                let unary = if builtin == Builtin::MultiplyHigh { Unary::SignedMultiply } else { Unary::Multiply };
                self.code.unary(unary, width, R11);
                target = RDX;
            }
            Builtin::SquareRoot | Builtin::Floor | Builtin::Ceiling | Builtin::RoundToEven => {
                unreachable!("{builtin:?} gives a float")
            }
        }
        self.define(target);
    }

    /// Not every x86-64 has `popcnt`. The others add up pairs of bits, then nibbles, then bytes.
    fn count_bits(&mut self, value: Value) {
        let (width, target) = (self.width(value), self.overwrite(value));
        let has_it = Operand::Thread(offset_of!(ThreadState, has_wide_vectors));
        let done = self.code.label();
        self.code.cmp(Width::Byte, has_it, Operand::Number(0));
        self.out_of_line_if(Condition::EQUAL, |Generator { code, .. }| {
            let in_every_byte = |byte: u8| Operand::Number(i64::from_le_bytes([byte; 8]) >> (64 - width.bits()));
            for (distance, mask) in [(1, 0x55), (2, 0x33), (4, 0x0f)] {
                code.mov(width, R10, in_every_byte(mask));
                code.mov(width, R11, target);
                code.shift(Shift::Right, width, R11, Some(distance));
                [target, R11].into_iter().for_each(|half| code.binary(Binary::And, width, half, R10));
                code.binary(Binary::Add, width, target, R11);
            }
            code.mov(width, R10, in_every_byte(1));
            code.multiply(width, target, R10.into());
            code.shift(Shift::Right, width, target, Some(width.bits() - u8::BITS));
            code.jump(done);
        });
        self.code.count_bits(width, target);
        self.code.bind(done);
        self.define(target);
    }
}
