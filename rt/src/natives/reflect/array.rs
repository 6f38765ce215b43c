//! `java.lang.reflect.Array`.

use jaot_classfile::Storage;

use crate::class::{Class, FromJava, IntoJava};
use crate::object::{Object, Primitive, Value};
use crate::{Env, Result, Thrown, field, natives};

const ILLEGAL: &str = "java/lang/IllegalArgumentException";
/// JVMS 4.3.2.
const MAX_DIMENSIONS: usize = 255;

natives! {
    "java/lang/reflect/Array" {
        "getLength" => |env: &Env, array: Object| storage(env, array).map(|_| array.array_length() as i32),
        "get" => get,
        "getBoolean" => get_primitive::<bool>,
        "getByte" => get_primitive::<i8>,
        "getChar" => get_primitive::<u16>,
        "getShort" => get_primitive::<i16>,
        "getInt" => get_primitive::<i32>,
        "getLong" => get_primitive::<i64>,
        "getFloat" => get_primitive::<f32>,
        "getDouble" => get_primitive::<f64>,
        "set" => set,
        "setBoolean" => set_primitive::<bool>,
        "setByte" => set_primitive::<i8>,
        "setChar" => set_primitive::<u16>,
        "setShort" => set_primitive::<i16>,
        "setInt" => set_primitive::<i32>,
        "setLong" => set_primitive::<i64>,
        "setFloat" => set_primitive::<f32>,
        "setDouble" => set_primitive::<f64>,
        "newArray" => new_array,
        "multiNewArray" => new_multi_array,
    }
}

fn storage(env: &Env, array: Object) -> Result<Storage> {
    array.class().component().and_then(Class::storage).ok_or_else(|| env.throw(ILLEGAL, "Argument is not an array"))
}

fn primitive_storage(env: &Env, array: Object) -> Result<Storage> {
    match storage(env, array)? {
        Storage::Reference => Err(env.throw(ILLEGAL, "Argument is not an array of primitive type")),
        storage => Ok(storage),
    }
}

fn mismatch(env: &Env) -> Thrown {
    env.throw(ILLEGAL, "argument type mismatch")
}

fn check_index(env: &Env, array: Object, index: i32) -> Result<usize> {
    let index = usize::try_from(index).ok().filter(|&index| index < array.array_length());
    index.ok_or_else(|| env.throw_plain("java/lang/ArrayIndexOutOfBoundsException"))
}

fn load<'s>(env: &'s Env, array: Object<'s>, index: i32) -> Result<Value<'s>> {
    check_index(env, array, index).map(|index| array.element(index))
}

/// `value` is of the array's component type, or else is the exception to throw if the index is good.
fn store<'s>(env: &Env, array: Object, index: i32, value: impl FnOnce() -> Result<Value<'s>>) -> Result<()> {
    let index = check_index(env, array, index)?;
    value().map(|value| array.set_element(index, value))
}

fn get<'s>(env: &'s Env, array: Object<'s>, index: i32) -> Result<Value<'s>> {
    let storage = storage(env, array)?;
    load(env, array, index)?.boxed(env, Some(storage))
}

fn get_primitive<T: Primitive + for<'s> FromJava<'s>>(env: &Env, array: Object, index: i32) -> Result<T> {
    let storage = primitive_storage(env, array)?;
    T::from_java(env, load(env, array, index)?.widened(storage, T::STORAGE).ok_or_else(|| mismatch(env))?)
}

fn set(env: &Env, array: Object, index: i32, value: Option<Object>) -> Result<()> {
    match (storage(env, array)?, value) {
        (Storage::Reference, _) => store(env, array, index, || {
            if value.is_some_and(|value| !array.record().can_hold(value.record())) {
                return Err(env.throw(ILLEGAL, "array element type mismatch"));
            }
            Ok(Value::Reference(value))
        }),
        (storage, Some(value)) => store(env, array, index, || value.unboxed(storage).ok_or_else(|| mismatch(env))),
        (_, None) => Err(env.throw_plain(ILLEGAL)),
    }
}

fn set_primitive<T: Primitive + IntoJava>(env: &Env, array: Object, index: i32, value: T) -> Result<()> {
    let storage = primitive_storage(env, array)?;
    store(env, array, index, || value.into_java(env)?.widened(T::STORAGE, storage).ok_or_else(|| mismatch(env)))
}

fn array_class(env: &Env, component: Class, lengths: &[i32]) -> Result<Class> {
    if let Some(length) = lengths.iter().find(|&&length| length < 0) {
        return Err(env.throw("java/lang/NegativeArraySizeException", length.to_string()));
    }
    let dimensions = std::iter::successors(component.component(), |class| class.component()).count() + lengths.len();
    if component.storage().is_none() || dimensions > MAX_DIMENSIONS {
        return Err(env.throw_plain(ILLEGAL));
    }
    Ok(lengths.iter().fold(component, |class, _| class.array_class()))
}

fn new_array<'s>(env: &'s Env, component: Object<'s>, length: i32) -> Result<Object<'s>> {
    let class = array_class(env, Class::of_mirror(component), &[length])?;
    // Compiled code makes the next ones.
    component.set(field!("java/lang/Class", "arrayRecord"), class.record().address() as i32);
    env.new_array(class, length as usize)
}

fn new_multi_array(env: &Env, component: Class, lengths: Vec<i32>) -> Result<Object<'_>> {
    if !(1..=MAX_DIMENSIONS).contains(&lengths.len()) {
        return Err(env.throw_plain(ILLEGAL));
    }
    env.new_multi_array(array_class(env, component, &lengths)?, &lengths)
}
