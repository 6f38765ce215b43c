//! How a typed Rust function becomes a function of JNI.
//!
//! It takes `&Env` in place of the `JNIEnv`, and then [`FromC`] types; it may leave out the last parameters. C code
//! answers for what it passes, as JNI specifies, and that promise is what makes the pointer types here safe to use.

use std::borrow::Cow;
use std::ffi::CStr;

use jaot_abi::calls::MethodId;
use jaot_classfile::{Kind, Storage, modified_utf8};

use super::exceptions;
use super::references::{self, Reference};
use crate::arch::{CArguments, CCall, CFrame, CPlace};
use crate::class::{Class, Field, FromJava, IntoJava, JavaString, Method, MethodExt};
use crate::object::{Object, ObjectArray, Record, Value};
use crate::os::lent::Lent;
use crate::{Env, Result, fatal, os};

pub trait FromC<'s>: Sized {
    /// # Safety
    /// The next argument is of the C type that this stands for.
    unsafe fn from_c(env: &'s Env, arguments: &mut CArguments) -> Result<Self>;
}

pub trait IntoC {
    /// What the function returns when it throws.
    const FAILURE: u64 = 0;
    fn into_c(self, env: &Env) -> Result<u64>;
}

/// `JNI_OK`, or an error code.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Status(pub i32);

impl Status {
    pub const OK: Self = Self(0);
    pub const ERROR: Self = Self(-1);
}

/// An address in C's memory, which may be null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Pointer(pub usize);

impl Pointer {
    pub fn get<T: Copy>(self) -> T {
        // SAFETY: see the module's comment.
        unsafe { (self.0 as *const T).read_unaligned() }
    }

    pub fn read<T: Copy>(self, count: usize) -> Vec<T> {
        (0..count).map(|index| Self(self.0 + index * size_of::<T>()).get()).collect()
    }

    pub fn read_into(self, bytes: &mut [u8]) {
        // SAFETY: see the module's comment.
        unsafe { bytes.as_mut_ptr().copy_from(self.0 as *const u8, bytes.len()) }
    }

    /// Does nothing if it is null.
    pub fn write<T: Copy>(self, values: &[T]) {
        if self.0 != 0 {
            // SAFETY: see the module's comment.
            unsafe { (self.0 as *mut u8).copy_from(values.as_ptr().cast(), size_of_val(values)) }
        }
    }

    /// The bytes of a C string, which are only valid during the call.
    pub fn bytes<'a>(self) -> Option<&'a [u8]> {
        // SAFETY: see the module's comment.
        (self.0 != 0).then(|| unsafe { CStr::from_ptr(self.0 as _) }.to_bytes())
    }

    pub fn text<'a>(self) -> Option<Cow<'a, str>> {
        self.bytes().map(modified_utf8::to_str)
    }

    /// Memory for C code to give back to [`Pointer::free`]. `is_copy` learns that it is a copy.
    pub fn allocate(env: &Env, size: usize, is_copy: Pointer) -> Result<Self> {
        is_copy.write(&[true]);
        match os::allocate(size.max(1)) {
            0 => Err(env.throw_plain("java/lang/OutOfMemoryError")),
            address => Ok(Self(address)),
        }
    }

    pub fn free(self) {
        // SAFETY: see the module's comment.
        os::free(unsafe { Lent::new(self.0 as i64) });
    }
}

/// The rest of a call's arguments, whose types depend on the earlier ones.
pub struct Rest(pub CArguments);

impl Rest {
    pub fn take(&mut self, kind: Kind) -> u64 {
        // SAFETY: see the module's comment.
        unsafe { self.0.take(kind) }
    }
}

/// The value of a type whose bits C code gave. Those beyond the type's width are garbage.
pub fn value_from_c(env: &Env, storage: Storage, bits: u64) -> Value<'_> {
    match storage {
        Storage::Boolean => Value::Int((bits as u8 != 0).into()),
        Storage::Byte => Value::Int((bits as i8).into()),
        Storage::Char => Value::Int((bits as u16).into()),
        Storage::Short => Value::Int((bits as i16).into()),
        Storage::Reference => Value::Reference(Reference(bits as usize).resolve(env)),
        _ => Value::from_bits(Some(storage.kind()), bits),
    }
}

/// A reference becomes a new local one.
pub fn value_to_c(env: &Env, value: Value) -> u64 {
    match value {
        Value::Reference(object) => references::new_local(env, object).0 as u64,
        primitive => primitive.to_bits(),
    }
}

macro_rules! from_c {
    ($($($type:ty),* => |$env:pat_param, $bits:ident| $convert:expr;)*) => {$($(
        impl<'s> FromC<'s> for $type {
            #[inline]
            unsafe fn from_c($env: &'s Env, arguments: &mut CArguments) -> Result<Self> {
                // SAFETY: the caller's promise.
                let $bits = unsafe { arguments.take(Kind::Long) };
                $convert
            }
        }
    )*)*};
}

