//! Making the exceptions that Rust code throws.

pub mod backtrace;
mod errors;
mod memory_faults;

pub use errors::{Reporting, prepare_reserve};

use super::{IntoJava, JavaString, MethodExt};
use crate::object::{Object, Value};
use crate::{Env, Result, Thrown, class, fatal, field};
use jaot_abi::linking::Class as _;

pub fn message_of(exception: Object) -> Option<String> {
    exception.get::<Option<JavaString>>(field!("java/lang/Throwable", "detailMessage")).map(|it| it.to_string())
}

/// An exception's class and message, without running Java code.
pub fn summarize(exception: Object) -> String {
    format!("{}{}", exception.class(), message_of(exception).map_or(String::new(), |message| format!(": {message}")))
}

impl Env {
    /// Throws a new exception of a JDK class, made by its constructor that takes a message.
    #[cold]
    pub fn throw(&self, class: &str, message: impl AsRef<str>) -> Thrown {
        self.throw_made(self.new_exception(class, Some(message.as_ref())))
    }

    /// Throws a new exception that has no message.
    #[cold]
    pub fn throw_plain(&self, class: &str) -> Thrown {
        self.throw_made(self.new_exception(class, None))
    }

    #[cold]
    pub fn throw_caused(&self, class: &str, message: impl AsRef<str>, cause: Option<Object>) -> Thrown {
        self.throw_made(self.new_exception(class, Some(message.as_ref())).inspect(|exception| {
            if cause.is_some() {
                exception.set(field!("java/lang/Throwable", "cause"), cause);
            }
        }))
    }

    fn new_exception(&self, class: &str, message: Option<&str>) -> Result<Object<'_>> {
        let class = class::required(class);
        let descriptor = if message.is_some() { "(Ljava/lang/String;)V" } else { "()V" };
        let constructor = class.declared_method("<init>", descriptor);
        let constructor =
            constructor.unwrap_or_else(|| fatal(format!("the JDK has no constructor {class}{descriptor}")));
        let exception = self.new_object(class)?;
        let arguments = [Value::Reference(Some(exception)), message.into_java(self)?];
        constructor.invoke(self, &arguments[..1 + usize::from(message.is_some())])?;
        Ok(exception)
    }
}
