//! What the interpreter needs of the layers that have the native methods.

use std::sync::atomic::AtomicUsize;

use jaot_abi::calls::downcall::Role;
use jaot_classfile::Kind;

use super::{Arguments, Frame, Script};
use crate::object::{Object, Value};
use crate::{Env, Result};

pub trait Natives {
    /// A native method of the JDK, or one that the runtime replaces.
    fn find(class: &str, name: &str, descriptor: &str) -> Option<Native>;
    /// One that a virtual thread may be suspended in, or above.
    fn find_script(class: &str, name: &str) -> Option<&'static Script>;
    /// Runs a library's native method, whose frame this is.
    fn call_jni<'s>(env: &'s Env, binding: &Binding, frame: Frame) -> Result<Value<'s>>;
    /// `MethodHandle.linkToNative`.
    fn downcall(env: &Env, frame: Frame) -> Value<'_>;
    /// See [`jaot_frontend::Run::downcall`].
    fn downcall_roles(entry_point: Object) -> Option<Vec<Role>>;
}

#[derive(Clone, Copy)]
pub struct Native {
    /// Returns the [bits](crate::object::Value::to_bits) of the result.
    pub function: fn(&Env, Arguments) -> Result<u64>,
    pub parameters: &'static [Option<Kind>],
}

/// The address of a native method's function, or zero until it has one.
#[derive(Default)]
pub struct Binding(pub AtomicUsize);