from_c! {
    i32, i64 => |_, bits| Ok(bits as Self);
    Pointer, Reference => |_, bits| Ok(Self(bits as usize));
    Object<'s>, Option<Object<'s>>, ObjectArray<'s>, JavaString<'s>, Class =>
        |env, bits| Self::from_java(env, value_from_c(env, Storage::Reference, bits));
    Method => |_, bits| Ok(Method::from_id(MethodId::from_bits(bits)));
    Field => |_, bits| Ok(Field { class: Record::at(bits as u32).class(), index: (bits >> u32::BITS) as u16 });
}

impl<'s> FromC<'s> for Rest {
    unsafe fn from_c(_: &'s Env, arguments: &mut CArguments) -> Result<Self> {
        Ok(Self(*arguments))
    }
}

macro_rules! into_c {
    ($($($type:ty),* => |$value:ident, $env:pat_param| $convert:expr;)*) => {$($(
        impl IntoC for $type {
            #[inline]
            fn into_c(self, $env: &Env) -> Result<u64> {
                let $value = self;
                Ok($convert)
            }
        }
    )*)*};
}

into_c! {
    (), bool, i32, i64, Value<'_>, Object<'_>, Option<Object<'_>>, Option<JavaString<'_>>, Class, Option<Class> =>
        |value, env| value_to_c(env, value.into_java(env)?);
    Pointer, Reference => |address, _| address.0 as u64;
    Method => |method, _| method.id().to_bits();
    Field => |field, _| u64::from(field.class.record().address()) | u64::from(field.index) << u32::BITS;
}

impl IntoC for Status {
    const FAILURE: u64 = Self::ERROR.0 as u64;

    fn into_c(self, _: &Env) -> Result<u64> {
        Ok(self.0 as u64)
    }
}

impl<T: IntoC> IntoC for Result<T> {
    const FAILURE: u64 = T::FAILURE;

    #[inline]
    fn into_c(self, env: &Env) -> Result<u64> {
        self?.into_c(env)
    }
}

pub trait JniFunction<'s, Parameters> {
    /// Calls the function with the arguments that follow the `JNIEnv`, and gives what C gets back.
    fn call_with(&self, env: &'s Env, arguments: Rest) -> u64;
}

/// Serves a call from C.
#[inline(always)]
pub fn serve(frame: &mut CFrame, function: fn(&Env, Rest) -> u64) {
    // SAFETY: C code has just called.
    let env = unsafe { Env::try_current() }.unwrap_or_else(|| fatal("JNI was used by a thread that is not attached"));
    let mut arguments = Rest(CArguments::of(frame));
    let _jni_env = arguments.take(Kind::Long);
    // SAFETY: the closure has no handles.
    frame.set_result(unsafe { env.called_from_c(|env| function(env, arguments)) });
}

/// Leaves any exception pending for C code.
#[inline(always)]
fn finish<R: IntoC>(env: &Env, outcome: Result<R>) -> u64 {
    outcome.into_c(env).unwrap_or_else(|thrown| {
        exceptions::set(env, Some(env.catch(thrown)));
        R::FAILURE
    })
}

macro_rules! arities {
    ($($parameter:ident)*) => {
        #[allow(non_snake_case, unused_mut, unused_variables)]
        impl<'s, Function, R: IntoC, $($parameter: FromC<'s>),*> JniFunction<'s, ($($parameter,)*)> for Function
        where
            Function: Fn(&'s Env, $($parameter),*) -> R,
        {
            #[inline(always)]
            fn call_with(&self, env: &'s Env, mut arguments: Rest) -> u64 {
                let mut call = || {
                    // SAFETY: see the module's comment.
                    $(let $parameter = unsafe { $parameter::from_c(env, &mut arguments.0) }?;)*
                    Ok(self(env, $($parameter),*))
                };
                finish(env, call())
            }
        }
        arities!(@shorter $($parameter)*);
    };
    (@shorter) => {};
    (@shorter $first:ident $($rest:ident)*) => { arities!($($rest)*); };
}

arities!(A B C D);

/// Calls C code with a frame of local references and a pending exception of its own.
pub fn call_c<'s>(
    env: &'s Env,
    function: usize,
    interface: Pointer,
    arguments: impl Iterator<Item = Value<'s>>,
    result: Option<Storage>,
) -> Result<Value<'s>> {
    let depth = env.jni.locals.borrow_mut().push_frame();
    let outer_exception = exceptions::take(env);
    let mut call = CCall::new();
    call.push(Kind::Long, interface.0 as u64);
    arguments.for_each(|value| call.push(value.kind().expect("an argument is not void"), value_to_c(env, value)));
    // SAFETY: the library answers for its function's having the signature that JNI specifies.
    env.calling_c(|| unsafe { call.make(function) });
    let outcome = match (exceptions::take(env), result) {
        (Some(exception), _) => Err(env.throw_object(exception)),
        (None, Some(storage)) => Ok(value_from_c(env, storage, *call.at(CPlace::of_result(storage.kind())))),
        (None, None) => Ok(Value::Void),
    };
    exceptions::set(env, outer_exception);
    env.jni.locals.borrow_mut().pop_frames(depth);
    outcome
}
