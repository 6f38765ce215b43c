//! Reading and writing fields.

use jaot_abi::jdk::InjectedField;
use jaot_abi::linking::{Field, Method};
use jaot_classfile::{self as classfile, Kind, Storage};
use jaot_ir::{Access, ClassId, Const, Location, MemoryOrder, Op, StringContents, Symbol, Value};

use super::Builder;
use crate::operand::Operand;
use crate::{Class, StaticFinal, Stop, Translated, Type};

impl<C: Class> Builder<'_, C> {
    /// The object is not null.
    pub fn get_field(&mut self, field: Field<C>, object: Value) -> Operand<C> {
        if let Some(constant) = self.function.constant(object).and_then(|object| field_of_literal(object, field)) {
            return self.constant_operand(constant);
        }
        if let Some(known) = self.ask_about(object, |run, object| run.field(Some(object), field)) {
            return self.known_operand(known);
        }
        if let Some(&frozen) = self.frozen_fields.get(&(object, field)) {
            return frozen;
        }
        let operand = self.read(field, &[object]);
        let likely = is_call_site_target(field).then(|| self.ask_about(object, |run, site| run.likely_target(site)));
        let Some(likely) = likely.flatten() else { return operand };
        self.likely_targets.insert(operand.value, likely);
        // A site that has a target never loses it.
        self.define(operand.non_null())
    }

    /// The method handle that a value is likely to be, if it was read from a known call site.
    pub fn likely_target(&self, value: Value) -> Option<Const> {
        self.likely_targets.get(&value).copied()
    }

    /// `is_assigned_once` says that the running method stores in the field on every path, and only once.
    pub fn put_field(&mut self, field: Field<C>, object: Value, mut operand: Operand<C>, is_assigned_once: bool) {
        operand.value = self.narrow(operand.value, field.info().field_type().storage());
        self.store(field_access(field), &[object], operand.value);
        // Reflection cannot change these, or never sees the object.
        let class = field.class;
        let is_trusted = class.is_generated()
            || class.superclass().is_some_and(|it| it.name() == "java/lang/Record")
            || class.name().starts_with("java/util/stream/");
        let is_final = field.is(classfile::Access::FINAL) && class.file().has_strict_finals();
        let is_frozen = is_trusted && is_final && is_assigned_once;
        if is_frozen && matches!(self.function[object].op, Op::New { .. }) {
            self.frozen_fields.insert((object, field), operand);
        }
    }

    /// The result of a call. If that boxes a primitive, the box holds it, whether it is new or comes from the cache.
    pub fn note_if_box(&mut self, method: Method<C>, arguments: &[Operand<C>], result: Operand<C>) -> Operand<C> {
        let (class, info) = (method.class, method.info());
        let (true, &[boxed]) = (info.name == "valueOf" && class.is_library(), arguments) else { return result };
        let storage = info.method_type().parameters().next().map(|it| it.storage());
        let Some(storage) = storage.filter(|it| it.wrapper() == Some(class.name())) else { return result };
        let Ok(field) = self.named_field(class.name(), "value") else { return result };
        // Bytecode can pass any int for a narrower type.
        if storage.kind() != Kind::Int || storage == Storage::Int {
            self.frozen_fields.insert((result.value, field), boxed);
        }
        result.exactly(Type::Class(class)).non_null()
    }

    pub fn get_static(&mut self, field: Field<C>) -> Operand<C> {
        if let Some(known) = self.environment.run().and_then(|run| run.field(None, field)) {
            return self.known_operand(known);
        }
        let known = self.environment.static_final(field);
        match known {
            Some(StaticFinal::Const(constant)) => return self.constant_operand(constant),
            Some(StaticFinal::Singleton) => {
                self.initialize_if_eager(field.class);
                return self.constant_operand(Const::Symbol(Symbol::Singleton(field.class.id())));
            }
            _ => self.initialize_statics(field.class),
        }
        let operand = self.read(field, &[]);
        if let Some(StaticFinal::Exactly(of)) = known {
            return self.define(operand.exactly(of).non_null());
        }
        self.expectations.extend(known.map(|known| (operand.value, known)));
        operand
    }

    pub fn put_static(&mut self, field: Field<C>, value: Value) {
        self.initialize_statics(field.class);
        self.store(field_access(field), &[], value);
    }

    /// What a value is expected to be, if it was read from a `static final` field.
    pub fn expectation(&self, value: Value) -> Option<StaticFinal<C>> {
        let known = self.ask_about(value, |run, handle| run.var_handle(handle));
        let known = known.map(|handle| StaticFinal::Handle { handle, is_certain: true });
        known.or_else(|| self.expectations.get(&value).copied())
    }

    fn initialize_statics(&mut self, class: C) {
        let is_its_initializer = self.method().class == class && self.method().info().name == "<clinit>";
        if class.statics_need_initializing() && !is_its_initializer {
            self.initialize(class);
        }
    }

    fn read(&mut self, field: Field<C>, address: &[Value]) -> Operand<C> {
        let value = self.load(field_access(field), address);
        self.define(Operand::plain(value).declared(self.type_declared(field.info().field_type(), field.class)))
    }

    /// A field that a class of the JDK is known to have.
    pub fn named_field(&self, class: &str, name: &str) -> Translated<Field<C>> {
        let class = self.core_class(class);
        let index = class.file().fields.iter().position(|field| field.name == name).ok_or(Stop::Untranslatable)?;
        Ok(Field { class, index: index as u16 })
    }

    pub fn named_access(&self, class: &str, name: &str) -> Translated<Access> {
        self.named_field(class, name).map(field_access)
    }

    pub fn load_named(&mut self, object: Value, class: &str, name: &str) -> Translated<Value> {
        Ok(self.load(self.named_access(class, name)?, &[object]))
    }

    pub fn load_injected(&mut self, object: Value, field: InjectedField) -> Value {
        self.load(self.injected_access(field), &[object])
    }

    pub fn store_injected(&mut self, object: Value, field: InjectedField, value: Value) {
        self.store(self.injected_access(field), &[object], value);
    }

    fn injected_access(&self, field: InjectedField) -> Access {
        let class = self.core_class(field.class);
        let offset = class.layout().injected_offset(field);
        Access::plain(Location::Field { class: class.id(), offset, fresh: false }, field.storage)
    }
}

