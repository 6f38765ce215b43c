//! Classes, fields and methods of the JDK that the runtime names. Each use is looked up once, when first reached.
//! Looking up runs no Java code; a name that the JDK lacks is fatal.

use std::sync::OnceLock;

use jaot_abi::jdk::INJECTED_FIELDS;
use jaot_abi::linking::{self, Class as _, Field};
use jaot_classfile::Storage;

use crate::class::{Class, FromJava, IntoArguments, Method, MethodExt};
use crate::object::{Object, Stored, Value};
use crate::{Env, Result, class, fatal};

/// `class!("java/lang/String")` is that [`Class`], loaded but not necessarily initialised.
#[macro_export]
macro_rules! class {
    ($name:expr) => {{
        static CLASS: $crate::class::NamedClass = $crate::class::NamedClass::new($name);
        CLASS.get()
    }};
}

/// `field!("java/io/FileDescriptor", "fd")` is a [`NamedField`]. The class must declare it, or have it injected.
#[macro_export]
macro_rules! field {
    ($class:expr, $name:expr) => {{
        static NAMED: $crate::class::NamedField = $crate::class::NamedField::new($class, $name);
        &NAMED
    }};
}

/// `method!("java/lang/Thread", "exit", "()V")` is a [`NamedMethod`].
#[macro_export]
macro_rules! method {
    ($class:expr, $name:expr, $descriptor:expr) => {{
        static NAMED: $crate::class::NamedMethod = $crate::class::NamedMethod::new($class, $name, $descriptor);
        &NAMED
    }};
}

pub struct NamedClass {
    name: &'static str,
    class: OnceLock<Class>,
}

impl NamedClass {
    pub const fn new(name: &'static str) -> Self {
        Self { name, class: OnceLock::new() }
    }

    #[inline]
    pub fn get(&self) -> Class {
        *self.class.get_or_init(|| class::required(self.name))
    }
}

pub struct NamedField {
    class: &'static str,
    name: &'static str,
    place: OnceLock<Place>,
}

struct Place {
    class: Class,
    storage: Storage,
    is_static: bool,
    offset: u32,
}

impl NamedField {
    pub const fn new(class: &'static str, name: &'static str) -> Self {
        Self { class, name, place: OnceLock::new() }
    }

    #[inline]
    fn place(&self) -> &Place {
        self.place.get_or_init(|| self.find())
    }

    #[cold]
    fn find(&self) -> Place {
        let class = class::required(self.class);
        if let Some(&field) = INJECTED_FIELDS.iter().find(|it| (it.class, it.name) == (self.class, self.name)) {
            let offset = class.layout().injected_offset(field);
            return Place { class, storage: field.storage, is_static: false, offset };
        }
        let index = class.file().fields.iter().position(|field| field.name == self.name);
        let index = index.unwrap_or_else(|| fatal(format!("the JDK has no field {}.{}", self.class, self.name)));
        let field = Field { class, index: index as u16 };
        let (storage, is_static) = (field.info().field_type().storage(), field.info().is_static());
        Place { class, storage, is_static, offset: field.offset() }
    }

    /// The offset of an instance field.
    #[inline]
    pub fn offset(&self) -> u32 {
        self.place().offset
    }

    #[inline]
    pub fn offset_in<T: Stored>(&self, object: Object) -> u32 {
        let place = self.place();
        let fits = place.storage == T::STORAGE && !place.is_static && object.is_instance_of(place.class);
        assert!(fits, "{}.{} is not a {:?} of {:?}", self.class, self.name, T::STORAGE, object.class());
        place.offset
    }

    fn static_place<T: Stored>(&self, env: &Env) -> Result<*mut u8> {
        let place = self.place();
        assert!(place.storage == T::STORAGE && place.is_static, "{}.{} has another type", self.class, self.name);
        place.class.initialize(env)?;
        Ok(place.class.static_address(place.storage, place.offset))
    }

    /// Reads a static field, having initialised its class.
    pub fn get_static<T: Stored>(&self, env: &Env) -> Result<T> {
        // SAFETY: `static_place` checks the field's type.
        self.static_place::<T>(env).map(|place| unsafe { T::load(place) })
    }

    pub fn set_static<T: Stored>(&self, env: &Env, value: T) -> Result<()> {
        // SAFETY: as in `get_static`.
        self.static_place::<T>(env).map(|place| unsafe { value.store(place) })
    }
}

pub struct NamedMethod {
    class: &'static str,
    name: &'static str,
    descriptor: &'static str,
    method: OnceLock<Method>,
}

impl NamedMethod {
    pub const fn new(class: &'static str, name: &'static str, descriptor: &'static str) -> Self {
        Self { class, name, descriptor, method: OnceLock::new() }
    }

    pub fn get(&self) -> Method {
        let Self { class, name, descriptor, .. } = self;
        *self.method.get_or_init(|| {
            linking::resolve_method(class::required(class), name, descriptor)
                .unwrap_or_else(|| fatal(format!("the JDK has no method {class}.{name}{descriptor}")))
        })
    }

    /// Calls a static method, having initialised its class, or an instance method, virtually.
    /// The arguments are a tuple, receiver first.
    pub fn call<R: FromJava>(&self, env: &Env, arguments: impl IntoArguments) -> Result<R> {
        let mut values = Vec::new();
        arguments.append_to(env, &mut values)?;
        R::from_java(env, self.get().invoke_virtual(env, &values)?)
    }

    /// Makes an object with this constructor.
    pub fn construct(&self, env: &Env, arguments: impl IntoArguments) -> Result<Object> {
        let constructor = self.get();
        let object = env.new_object(constructor.class)?;
        let mut values = vec![Value::Reference(Some(object))];
        arguments.append_to(env, &mut values)?;
        constructor.invoke(env, &values)?;
        Ok(object)
    }
}
