//! `Throwable` and `StackTraceElement`.

use crate::object::{Array, Object, ObjectArray};
use crate::throw::backtrace;
use crate::{Env, Result, natives};

natives! {
    "java/lang/Throwable" {
        "fillInStackTrace" => |env: &Env, this: Object| backtrace::fill(env, this).map(|()| this),
    }
    "java/lang/StackTraceElement" {
        "initStackTraceElements" => describe_all,
    }
}

fn describe_all(env: &Env, elements: ObjectArray, backtrace: Array<i64>) -> Result<()> {
    for (index, frame) in backtrace::frames(backtrace).enumerate().take(elements.len()) {
        env.scope(|| elements.get(index).map_or(Ok(()), |element| backtrace::describe(env, element, frame)))?;
    }
    Ok(())
}
