//! Finding the C function of a native method, and calling it.

use std::fmt::Write;
use std::sync::atomic::Ordering;

use jaot_abi::linking::{self, Class as _};
use jaot_classfile::{Access, Storage};

use super::marshal::{Pointer, Status, call_c};
use super::{invocation, table};
use crate::class::{Class, IntoJava, Method, describe_method};
use crate::interpreter::{Binding, Frame, Runnable};
use crate::object::Value;
use crate::{Env, Result, method};

impl Binding {
    fn function(&self, env: &Env, method: Method) -> Result<usize> {
        match self.0.load(Ordering::Acquire) {
            0 => look_up(env, method).inspect(|&function| self.bind(function)),
            function => Ok(function),
        }
    }

    fn bind(&self, function: usize) {
        self.0.store(function, Ordering::Release);
    }
}

fn mangle(text: &str) -> String {
    text.encode_utf16().fold(String::new(), |mut mangled, unit| {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii_alphanumeric() => mangled.push(byte.into()),
            Ok(b'/') => mangled.push('_'),
            Ok(b'_') => mangled.push_str("_1"),
            Ok(b';') => mangled.push_str("_2"),
            Ok(b'[') => mangled.push_str("_3"),
            _ => _ = write!(mangled, "_0{unit:04x}"),
        }
        mangled
    })
}

/// Searches the libraries of the class's loader, for the short name and then for the one with parameter types.
#[cold]
fn look_up(env: &Env, method: Method) -> Result<usize> {
    const FIND: &str = "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J";
    let (class, info) = (method.class, method.info());
    let short = format!("Java_{}_{}", mangle(class.name()), mangle(&info.name));
    let parameters: String = info.method_type().parameters().map(|parameter| parameter.descriptor()).collect();
    for symbol in [&short, &format!("{short}__{}", mangle(&parameters))] {
        let arguments = (class.loader().object(env), class, symbol.as_str(), &*info.name);
        let function: i64 = method!("java/lang/ClassLoader", "findNative", FIND).call(env, arguments)?;
        if function != 0 {
            return Ok(function as usize);
        }
    }
    Err(env.throw_unsatisfied_link(method))
}

/// Runs the native method whose frame this is.
pub fn call_native<'s>(env: &'s Env, binding: &Binding, frame: Frame) -> Result<Value<'s>> {
    let method = frame.body().method;
    let function = binding.function(env, method)?;
    let class = method.is(Access::STATIC).then(|| method.class.into_java(env)).transpose()?;
    let result = method.info().method_type().result.map(|result| result.storage());
    call_c(env, function, table::interface(env), class.into_iter().chain(frame.arguments(env)), result)
}

/// Calls a library's `JNI_OnLoad`, which gives the version that it needs, or its `JNI_OnUnload`, which gives garbage.
pub fn run_library_hook(env: &Env, function: usize) -> Result<i32> {
    let reserved = [Value::Long(0)].into_iter();
    call_c(env, function, invocation::interface(), reserved, Some(Storage::Int)).map(|it| it.to_bits() as i32)
}

/// Tells the JDK's support library the encoding of file names, as its boot would have.
pub fn initialize_encoding(env: &Env, function: usize) -> Result<()> {
    let name = Value::Long(c"UTF-8".as_ptr().expose_provenance() as i64);
    call_c(env, function, table::interface(env), [name].into_iter(), None).map(drop)
}

/// `JNINativeMethod`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Registration {
    name: Pointer,
    descriptor: Pointer,
    function: usize,
}

pub fn register(env: &Env, class: Class, registrations: Pointer, count: i32) -> Result<Status> {
    for Registration { name, descriptor, function } in registrations.read(count.max(0) as usize) {
        let (name, descriptor) = (name.text().unwrap_or_default(), descriptor.text().unwrap_or_default());
        let refuse = |fault| {
            let method = describe_method(&format!("{class}.{name}"), &descriptor);
            env.throw("java/lang/NoSuchMethodError", format!("Method '{method}' {fault}"))
        };
        let method = linking::resolve_method(class.method_holder(), &name, &descriptor);
        let method = method.ok_or_else(|| refuse("name or signature does not match"))?;
        binding_of(method).ok_or_else(|| refuse("is not declared as native"))?.bind(function);
    }
    Ok(Status::OK)
}

pub fn unregister(_: &Env, class: Class) -> Status {
    class.method_holder().declared_methods().filter_map(binding_of).for_each(|binding| binding.bind(0));
    Status::OK
}

fn binding_of(method: Method) -> Option<&'static Binding> {
    method.is(Access::NATIVE).then(|| method.body().binding())?
}
