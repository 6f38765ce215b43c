//! The image's bytes, addressed as they will be at run time.

use bytemuck::NoUninit;
use jaot_abi::image::{Header, Slice, probe};
use jaot_abi::memory::CLASS_SPACE;

pub struct ImageBytes {
    bytes: Vec<u8>,
}

impl ImageBytes {
    pub fn new() -> Self {
        Self { bytes: vec![0; size_of::<Header>()] }
    }

    /// The address at which the next thing will be, once aligned.
    pub fn align(&mut self, alignment: u32) -> u32 {
        self.bytes.resize(self.bytes.len().next_multiple_of(alignment as usize), 0);
        (CLASS_SPACE.start + self.bytes.len()) as u32
    }

    pub fn add_bytes(&mut self, bytes: &[u8], alignment: u32) -> Slice {
        let address = self.align(alignment);
        self.bytes.extend_from_slice(bytes);
        Slice { address, length: bytes.len() as u32 }
    }

    pub fn add_text(&mut self, text: &str) -> Slice {
        self.add_bytes(text.as_bytes(), 1)
    }

    pub fn add_zeros(&mut self, size: usize, alignment: u32) -> u32 {
        let address = self.align(alignment);
        self.bytes.resize(self.bytes.len() + size, 0);
        address
    }

    pub fn add<T: NoUninit>(&mut self, items: &[T]) -> Slice {
        let address = self.align(4);
        self.bytes.extend_from_slice(bytemuck::cast_slice(items));
        Slice { address, length: items.len() as u32 }
    }

    /// A table for [`probe`] of nonzero values, each given with its hash.
    pub fn add_hash_table(&mut self, items: impl ExactSizeIterator<Item = (u32, u32)>) -> Slice {
        let mut table = vec![0; (2 * items.len()).next_power_of_two()];
        for (hash, value) in items {
            let free = probe(hash, table.len() as u32).find(|&slot| table[slot] == 0);
            table[free.expect("the table is never full")] = value;
        }
        self.add(&table)
    }

    pub fn set_bytes(&mut self, address: u32, bytes: &[u8]) {
        self.bytes[address as usize - CLASS_SPACE.start..][..bytes.len()].copy_from_slice(bytes);
    }

    pub fn set<T: NoUninit>(&mut self, address: u32, item: &T) {
        self.set_bytes(address, bytemuck::bytes_of(item));
    }

    pub fn finish(mut self, header: Header) -> Vec<u8> {
        self.set(CLASS_SPACE.start as u32, &header);
        self.bytes
    }
}
