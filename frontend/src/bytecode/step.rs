//! The instructions that neither jump nor invoke: each takes operands from the state, and puts a result there.

use jaot_abi::calls::Helper;
use jaot_abi::linking::{Field, Method};
use jaot_classfile::{Access, Constant, FieldType, Instruction, Kind, Operator, Storage};
use jaot_ir::{Const, Op, Predicate, Value};

use super::state::State;
use crate::builder::{Builder, literal};
use crate::operand::{Operand, Returned, values};
use crate::{Body, Class, Translated, Type};

pub struct Step<'a, 'e, C: 'static> {
    pub code: &'a mut Builder<'e, C>,
    pub state: &'a mut State<C>,
    pub body: &'a Body,
    /// An operand with what the instruction has proved of it, if it did not throw.
    pub lesson: Option<Operand<C>>,
}

impl<C: Class> Step<'_, '_, C> {
    pub fn translate(&mut self, instruction: Instruction) -> Translated {
        let result = self.result_of(instruction)?;
        result.into_iter().for_each(|result| self.state.push(&self.code.function, result));
        Ok(())
    }

    fn result_of(&mut self, instruction: Instruction) -> Translated<Returned<C>> {
        use Instruction::*;
        let value = match instruction {
            Nop | Goto(_) | Ret(_) => return Ok(None),
            // Subroutines are already inlined, so nothing reads the return address.
            Null | Jsr(_) => self.code.constant(Const::Null),
            Int(int) => self.code.int(int),
            Long(long) => self.code.constant(Const::Long(long)),
            Float(float) => self.code.constant(Const::Float(float.to_bits())),
            Double(double) => self.code.constant(Const::Double(double.to_bits())),
            Constant { index, .. } => return self.load_constant(index),

            Load(kind, local) => return self.state.local(&self.code.function, local, kind).map(Some),
            Store(kind, local) => return self.pop(kind).and_then(|operand| self.set_local(local, operand)),
            Increment { local, by } => return self.increment(local, by.into()),
            Stack(op) => return self.state.shuffle(op).map(|()| None),

            Arithmetic(kind, operator) => self.binary(kind, operator)?,
            Negate(kind) => self.compute(Op::Negate, [kind], kind)?,
            Convert(kind, storage) => self.compute(Op::Convert(storage), [kind], storage.kind())?,
            Compare { kind, unordered } => self.compute(Op::Compare { unordered }, [kind; 2], Kind::Int)?,

            GetStatic(index) => return self.get_field(index, true),
            GetField(index) => return self.get_field(index, false),
            PutStatic(index) => return self.put_field(index, true),
            PutField(index) => return self.put_field(index, false),

            New(index) => return self.new_instance(index),
            CheckCast(index) => return self.check_cast(index),
            InstanceOf(index) => return self.instance_of(index),
            MonitorEnter | MonitorExit => return self.monitor(instruction == MonitorEnter),

            NewPrimitiveArray(element) => return self.new_array(Some(self.code.primitive_array(element))),
            NewReferenceArray(index) => {
                return self.new_array(self.resolve_type(index).and_then(|it| self.code.environment.array_of(it)));
            }
            NewMultiArray { class, dimensions } => return self.new_multi_array(class, dimensions),
            ArrayLength => self.pop_object().map(|array| self.code.length(array.value))?,
            ArrayLoad(element) => return self.load_element(element),
            ArrayStore(element) => return self.store_element(element),

            IfZero(..) | If(..) | Switch(_) | Return(_) | Throw | Invoke(..) | InvokeDynamic(_) => {
                unreachable!("{instruction:?} is the walk's own")
            }
        };
        Ok(Some(Operand::plain(value)))
    }

    fn method(&self) -> Method<C> {
        self.code.method()
    }

    fn pop(&mut self, kind: Kind) -> Translated<Operand<C>> {
        self.state.pop(&self.code.function, kind)
    }

    /// Pops a reference, and throws if it is null.
    fn pop_object(&mut self) -> Translated<Operand<C>> {
        let object = self.pop(Kind::Reference)?;
        if !object.is_non_null {
            self.lesson = Some(Operand::plain(object.value).non_null());
        }
        Ok(self.code.null_check(object))
    }

    fn set_local(&mut self, local: u16, operand: Operand<C>) -> Translated<Returned<C>> {
        self.state.set_local(&self.code.function, local.into(), operand).map(|()| None)
    }

    fn resolve_type(&self, index: u16) -> Option<Type<C>> {
        self.code.environment.resolve_type(self.method().class, index)
    }

    /// Leaves the instruction, which has this effect on the stack, to the runtime.
    fn link_late(&mut self, operands: impl IntoIterator<Item = Kind>, result: Option<Kind>) -> Translated<Returned<C>> {
        let operands = self.state.pop_all(&self.code.function, operands)?;
        Ok(self.code.call_linked(&operands, result))
    }

    fn load_constant(&mut self, index: u16) -> Translated<Returned<C>> {
        let class = self.method().class;
        let pool = &class.file().pool;
        let known = match (pool.get(index), self.code.environment.run()) {
            (Constant::Class { .. }, _) => self.resolve_type(index).map(|found| self.code.mirror(found)),
            (_, Some(run)) => run.constant(class, index).map(|known| self.code.known_operand(known)),
            (_, None) => literal(class, index).map(|constant| self.code.constant_operand(constant)),
        };
        match (known, pool.dynamic(index)) {
            (Some(_), _) => Ok(known),
            (None, Ok(dynamic)) => self.link_late([], Some(FieldType::parse(dynamic.descriptor)?.kind())),
            (None, Err(_)) => self.link_late([], Some(Kind::Reference)),
        }
    }

