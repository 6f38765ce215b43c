//! Hands each instruction to its family.

use jaot_classfile::{Constant, FieldType, Instruction, Kind, Operator, StackOp};

use super::state::Operand;
use super::{Flow, Stop, Translator};
use crate::classes::{Class, Linked, Type};
use jaot_ir::{Const, Op, Symbol};

impl Translator<'_> {
    /// Ends in [`Stop::DeadEnd`] unless control goes on to the block's first successor or next instruction.
    pub(super) fn translate_instruction(&mut self, instruction: Instruction) -> Flow {
        use Instruction::*;
        match instruction {
            Nop | Goto(_) | Ret(_) => {}
            // Subroutines are already inlined, so nothing reads the return address.
            Null | Jsr(_) => self.push_constant(Const::Null),
            Int(int) => self.push_constant(Const::Int(int)),
            Long(long) => self.push_constant(Const::Long(long)),
            Float(float) => self.push_constant(Const::Float(float.to_bits())),
            Double(double) => self.push_constant(Const::Double(double.to_bits())),
            Constant { index, .. } => self.load_constant(index)?,

            Load(kind, local) => self.push(self.local(local, kind)?),
            Store(kind, local) => self.pop(kind).and_then(|operand| self.set_local(local.into(), operand))?,
            Increment { local, by } => {
                let (old, by) = (self.local(local, Kind::Int)?.value, self.int(by.into()));
                let new = self.arithmetic(Operator::Add, old, by);
                self.set_local(local.into(), Operand::plain(new))?;
            }
            Stack(op) => self.shuffle_stack(op)?,

            Arithmetic(kind, operator) => self.binary(kind, operator)?,
            Negate(kind) => self.unary(Op::Negate, kind, kind)?,
            Convert(kind, storage) => self.unary(Op::Convert(storage), kind, storage.kind())?,
            Compare { kind, unordered } => self.compare(kind, unordered)?,
            IfZero(kind, condition, _) => self.jump_if_zero(kind, condition)?,
            If(kind, condition, _) => self.jump_if_compared(kind, condition)?,
            Switch(switch) => self.switch(switch)?,
            Return(kind) => self.return_from_method(kind)?,
            Throw => self.pop(Kind::Reference).and_then(|exception| self.throw(exception))?,

            GetStatic(index) => self.get_field(index, true)?,
            GetField(index) => self.get_field(index, false)?,
            PutStatic(index) => self.put_field(index, true)?,
            PutField(index) => self.put_field(index, false)?,
            Invoke(kind, index) => self.invoke(kind, index)?,
            InvokeDynamic(index) => self.invoke_dynamic(index)?,

            New(index) => self.new_instance(index)?,
            CheckCast(index) => self.check_cast(index)?,
            InstanceOf(index) => self.test_instance(index)?,
            MonitorEnter | MonitorExit => self.monitor(instruction == MonitorEnter)?,

            NewPrimitiveArray(element) => self.new_primitive_array(element)?,
            NewReferenceArray(index) => self.new_reference_array(index)?,
            NewMultiArray { class, dimensions } => self.new_multi_array(class, dimensions)?,
            ArrayLength => self.array_length()?,
            ArrayLoad(element) => self.load_element(element)?,
            ArrayStore(element) => self.store_element(element)?,
        }
        Ok(())
    }

    fn push_constant(&mut self, constant: Const) {
        let value = self.constant(constant);
        self.push_value(value);
    }

    fn shuffle_stack(&mut self, op: StackOp) -> Flow {
        let (count, pushed) = op.effect();
        let stack = &mut self.scope.state.stack;
        let popped = stack.split_off(stack.len().checked_sub(count).ok_or(Stop::Untranslatable)?);
        stack.extend(pushed.iter().map(|&slot| popped[slot]));
        Ok(())
    }

    fn load_constant(&mut self, index: u16) -> Flow {
        let class = self.scope.method.class;
        let pool = &class.file().pool;
        let known = match pool.get(index) {
            Constant::Class { .. } => self.catalog.resolve_type(class, index).map(|found| self.mirror(found)),
            _ => literal(class, index).map(|constant| self.constant_operand(constant)),
        };
        match (known, pool.dynamic(index)) {
            (Some(operand), _) => self.push(operand),
            (None, Ok(dynamic)) => self.link_late([], Some(FieldType::parse(dynamic.descriptor)?.kind()))?,
            (None, Err(_)) => self.link_late([], Some(Kind::Reference))?,
        }
        Ok(())
    }

    pub(super) fn constant_operand(&mut self, constant: Const) -> Operand {
        let operand = Operand::plain(self.constant(constant));
        let class = match constant {
            Const::Symbol(Symbol::Literal(_)) => "java/lang/String",
            Const::Symbol(Symbol::Singleton(class)) => class.key(),
            _ => return operand,
        };
        operand.exactly(Type::Class(self.catalog.core_class(class))).non_null()
    }
}

/// A number or a string from a class's constant pool.
pub fn literal(class: Class, index: u16) -> Option<Const> {
    let pool = &class.file().pool;
    Some(match pool.get(index) {
        Constant::Integer(int) => Const::Int(int),
        Constant::Long(long) => Const::Long(long),
        Constant::Float(float) => Const::Float(float.to_bits()),
        Constant::Double(double) => Const::Double(double.to_bits()),
        _ => Const::Symbol(Symbol::Literal(pool.string(index).ok()?)),
    })
}
