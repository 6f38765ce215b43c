//! Calling methods and reaching fields.

use std::sync::atomic::{Ordering, fence};

use jaot_abi::linking;
use jaot_classfile::{Access, Kind, Storage};

use super::marshal::{Pointer, Rest, value_from_c};
use crate::class::{Class, Field, Method, MethodExt};
use crate::natives::reflect;
use crate::object::{Object, Value};
use crate::{Env, Result};

/// A way of passing a method's arguments.
pub trait Passing {
    /// Gives the bits of each argument in turn.
    fn reader(rest: Rest) -> impl FnMut(Storage) -> u64;
}

/// `...`
pub struct Variadic;
/// A `va_list`.
pub struct List;
/// A `jvalue[]`.
pub struct Array;

impl Passing for Variadic {
    fn reader(mut rest: Rest) -> impl FnMut(Storage) -> u64 {
        move |storage| match storage {
            // C has promoted it.
            Storage::Float => (f64::from_bits(rest.take(Kind::Double)) as f32).to_bits().into(),
            _ => rest.take(storage.kind()),
        }
    }
}

impl Passing for List {
    fn reader(mut rest: Rest) -> impl FnMut(Storage) -> u64 {
        Variadic::reader(Rest(Pointer(rest.take(Kind::Long) as usize).get()))
    }
}

impl Passing for Array {
    fn reader(mut rest: Rest) -> impl FnMut(Storage) -> u64 {
        let mut addresses = (rest.take(Kind::Long) as usize..).step_by(size_of::<u64>());
        move |_| Pointer(addresses.next().expect("they are endless")).get()
    }
}

fn arguments<P: Passing>(env: &Env, method: Method, receiver: Option<Object>, rest: Rest) -> Vec<Value> {
    let mut read = P::reader(rest);
    let types = method.info().method_type().parameters().map(|parameter| parameter.storage());
    let receiver = receiver.filter(|_| !method.is(Access::STATIC)).map(|object| Value::Reference(Some(object)));
    receiver.into_iter().chain(types.map(|storage| value_from_c(env, storage, read(storage)))).collect()
}

pub fn call_virtual<P: Passing>(env: &Env, receiver: Object, method: Method, rest: Rest) -> Result<Value> {
    method.invoke_virtual(env, &arguments::<P>(env, method, Some(receiver), rest))
}

pub fn call_exactly<P: Passing>(env: &Env, receiver: Object, _: Pointer, method: Method, rest: Rest) -> Result<Value> {
    method.invoke(env, &arguments::<P>(env, method, Some(receiver), rest))
}

pub fn call_static<P: Passing>(env: &Env, _: Pointer, method: Method, rest: Rest) -> Result<Value> {
    method.invoke(env, &arguments::<P>(env, method, None, rest))
}

pub fn construct<P: Passing>(env: &Env, class: Class, constructor: Method, rest: Rest) -> Result<Object> {
    let object = env.instantiate(class)?;
    constructor.invoke(env, &arguments::<P>(env, constructor, Some(object), rest))?;
    Ok(object)
}

pub fn method_named(env: &Env, class: Class, name: &str, descriptor: &str, is_static: bool) -> Result<Method> {
    class.initialize(env)?;
    let method = linking::resolve_method(class.method_holder(), name, descriptor).filter(|method| {
        !class.is_primitive() && method.is(Access::STATIC) == is_static && (name != "<init>" || method.class == class)
    });
    method.ok_or_else(|| {
        let modifier = if is_static { "static " } else { "" };
        env.throw("java/lang/NoSuchMethodError", format!("{modifier}{}.{name}{descriptor}", class.descriptor()))
    })
}

pub fn find_method<const IS_STATIC: bool>(
    env: &Env,
    class: Class,
    name: Pointer,
    descriptor: Pointer,
) -> Result<Method> {
    let (name, descriptor) = (name.text().unwrap_or("<init>".into()), descriptor.text().unwrap_or_default());
    method_named(env, class, &name, &descriptor, IS_STATIC)
}

pub fn find_field<const IS_STATIC: bool>(env: &Env, class: Class, name: Pointer, descriptor: Pointer) -> Result<Field> {
    let (name, descriptor) = (name.text().unwrap_or_default(), descriptor.text().unwrap_or_default());
    class.initialize(env)?;
    let field = linking::resolve_field(class.method_holder(), &name, &descriptor);
    let field = field.filter(|field| field.is(Access::STATIC) == IS_STATIC).ok_or_else(|| {
        let message = if IS_STATIC { name.into_owned() } else { format!("{class}.{name} {descriptor}") };
        env.throw("java/lang/NoSuchFieldError", message)
    })?;
    field.class.initialize(env)?;
    Ok(field)
}

/// Whoever has an ID may use it at once, so the class is initialised first.
pub fn reflected_method(env: &Env, executable: Object) -> Result<Method> {
    let method = reflect::reflected_method(executable);
    method.class.initialize(env).map(|()| method)
}

pub fn reflected_field(env: &Env, field: Object) -> Result<Field> {
    let field = reflect::reflected_field(field);
    field.class.initialize(env).map(|()| field)
}

/// `holder` is a class for a static field. The place is valid until the next safepoint.
fn locate(holder: Object, field: Field) -> (Storage, *mut u8) {
    let storage = field.info().field_type().storage();
    match field.is(Access::STATIC) {
        true => (storage, field.class.static_address(storage, field.offset())),
        false => (storage, holder.raw().field(field.offset())),
    }
}

pub fn get_field(_: &Env, holder: Object, field: Field) -> Value {
    let (storage, place) = locate(holder, field);
    // SAFETY: C code answers for the object's having the field.
    unsafe { Value::load(storage, place) }
}

pub fn set_field(env: &Env, holder: Object, field: Field, mut rest: Rest) {
    let (storage, place) = locate(holder, field);
    // As with `putfield`, only the lowest bit of a boolean counts.
    let bits = rest.take(storage.kind()) & if storage == Storage::Boolean { 1 } else { u64::MAX };
    // SAFETY: as in `get_field`.
    unsafe { value_from_c(env, storage, bits).store(storage, place) };
    if field.is(Access::VOLATILE) {
        fence(Ordering::SeqCst);
    }
}
