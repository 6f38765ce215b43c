//! Handles to strings.

use std::fmt;
use std::ops::{Deref, Range};

use crate::heap::strings;
use crate::object::{ByteArray, Handle, Handles, Object, publish};
use crate::{Env, Result, class, field};

const LATIN1: u8 = 0;
const UTF16: u8 = 1;

/// A `java.lang.String`. `to_string` gives its text, with lone surrogates replaced.
#[derive(Clone, Copy, Debug)]
pub struct JavaString<'s>(Object<'s>);

impl Handles for JavaString<'_> {
    type In<'s> = JavaString<'s>;

    fn narrow(self, env: &Env) -> JavaString<'_> {
        JavaString(self.0.during(env))
    }
}

impl<'s> Handle<'s> for JavaString<'s> {
    fn from_object(object: Object<'s>) -> Self {
        Self(object)
    }

    fn object(self) -> Object<'s> {
        self.0
    }
}

impl<'s> Deref for JavaString<'s> {
    type Target = Object<'s>;

    fn deref(&self) -> &Object<'s> {
        &self.0
    }
}

impl<'s> JavaString<'s> {
    pub fn new(env: &'s Env, text: &str) -> Result<Self> {
        if text.is_ascii() {
            Self::from_latin1(env, text.as_bytes())
        } else {
            Self::from_utf16(env, &text.encode_utf16().collect::<Vec<_>>())
        }
    }

    /// Decodes bytes from the operating system, replacing what is not UTF-8.
    pub fn from_utf8(env: &'s Env, bytes: &[u8]) -> Result<Self> {
        Self::new(env, &String::from_utf8_lossy(bytes))
    }

    pub fn from_latin1(env: &'s Env, bytes: &[u8]) -> Result<Self> {
        Self::from_value(env, bytes, LATIN1)
    }

    pub fn from_utf16(env: &'s Env, units: &[u16]) -> Result<Self> {
        match units.iter().map(|&unit| u8::try_from(unit).ok()).collect::<Option<Vec<_>>>() {
            Some(bytes) => Self::from_latin1(env, &bytes),
            None => Self::from_value(env, &units.iter().flat_map(|it| it.to_ne_bytes()).collect::<Vec<_>>(), UTF16),
        }
    }

    fn from_value(env: &'s Env, bytes: &[u8], coder: u8) -> Result<Self> {
        let value = ByteArray::from_slice(env, bytes)?;
        let string = env.allocate(class!("java/lang/String"))?;
        string.set(field!("java/lang/String", "value"), Some(value));
        string.set(field!("java/lang/String", "coder"), coder);
        publish();
        Ok(Self(string))
    }

    fn with_value<R>(self, body: impl FnOnce(&[u8], u8) -> R + Send) -> R {
        self.scope(|string| {
            let value = string.get::<Option<ByteArray>>(field!("java/lang/String", "value"));
            let coder = string.get(field!("java/lang/String", "coder"));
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
    pub fn intern(self, env: &'s Env) -> Self {
        let units = self.to_utf16();
        let text = Units::new(&units);
        Self(strings::find_literal(env, &text).unwrap_or_else(|| strings::insert(env, &text, self.0)))
    }

    /// The one string with these code units.
    pub fn interned(env: &'s Env, units: Vec<u16>) -> Result<Self> {
        let text = Units::new(&units);
        match strings::find(env, &text) {
            Some(string) => Ok(Self(string)),
            None => Self::from_utf16(env, &units).map(|new| Self(strings::insert(env, &text, new.0))),
        }
    }

    /// Likewise, unless it would have to be made.
    pub fn find_interned(env: &'s Env, units: &[u16]) -> Option<Self> {
        strings::find(env, &Units::new(units)).map(Self)
    }

    pub fn is_interned(self, env: &Env) -> bool {
        strings::find(env, &Units::new(&self.to_utf16())) == Some(self.0)
    }
}

/// Code units, with their hash.
struct Units<'a>(&'a [u16], u32);

impl<'a> Units<'a> {
    fn new(units: &'a [u16]) -> Self {
        Self(units, jaot_abi::image::literal_hash(units.iter().copied()))
    }
}

impl strings::Text for Units<'_> {
    fn hash(&self) -> u32 {
        self.1
    }

    fn is_that_of(&self, string: Object) -> bool {
        JavaString(string).to_utf16() == self.0
    }
}

fn decode(bytes: &[u8], coder: u8) -> Vec<u16> {
    match coder {
        LATIN1 => bytes.iter().map(|&byte| byte.into()).collect(),
        _ => bytes.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)).collect(),
    }
}

impl fmt::Display for JavaString<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let ascii = self.with_value(|bytes, coder| (coder == LATIN1 && bytes.is_ascii()).then(|| bytes.to_vec()));
        match ascii.and_then(|bytes| String::from_utf8(bytes).ok()) {
            Some(text) => f.write_str(&text),
            None => f.write_str(&String::from_utf16_lossy(&self.to_utf16())),
        }
    }
}
