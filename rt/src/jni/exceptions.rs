//! The exception that is pending for C code.

use super::marshal::{Pointer, Status};
use super::{members, strings};
use crate::class::{Class, IntoJava, MethodExt};
use crate::object::{Object, Value};
use crate::{Env, Result, method, os};

pub fn pending(env: &Env) -> Option<Object<'_>> {
    env.jni.locals.borrow().exception(env)
}

pub fn take(env: &Env) -> Option<Object<'_>> {
    pending(env).inspect(|_| set(env, None))
}

pub fn set(env: &Env, exception: Option<Object>) {
    env.jni.locals.borrow_mut().set_exception(exception);
}

pub fn throw(env: &Env, exception: Object) -> Status {
    set(env, Some(exception));
    Status::OK
}

pub fn throw_new(env: &Env, class: Class, message: Pointer) -> Result<Status> {
    let message = strings::new_from_utf8(env, message)?;
    let descriptor = if message.is_some() { "(Ljava/lang/String;)V" } else { "()V" };
    let constructor = members::method_named(env, class, "<init>", descriptor, false)?;
    let exception = env.instantiate(class)?;
    let arguments = [Value::Reference(Some(exception)), message.into_java(env)?];
    constructor.invoke(env, &arguments[..1 + usize::from(message.is_some())])?;
    Ok(throw(env, exception))
}

pub fn describe(env: &Env) {
    let Some(exception) = take(env) else { return };
    let name = method!("java/lang/Thread", "getName", "()Ljava/lang/String;").call::<String>(env, (env.thread(),));
    eprint!("Exception in thread \"{}\" ", name.unwrap_or_default());
    // The function leaves nothing pending, whatever happens.
    _ = method!("java/lang/Throwable", "printStackTrace", "()V").call::<()>(env, (exception,));
}

pub fn fatal_error(_: &Env, message: Pointer) {
    os::abort(format_args!("FATAL ERROR in native method: {}", message.text().unwrap_or_default()))
}
