//! The function that is being made, and the place in it where the next instruction goes.
//!
//! The builder knows Java's operations and their checks, but nothing of bytecode. Where an instruction may throw and
//! something [catches](Builder::move_to), it ends the block and keeps the exception's way for the caller to
//! [take](Builder::take_thrown).

mod arrays;
mod calls;
mod fields;
mod known;
mod objects;
mod paths;
mod raw;
mod records;

pub use fields::field_access;
use jaot_abi::calls::Helper;
use jaot_abi::linking::{Field, Method};
use jaot_classfile::{Access as Modifiers, Constant, FieldType, Kind, Operator, Storage};
use jaot_ir::{
    Access, Block, Chance, ClassId, Const, Exit, Frame, FrameId, Function, Instance, Op, Predicate, Symbol, Value,
};
use jaot_optimize::{Folded, fold};
pub use paths::{Arrival, Outcome};
pub use raw::{Address, thread_access};
use rustc_hash::FxHashMap;

use crate::operand::{Operand, Returned};
use crate::{Class, Environment, StaticFinal, Type};

pub struct Builder<'e, C: 'static> {
    pub environment: &'e dyn Environment<C>,
    pub function: Function,
    /// The block being filled.
    pub block: Block,
    constants: FxHashMap<Const, Value>,
    /// The function's own method, and those inlined into it that have not returned yet.
    positions: Vec<Position<C>>,
    thrown: Vec<Block>,
    /// What the final fields hold of objects that this function allocates or boxes.
    frozen_fields: FxHashMap<(Value, Field<C>), Operand<C>>,
    /// What is expected of the values that were read from `static final` fields.
    expectations: FxHashMap<Value, StaticFinal<C>>,
    /// What the values that were read from known call sites are likely to be.
    likely_targets: FxHashMap<Value, Const>,
    /// The chance that a value is true, where the JDK has counted that itself.
    pub odds: FxHashMap<Value, Chance>,
    pub vectors: Vectors,
}

/// What the translation has to do with the vector API.
#[derive(Default)]
pub struct Vectors {
    pub usage: VectorUse,
    /// Whether a loop has turned out to change the class of a variable that was taken to keep it.
    pub has_misjudged: bool,
    /// The function's parameters that [vectors come from](crate::bytecode::vector_sources), with their likely classes.
    pub sources: FxHashMap<Value, ClassId>,
    /// Those of each [box](jaot_ir::Boxing).
    pub parts: FxHashMap<Value, Vec<Value>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum VectorUse {
    /// Its Java code runs.
    #[default]
    None,
    Instructions,
    /// And a variable that has a vector when a loop starts is taken to keep that one's class.
    AroundLoops,
}

struct Position<C> {
    method: Method<C>,
    bci: u16,
    catches: bool,
    /// The frame for `bci`, once there is one.
    frame: Option<FrameId>,
    caller: Option<FrameId>,
}

impl<'e, C: Class> Builder<'e, C> {
    pub fn new(environment: &'e dyn Environment<C>, method: Method<C>) -> Self {
        Self {
            environment,
            function: Function::new(method.into(), method.info().method_type().result.map(FieldType::kind)),
            block: Function::ENTRY,
            constants: FxHashMap::default(),
            positions: vec![Position { method, bci: 0, catches: false, frame: None, caller: None }],
            thrown: Vec::new(),
            frozen_fields: FxHashMap::default(),
            expectations: FxHashMap::default(),
            likely_targets: FxHashMap::default(),
            odds: FxHashMap::default(),
            vectors: Vectors::default(),
        }
    }

    /// Gives the function the parameters of its method.
    pub fn add_parameters(&mut self) -> Vec<Operand<C>> {
        let (method, mut parameters) = (self.method(), Vec::new());
        if !method.is(Modifiers::STATIC) {
            let receiver = self.function.add_parameter(Function::ENTRY, Kind::Reference);
            parameters.push(Operand::plain(receiver).of_type(Type::Class(method.class)).non_null());
        }
        for parameter in method.info().method_type().parameters() {
            let value = self.function.add_parameter(Function::ENTRY, parameter.kind());
            parameters.push(Operand::plain(value).declared(self.type_declared(parameter, method.class)));
        }
        parameters.into_iter().map(|parameter| self.define(parameter)).collect()
    }