    fn increment(&mut self, local: u16, by: i32) -> Translated<Returned<C>> {
        let (old, by) = (self.state.local(&self.code.function, local, Kind::Int)?.value, self.code.int(by));
        let new = self.code.arithmetic(Operator::Add, old, by);
        self.set_local(local, Operand::plain(new))
    }

    fn compute<const N: usize>(&mut self, op: Op, from: [Kind; N], to: Kind) -> Translated<Value> {
        let operands = self.state.pop_all(&self.code.function, from)?;
        Ok(self.code.compute(op, &values(&operands), to))
    }

    fn binary(&mut self, kind: Kind, operator: Operator) -> Translated<Value> {
        let is_shift = matches!(operator, Operator::Shl | Operator::Shr | Operator::Ushr);
        let right = self.pop(if is_shift { Kind::Int } else { kind })?.value;
        let left = self.pop(kind)?.value;
        if matches!((operator, kind), (Operator::Div | Operator::Rem, Kind::Int | Kind::Long)) {
            let zero = self.code.constant(Const::zero(kind));
            let is_zero = self.code.test(Predicate::Equal, right, zero);
            self.code.check(is_zero, false, Helper::ThrowDivisionByZero, &[]);
        }
        Ok(self.code.arithmetic(operator, left, right))
    }

    fn get_field(&mut self, index: u16, is_static: bool) -> Translated<Returned<C>> {
        let Some(field) = self.code.environment.resolve_field(self.method().class, index, is_static) else {
            return self.link_late(holder(is_static), Some(self.field_kind(index)?));
        };
        Ok(Some(match is_static {
            true => self.code.get_static(field),
            false => self.pop_object().map(|object| self.code.get_field(field, object.value))?,
        }))
    }

    fn put_field(&mut self, index: u16, is_static: bool) -> Translated<Returned<C>> {
        let field = self.code.environment.resolve_field(self.method().class, index, is_static);
        let Some(field) = field.filter(|&field| may_assign(self.method(), field)) else {
            return self.link_late(holder(is_static).into_iter().chain([self.field_kind(index)?]), None);
        };
        let operand = self.pop(field.info().field_type().kind())?;
        if is_static {
            self.code.put_static(field, operand.value);
        } else {
            // A constructor without branches assigns a final field once.
            let object = self.pop_object()?.value;
            self.code.put_field(field, object, operand, self.body.blocks.len() == 1);
        }
        Ok(None)
    }

    fn field_kind(&self, index: u16) -> Translated<Kind> {
        Ok(FieldType::parse(self.method().class.file().pool.member(index)?.descriptor)?.kind())
    }

    fn new_instance(&mut self, index: u16) -> Translated<Returned<C>> {
        match self.resolve_type(index).and_then(Type::class).filter(|class| class.is_instantiable()) {
            Some(class) => Ok(Some(self.code.new_instance(class))),
            None => self.link_late([], Some(Kind::Reference)),
        }
    }

    fn instance_of(&mut self, index: u16) -> Translated<Returned<C>> {
        let Some(of) = self.resolve_type(index) else { return self.link_late([Kind::Reference], Some(Kind::Int)) };
        let object = self.pop(Kind::Reference)?;
        Ok(Some(Operand::plain(self.code.instance_of(object, of, false))))
    }

    fn check_cast(&mut self, index: u16) -> Translated<Returned<C>> {
        let Some(to) = self.resolve_type(index) else {
            return self.link_late([Kind::Reference], Some(Kind::Reference));
        };
        let object = self.pop(Kind::Reference)?;
        self.lesson = Some(Operand::plain(object.value).of_type(to));
        Ok(Some(self.code.cast(object, to)))
    }

    fn monitor(&mut self, enters: bool) -> Translated<Returned<C>> {
        let object = self.pop_object()?.value;
        if enters {
            self.code.perform(Op::MonitorEnter, &[object]);
        } else {
            // It pairs with an enter, so it cannot fail; its handler would only try it again.
            self.code.emit_uncaught(Op::MonitorExit, &[object], None);
        }
        Ok(None)
    }

    fn new_array(&mut self, class: Option<Type<C>>) -> Translated<Returned<C>> {
        let Some(class) = class else { return self.link_late([Kind::Int], Some(Kind::Reference)) };
        let length = self.pop(Kind::Int)?.value;
        Ok(Some(self.code.new_array(class, length)))
    }

    fn new_multi_array(&mut self, index: u16, dimensions: u8) -> Translated<Returned<C>> {
        let kinds = std::iter::repeat_n(Kind::Int, dimensions.into());
        let Some(class) = self.resolve_type(index) else { return self.link_late(kinds, Some(Kind::Reference)) };
        let lengths = self.state.pop_all(&self.code.function, kinds)?;
        Ok(Some(self.code.new_multi_array(class, &values(&lengths))))
    }

    fn load_element(&mut self, storage: Storage) -> Translated<Returned<C>> {
        let (index, array) = (self.pop(Kind::Int)?.value, self.pop_object()?);
        Ok(Some(self.code.load_element(storage, array, index)))
    }

    fn store_element(&mut self, storage: Storage) -> Translated<Returned<C>> {
        let (element, index, array) = (self.pop(storage.kind())?, self.pop(Kind::Int)?.value, self.pop_object()?);
        self.code.store_element(storage, array, index, element);
        Ok(None)
    }
}

fn holder(is_static: bool) -> Option<Kind> {
    (!is_static).then_some(Kind::Reference)
}

fn may_assign<C: Class>(method: Method<C>, field: Field<C>) -> bool {
    let initializer = if field.info().is_static() { "<clinit>" } else { "<init>" };
    let is_in_time = method.info().name == initializer || !method.class.file().has_strict_finals();
    !field.is(Access::FINAL) || field.class == method.class && is_in_time
}
