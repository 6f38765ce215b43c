//! Handles to strings.

use std::fmt;
use std::ops::{Deref, Range};

use crate::object::{ByteArray, Handle, Object};
use crate::{Env, Result, class, field};

const LATIN1: u8 = 0;
const UTF16: u8 = 1;

/// A `java.lang.String`. `to_string` gives its text, with lone surrogates replaced.
#[derive(Clone, Copy, Debug)]
pub struct JavaString(Object);

impl Handle for JavaString {
    fn from_object(object: Object) -> Self {
        Self(object)
    }

    fn object(self) -> Object {
        self.0
    }
}

impl Deref for JavaString {
    type Target = Object;

    fn deref(&self) -> &Object {
        &self.0
    }
}

impl JavaString {
    pub fn new(env: &Env, text: &str) -> Result<Self> {
        if text.is_ascii() {
            Self::from_latin1(env, text.as_bytes())
        } else {
            Self::from_utf16(env, &text.encode_utf16().collect::<Vec<_>>())
        }
    }

    /// Decodes bytes from the operating system, replacing what is not UTF-8.
    pub fn from_utf8(env: &Env, bytes: &[u8]) -> Result<Self> {
        Self::new(env, &String::from_utf8_lossy(bytes))
    }

    pub fn from_latin1(env: &Env, bytes: &[u8]) -> Result<Self> {
        Self::from_value(env, bytes, LATIN1)
    }

    pub fn from_utf16(env: &Env, units: &[u16]) -> Result<Self> {
        match units.iter().map(|&unit| u8::try_from(unit).ok()).collect::<Option<Vec<_>>>() {
            Some(bytes) => Self::from_latin1(env, &bytes),
            None => Self::from_value(env, &units.iter().flat_map(|it| it.to_ne_bytes()).collect::<Vec<_>>(), UTF16),
        }
    }

    fn from_value(env: &Env, bytes: &[u8], coder: u8) -> Result<Self> {
        let value = ByteArray::from_slice(env, bytes)?;
        let string = env.allocate(class!("java/lang/String"))?;
        string.set(field!("java/lang/String", "value"), Some(value));
        string.set(field!("java/lang/String", "coder"), coder);
        Ok(Self(string))
    }

    fn with_value<R>(self, body: impl FnOnce(&[u8], u8) -> R + Send) -> R {
        Env::current().handles.scoped(|| {
            let value = self.get::<Option<ByteArray>>(field!("java/lang/String", "value"));
            let coder = self.get(field!("java/lang/String", "coder"));
            value.expect("a string has a value").with_slice(|bytes| body(bytes, coder))
        })
    }

    pub fn length(self) -> usize {
        self.with_value(|bytes, coder| bytes.len() >> coder)
    }

    pub fn to_utf16(self) -> Vec<u16> {
        self.with_value(decode)
    }

    /// Some of its code units, if it has them.
    pub fn part(self, range: Range<usize>) -> Option<Vec<u16>> {
        self.with_value(|bytes, coder| Some(decode(bytes.get(range.start << coder..range.end << coder)?, coder)))
    }

    /// The one string with this text, which is this one if there was none.
    pub fn intern(self) -> Self {
        crate::heap::intern(self)
    }
}

fn decode(bytes: &[u8], coder: u8) -> Vec<u16> {
    match coder {
        LATIN1 => bytes.iter().map(|&byte| byte.into()).collect(),
        _ => bytes.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)).collect(),
    }
}

impl fmt::Display for JavaString {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let ascii = self.with_value(|bytes, coder| (coder == LATIN1 && bytes.is_ascii()).then(|| bytes.to_vec()));
        match ascii.and_then(|bytes| String::from_utf8(bytes).ok()) {
            Some(text) => f.write_str(&text),
            None => f.write_str(&String::from_utf16_lossy(&self.to_utf16())),
        }
    }
}
