//! Reading and writing fields.

use jaot_abi::jdk::InjectedField;
use jaot_classfile::{self as classfile, FieldType, Kind, Storage};

use super::state::Operand;
use super::static_finals::Known;
use super::{Flow, Translator};
use crate::classes::{Class, Field, Linked, Loader, Type};
use crate::desugar::INSTANCE_FIELD;
use jaot_ir::{Access, ClassId, Const, Identified, Location, MemoryOrder, Op, Symbol, Value};

/// From this class file version on, only initialisers may assign final fields.
const STRICT_FINALS_VERSION: u16 = 53;

impl Translator<'_> {
    pub(super) fn get_field(&mut self, index: u16, is_static: bool) -> Flow {
        let class = self.scope.method.class;
        let Some(field) = self.catalog.resolve_field(class, index, is_static) else {
            return self.link_late(holder(is_static), Some(referenced_kind(class, index)?));
        };
        let operand = if is_static {
            self.read_static(field)
        } else {
            let object = self.pop(Kind::Reference)?;
            let object = self.null_check(object).value;
            self.final_fields.get(&(object, field)).copied().unwrap_or_else(|| self.read(field, &[object]))
        };
        self.push(operand);
        Ok(())
    }

    pub(super) fn put_field(&mut self, index: u16, is_static: bool) -> Flow {
        let class = self.scope.method.class;
        let Some(field) = self.catalog.resolve_field(class, index, is_static).filter(|&it| self.may_assign(it)) else {
            return self.link_late(holder(is_static).into_iter().chain([referenced_kind(class, index)?]), None);
        };
        let storage = field.info().field_type().storage();
        let mut operand = self.pop(storage.kind())?;
        operand.value = self.narrow(operand.value, storage);
        if is_static {
            self.initialize_statics(field);
            self.store(field_access(field), &[], operand.value);
            return Ok(());
        }
        let object = self.pop(Kind::Reference)?;
        let object = self.null_check(object).value;
        self.store(field_access(field), &[object], operand.value);
        // Reflection cannot change these, or never sees the object. A constructor without branches assigns them once.
        let is_trusted = class.is_generated()
            || class.superclass().is_some_and(|it| it.name() == "java/lang/Record")
            || class.name().starts_with("java/util/stream/");
        let is_frozen = is_trusted && field.is(classfile::Access::FINAL) && self.scope.body.blocks.len() == 1;
        if is_frozen && matches!(self.function[object].op, Op::New { .. }) {
            self.final_fields.insert((object, field), operand);
        }
        Ok(())
    }

    fn may_assign(&self, field: Field) -> bool {
        let method = self.scope.method;
        let initializer = if field.info().is_static() { "<clinit>" } else { "<init>" };
        let is_in_time = method.info().name == initializer || method.class.file().major_version < STRICT_FINALS_VERSION;
        !field.is(classfile::Access::FINAL) || field.class == method.class && is_in_time
    }

    fn initialize_statics(&mut self, field: Field) {
        let is_its_initializer = self.scope.method.class == field.class && self.scope.method.info().name == "<clinit>";
        if Class::statics_need_initializing(field) && !is_its_initializer {
            self.initialize(field.class);
        }
    }

    fn read(&mut self, field: Field, address: &[Value]) -> Operand {
        let value = self.load(field_access(field), address);
        self.declared(value, field.info().field_type(), field.class)
    }

    /// The collector does not see the image's objects, so one there would not keep its loader from being unloaded.
    fn read_adopted_instance(&mut self, field: Field) -> Operand {
        self.initialize_statics(field);
        self.read(field, &[]).exactly(Type::Class(field.class)).non_null()
    }

    fn read_static(&mut self, field: Field) -> Operand {
        if field.class.is_generated() && field.info().name == INSTANCE_FIELD {
            if field.class.loader() == Loader::Adopter {
                return self.read_adopted_instance(field);
            }
            self.initialize_if_eager(field.class);
            return self.constant_operand(Const::Symbol(Symbol::Singleton(field.class.id())));
        }
        let known = self.shared.static_final(field);
        if let Some(Known::Const(constant)) = known {
            return self.constant_operand(constant);
        }
        self.initialize_statics(field);
        let operand = self.read(field, &[]);
        match known {
            Some(Known::Instance(class)) => drop(self.likely_classes.insert(operand.value, class)),
            Some(Known::Table(of)) => return operand.exactly(of).non_null(),
            Some(Known::Handle(handle)) => drop(self.handles.insert(operand.value, (handle, field.class.is_library()))),
            _ => {}
        }
        operand
    }

    /// A field that a class of the JDK is known to have.
    pub(super) fn named_access(&self, class: &str, name: &str) -> Flow<Access> {
        let class = self.catalog.core_class(class);
        let index =
            class.file().fields.iter().position(|field| field.name == name).ok_or(super::Stop::Untranslatable)?;
        Ok(field_access(Field { class, index: index as u16 }))
    }

    pub(super) fn load_named(&mut self, object: Value, class: &str, name: &str) -> Flow<Value> {
        Ok(self.load(self.named_access(class, name)?, &[object]))
    }

    pub(super) fn load_injected(&mut self, object: Value, field: InjectedField) -> Value {
        let offset = self.catalog.core_class(field.class).layout().injected_offset(field);
        self.load(
            Access::plain(Location::Field { class: ClassId::new(field.class), offset, fresh: false }, field.storage),
            &[object],
        )
    }
}

pub fn field_access(field: Field) -> Access {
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
        _ => MemoryOrder::Plain,
    };
    Access { location, storage, order }
}

fn holder(is_static: bool) -> Option<Kind> {
    (!is_static).then_some(Kind::Reference)
}

fn referenced_kind(class: Class, index: u16) -> Flow<Kind> {
    Ok(FieldType::parse(class.file().pool.member(index)?.descriptor)?.kind())
}
