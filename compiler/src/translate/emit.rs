//! Appending instructions and blocks to the function.

use jaot_abi::calls::Helper;
use jaot_classfile::{Kind, Operator};

use super::state::Operand;
use super::{Flow, Stop, Translator};
use jaot_ir::{Access, Block, Chance, Const, Exit, Frame, FrameId, Op, Predicate, Symbol, Value};
use jaot_optimize::{Folded, fold};

impl Translator<'_> {
    pub(super) fn constant(&mut self, constant: Const) -> Value {
        *self.constants.entry(constant).or_insert_with(|| self.function.add_constant(constant))
    }

    pub(super) fn int(&mut self, int: i32) -> Value {
        self.constant(Const::Int(int))
    }

    pub(super) fn symbol(&mut self, symbol: Symbol) -> Value {
        self.constant(Const::Symbol(symbol))
    }

    pub(super) fn compute(&mut self, op: Op, arguments: &[Value], kind: Kind) -> Value {
        match fold(&self.function, op, arguments) {
            Some(Folded::Const(constant)) => self.constant(constant),
            Some(Folded::Value(value)) => value,
            None => self.emit(op, arguments, Some(kind)),
        }
    }

    pub(super) fn perform(&mut self, op: Op, arguments: &[Value]) {
        self.emit(op, arguments, None);
    }

    pub(super) fn emit(&mut self, op: Op, arguments: &[Value], kind: Option<Kind>) -> Value {
        let value = self.emit_uncaught(op, arguments, kind);
        if op.can_throw() && self.scope.catches() {
            let [normal, unwind] = [(); 2].map(|()| self.function.add_block());
            self.finish_block(Exit::Catch([normal, unwind]));
            self.block = normal;
            self.unwind_from(unwind);
        }
        value
    }

    /// Emits an instruction whose exceptions leave the function whatever handlers there are.
    pub(super) fn emit_uncaught(&mut self, op: Op, arguments: &[Value], kind: Option<Kind>) -> Value {
        let value = self.function.add_value(op, arguments, kind);
        self.function[value].frame = op.is_safepoint().then(|| self.frame());
        let block = self.block;
        self.function[block].instructions.push(value);
        value
    }

    /// The current position in the bytecode.
    pub(super) fn frame(&mut self) -> FrameId {
        let scope = &mut self.scope;
        *scope.frame.get_or_insert_with(|| {
            self.function.frames.push(Frame { method: scope.method.into(), bci: scope.bci, caller: scope.caller });
            FrameId::from_index(self.function.frames.len() - 1)
        })
    }

    pub(super) fn finish_block(&mut self, exit: Exit) {
        let block = self.block;
        self.function[block].exit = exit;
    }

    /// Ends the block, and returns the blocks for true and for false; a constant condition gives only one.
    pub(super) fn branch(&mut self, condition: Value, chance: Option<Chance>) -> [Option<Block>; 2] {
        if let Some(int) = self.function.int_constant(condition) {
            return [int != 0, int == 0].map(|is_taken| is_taken.then_some(self.block));
        }
        let targets = [(); 2].map(|()| self.function.add_block());
        self.finish_block(Exit::Branch { condition, targets, chance });
        targets.map(Some)
    }

    /// Goes on where the condition is as `expected`, and adds the other way to `failures`.
    pub(super) fn require(&mut self, condition: Value, expected: bool, failures: &mut Vec<Block>) -> Flow {
        let [yes, no] = self.branch(condition, Some(Chance::usually(expected)));
        let (success, failure) = if expected { (yes, no) } else { (no, yes) };
        failures.extend(failure);
        self.block = success.ok_or(Stop::DeadEnd)?;
        Ok(())
    }

    /// Runs `fast`, and `slow` wherever one of its [requirements](Self::require) fails.
    pub(super) fn with_fallback(
        &mut self,
        fast: impl FnOnce(&mut Self, &mut Vec<Block>) -> Flow<Option<Operand>>,
        slow: impl FnOnce(&mut Self) -> Flow<Option<Operand>>,
    ) -> Flow<Option<Operand>> {
        let mut failures = Vec::new();
        let mut outcomes = Vec::new();
        outcomes.extend(unless_dead(fast(self, &mut failures))?.map(|result| self.outcome(result)));
        if !failures.is_empty() {
            self.join(failures);
            outcomes.extend(unless_dead(slow(self))?.map(|result| self.outcome(result)));
        }
        self.merge_outcomes(outcomes)
    }

    /// Continues in a block that all of these jump to.
    pub(super) fn join(&mut self, blocks: Vec<Block>) {
        self.block = self.function.add_block();
        for block in blocks {
            self.function[block].exit = Exit::Jump(self.block, Vec::new());
        }
    }

    pub(super) fn check(&mut self, condition: Value, expected: bool, failure: Helper, arguments: &[Value]) {
        if self.function.int_constant(condition).is_none_or(|int| (int != 0) != expected) {
            self.perform(Op::Check { expected, failure }, &[&[condition], arguments].concat());
        }
    }

    pub(super) fn test(&mut self, predicate: Predicate, left: Value, right: Value) -> Value {
        self.compute(Op::Test(predicate), &[left, right], Kind::Int)
    }

    pub(super) fn is_null(&mut self, operand: Operand) -> Value {
        let null = self.constant(Const::Null);
        if operand.is_non_null { self.int(0) } else { self.test(Predicate::Equal, operand.value, null) }
    }

    pub(super) fn null_check(&mut self, operand: Operand) -> Operand {
        if !operand.is_non_null {
            let is_null = self.is_null(operand);
            self.check(is_null, false, Helper::ThrowNullPointer, &[]);
            self.learn(operand.value, Operand::non_null);
        }
        operand.non_null()
    }

    pub(super) fn arithmetic(&mut self, operator: Operator, left: Value, right: Value) -> Value {
        self.compute(Op::Arithmetic(operator), &[left, right], self.function.kind(left))
    }

    pub(super) fn load(&mut self, access: Access, address: &[Value]) -> Value {
        self.emit(Op::Load(access), address, Some(access.storage.kind()))
    }

    pub(super) fn store(&mut self, access: Access, address: &[Value], value: Value) {
        let value = self.narrow(value, access.storage);
        self.perform(Op::Store(access), &[address, &[value]].concat());
    }
}

/// `None` if control does not come back.
pub fn unless_dead<T>(flow: Flow<T>) -> Flow<Option<T>> {
    match flow {
        Err(Stop::DeadEnd) => Ok(None),
        other => other.map(Some),
    }
}

pub fn values(operands: &[Operand]) -> Vec<Value> {
    operands.iter().map(|operand| operand.value).collect()
}
