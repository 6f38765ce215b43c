//! Strings, which C code sees as copies: in UTF-16, or in modified UTF-8.

use jaot_classfile::modified_utf8;

use super::marshal::Pointer;
use crate::class::JavaString;
use crate::{Env, Result};

pub fn new(env: &Env, units: Pointer, length: i32) -> Result<Option<JavaString<'_>>> {
    JavaString::from_utf16(env, &units.read(length.max(0) as usize)).map(Some)
}

pub fn new_from_utf8(env: &Env, text: Pointer) -> Result<Option<JavaString<'_>>> {
    let decode = |bytes: &[u8]| match bytes.is_ascii() {
        true => JavaString::from_latin1(env, bytes),
        false => JavaString::from_utf16(env, &decode_leniently(bytes)),
    };
    text.bytes().map(decode).transpose()
}

/// C code often passes text in another encoding, such as a file's name or a message from the system. As on HotSpot,
/// there is a character for each byte that could start one, and a byte that is out of place stands for itself.
fn decode_leniently(bytes: &[u8]) -> Vec<u16> {
    let (mut rest, count) = (bytes, bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count());
    let units = std::iter::from_fn(|| {
        let (unit, length) = match *rest {
            [0xc0..=0xdf, 0x80..=0xbf, ..] => (modified_utf8::decode(rest).next()?, 2),
            [0xe0..=0xef, 0x80..=0xbf, 0x80..=0xbf, ..] => (modified_utf8::decode(rest).next()?, 3),
            _ => (u16::from(*rest.first()?), 1),
        };
        rest = &rest[length..];
        Some(unit)
    });
    units.take(count).collect()
}

pub fn length(_: &Env, string: JavaString) -> i32 {
    string.length() as i32
}

pub fn utf8_length(_: &Env, string: JavaString) -> i64 {
    modified_utf8::encode(string.to_utf16()).len() as i64
}

fn terminated<T: Default>(mut items: Vec<T>) -> Vec<T> {
    items.push(T::default());
    items
}

fn copy<T: Copy + Default>(env: &Env, items: Vec<T>, is_copy: Pointer) -> Result<Pointer> {
    let items = terminated(items);
    Pointer::allocate(env, size_of_val(&items[..]), is_copy).inspect(|copy| copy.write(&items))
}

pub fn copy_units(env: &Env, string: JavaString, is_copy: Pointer) -> Result<Pointer> {
    copy(env, string.to_utf16(), is_copy)
}

pub fn copy_utf8(env: &Env, string: JavaString, is_copy: Pointer) -> Result<Pointer> {
    copy(env, modified_utf8::encode(string.to_utf16()), is_copy)
}

fn region(env: &Env, string: JavaString, start: i32, count: i32) -> Result<Vec<u16>> {
    let units = (start >= 0 && count >= 0).then(|| string.part(start as usize..start as usize + count as usize));
    units.flatten().ok_or_else(|| env.throw_plain("java/lang/StringIndexOutOfBoundsException"))
}

pub fn read_units(env: &Env, string: JavaString, start: i32, count: i32, buffer: Pointer) -> Result<()> {
    region(env, string, start, count).map(|units| buffer.write(&units))
}

pub fn read_utf8(env: &Env, string: JavaString, start: i32, count: i32, buffer: Pointer) -> Result<()> {
    region(env, string, start, count).map(|units| buffer.write(&terminated(modified_utf8::encode(units))))
}
