//! Throwing from Rust, and into Java frames.
//!
//! In Rust an exception is *pending*: the thread holds it, and a [`Thrown`] travels in its place. To cross into Java
//! frames it is *delivered*, as [the calling convention](jaot_abi::calls) describes.

pub mod backtrace;
mod errors;
mod memory_faults;

pub use errors::prepare_reserve;

use super::{IntoJava, MethodExt};
use crate::object::{Object, Raw, Value};
use crate::program::sites;
use crate::thread::Link;
use crate::{Env, class, fatal, field};
use jaot_abi::linking::Class as _;

/// Proof that the thread has a pending exception. Dropping it drops the exception.
#[derive(Debug)]
pub struct Thrown(());

pub type Result<T> = std::result::Result<T, Thrown>;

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

    fn new_exception(&self, class: &str, message: Option<&str>) -> Result<Object> {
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

    /// Throws an exception that has just been made, or whatever making it threw.
    pub fn throw_made(&self, exception: Result<Object>) -> Thrown {
        exception.map_or_else(|thrown| thrown, |exception| self.throw_object(exception))
    }

    pub fn throw_object(&self, exception: Object) -> Thrown {
        self.throw_raw(exception.raw())
    }

    #[inline]
    pub fn throw_raw(&self, exception: Raw) -> Thrown {
        self.pending.set(exception);
        Thrown(())
    }

    /// Takes the pending exception. Do so before running more Java code, which may replace it.
    pub fn catch(&self, _: Thrown) -> Object {
        Object::from_raw(self.pending.take()).expect("an exception is pending")
    }

    /// Delivers the exception to the callers of the frame at `frame_pointer`, and gives the frame to return from.
    /// Interpreted frames and calls from Rust always look for an exception.
    #[inline]
    pub fn deliver(&self, _: Thrown, mut frame_pointer: usize) -> usize {
        let exception = self.pending.take().address();
        debug_assert_ne!(exception, 0);
        self.with_state(|state| (state.exception, state.reference_arguments) = (exception, 0));
        loop {
            let link = Link::of_frame(frame_pointer);
            let Some(site) = sites::at(link.return_address) else { return frame_pointer };
            if let Some(handler) = site.handler {
                Link::redirect(frame_pointer, handler);
                return frame_pointer;
            }
            frame_pointer = link.frame_pointer;
        }
    }

    /// Makes pending the exception that a call has just delivered, if any.
    #[inline(always)]
    pub fn check_delivered(&self) -> Result<()> {
        match self.with_state(|state| std::mem::take(&mut state.exception)) {
            0 => Ok(()),
            exception => Err(self.throw_raw(Raw::at(exception))),
        }
    }
}
