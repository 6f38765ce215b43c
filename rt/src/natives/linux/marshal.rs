//! The parameter and result types that these natives share.

use std::ffi::{CStr, CString};
use std::ops::Deref;

use jaot_classfile::Kind;

use crate::class::{FromJava, IntoJava, JavaString};
use crate::object::{Object, Value};
use crate::os::RawFd;
use crate::{Env, Result, field, method};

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

impl<'s> FromJava<'s> for Fd {
    const KIND: Option<Kind> = Object::KIND;

    fn from_java(env: &'s Env, value: Value<'s>) -> Result<Self> {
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

    pub fn decode<'s>(&self, env: &'s Env) -> Result<JavaString<'s>> {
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

impl<'s> FromJava<'s> for PlatformString {
    const KIND: Option<Kind> = JavaString::KIND;

    fn from_java(env: &'s Env, value: Value<'s>) -> Result<Self> {
        Self::encode(env, JavaString::from_java(env, value)?)
    }
}

impl IntoJava for PlatformString {
    fn into_java(self, env: &Env) -> Result<Value<'_>> {
        self.decode(env).into_java(env)
    }
}
