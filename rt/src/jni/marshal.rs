//! How a typed Rust function becomes a function of JNI.
//!
//! It takes `&Env` in place of the `JNIEnv`, and then [`FromC`] types; it may leave out the last parameters. C code
//! answers for what it passes, as JNI specifies, and that promise is what makes the pointer types here safe to use.

use std::borrow::Cow;
use std::ffi::CStr;

use jaot_abi::calls::MethodId;
use jaot_classfile::{Kind, Storage, modified_utf8};

use super::references::{self, Reference};
use crate::arch::{CArguments, CFrame};
use crate::class::{Class, Field, FromJava, IntoJava, JavaString, Method, MethodExt};
use crate::object::{Object, ObjectArray, Record, Value};
use crate::{Env, Result, fatal};

pub trait FromC: Sized {
    /// # Safety
    /// The next argument is of the C type that this stands for.
    unsafe fn from_c(env: &Env, arguments: &mut CArguments) -> Result<Self>;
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
        // SAFETY: `malloc` has no preconditions.
        match unsafe { libc::malloc(size.max(1)) }.expose_provenance() {
            0 => Err(env.throw_plain("java/lang/OutOfMemoryError")),
            address => Ok(Self(address)),
        }
    }

    pub fn free(self) {
        // SAFETY: see the module's comment.
        unsafe { libc::free(self.0 as _) }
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
pub fn value_from_c(env: &Env, storage: Storage, bits: u64) -> Value {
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
        impl FromC for $type {
            #[inline]
            unsafe fn from_c($env: &Env, arguments: &mut CArguments) -> Result<Self> {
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
    Object, Option<Object>, ObjectArray, JavaString, Class =>
        |env, bits| Self::from_java(env, value_from_c(env, Storage::Reference, bits));
    Method => |_, bits| Ok(Method::from_id(MethodId::from_bits(bits)));
    Field => |_, bits| Ok(Field { class: Record::at(bits as u32).class(), index: (bits >> u32::BITS) as u16 });
}

impl FromC for Rest {
    unsafe fn from_c(_: &Env, arguments: &mut CArguments) -> Result<Self> {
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
    (), bool, i32, i64, Value, Object, Option<Object>, Option<JavaString>, Class, Option<Class> =>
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

pub trait JniFunction<Parameters> {
    /// Serves a call of the function from C.
    fn serve(&self, frame: &mut CFrame);
}

#[inline(always)]
fn serve<R: IntoC>(frame: &mut CFrame, body: impl FnOnce(&Env, &mut CArguments) -> Result<R>) {
    let env = Env::try_current().unwrap_or_else(|| fatal("JNI was used by a thread that is not attached"));
    let mut arguments = Rest(frame.arguments());
    let _jni_env = arguments.take(Kind::Long);
    let result = env.called_from_c(|| {
        body(env, &mut arguments.0).into_c(env).unwrap_or_else(|thrown| {
            env.locals.borrow_mut().exception = env.catch(thrown).raw();
            R::FAILURE
        })
    });
    frame.set_result(result);
}

macro_rules! arities {
    ($($parameter:ident)*) => {
        #[allow(non_snake_case, unused_variables)]
        impl<Function, R: IntoC, $($parameter: FromC),*> JniFunction<($($parameter,)*)> for Function
        where
            Function: Fn(&Env, $($parameter),*) -> R,
        {
            #[inline(always)]
            fn serve(&self, frame: &mut CFrame) {
                serve(frame, |env, arguments| {
                    // SAFETY: see the module's comment.
                    $(let $parameter = unsafe { $parameter::from_c(env, arguments) }?;)*
                    Ok(self(env, $($parameter),*))
                })
            }
        }
        arities!(@shorter $($parameter)*);
    };
    (@shorter) => {};
    (@shorter $first:ident $($rest:ident)*) => { arities!($($rest)*); };
}

arities!(A B C D);
