//! Creating, initialising, testing and locking objects.

use jaot_abi::calls::Helper;
use jaot_abi::record::{DISPLAY_LENGTH, RecordFlags};

use jaot_classfile::Kind;

use super::state::Operand;
use super::{Flow, Translator};
use crate::classes::{Class, Linked, Type};
use jaot_ir::{ClassId, Identified, Op, Symbol, TypeTest, Value, Where};

impl Translator<'_> {
    pub(super) fn record(&mut self, of: Type) -> Value {
        self.symbol(Symbol::Class(of.id()))
    }

    pub(super) fn class_of(&mut self, object: Operand) -> Value {
        match object.exact_type() {
            Some(exact) => self.record(exact),
            None => self.compute(Op::ClassOf, &[object.value], Kind::Int),
        }
    }

    /// Follows a use of the object's record, which does not by itself keep a class from being unloaded.
    pub(super) fn keep_class_of(&mut self, object: Operand) {
        if object.exact_type().is_none() {
            self.perform(Op::KeepAlive, &[object.value]);
        }
    }

    pub(super) fn mirror(&mut self, of: Type) -> Operand {
        let record = self.record(of);
        self.mirror_of_record(record)
    }

    pub(super) fn mirror_of_record(&mut self, record: Value) -> Operand {
        let mirror = self.compute(Op::Mirror, &[record], Kind::Reference);
        Operand::plain(mirror).exactly(Type::Class(self.catalog.core_class("java/lang/Class"))).non_null()
    }

    /// Initialises a class, unless the running methods show that this has begun.
    pub(super) fn initialize(&mut self, class: Class) {
        let is_implied = self.callers.iter().chain([&self.scope]).any(|it| class.is_initialized_during(it.method));
        if !is_implied && !class.starts_initialized() {
            self.perform(Op::Initialize(class.id()), &[]);
        }
    }

    pub(super) fn initialize_if_eager(&mut self, class: Class) {
        if class.initializes_eagerly() {
            self.initialize(class);
        }
    }

    pub(super) fn new_instance(&mut self, index: u16) -> Flow {
        let resolved = self.catalog.resolve_type(self.scope.method.class, index).and_then(Type::class);
        let Some(class) = resolved.filter(|class| class.is_instantiable()) else {
            return self.link_late([], Some(Kind::Reference));
        };
        self.initialize_if_eager(class);
        let (name, size) = (class.name(), class.layout().instance_size());
        let object = self.compute(Op::New { class: ClassId::new(name), size }, &[], Kind::Reference);
        self.push(Operand::plain(object).exactly(Type::Class(class)).non_null());
        Ok(())
    }

    /// What `Object`'s constructor does. Only the exact class can rule a finalizer out.
    pub(super) fn register_finalizer(&mut self, object: Operand) {
        let exact = object.exact_type().and_then(Type::class);
        if exact.is_none_or(|class| class.layout().flags.contains(RecordFlags::FINALIZABLE)) {
            self.perform(Op::RegisterFinalizer, &[object.value]);
        }
    }

    /// Whether the object is an instance of `of`, with the answer `if_null` for null.
    pub(super) fn instance_of(&mut self, object: Operand, of: Type, if_null: bool) -> Value {
        let is_instance = object.is_null_or_instance(of);
        if is_instance || object.is_exact {
            if object.is_non_null || is_instance == if_null {
                return self.int(is_instance.into());
            }
            let is_null = self.is_null(object);
            let zero = self.int(0);
            return if if_null { is_null } else { self.test(jaot_ir::Predicate::Equal, is_null, zero) };
        }
        let if_null = (!object.is_non_null).then_some(if_null);
        self.compute(Op::InstanceOf { test: type_test(of), if_null }, &[object.value], Kind::Int)
    }

    pub(super) fn test_instance(&mut self, index: u16) -> Flow {
        let Some(of) = self.catalog.resolve_type(self.scope.method.class, index) else {
            return self.link_late([Kind::Reference], Some(Kind::Int));
        };
        let object = self.pop(Kind::Reference)?;
        let result = self.instance_of(object, of, false);
        self.push_value(result);
        Ok(())
    }

    pub(super) fn check_cast(&mut self, index: u16) -> Flow {
        let Some(to) = self.catalog.resolve_type(self.scope.method.class, index) else {
            return self.link_late([Kind::Reference], Some(Kind::Reference));
        };
        let object = self.pop(Kind::Reference)?;
        let cast = self.cast(object, to);
        self.learn(object.value, |operand| operand.of_type(to));
        self.push(cast);
        Ok(())
    }

    pub(super) fn cast(&mut self, object: Operand, to: Type) -> Operand {
        let (fits, record) = (self.instance_of(object, to, true), self.record(to));
        self.check(fits, true, Helper::ThrowClassCast, &[object.value, record]);
        object.of_type(to)
    }

    pub(super) fn monitor(&mut self, enters: bool) -> Flow {
        let object = self.pop(Kind::Reference)?;
        let object = self.null_check(object).value;
        if enters {
            self.perform(Op::MonitorEnter, &[object]);
        } else {
            // It pairs with an enter, so it cannot fail; its handler would only try it again.
            self.emit_uncaught(Op::MonitorExit, &[object], None);
        }
        Ok(())
    }
}

fn type_test(of: Type) -> TypeTest {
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
