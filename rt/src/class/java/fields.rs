//! Reaching fields. This is where what a class knows of its layout becomes access to memory, so each is checked here.

use std::sync::OnceLock;

use jaot_abi::jdk::INJECTED_FIELDS;
use jaot_abi::linking::Class as _;
use jaot_classfile::{Access, Storage};

use crate::class::{Class, Field};
use crate::object::{Exchangeable, Handle, Object, Offset, Place, Stored, Value};
use crate::{Env, Result, class, fatal};

pub struct NamedField {
    class: &'static str,
    name: &'static str,
    found: OnceLock<Found>,
}

struct Found {
    class: Class,
    storage: Storage,
    is_static: bool,
    offset: u32,
}

impl NamedField {
    pub const fn new(class: &'static str, name: &'static str) -> Self {
        Self { class, name, found: OnceLock::new() }
    }

    #[inline]
    fn found(&self) -> &Found {
        self.found.get_or_init(|| self.find())
    }

    #[cold]
    fn find(&self) -> Found {
        let class = class::required(self.class);
        if let Some(&field) = INJECTED_FIELDS.iter().find(|it| (it.class, it.name) == (self.class, self.name)) {
            let offset = class.layout().injected_offset(field);
            return Found { class, storage: field.storage, is_static: false, offset };
        }
        let index = class.file().fields.iter().position(|field| field.name == self.name);
        let index = index.unwrap_or_else(|| fatal(format!("the JDK has no field {}.{}", self.class, self.name)));
        let field = Field { class, index: index as u16 };
        let (storage, is_static) = (field.info().field_type().storage(), field.info().is_static());
        Found { class, storage, is_static, offset: field.offset() }
    }

    /// The offset of an instance field.
    #[inline]
    pub fn offset(&self) -> u32 {
        self.found().offset
    }

    #[inline]
    fn place_in<'s>(&self, object: Object<'s>, storage: Storage) -> Place<'s> {
        let found = self.found();
        let fits = found.storage == storage && !found.is_static && object.is_instance_of(found.class);
        assert!(fits, "{}.{} is not a {storage:?} of {:?}", self.class, self.name, object.class());
        // SAFETY: the object has the field, and the callers use it as this storage.
        unsafe { Place::in_object(object, found.offset) }
    }

    fn static_place<'s>(&self, env: &'s Env, storage: Storage) -> Result<Place<'s>> {
        let found = self.found();
        assert!(found.storage == storage && found.is_static, "{}.{} has another type", self.class, self.name);
        found.class.initialize(env)?;
        let address = found.class.record().static_address(storage, found.offset).expose_provenance();
        // SAFETY: the class has the field, and the callers use it as this storage.
        Ok(unsafe { Offset::new(env, address as i64) }.of(None))
    }

    /// Reads a static field, having initialised its class.
    pub fn get_static<'s, T: Stored<'s>>(&self, env: &'s Env) -> Result<T> {
        self.static_place(env, T::STORAGE).map(Place::get)
    }

    pub fn set_static<'v, T: Stored<'v>>(&self, env: &Env, value: T) -> Result<()> {
        self.static_place(env, T::STORAGE).map(|place| place.set(value))
    }
}

impl<'s> Object<'s> {
    /// Reads a field that [`field!`](crate::field) names.
    pub fn get<T: Stored<'s>>(self, field: &NamedField) -> T {
        field.place_in(self, T::STORAGE).get()
    }

    pub fn set<'v, T: Stored<'v>>(self, field: &NamedField, value: T) {
        field.place_in(self, T::STORAGE).set(value);
    }

    /// Reads a field of any type.
    pub fn get_value(self, field: &NamedField) -> Value<'s> {
        let storage = field.found().storage;
        field.place_in(self, storage).get_value(storage)
    }

    /// Stores `new` if a volatile field holds `expected`, and returns what it held.
    pub fn exchange<T: Exchangeable + Stored<'s>>(self, field: &NamedField, expected: T, new: T) -> T {
        field.place_in(self, T::STORAGE).exchange(expected, new)
    }

    /// Reads a field that the JDK never leaves null.
    pub fn get_present<H: Handle<'s>>(self, field: &NamedField) -> H {
        self.get::<Option<H>>(field).expect("the field is never null")
    }

    /// Reads a field that always holds a `java.lang.Class`.
    pub fn get_class(self, field: &NamedField) -> Class {
        Class::of_mirror(self.get_present(field))
    }

    /// An instance's reference fields, each with its offset.
    pub fn references(self) -> impl Iterator<Item = (u32, Option<Object<'s>>)> {
        let runs = self.class().layout().reference_runs.iter();
        let offsets = runs.flat_map(|run| (0..run.count).map(|index| run.offset + 4 * index));
        // SAFETY: the object's own layout has a reference there.
        offsets.map(move |offset| (offset, unsafe { Place::in_object(self, offset) }.get()))
    }
}

/// A field of a known type, in an object or in its class.
pub struct FieldPlace<'s>(Place<'s>, Storage);

impl<'s> FieldPlace<'s> {
    pub fn storage(&self) -> Storage {
        self.1
    }

    pub fn get(&self) -> Value<'s> {
        self.0.get_value(self.1)
    }

    /// The class of a reference is not checked.
    pub fn set(&self, value: Value) {
        self.0.set_value(self.1, value);
    }
}

/// Panics if the field is an instance field that `holder` lacks.
pub fn field_place<'s>(env: &'s Env, holder: Option<Object<'s>>, field: Field) -> FieldPlace<'s> {
    let holder = holder.filter(|_| !field.is(Access::STATIC));
    assert!(field.is(Access::STATIC) || holder.is_some_and(|it| it.is_instance_of(field.class)));
    // SAFETY: the field is there, and a `FieldPlace` keeps to its type.
    FieldPlace(unsafe { Offset::new(env, unsafe_offset(field)) }.of(holder), field.info().field_type().storage())
}

/// A field's offset as `Unsafe` takes it. That of a static field is [its address](jaot_abi::memory::MIN_STATIC_OFFSET).
pub fn unsafe_offset(field: Field) -> i64 {
    if field.info().is_static() {
        field.class.record().static_address(field.info().field_type().storage(), field.offset()).expose_provenance()
            as i64
    } else {
        field.offset().into()
    }
}
