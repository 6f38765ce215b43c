//! Calling methods and reaching fields.

use std::sync::atomic::{Ordering, fence};

use jaot_abi::linking;
use jaot_classfile::{Access, Kind, Storage};

use super::marshal::{Pointer, Rest, value_from_c};
use crate::class::{Class, Field, Method, MethodExt, field_place, reflection};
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

fn arguments<'s, P: Passing>(env: &'s Env, method: Method, receiver: Option<Object<'s>>, rest: Rest) -> Vec<Value<'s>> {
    let mut read = P::reader(rest);
    let types = method.info().method_type().parameters().map(|parameter| parameter.storage());
    let receiver = receiver.filter(|_| !method.is(Access::STATIC)).map(|object| Value::Reference(Some(object)));
    receiver.into_iter().chain(types.map(|storage| value_from_c(env, storage, read(storage)))).collect()
}

pub fn call_virtual<'s, P: Passing>(
    env: &'s Env,
    receiver: Object<'s>,
    method: Method,
    rest: Rest,
) -> Result<Value<'s>> {
    method.invoke_virtual(env, &arguments::<P>(env, method, Some(receiver), rest))
}

pub fn call_exactly<'s, P: Passing>(
    env: &'s Env,
    receiver: Object<'s>,
    _: Pointer,
    method: Method,
    rest: Rest,
) -> Result<Value<'s>> {
    method.invoke(env, &arguments::<P>(env, method, Some(receiver), rest))
}

pub fn call_static<P: Passing>(env: &Env, _: Pointer, method: Method, rest: Rest) -> Result<Value<'_>> {
    method.invoke(env, &arguments::<P>(env, method, None, rest))
}

pub fn construct<P: Passing>(env: &Env, class: Class, constructor: Method, rest: Rest) -> Result<Object<'_>> {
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
    let method = reflection::reflected_method(executable);
    method.class.initialize(env).map(|()| method)
}

pub fn reflected_field(env: &Env, field: Object) -> Result<Field> {
    let field = reflection::reflected_field(field);
    field.class.initialize(env).map(|()| field)
}

/// `holder` is a class for a static field.
pub fn get_field<'s>(env: &'s Env, holder: Object<'s>, field: Field) -> Value<'s> {
    field_place(env, Some(holder), field).get()
}

pub fn set_field(env: &Env, holder: Object, field: Field, mut rest: Rest) {
    let place = field_place(env, Some(holder), field);
    let storage = place.storage();
    // As with `putfield`, only the lowest bit of a boolean counts.
    let bits = rest.take(storage.kind()) & if storage == Storage::Boolean { 1 } else { u64::MAX };
    place.set(value_from_c(env, storage, bits));
    if field.is(Access::VOLATILE) {
        fence(Ordering::SeqCst);
    }
}
