//! Builds a constant pool in which equal constants are shared.

use std::collections::HashMap;

use super::Output;
use crate::{FormatError, HandleKind, Result, modified_utf8};

/// Each method gives the index of a constant, which it adds if need be. Overflow is reported when the class is finished.
#[derive(Default)]
pub struct PoolBuilder {
    entries: Output,
    indices: HashMap<Vec<u8>, u16>,
    slots: usize,
    has_overlong_text: bool,
}

impl PoolBuilder {
    pub fn utf8(&mut self, text: &str) -> u16 {
        self.utf16(text.encode_utf16())
    }

    fn utf16(&mut self, units: impl IntoIterator<Item = u16>) -> u16 {
        let bytes = modified_utf8::encode(units);
        self.has_overlong_text |= bytes.len() > usize::from(u16::MAX);
        self.add(1, &[&(bytes.len() as u16).to_be_bytes(), &bytes])
    }

    pub fn integer(&mut self, value: i32) -> u16 {
        self.add(3, &[&value.to_be_bytes()])
    }

    pub fn float(&mut self, value: f32) -> u16 {
        self.add(4, &[&value.to_be_bytes()])
    }

    pub fn long(&mut self, value: i64) -> u16 {
        self.add(5, &[&value.to_be_bytes()])
    }

    pub fn double(&mut self, value: f64) -> u16 {
        self.add(6, &[&value.to_be_bytes()])
    }

    pub fn class(&mut self, name: &str) -> u16 {
        let name = self.utf8(name);
        self.add(7, &[&name.to_be_bytes()])
    }

    /// Takes UTF-16, since a Java string may hold lone surrogates.
    pub fn string(&mut self, units: impl IntoIterator<Item = u16>) -> u16 {
        let text = self.utf16(units);
        self.add(8, &[&text.to_be_bytes()])
    }

    pub fn field(&mut self, class: &str, name: &str, descriptor: &str) -> u16 {
        let class = self.class(class);
        self.add_named(9, class, name, descriptor)
    }

    pub fn method(&mut self, class: &str, name: &str, descriptor: &str, is_interface: bool) -> u16 {
        let class = self.class(class);
        self.add_named(if is_interface { 11 } else { 10 }, class, name, descriptor)
    }

    pub fn method_handle(&mut self, kind: HandleKind, member: u16) -> u16 {
        self.add(15, &[&[kind as u8], &member.to_be_bytes()])
    }

    pub fn method_type(&mut self, descriptor: &str) -> u16 {
        let descriptor = self.utf8(descriptor);
        self.add(16, &[&descriptor.to_be_bytes()])
    }

    pub fn invoke_dynamic(&mut self, bootstrap: u16, name: &str, descriptor: &str) -> u16 {
        self.add_named(18, bootstrap, name, descriptor)
    }

    fn add_named(&mut self, tag: u8, owner: u16, name: &str, descriptor: &str) -> u16 {
        let (name, descriptor) = (self.utf8(name), self.utf8(descriptor));
        let name_and_type = self.add(12, &[&name.to_be_bytes(), &descriptor.to_be_bytes()]);
        self.add(tag, &[&owner.to_be_bytes(), &name_and_type.to_be_bytes()])
    }

    fn add(&mut self, tag: u8, parts: &[&[u8]]) -> u16 {
        let entry = std::iter::once(tag).chain(parts.iter().copied().flatten().copied()).collect();
        *self.indices.entry(entry).or_insert_with_key(|entry| {
            let index = self.slots + 1;
            self.entries.bytes(entry);
            self.slots += if matches!(tag, 5 | 6) { 2 } else { 1 };
            index as u16
        })
    }

    pub(super) fn write(&self, output: &mut Output) -> Result<()> {
        match u16::try_from(self.slots + 1) {
            Ok(count) if !self.has_overlong_text => {
                output.u16(count).bytes(&self.entries.0);
                Ok(())
            }
            _ => Err(FormatError::malformed("the constants do not fit in a class file")),
        }
    }
}
