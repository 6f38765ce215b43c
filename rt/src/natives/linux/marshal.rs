//! The parameter and result types that these natives share.

use std::ffi::{CStr, CString};
use std::ops::Deref;

use jaot_classfile::Kind;

use crate::class::{FromJava, IntoJava, JavaString};
use crate::object::{ByteArray, Object, Value};
use crate::os::RawFd;
use crate::os::lent::{Kept, Lent};
use crate::{Env, Result, field, heap, method};

impl FromJava for Lent {
    const KIND: Option<Kind> = i64::KIND;

    fn from_java(env: &Env, value: Value) -> Result<Self> {
        // SAFETY: the class library keeps the memory that it passes to a native valid until the native returns.
        i64::from_java(env, value).map(|address| unsafe { Self::new(address) })
    }
}

/// Part of an array that is an argument of the running native, for use in a blocking region. `None` calls for a copy:
/// the array may move, or the part is too short to be worth asking about.
pub fn in_place(env: &Env, array: ByteArray, offset: i32, length: i32) -> Option<Lent> {
    const SHORTEST: i32 = 64 << 10;
    let is_fixed = length >= SHORTEST && heap::lock(env).is_immovable(array.raw().address());
    // SAFETY: the array neither moves nor dies during the call.
    is_fixed.then(|| unsafe { Lent::new(array.raw().element::<u8>(offset as usize).expose_provenance() as i64) })
}

impl<T> FromJava for Kept<T> {
    const KIND: Option<Kind> = i64::KIND;

    fn from_java(env: &Env, value: Value) -> Result<Self> {
        // SAFETY: the class library passes back what it was given, under a lock, and not once it has closed it.
        i64::from_java(env, value).map(|address| unsafe { Self::new(address) })
    }
}

/// The number in a `java.io.FileDescriptor`.
#[derive(Clone, Copy)]
pub struct Fd(pub RawFd);

impl Fd {
    pub const CLOSED: RawFd = -1;

    pub fn of(descriptor: Object) -> Self {
        Self(descriptor.get(field!("java/io/FileDescriptor", "fd")))
    }

    pub fn store(descriptor: Object, fd: RawFd) {
        descriptor.set(field!("java/io/FileDescriptor", "fd"), fd);
    }
}

impl FromJava for Fd {
    const KIND: Option<Kind> = Object::KIND;

    fn from_java(env: &Env, value: Value) -> Result<Self> {
        Object::from_java(env, value).map(Self::of)
    }
}

/// A `String` in the encoding of file names, `sun.jnu.encoding`.
pub struct PlatformString(CString);

impl PlatformString {
    /// Stops at the first zero, as C would.
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        let mut bytes = bytes.into();
        bytes.truncate(bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len()));
        Self(CString::new(bytes).expect("no zero is left"))
    }

    pub fn encode(env: &Env, string: JavaString) -> Result<Self> {
        let text = string.to_string();
        if text.is_ascii() {
            return Ok(Self::new(text));
        }
        method!("sun/nio/fs/Util", "toBytes", "(Ljava/lang/String;)[B").call::<Vec<u8>>(env, (string,)).map(Self::new)
    }

    pub fn decode(&self, env: &Env) -> Result<JavaString> {
        let bytes = self.to_bytes();
        if bytes.is_ascii() {
            return JavaString::from_latin1(env, bytes);
        }
        method!("sun/nio/fs/Util", "toString", "([B)Ljava/lang/String;").call(env, (bytes,))
    }
}

impl Deref for PlatformString {
    type Target = CStr;

    fn deref(&self) -> &CStr {
        &self.0
    }
}

impl FromJava for PlatformString {
    const KIND: Option<Kind> = JavaString::KIND;

    fn from_java(env: &Env, value: Value) -> Result<Self> {
        Self::encode(env, JavaString::from_java(env, value)?)
    }
}

impl IntoJava for PlatformString {
    fn into_java(self, env: &Env) -> Result<Value> {
        self.decode(env).into_java(env)
    }
}
