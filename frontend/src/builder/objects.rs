//! Creating and testing objects, and initialising their classes.

use jaot_abi::calls::Helper;
use jaot_abi::record::{DISPLAY_LENGTH, RecordFlags};
use jaot_classfile::Kind;
use jaot_ir::{Const, Op, Predicate, Symbol, TypeTest, Value, Where};

use super::Builder;
use crate::operand::Operand;
use crate::{Class, Type};

impl<C: Class> Builder<'_, C> {
    pub fn is_null(&mut self, operand: Operand<C>) -> Value {
        let null = self.constant(Const::Null);
        if operand.is_non_null { self.int(0) } else { self.test(Predicate::Equal, operand.value, null) }
    }

    pub fn null_check(&mut self, operand: Operand<C>) -> Operand<C> {
        if !operand.is_non_null {
            let is_null = self.is_null(operand);
            self.check(is_null, false, Helper::ThrowNullPointer, &[]);
        }
        operand.non_null()
    }

    pub fn record(&mut self, of: Type<C>) -> Value {
        self.symbol(Symbol::Class(of.id()))
    }

    pub fn class_of(&mut self, object: Operand<C>) -> Value {
        match object.exact_type() {
            Some(exact) => self.record(exact),
            None => self.compute(Op::ClassOf, &[object.value], Kind::Int),
        }
    }

    /// Whether the object, which is not null, is of exactly this type.
    pub fn has_class(&mut self, object: Operand<C>, class: Type<C>) -> Value {
        let (actual, expected) = (self.class_of(object), self.record(class));
        self.test(Predicate::Equal, actual, expected)
    }

    /// Follows a use of the object's record, which does not by itself keep a class from being unloaded.
    pub fn keep_class_of(&mut self, object: Operand<C>) {
        if object.exact_type().is_none() {
            self.perform(Op::KeepAlive, &[object.value]);
        }
    }

    pub fn mirror(&mut self, of: Type<C>) -> Operand<C> {
        let record = self.record(of);
        self.mirror_of_record(record)
    }

    pub fn mirror_of_record(&mut self, record: Value) -> Operand<C> {
        let mirror = self.compute(Op::Mirror, &[record], Kind::Reference);
        Operand::plain(mirror).exactly(self.core_type("java/lang/Class")).non_null()
    }

    /// The type that a `Class` stands for, if it is known.
    pub fn mirrored_type(&self, mirror: Value) -> Option<Type<C>> {
        let origin = Some(&self.function[mirror]).filter(|origin| origin.op == Op::Mirror)?;
        match self.function.constant(origin.arguments[0])? {
            Const::Symbol(Symbol::Class(id)) => self.environment.type_with_id(id),
            _ => None,
        }
    }

    /// Initialises a class, unless the running methods show that this has begun.
    pub fn initialize(&mut self, class: C) {
        let is_implied = self.running().any(|method| class.is_initialized_during(method));
        if !is_implied && !class.starts_initialized() {
            self.perform(Op::Initialize(class.id()), &[]);
        }
    }

    pub fn initialize_if_eager(&mut self, class: C) {
        if class.initializes_eagerly() {
            self.initialize(class);
        }
    }

    pub fn new_instance(&mut self, class: C) -> Operand<C> {
        self.initialize_if_eager(class);
        let new = Op::New { class: class.id(), size: class.layout().instance_size() };
        Operand::plain(self.compute(new, &[], Kind::Reference)).exactly(Type::Class(class)).non_null()
    }

    /// What `Object`'s constructor does. Only the exact class can rule a finalizer out.
    pub fn register_finalizer(&mut self, object: Operand<C>) {
        let exact = object.exact_type().and_then(Type::class);
        if exact.is_none_or(|class| class.layout().flags.contains(RecordFlags::FINALIZABLE)) {
            self.perform(Op::RegisterFinalizer, &[object.value]);
        }
    }

    /// Whether the object is an instance of `of`, with the answer `if_null` for null.
    pub fn instance_of(&mut self, object: Operand<C>, of: Type<C>, if_null: bool) -> Value {
        let is_instance = object.is_null_or_instance(of);
        if is_instance || object.is_exact {
            if object.is_non_null || is_instance == if_null {
                return self.int(is_instance.into());
            }
            let (is_null, zero) = (self.is_null(object), self.int(0));
            return if if_null { is_null } else { self.test(Predicate::Equal, is_null, zero) };
        }
        let if_null = (!object.is_non_null).then_some(if_null);
        self.compute(Op::InstanceOf { test: type_test(of), if_null }, &[object.value], Kind::Int)
    }

    pub fn cast(&mut self, object: Operand<C>, to: Type<C>) -> Operand<C> {
        let (fits, record) = (self.instance_of(object, to, true), self.record(to));
        self.check(fits, true, Helper::ThrowClassCast, &[object.value, record]);
        object.of_type(to)
    }
}

fn type_test<C: Class>(of: Type<C>) -> TypeTest {
    let look = match of {
        _ if of.is_final() => Where::Identity,
        Type::Array(_) => Where::Components,
        Type::Class(class) => match class.ancestry().count() - 1 {
            depth if depth < DISPLAY_LENGTH && !class.is_interface() => Where::Display(depth as u32),
            _ => Where::Secondaries,
        },
    };
    TypeTest { class: of.id(), look }
}
