//! What classes need of the layer that runs methods.

use jaot_abi::calls::{Entry, MethodId};

use super::{Method, MethodExt};
use crate::arch::Link;
use crate::object::{Object, Value};
use crate::{Env, Result, Runtime};

pub trait Execution {
    /// What that layer keeps for each method.
    type MethodState: Default + Send + Sync;

    /// Calls exactly this method.
    fn call<'s>(env: &'s Env, method: Method, arguments: &[Value]) -> Result<Value<'s>>;
    /// Calls the method that `receiver`, which is also the first argument, selects.
    fn call_virtual<'s>(env: &'s Env, method: Method, receiver: Object, arguments: &[Value]) -> Result<Value<'s>>;
    /// Calls compiled code that takes nothing and returns nothing.
    fn call_entry(env: &Env, entry: Entry) -> Result<()>;
    /// The frames of one Java thread from `innermost` on, hidden ones included.
    fn frames(innermost: Link) -> impl Iterator<Item = LogicalFrame>;
}

/// One activation of a method, compiled, inlined, interpreted or native.
#[derive(Clone, Copy, Debug)]
pub struct LogicalFrame {
    pub method: Method,
    pub bci: u16,
}

impl From<&(MethodId, u16)> for LogicalFrame {
    #[inline]
    fn from(&(id, bci): &(MethodId, u16)) -> Self {
        Self { method: Method::from_id(id), bci }
    }
}

impl Env {
    /// The current Java thread's frames, innermost (the running native) first, hidden ones included.
    pub fn frames(&self) -> impl Iterator<Item = LogicalFrame> + use<> {
        Runtime::frames(self.top())
    }
}
