//! The checks of a resolved method that call instructions and method handles share.

use jaot_abi::linking;
use jaot_classfile::{Access, InvokeKind};

use super::{Class, Method, MethodExt};
use crate::{Env, Result};

/// Checks that a method is static if and only if the call is.
pub fn check_static(env: &Env, method: Method, kind: InvokeKind) -> Result<()> {
    if method.is(Access::STATIC) != (kind == InvokeKind::Static) {
        let expectation = match kind {
            InvokeKind::Static => "Expected static",
            InvokeKind::Virtual => "Expecting non-static",
            InvokeKind::Special | InvokeKind::Interface => "Expected instance not static",
        };
        return Err(env
            .throw("java/lang/IncompatibleClassChangeError", format!("{expectation} method '{}'", method.describe())));
    }
    Ok(())
}

/// What an `invokespecial` in `from` runs.
pub fn select_special(env: &Env, from: Class, named: Class, method: Method) -> Result<Method> {
    match linking::select_special(from, named.method_holder(), method) {
        Ok(selected) if !selected.is(Access::ABSTRACT) => Ok(selected),
        Ok(_) | Err(linking::SelectionError::Unimplemented) => {
            Err(env.throw("java/lang/AbstractMethodError", format!("'{}'", method.describe())))
        }
        Err(error) => Err(env.throw_selection_error(error, method, named)),
    }
}
