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

use jaot_classfile::{Constant, Kind, Storage};

use super::{Array, Handle, JavaString, Object, ObjectArray, Raw};
use crate::class::Class;
use crate::{Env, Result};

/// A value as the operand stack has it.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Void,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Reference(Option<Object>),
}

impl Value {
    /// A primitive's bits, or a reference's compressed address.
    #[inline(always)]
    pub fn to_bits(self) -> u64 {
        match self {
            Self::Void => 0,
            Self::Int(value) => (value as u32).into(),
            Self::Long(value) => value as u64,
            Self::Float(value) => value.to_bits().into(),
            Self::Double(value) => value.to_bits(),
            Self::Reference(object) => Object::raw_or_null(object).0.into(),
        }
    }

    #[inline(always)]
    pub fn from_bits(kind: Option<Kind>, bits: u64) -> Self {
        match kind {
            None => Self::Void,
            Some(Kind::Int) => Self::Int(bits as i32),
            Some(Kind::Long) => Self::Long(bits as i64),
            Some(Kind::Float) => Self::Float(f32::from_bits(bits as u32)),
            Some(Kind::Double) => Self::Double(f64::from_bits(bits)),
            Some(Kind::Reference) => Self::Reference(Object::from_raw(Raw(bits as u32))),
        }
    }

    pub fn of_number(constant: Constant) -> Option<Self> {
        match constant {
            Constant::Integer(value) => Some(Self::Int(value)),
            Constant::Long(value) => Some(Self::Long(value)),
            Constant::Float(value) => Some(Self::Float(value)),
            Constant::Double(value) => Some(Self::Double(value)),
            _ => None,
        }
    }

    pub fn kind(self) -> Option<Kind> {
        match self {
            Self::Void => None,
            Self::Int(_) => Some(Kind::Int),
            Self::Long(_) => Some(Kind::Long),
            Self::Float(_) => Some(Kind::Float),
            Self::Double(_) => Some(Kind::Double),
            Self::Reference(_) => Some(Kind::Reference),
        }
    }
}

/// A native's parameter, or the result of a Java method.
pub trait FromJava: Sized {
    const KIND: Option<Kind>;
    fn from_java(env: &Env, value: Value) -> Result<Self>;
}

/// A native's result, or an argument to a Java method.
pub trait IntoJava {
    fn into_java(self, env: &Env) -> Result<Value>;
}

/// What a field can hold: a primitive, or an `Option` of a handle.
pub trait Stored: Copy {
    const STORAGE: Storage;
    /// # Safety
    /// `place` holds a value of this storage.
    unsafe fn load(place: *const u8) -> Self;
    /// # Safety
    /// As for `load`.
    unsafe fn store(self, place: *mut u8);
}

pub trait Primitive: Stored + Default + Send + Sync {}

macro_rules! primitives {
    ($($type:ty: $storage:ident $kind:ident, |$value:ident| $narrow:expr;)*) => {$(
        impl FromJava for $type {
            const KIND: Option<Kind> = Some(Kind::$kind);

            #[inline(always)]
            fn from_java(_: &Env, value: Value) -> Result<Self> {
                let Value::$kind($value) = value else { panic!("expected {}, found {value:?}", stringify!($type)) };
                Ok($narrow)
            }
        }

        impl Stored for $type {
            const STORAGE: Storage = Storage::$storage;

            unsafe fn load(place: *const u8) -> Self {
                // SAFETY: the caller's promise.
                unsafe { place.cast::<Self>().read_volatile() }
            }

            unsafe fn store(self, place: *mut u8) {
                // SAFETY: the caller's promise.
                unsafe { place.cast::<Self>().write_volatile(self) }
            }
        }

        impl Primitive for $type {}
    )*};
}

primitives! {
    bool: Boolean Int, |value| value as u8 != 0;
    i8: Byte Int, |value| value as i8;
    u8: Byte Int, |value| value as u8;
    u16: Char Int, |value| value as u16;
    i16: Short Int, |value| value as i16;
    i32: Int Int, |value| value;
    i64: Long Long, |value| value;
    f32: Float Float, |value| value;
    f64: Double Double, |value| value;
}

