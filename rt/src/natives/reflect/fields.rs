//! `Field.get`, `Field.set` and their typed forms.
//!
//! As with [calls](super::calls), the JDK's accessors are made without method handles, and the two methods of each
//! that would use them are replaced. Conversions, and the wording of every exception, remain the JDK's.
//! Compiled code has its own version of those methods, and calls these only to have them throw.

use std::sync::atomic::{Ordering, fence};

use jaot_abi::jdk::{FIELD_ACCESSOR as ACCESSOR, FIELD_IS_READ_ONLY, FIELD_IS_STATIC};
use jaot_abi::linking::{self, Class as _};
use jaot_classfile::{Access, Storage};

use crate::class::reflection::reflected_field;
use crate::class::{FromJava, IntoJava, MethodExt, NamedMethod};
use crate::object::{Object, Offset, Place, Stored, Value};
use crate::{Env, Result, Thrown, class, field, method, natives};

const FIELD: &str = "java/lang/reflect/Field";
const COMPLAINT: &str = "(Ljava/lang/Object;)Ljava/lang/IllegalArgumentException;";

natives! {
    "jdk/internal/reflect/MethodHandleAccessorFactory" { "newFieldAccessor" => new_accessor }
    "jdk/internal/reflect/MethodHandleBooleanFieldAccessorImpl" { "getBoolean" => get::<bool>, "setBoolean" => set::<bool> }
    "jdk/internal/reflect/MethodHandleByteFieldAccessorImpl" { "getByte" => get::<i8>, "setByte" => set::<i8> }
    "jdk/internal/reflect/MethodHandleCharacterFieldAccessorImpl" { "getChar" => get::<u16>, "setChar" => set::<u16> }
    "jdk/internal/reflect/MethodHandleShortFieldAccessorImpl" { "getShort" => get::<i16>, "setShort" => set::<i16> }
    "jdk/internal/reflect/MethodHandleIntegerFieldAccessorImpl" { "getInt" => get::<i32>, "setInt" => set::<i32> }
    "jdk/internal/reflect/MethodHandleLongFieldAccessorImpl" { "getLong" => get::<i64>, "setLong" => set::<i64> }
    "jdk/internal/reflect/MethodHandleFloatFieldAccessorImpl" { "getFloat" => get::<f32>, "setFloat" => set::<f32> }
    "jdk/internal/reflect/MethodHandleDoubleFieldAccessorImpl" { "getDouble" => get::<f64>, "setDouble" => set::<f64> }
    "jdk/internal/reflect/MethodHandleObjectFieldAccessorImpl" { "get" => get::<Option<Object>>, "set" => set_reference }
}

fn new_accessor<'s>(env: &'s Env, reflected: Object<'s>, is_read_only: bool) -> Result<Object<'s>> {
    const NEW: &str = "(Ljava/lang/reflect/Field;Ljava/lang/invoke/MethodHandle;Ljava/lang/invoke/MethodHandle;ZZ)V";
    let field = reflected_field(reflected);
    field.class.initialize(env)?;
    let sort = match field.info().field_type().storage() {
        Storage::Boolean => "Boolean",
        Storage::Byte => "Byte",
        Storage::Char => "Character",
        Storage::Short => "Short",
        Storage::Int => "Integer",
        Storage::Long => "Long",
        Storage::Float => "Float",
        Storage::Double => "Double",
        Storage::Reference => "Object",
    };
    let class = class::required(&format!("jdk/internal/reflect/MethodHandle{sort}FieldAccessorImpl"));
    let (accessor, no_handle) = (env.new_object(class)?, Value::Reference(None));
    let [accessor_value, reflected] = [accessor, reflected].map(Some).map(Value::Reference);
    let [is_read_only, is_static] = [is_read_only, field.is(Access::STATIC)].map(i32::from).map(Value::Int);
    let constructor = class.declared_method("<init>", NEW).expect("the accessors have the same constructor");
    constructor.invoke(env, &[accessor_value, reflected, no_handle, no_handle, is_read_only, is_static])?;
    accessor.set(field!(ACCESSOR, "offset"), class::unsafe_offset(field));
    Ok(accessor)
}