/// The fields of a string never change once it has its hash, and a literal has that from the start.
fn field_of_literal<C: Class>(object: Const, field: Field<C>) -> Option<Const> {
    let Const::Symbol(Symbol::Literal(text)) = object else { return None };
    let contents = || StringContents::of_literal(text);
    Some(match (field.class.id() == ClassId::STRING).then_some(&*field.info().name)? {
        "value" => Const::Symbol(Symbol::LiteralBytes(text)),
        "coder" => Const::Int(contents().is_utf16.into()),
        "hash" => Const::Int(contents().hash),
        "hashIsZero" => Const::Int((contents().hash == 0).into()),
        _ => return None,
    })
}

fn is_call_site_target<C: Class>(field: Field<C>) -> bool {
    field.info().name == "target" && field.class.name() == "java/lang/invoke/CallSite"
}

pub fn field_access<C: Class>(field: Field<C>) -> Access {
    let (class, offset, storage) = (field.class.id(), field.offset(), field.info().field_type().storage());
    let location = match (field.info().is_static(), storage) {
        (false, _) => Location::Field { class, offset, fresh: false },
        (true, Storage::Reference) => Location::Static { block: Symbol::StaticReferences(class), offset },
        (true, _) => Location::Static { block: Symbol::StaticValues(class), offset },
    };
    let order = match (field.class.name(), &*field.info().name) {
        _ if field.is(classfile::Access::VOLATILE) => MemoryOrder::Volatile,
        // Any collection may clear it, and a copy that was read before would keep the referent alive.
        ("java/lang/ref/Reference", "referent") => MemoryOrder::Opaque,
        // Another thread may close a shared arena, and waits only for the accesses that have begun.
        ("jdk/internal/foreign/MemorySessionImpl", "state") => MemoryOrder::Opaque,
        // The field is final, yet every thread has to see a new target.
        _ if is_call_site_target(field) => MemoryOrder::Opaque,
        _ => MemoryOrder::Plain,
    };
    Access { location, storage, order }
}