    /// Records for the optimiser what is known of a value that has just been made. What is learnt later holds only from
    /// there on, and must not be recorded.
    pub fn define(&mut self, operand: Operand<C>) -> Operand<C> {
        let class = operand.bound.map_or(ClassId::OBJECT, Type::id);
        let instance = Instance { class, is_exact: operand.is_exact, may_be_null: !operand.is_non_null };
        self.function[operand.value].known = instance.into();
        operand
    }

    /// The innermost method.
    pub fn method(&self) -> Method<C> {
        self.position().method
    }

    pub fn bci(&self) -> u16 {
        self.position().bci
    }

    /// The methods that have not returned yet, the function's own first.
    pub fn running(&self) -> impl DoubleEndedIterator<Item = Method<C>> + ExactSizeIterator {
        self.positions.iter().map(|position| position.method)
    }

    fn position(&self) -> &Position<C> {
        self.positions.last().expect("the function's own method is never left")
    }

    fn position_mut(&mut self) -> &mut Position<C> {
        self.positions.last_mut().expect("the function's own method is never left")
    }

    /// `catches` says whether anything in this function has to see an exception that is thrown there.
    pub fn move_to(&mut self, bci: u16, catches: bool) {
        let position = self.position_mut();
        (position.bci, position.catches, position.frame) = (bci, catches, None);
    }

    /// Runs `write` inside a copy of `method` that is called from the current position.
    pub fn inside<T>(&mut self, method: Method<C>, write: impl FnOnce(&mut Self) -> T) -> T {
        let (caller, catches) = (Some(self.frame()), self.position().catches);
        self.positions.push(Position { method, bci: 0, catches, frame: None, caller });
        let written = write(self);
        self.positions.pop();
        written
    }

    fn frame(&mut self) -> FrameId {
        let &Position { method, bci, frame, caller, .. } = self.position();
        let frame = frame.unwrap_or_else(|| {
            self.function.frames.push(Frame { method: method.into(), bci, caller });
            FrameId::from_index(self.function.frames.len() - 1)
        });
        *self.position_mut().frame.insert(frame)
    }

    /// The unfinished blocks that exceptions have been sent to since the last time.
    pub fn take_thrown(&mut self) -> Vec<Block> {
        std::mem::take(&mut self.thrown)
    }

    pub fn emit(&mut self, op: Op, arguments: &[Value], kind: Option<Kind>) -> Value {
        let value = self.emit_uncaught(op, arguments, kind);
        if op.can_throw() && self.position().catches {
            let [normal, unwind] = [(); 2].map(|()| self.function.add_block());
            self.finish_block(Exit::Catch([normal, unwind]));
            self.block = normal;
            self.thrown.push(unwind);
        }
        value
    }

    /// Emits an instruction whose exceptions leave the function whatever handlers there are.
    pub fn emit_uncaught(&mut self, op: Op, arguments: &[Value], kind: Option<Kind>) -> Value {
        let value = self.function.add_value(op, arguments, kind);
        self.function[value].frame = op.is_safepoint().then(|| self.frame());
        self.function[self.block].instructions.push(value);
        value
    }

    pub fn compute(&mut self, op: Op, arguments: &[Value], kind: Kind) -> Value {
        match fold(&self.function, op, arguments) {
            Some(Folded::Const(constant)) => self.constant(constant),
            Some(Folded::Value(value)) => value,
            None => self.emit(op, arguments, Some(kind)),
        }
    }

    pub fn perform(&mut self, op: Op, arguments: &[Value]) {
        self.emit(op, arguments, None);
    }

