//! What the `String` for a [literal](crate::Symbol::Literal) holds.

use jaot_classfile::modified_utf8;

/// The values of its fields.
pub struct StringContents {
    /// One for each character if they are all in Latin-1, and otherwise two.
    pub bytes: Vec<u8>,
    pub is_utf16: bool,
    pub hash: i32,
}

impl StringContents {
    /// `text` is modified UTF-8.
    pub fn of_literal(text: &[u8]) -> Self {
        let units = || modified_utf8::decode(text);
        let latin1: Option<Vec<u8>> = units().map(|unit| u8::try_from(unit).ok()).collect();
        Self {
            is_utf16: latin1.is_none(),
            bytes: latin1.unwrap_or_else(|| units().flat_map(u16::to_le_bytes).collect()),
            hash: units().fold(0, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into())),
        }
    }
}
