//! Methods.

use jaot_abi::calls::{Entry, MethodId};
use jaot_abi::linking;

use super::Class;
use crate::object::Value;
use crate::{Env, Result};

pub type Method = linking::Method<Class>;

/// What the runtime adds to [`linking::Method`].
pub trait MethodExt: Sized {
    fn from_id(_: MethodId) -> Self { unimplemented!() }
    fn id(self) -> MethodId { unimplemented!() }
    /// Where compiled code calls it.
    fn entry(self) -> Entry { unimplemented!() }
    /// Whether stack traces omit it.
    fn is_hidden(self) -> bool { unimplemented!() }
    /// The method that a virtual or interface call of this one runs on an instance of `receiver`.
    fn select(self, _: &Env, _receiver: Class) -> Result<Self> { unimplemented!() }
    /// Calls exactly this method, receiver first, having initialised the class of a static one.
    fn invoke(self, _: &Env, _arguments: &[Value]) -> Result<Value> { unimplemented!() }
    /// Like `invoke`, but selects by the receiver, if there is one.
    fn invoke_virtual(self, _: &Env, _arguments: &[Value]) -> Result<Value> { unimplemented!() }
    /// As HotSpot's messages have it: `void java.lang.Object.wait(long, int)`.
    fn describe(self) -> String { unimplemented!() }
}

impl MethodExt for Method {}
