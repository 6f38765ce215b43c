//! Interned strings: the image's literals, and a weak table of the rest.

use std::sync::Mutex;

use jaot_abi::image::literal_hash;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::object::{JavaString, Object, Raw};
use crate::{Env, Result, image};

static TABLE: Mutex<FxHashMap<Vec<u16>, Raw>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

fn handle(string: Raw) -> JavaString {
    Object::from_raw(string).expect("an interned string is not null").cast()
}

fn find(units: &[u16]) -> Option<JavaString> {
    let mut literals = image::literals(literal_hash(units.iter().copied())).map(handle);
    literals
        .find(|literal| literal.to_utf16() == units)
        .or_else(|| TABLE.lock().unwrap().get(units).copied().map(handle))
}

fn insert(units: Vec<u16>, string: JavaString) -> JavaString {
    handle(*TABLE.lock().unwrap().entry(units).or_insert(string.raw()))
}

pub fn intern(string: JavaString) -> JavaString {
    let units = string.to_utf16();
    find(&units).unwrap_or_else(|| insert(units, string))
}

pub fn is_interned(string: JavaString) -> bool {
    find(&string.to_utf16()).is_some_and(|interned| *interned == *string)
}

pub fn intern_text(env: &Env, units: Vec<u16>) -> Result<JavaString> {
    match find(&units) {
        Some(string) => Ok(string),
        None => JavaString::from_utf16(env, &units).map(|string| insert(units, string)),
    }
}

pub(super) fn sweep(survivor: &mut impl FnMut(Raw) -> Option<Raw>) {
    TABLE.lock().unwrap().retain(|_, string| survivor(*string).map(|moved| *string = moved).is_some());
}