impl<H: Handle> Stored for Option<H> {
    const STORAGE: Storage = Storage::Reference;

    unsafe fn load(place: *const u8) -> Self {
        // SAFETY: the caller's promise.
        Object::from_raw(unsafe { place.cast::<Raw>().read_volatile() }).map(H::from_object)
    }

    unsafe fn store(self, place: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe { Object::raw_or_null(self).store_in(place.cast()) }
    }
}

macro_rules! from_references {
    ($([$($generics:tt)*] $type:ty, |$object:ident| $convert:expr;)*) => {$(
        impl<$($generics)*> FromJava for $type {
            const KIND: Option<Kind> = Some(Kind::Reference);

            #[inline(always)]
            fn from_java(env: &Env, value: Value) -> Result<Self> {
                match value {
                    Value::Reference(Some($object)) => Ok($convert),
                    _ => Err(env.throw_null_pointer()),
                }
            }
        }
    )*};
}

from_references! {
    [] Object, |object| object;
    [] ObjectArray, |object| object.cast();
    [] JavaString, |object| object.cast();
    [T: Primitive] Array<T>, |object| object.cast();
    [T: Primitive] Vec<T>, |object| object.cast::<Array<T>>().to_vec();
    [] String, |object| object.cast::<JavaString>().to_string();
    [] Class, |object| Class::of_mirror(object);
}

impl<T: FromJava> FromJava for Option<T> {
    const KIND: Option<Kind> = T::KIND;

    #[inline(always)]
    fn from_java(env: &Env, value: Value) -> Result<Self> {
        if matches!(value, Value::Reference(None)) { Ok(None) } else { T::from_java(env, value).map(Some) }
    }
}

/// Discards any result.
impl FromJava for () {
    const KIND: Option<Kind> = None;

    fn from_java(_: &Env, _: Value) -> Result<Self> {
        Ok(())
    }
}

macro_rules! into_java {
    ($([$($generics:tt)*] $type:ty, |$value:pat_param, $env:pat_param| $convert:expr;)*) => {$(
        impl<$($generics)*> IntoJava for $type {
            #[inline(always)]
            fn into_java(self, $env: &Env) -> Result<Value> {
                let $value = self;
                $convert
            }
        }
    )*};
}

into_java! {
    [] (), |(), _| Ok(Value::Void);
    [] Value, |value, _| Ok(value);
    [] bool, |value, _| Ok(Value::Int(value.into()));
    [] i8, |value, _| Ok(Value::Int(value.into()));
    [] u8, |value, _| Ok(Value::Int((value as i8).into()));
    [] u16, |value, _| Ok(Value::Int(value.into()));
    [] i16, |value, _| Ok(Value::Int(value.into()));
    [] i32, |value, _| Ok(Value::Int(value));
    [] i64, |value, _| Ok(Value::Long(value));
    [] f32, |value, _| Ok(Value::Float(value));
    [] f64, |value, _| Ok(Value::Double(value));
    [] Object, |object, _| Ok(Value::Reference(Some(object)));
    [] ObjectArray, |array, env| array.object().into_java(env);
    [] JavaString, |string, env| string.object().into_java(env);
    [T: Primitive] Array<T>, |array, env| array.object().into_java(env);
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
    fn append_to(self, env: &Env, values: &mut Vec<Value>) -> Result<()>;
}

impl IntoArguments for () {
    fn append_to(self, _: &Env, _: &mut Vec<Value>) -> Result<()> {
        Ok(())
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        #[allow(non_snake_case)]
        impl<$first: IntoJava, $($rest: IntoJava),*> IntoArguments for ($first, $($rest,)*) {
            fn append_to(self, env: &Env, values: &mut Vec<Value>) -> Result<()> {
                let ($first, $($rest,)*) = self;
                values.push($first.into_java(env)?);
                ($($rest,)*).append_to(env, values)
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L);