    pub fn finish_block(&mut self, exit: Exit) {
        self.function[self.block].exit = exit;
    }

    pub fn return_from_function(&mut self, result: Returned<C>) {
        self.finish_block(Exit::Return(result.map(|result| result.value)));
    }

    pub fn constant(&mut self, constant: Const) -> Value {
        *self.constants.entry(constant).or_insert_with(|| self.function.add_constant(constant))
    }

    pub fn constant_operand(&mut self, constant: Const) -> Operand<C> {
        let class = jaot_ir::Type::of_constant(constant).exact_class().and_then(|it| self.environment.type_with_id(it));
        let operand = Operand::plain(self.constant(constant));
        class.map_or(operand, |class| operand.exactly(class).non_null())
    }

    pub fn int(&mut self, int: i32) -> Value {
        self.constant(Const::Int(int))
    }

    pub fn symbol(&mut self, symbol: Symbol) -> Value {
        self.constant(Const::Symbol(symbol))
    }

    pub fn arithmetic(&mut self, operator: Operator, left: Value, right: Value) -> Value {
        self.compute(Op::Arithmetic(operator), &[left, right], self.function.kind(left))
    }

    pub fn test(&mut self, predicate: Predicate, left: Value, right: Value) -> Value {
        match self.known_object(left).and_then(|left| Some(left == self.known_object(right)?)) {
            Some(is_same) => self.int(is_same.into()),
            None => self.compute(Op::Test(predicate), &[left, right], Kind::Int),
        }
    }

    /// Whether the `int` has all of these bits.
    pub fn has_bits(&mut self, flags: Value, bits: i32) -> Value {
        let bits = self.int(bits);
        let common = self.arithmetic(Operator::And, flags, bits);
        self.test(Predicate::Equal, common, bits)
    }

    /// Throws through `failure` unless the condition is as `expected`.
    pub fn check(&mut self, condition: Value, expected: bool, failure: Helper, arguments: &[Value]) {
        if self.function.int_constant(condition).is_none_or(|int| (int != 0) != expected) {
            self.perform(Op::Check { expected, failure }, &[&[condition], arguments].concat());
        }
    }

    /// The value that a field, element or result of this type ends up with.
    pub fn narrow(&mut self, value: Value, storage: Storage) -> Value {
        match storage {
            Storage::Boolean | Storage::Byte | Storage::Char | Storage::Short => {
                self.compute(Op::Convert(storage), &[value], Kind::Int)
            }
            _ => value,
        }
    }

    pub fn load(&mut self, access: Access, address: &[Value]) -> Value {
        self.emit(Op::Load(access), address, Some(access.storage.kind()))
    }

    pub fn store(&mut self, access: Access, address: &[Value], value: Value) {
        let value = self.narrow(value, access.storage);
        self.perform(Op::Store(access), &[address, &[value]].concat());
    }

    /// A type that the JDK cannot lack.
    pub fn core_type(&self, name: &str) -> Type<C> {
        self.environment.library_type(name).unwrap_or_else(|| panic!("the JDK has no {name}"))
    }

    pub fn core_class(&self, name: &str) -> C {
        self.core_type(name).class().expect("it is not the name of an array")
    }

    /// The reference type that a descriptor in `class` names.
    pub fn type_declared(&self, declared: FieldType, class: C) -> Option<Type<C>> {
        self.environment.type_seen_by(class, declared.class_name()?)
    }
}

/// A number or a string from a class's constant pool.
pub fn literal<C: Class>(class: C, index: u16) -> Option<Const> {
    let pool = &class.file().pool;
    Some(match pool.get(index) {
        Constant::Integer(int) => Const::Int(int),
        Constant::Long(long) => Const::Long(long),
        Constant::Float(float) => Const::Float(float.to_bits()),
        Constant::Double(double) => Const::Double(double.to_bits()),
        _ => Const::Symbol(Symbol::Literal(pool.string(index).ok()?)),
    })
}
