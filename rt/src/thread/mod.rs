//! Threads.

use crate::class::{Class, Method};
use crate::object::{HandleStack, Object};
use crate::Result;

/// The current thread, and through it the rest of the runtime.
pub struct Env {
    pub(crate) handles: HandleStack,
}

/// One activation of a method, compiled, inlined, interpreted or native.
#[derive(Clone, Copy, Debug)]
pub struct LogicalFrame {
    pub method: Method,
    pub bci: u16,
}

impl Env {
    pub fn current() -> &'static Env { unimplemented!() }
    /// Runs something slow, such as a system call, while other threads are free to collect. `errno` survives.
    pub fn blocking<R>(&self, _body: impl FnOnce() -> R + Send) -> R { unimplemented!() }
    /// Runs `body` and drops the handles that it made: for long loops.
    pub fn scope<R: Send>(&self, body: impl Fn() -> R) -> R { self.handles.scoped(body) }
    /// `Thread.currentThread()`.
    pub fn thread(&self) -> Object { unimplemented!() }
    /// The thread's frames, innermost (the running native) first, hidden ones included.
    pub fn frames(&self) -> impl Iterator<Item = LogicalFrame> { std::iter::empty() }
    /// A zeroed instance of a class that is initialised first.
    pub fn new_object(&self, _: Class) -> Result<Object> { unimplemented!() }
    /// A zeroed instance, whatever the state of its class.
    pub fn allocate(&self, _: Class) -> Result<Object> { unimplemented!() }
    pub fn new_array(&self, _array_class: Class, _length: usize) -> Result<Object> { unimplemented!() }
}
