//! Classes, fields and methods of the JDK that the runtime names. Each use is looked up once, when first reached.
//! Looking up runs no Java code; a name that the JDK lacks is fatal.

use std::sync::OnceLock;

use jaot_abi::linking;

use crate::class::{Class, FromJava, IntoArguments, Method, MethodExt};
use crate::object::{Object, Value};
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
    pub fn call<'s, R: FromJava<'s>>(&self, env: &'s Env, arguments: impl IntoArguments) -> Result<R> {
        let mut values = Vec::new();
        arguments.append_to(env, &mut values)?;
        R::from_java(env, self.get().invoke_virtual(env, &values)?)
    }

    /// Makes an object with this constructor.
    pub fn construct<'s>(&self, env: &'s Env, arguments: impl IntoArguments) -> Result<Object<'s>> {
        let constructor = self.get();
        let object = env.new_object(constructor.class)?;
        let mut values = vec![Value::Reference(Some(object))];
        arguments.append_to(env, &mut values)?;
        constructor.invoke(env, &values)?;
        Ok(object)
    }
}
