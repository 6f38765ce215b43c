//! `Throwable`, `NullPointerException` and `StackTraceElement`.

use jaot_abi::linking::Class as _;
use jaot_classfile::null_pointer_message;

use crate::class::throw::backtrace;
use crate::object::{Object, ObjectArray};
use crate::{Env, Result, natives};

natives! {
    "java/lang/Throwable" {
        "fillInStackTrace" => |env: &'s Env, this: Object<'s>| backtrace::fill(env, this).map(|()| this),
    }
    "java/lang/NullPointerException" {
        "getExtendedNPEMessage" => explain_null,
    }
    "java/lang/StackTraceElement" {
        "initStackTraceElements" => describe_all,
    }
}

fn explain_null(_: &Env, this: Object) -> Option<String> {
    let frame = backtrace::top_frame(this).filter(|_| !crate::program::options::get().plain_null_messages)?;
    null_pointer_message(frame.method.class.file(), frame.method.info(), frame.bci)
}

fn describe_all(env: &Env, elements: ObjectArray, backtrace: Object) -> Result<()> {
    for (index, frame) in backtrace::frames(backtrace).enumerate().take(elements.len()) {
        env.scope_with(elements, |env, elements| {
            elements.get(index).map_or(Ok(()), |element| backtrace::describe(env, element, frame))
        })?;
    }
    Ok(())
}
