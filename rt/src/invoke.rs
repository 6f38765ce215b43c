//! What the interpreter and compiled code ask of `java.lang.invoke`. The callers remember each answer, and each failure.

use crate::class::{Class, Method};
use crate::object::{Object, Value};
use crate::{Env, Result};

/// What a linked site calls: a static method that takes the site's operands, and then the appendix if there is one.
pub struct Linkage {
    pub method: Method,
    pub appendix: Option<Object>,
}

fn unsupported<T>(env: &Env) -> Result<T> {
    Err(env.throw("java/lang/InternalError", "java.lang.invoke is not available"))
}

/// Links an `invokedynamic` whose constant is `index` in `caller`'s pool.
pub fn link_call_site(env: &Env, _caller: Class, _index: u16) -> Result<Linkage> {
    unsupported(env)
}

/// Links a call of `MethodHandle.invoke`, `invokeExact` or a `VarHandle` access mode, whose method reference is `index`.
pub fn link_polymorphic(env: &Env, _caller: Class, _index: u16) -> Result<Linkage> {
    unsupported(env)
}

/// Resolves a method type, a method handle or a dynamic constant. A primitive comes back unboxed.
pub fn resolve_constant(env: &Env, _caller: Class, _index: u16) -> Result<Value> {
    unsupported(env)
}