fn has_flag(accessor: Object, flag: i32) -> bool {
    accessor.get::<i32>(field!(ACCESSOR, "fieldFlags")) & flag != 0
}

fn reflected(accessor: Object<'_>) -> Object<'_> {
    accessor.get_present(field!("jdk/internal/reflect/FieldAccessorImpl", "field"))
}

/// Where the field is. `complain` makes the exception for an object that lacks it.
fn place<'s>(
    env: &'s Env,
    accessor: Object<'s>,
    object: Option<Object<'s>>,
    complain: &NamedMethod,
) -> Result<Place<'s>> {
    let offset = Offset::from_java(env, accessor.get_value(field!(ACCESSOR, "offset")))?;
    if has_flag(accessor, FIELD_IS_STATIC) {
        return Ok(offset.of(None));
    }
    // The JDK tells by its stack trace whom to blame for a null, so it must be found where a method handle finds it.
    let require = method!("java/util/Objects", "requireNonNull", "(Ljava/lang/Object;)Ljava/lang/Object;");
    let object = object.map_or_else(|| require.call(env, (object,)), Ok)?;
    if !object.is_instance_of(reflected(accessor).get_class(field!(FIELD, "clazz"))) {
        return Err(env.throw_made(complain.call(env, (accessor, object))));
    }
    Ok(offset.of(Some(object)))
}

fn get<'s, T: Stored<'s>>(env: &'s Env, accessor: Object<'s>, object: Option<Object<'s>>) -> Result<T> {
    let place = place(env, accessor, object, method!(ACCESSOR, "newGetIllegalArgumentException", COMPLAINT))?;
    // The accessor's class was chosen by the field's type.
    Ok(place.get())
}

fn set<'s, T: Stored<'s> + IntoJava>(env: &Env, accessor: Object, object: Option<Object>, value: T) -> Result<()> {
    if has_flag(accessor, FIELD_IS_READ_ONLY) {
        ensure_object(env, accessor, object)?;
        return Err(refuse(env, accessor, "throwFinalFieldIllegalAccessException", value));
    }
    let modifiers = reflected(accessor).get::<i32>(field!(FIELD, "modifiers"));
    let place = place(env, accessor, object, method!(ACCESSOR, "newSetIllegalArgumentException", COMPLAINT))?;
    place.set(value);
    if Access::from_bits_retain(modifiers as u16).contains(Access::VOLATILE) {
        fence(Ordering::SeqCst);
    }
    Ok(())
}

fn set_reference(env: &Env, accessor: Object, object: Option<Object>, value: Option<Object>) -> Result<()> {
    let is_of = |object: Object, class| object.is_instance_of(reflected(accessor).get_class(class));
    if !has_flag(accessor, FIELD_IS_STATIC) && !object.is_some_and(|object| is_of(object, field!(FIELD, "clazz"))) {
        ensure_object(env, accessor, object)?;
    }
    if !has_flag(accessor, FIELD_IS_READ_ONLY) && value.is_some_and(|value| !is_of(value, field!(FIELD, "type"))) {
        return Err(refuse(env, accessor, "throwSetIllegalArgumentException", value));
    }
    set(env, accessor, object, value)
}

fn ensure_object(env: &Env, accessor: Object, object: Option<Object>) -> Result<()> {
    method!(ACCESSOR, "ensureObj", "(Ljava/lang/Object;)V").call(env, (accessor, object))
}

/// Calls the overload for `T` of one of the accessor's methods that always throw.
#[cold]
fn refuse<'s, T: Stored<'s> + IntoJava>(env: &Env, accessor: Object, name: &str, value: T) -> Thrown {
    let descriptor = match T::STORAGE {
        Storage::Reference => "(Ljava/lang/Object;)V".to_owned(),
        storage => format!("({})V", storage.letter()),
    };
    let thrower = linking::resolve_method(accessor.class(), name, &descriptor).expect("there is one for every type");
    let outcome = value.into_java(env).and_then(|it| thrower.invoke(env, &[Value::Reference(Some(accessor)), it]));
    outcome.expect_err("it always throws")
}
