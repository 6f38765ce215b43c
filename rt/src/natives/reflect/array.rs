//! `java.lang.reflect.Array`.

use jaot_abi::object::size_shift;
use jaot_classfile::Storage;

use crate::class::{Class, FromJava, IntoJava};
use crate::object::{Object, Primitive, Value};
use crate::{Env, Result, Thrown, field, natives};

const ILLEGAL: &str = "java/lang/IllegalArgumentException";
/// JVMS 4.3.2.
const MAX_DIMENSIONS: usize = 255;

natives! {
    "java/lang/reflect/Array" {
        "getLength" => |env: &Env, array: Object| storage(env, array).map(|_| array.raw().length() as i32),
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

/// Where an element is, until the next safepoint.
fn element(env: &Env, array: Object, storage: Storage, index: i32) -> Result<*mut u8> {
    let index = usize::try_from(index).ok().filter(|&index| index < array.raw().length());
    let index = index.ok_or_else(|| env.throw_plain("java/lang/ArrayIndexOutOfBoundsException"))?;
    Ok(array.raw().element(index << size_shift(storage)))
}

fn load(env: &Env, array: Object, storage: Storage, index: i32) -> Result<Value> {
    // SAFETY: the callers pass the array's own storage.
    element(env, array, storage, index).map(|place| unsafe { Value::load(storage, place) })
}

/// `value` is of the array's component type, or else is the exception to throw if the index is good.
fn store(env: &Env, array: Object, index: i32, value: impl FnOnce() -> Result<Value>) -> Result<()> {
    let storage = storage(env, array)?;
    let place = element(env, array, storage, index)?;
    // SAFETY: the callers convert the value to the array's type, and collect only if they throw.
    value().map(|value| unsafe { value.store(storage, place) })
}

fn get(env: &Env, array: Object, index: i32) -> Result<Value> {
    let storage = storage(env, array)?;
    load(env, array, storage, index)?.boxed(env, Some(storage))
}

fn get_primitive<T: Primitive + FromJava>(env: &Env, array: Object, index: i32) -> Result<T> {
    let storage = primitive_storage(env, array)?;
    T::from_java(env, load(env, array, storage, index)?.widened(storage, T::STORAGE).ok_or_else(|| mismatch(env))?)
}

fn set(env: &Env, array: Object, index: i32, value: Option<Object>) -> Result<()> {
    match (storage(env, array)?, value) {
        (Storage::Reference, _) => store(env, array, index, || {
            if value.is_some_and(|value| !array.raw().record().can_hold(value.raw().record())) {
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

fn new_array(env: &Env, component: Object, length: i32) -> Result<Object> {
    let class = array_class(env, Class::of_mirror(component), &[length])?;
    // Compiled code makes the next ones.
    component.set(field!("java/lang/Class", "arrayRecord"), class.record().address() as i32);
    env.new_array(class, length as usize)
}

fn new_multi_array(env: &Env, component: Class, lengths: Vec<i32>) -> Result<Object> {
    if !(1..=MAX_DIMENSIONS).contains(&lengths.len()) {
        return Err(env.throw_plain(ILLEGAL));
    }
    env.new_multi_array(array_class(env, component, &lengths)?, &lengths)
}
