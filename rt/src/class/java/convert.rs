//! Conversions between Java's values and Rust's.
//!
//! | Java | Rust |
//! | --- | --- |
//! | primitives | `bool`, `i8` or `u8`, `u16`, `i16`, `i32`, `i64`, `f32`, `f64` |
//! | any reference | [`Object`], or a view: [`JavaString`], [`Array`], [`ObjectArray`] |
//! | `String` | also `String` and `&str`, by copying |
//! | primitive array | also `Vec<T>` and `&[T]`, by copying |
//! | `Class` | also [`Class`] |
//!
//! Wrap a reference type in `Option` if it may be null; otherwise a null is a `NullPointerException`.

use jaot_classfile::Kind;

use crate::class::{Class, JavaString};
use crate::object::{Array, Handle, Object, ObjectArray, Primitive, Value};
use crate::{Env, Result};

/// A native's parameter, or the result of a Java method.
pub trait FromJava<'s>: Sized {
    const KIND: Option<Kind>;
    fn from_java(env: &'s Env, value: Value<'s>) -> Result<Self>;
}

/// A native's result, or an argument to a Java method.
pub trait IntoJava {
    fn into_java(self, env: &Env) -> Result<Value<'_>>;
}

macro_rules! primitives {
    ($($type:ty: $kind:ident, |$value:ident| $narrow:expr;)*) => {$(
        impl<'s> FromJava<'s> for $type {
            const KIND: Option<Kind> = Some(Kind::$kind);

            #[inline(always)]
            fn from_java(_: &'s Env, value: Value<'s>) -> Result<Self> {
                let Value::$kind($value) = value else { panic!("expected {}, found {value:?}", stringify!($type)) };
                Ok($narrow)
            }
        }


    )*};
}

primitives! {
    bool: Int, |value| value as u8 != 0;
    i8: Int, |value| value as i8;
    u8: Int, |value| value as u8;
    u16: Int, |value| value as u16;
    i16: Int, |value| value as i16;
    i32: Int, |value| value;
    i64: Long, |value| value;
    f32: Float, |value| value;
    f64: Double, |value| value;
}

macro_rules! from_references {
    ($([$($generics:tt)*] $type:ty, |$object:ident| $convert:expr;)*) => {$(
        impl<'s, $($generics)*> FromJava<'s> for $type {
            const KIND: Option<Kind> = Some(Kind::Reference);

            #[inline(always)]
            fn from_java(env: &'s Env, value: Value<'s>) -> Result<Self> {
                match value {
                    Value::Reference(Some($object)) => Ok($convert),
                    _ => Err(env.throw_null_pointer()),
                }
            }
        }
    )*};
}

from_references! {
    [] Object<'s>, |object| object;
    [] ObjectArray<'s>, |object| object.cast();
    [] JavaString<'s>, |object| object.cast();
    [T: Primitive] Array<'s, T>, |object| object.cast();
    [T: Primitive] Vec<T>, |object| object.cast::<Array<T>>().to_vec();
    [] String, |object| object.cast::<JavaString>().to_string();
    [] Class, |object| Class::of_mirror(object);
}

impl<'s, T: FromJava<'s>> FromJava<'s> for Option<T> {
    const KIND: Option<Kind> = T::KIND;

    #[inline(always)]
    fn from_java(env: &'s Env, value: Value<'s>) -> Result<Self> {
        if matches!(value, Value::Reference(None)) { Ok(None) } else { T::from_java(env, value).map(Some) }
    }
}

/// Discards any result.
impl<'s> FromJava<'s> for () {
    const KIND: Option<Kind> = None;

    fn from_java(_: &'s Env, _: Value<'s>) -> Result<Self> {
        Ok(())
    }
}

macro_rules! into_java {
    ($([$($generics:tt)*] $type:ty, |$value:pat_param, $env:pat_param| $convert:expr;)*) => {$(
        impl<$($generics)*> IntoJava for $type {
            #[inline(always)]
            fn into_java(self, $env: &Env) -> Result<Value<'_>> {
                let $value = self;
                $convert
            }
        }
    )*};
}

into_java! {
    [] (), |(), _| Ok(Value::Void);
    [] Value<'_>, |value, env| Ok(value.during(env));
    [] bool, |value, _| Ok(Value::Int(value.into()));
    [] i8, |value, _| Ok(Value::Int(value.into()));
    [] u8, |value, _| Ok(Value::Int((value as i8).into()));
    [] u16, |value, _| Ok(Value::Int(value.into()));
    [] i16, |value, _| Ok(Value::Int(value.into()));
    [] i32, |value, _| Ok(Value::Int(value));
    [] i64, |value, _| Ok(Value::Long(value));
    [] f32, |value, _| Ok(Value::Float(value));
    [] f64, |value, _| Ok(Value::Double(value));
    [] Object<'_>, |object, env| Ok(Value::Reference(Some(object.during(env))));
    [] ObjectArray<'_>, |array, env| array.object().into_java(env);
    [] JavaString<'_>, |string, env| string.object().into_java(env);
    [T: Primitive] Array<'_, T>, |array, env| array.object().into_java(env);
    [] &str, |text, env| JavaString::new(env, text).into_java(env);
    [] String, |text, env| text.as_str().into_java(env);
    [T: Primitive] &[T], |elements, env| Array::from_slice(env, elements).into_java(env);
    [T: Primitive] Vec<T>, |elements, env| elements.as_slice().into_java(env);
    [] Class, |class, env| class.mirror(env).into_java(env);
    [T: IntoJava] Option<T>, |value, env| value.map_or(Ok(Value::Reference(None)), |value| value.into_java(env));
    [T: IntoJava] Result<T>, |value, env| value?.into_java(env);
}

/// The arguments of a call, receiver first: a tuple of [`IntoJava`]s.
pub trait IntoArguments {
    fn append_to<'s>(self, env: &'s Env, values: &mut Vec<Value<'s>>) -> Result<()>;
}

impl IntoArguments for () {
    fn append_to<'s>(self, _: &'s Env, _: &mut Vec<Value<'s>>) -> Result<()> {
        Ok(())
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        #[allow(non_snake_case)]
        impl<$first: IntoJava, $($rest: IntoJava),*> IntoArguments for ($first, $($rest,)*) {
            fn append_to<'s>(self, env: &'s Env, values: &mut Vec<Value<'s>>) -> Result<()> {
                let ($first, $($rest,)*) = self;
                values.push($first.into_java(env)?);
                ($($rest,)*).append_to(env, values)
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L);
