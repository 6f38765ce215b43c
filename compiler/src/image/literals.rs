//! The image's objects: string literals, and the one instance of each stateless class.

use jaot_abi::image::{Slice, literal_hash};
use jaot_abi::memory::compress;
use jaot_abi::object::{ALIGNMENT, CLASS_OFFSET, ELEMENTS_OFFSET, LENGTH_OFFSET, array_size};
use jaot_classfile::{Storage, modified_utf8};
use jaot_ir::StringContents;

use super::Builder;
use crate::classes::{Field, Linked};

const STRING: &str = "java/lang/String";

impl Builder {
    pub(super) fn singleton(&mut self, class: &str) -> u32 {
        self.object(class, self.catalog.core_class(class).layout().instance_size() as usize)
    }

    /// With its hash in place, using the string never writes to its page.
    pub(super) fn literal(&mut self, text: &[u8]) -> u32 {
        self.literal_and_bytes(text).0
    }

    pub(super) fn literal_and_bytes(&mut self, text: &[u8]) -> (u32, u32) {
        let units: Vec<u16> = modified_utf8::decode(text).collect();
        if let Some(&known) = self.literals.get(&units) {
            return known;
        }
        let StringContents { bytes, is_utf16, hash } = StringContents::of_literal(text);
        let value = self.byte_array(&bytes);
        let (class, string) = (self.catalog.core_class(STRING), self.singleton(STRING));
        let mut set = |name, descriptor, bytes: &[u8]| {
            let index =
                class.file().find_field(name, descriptor).expect("String has the fields that it has had since Java 13");
            self.image.set_bytes(string + Field { class, index }.offset(), bytes);
        };
        set("value", "[B", &compress(value as usize).to_le_bytes());
        set("coder", "B", &[is_utf16.into()]);
        set("hash", "I", &hash.to_le_bytes());
        set("hashIsZero", "Z", &[(hash == 0).into()]);
        self.literals.insert(units, (string, value));
        (string, value)
    }

    fn byte_array(&mut self, bytes: &[u8]) -> u32 {
        let array = self.object("[B", array_size(Storage::Byte, bytes.len() as u32));
        self.image.set(array + LENGTH_OFFSET, &(bytes.len() as u32));
        self.image.set_bytes(array + ELEMENTS_OFFSET, bytes);
        array
    }

    fn object(&mut self, class: &str, size: usize) -> u32 {
        let record = self.class_named(class).record;
        let object = self.image.add_zeros(size, ALIGNMENT);
        self.image.set(object + CLASS_OFFSET, &record);
        object
    }

    pub(super) fn literal_table(&mut self) -> Slice {
        let rows = self
            .literals
            .iter()
            .map(|(units, &(string, _))| (literal_hash(units.iter().copied()), compress(string as usize)));
        self.image.add_hash_table(rows)
    }
}
