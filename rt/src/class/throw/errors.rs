//! The exceptions that the JVM itself throws, with HotSpot's messages.

use std::cell::Cell;
use std::sync::OnceLock;

use jaot_abi::linking::SelectionError;
use jaot_classfile::{Access, FormatError, MAX_MAJOR_VERSION};

use super::backtrace;
use crate::class::{Class, JavaString, Method, MethodExt, describe_method, modules};
use crate::object::{Global, Object};
use crate::{Env, Result, Runtime, Thrown, class, fatal, field};

const HEAP_IS_FULL: &str = "Java heap space";

/// What an operator may have asked for.
pub trait Reporting {
    /// An `OutOfMemoryError` with this message is about to be thrown.
    fn report_out_of_memory(env: &Env, message: &str);
}

/// The `OutOfMemoryError` for when there is no room for another.
static RESERVE: OnceLock<Global> = OnceLock::new();

thread_local! {
    /// Whether this thread is making an `OutOfMemoryError`.
    static IS_OUT_OF_MEMORY: Cell<bool> = const { Cell::new(false) };
}

pub fn prepare_reserve(env: &Env) -> Result<()> {
    let error = new_out_of_memory(env)?;
    RESERVE.get_or_init(|| Global::new(error));
    Ok(())
}

/// No constructor runs for this error or for a stack overflow, since there may be no room for one to.
fn new_out_of_memory(env: &Env) -> Result<Object<'_>> {
    let error = env.allocate(class!("java/lang/OutOfMemoryError"))?;
    error.set(field!("java/lang/Throwable", "detailMessage"), Some(JavaString::new(env, HEAP_IS_FULL)?));
    Ok(error)
}

impl Env {
    /// For a native method that has no function.
    pub fn throw_unsatisfied_link(&self, method: Method) -> Thrown {
        let limit = if method.class.is_library() { ": jaot's executables do not have this native method" } else { "" };
        self.throw("java/lang/UnsatisfiedLinkError", format!("'{}'{limit}", method.describe()))
    }

    #[cold]
    pub fn throw_out_of_memory(&self) -> Thrown {
        let Some(reserve) = RESERVE.get() else { fatal("the heap is too small to start in") };
        Runtime::report_out_of_memory(self, HEAP_IS_FULL);
        if IS_OUT_OF_MEMORY.replace(true) {
            return self.throw_object(reserve.get(self));
        }
        let error = new_out_of_memory(self).and_then(|error| backtrace::fill(self, error).map(|()| error));
        IS_OUT_OF_MEMORY.set(false);
        self.throw_made(error)
    }

    #[cold]
    pub fn throw_array_too_long(&self) -> Thrown {
        const MESSAGE: &str = "Requested array size exceeds VM limit";
        Runtime::report_out_of_memory(self, MESSAGE);
        self.throw("java/lang/OutOfMemoryError", MESSAGE)
    }

    #[cold]
    pub fn throw_stack_overflow(&self) -> Thrown {
        self.scope(|env| {
            let error = env.allocate(class!("java/lang/StackOverflowError"));
            env.throw_made(error.and_then(|error| backtrace::fill(env, error).map(|()| error)))
        })
    }

    #[cold]
    pub fn throw_null_pointer(&self) -> Thrown {
        self.throw_made(crate::method!("java/lang/NullPointerException", "<init>", "()V").construct(self, ()))
    }

    #[cold]
    pub fn throw_division_by_zero(&self) -> Thrown {
        self.throw("java/lang/ArithmeticException", "/ by zero")
    }

    #[cold]
    pub fn throw_index_out_of_bounds(&self, index: i32, length: i32) -> Thrown {
        self.throw(
            "java/lang/ArrayIndexOutOfBoundsException",
            format!("Index {index} out of bounds for length {length}"),
        )
    }

    #[cold]
    pub fn throw_array_store(&self, element: Class) -> Thrown {
        self.throw("java/lang/ArrayStoreException", element.java_name())
    }

    #[cold]
    pub fn throw_class_cast(&self, class: Class, target: Class) -> Thrown {
        let place = modules::locate_both(self, class, target);
        self.throw("java/lang/ClassCastException", format!("class {class} cannot be cast to class {target} ({place})"))
    }

    #[cold]
    pub fn throw_not_implemented(&self, class: Class, interface: Class) -> Thrown {
        let message = format!("Class {class} does not implement the requested interface {interface}");
        self.throw("java/lang/IncompatibleClassChangeError", message)
    }

    #[cold]
    pub fn throw_abstract_method(&self, resolved: Method, receiver: Class) -> Thrown {
        let modifier = if resolved.is(Access::ABSTRACT) { "abstract " } else { "" };
        let (method, owner) = (describe_method(&resolved.info().name, &resolved.info().descriptor), resolved.class);
        let message = format!(
            "Receiver class {receiver} does not define or inherit an implementation of the resolved method \
             '{modifier}{method}' of {} {owner}.",
            owner.sort()
        );
        self.throw("java/lang/AbstractMethodError", message)
    }

    #[cold]
    pub fn throw_selection_error(&self, error: SelectionError<Class>, resolved: Method, receiver: Class) -> Thrown {
        match error {
            SelectionError::Unimplemented => self.throw_abstract_method(resolved, receiver),
            SelectionError::NotPublic(method) => {
                self.throw("java/lang/IllegalAccessError", format!("'{}'", method.describe()))
            }
            SelectionError::Conflict(one, other) => {
                let (one, other, name) = (one.class.name(), other.class.name(), &resolved.info().name);
                let message = format!("Conflicting default methods: {one}.{name} {other}.{name}");
                self.throw("java/lang/IncompatibleClassChangeError", message)
            }
        }
    }

    #[cold]
    pub fn throw_preview_disabled(&self, class: &str) -> Thrown {
        let message = format!(
            "Preview features are not enabled for {class} (class file version {MAX_MAJOR_VERSION}.65535). Try running \
             with '--enable-preview'"
        );
        self.throw("java/lang/UnsupportedClassVersionError", message)
    }

    #[cold]
    pub fn throw_format_error(&self, class: &str, error: &FormatError) -> Thrown {
        let message = match *error {
            FormatError::Truncated => "Truncated class file".to_owned(),
            FormatError::BadMagic(magic) => format!("Incompatible magic value {magic} in class file {class}"),
            FormatError::UnsupportedVersion { major, minor } => {
                let message = if major > MAX_MAJOR_VERSION {
                    format!(
                        "{class} has been compiled by a more recent version of the Java Runtime (class file version \
                         {major}.{minor}), this version of the Java Runtime only recognizes class file versions up to \
                         {MAX_MAJOR_VERSION}.0"
                    )
                } else {
                    format!("{class} (class file version {major}.{minor}) was compiled with an invalid major version")
                };
                return self.throw("java/lang/UnsupportedClassVersionError", message);
            }
            _ => format!("{error} in class file {class}"),
        };
        self.throw("java/lang/ClassFormatError", message)
    }
}
