//! The image's bytes, addressed as they will be at run time.

use jaot_abi::image::{Frame, Gate, Header, Site, Slice, Template, probe};
use jaot_abi::memory::CLASS_SPACE;

pub struct Image {
    bytes: Vec<u8>,
}

/// Something made of 32-bit words, which it gives in the order of its `repr(C)` fields.
pub trait Words {
    fn words(&self) -> impl IntoIterator<Item = u32>;
}

impl Image {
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

    pub fn add_zeros(&mut self, size: usize, alignment: u32) -> u32 {
        let address = self.align(alignment);
        self.bytes.resize(self.bytes.len() + size, 0);
        address
    }

    pub fn add<T: Words>(&mut self, items: &[T]) -> Slice {
        let address = self.align(4);
        self.bytes.extend(items.iter().flat_map(Words::words).flat_map(u32::to_le_bytes));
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

    pub fn set<T: Words>(&mut self, address: u32, item: &T) {
        let bytes: Vec<u8> = item.words().into_iter().flat_map(u32::to_le_bytes).collect();
        assert_eq!(bytes.len(), size_of::<T>(), "a field is missing");
        self.set_bytes(address, &bytes);
    }

    pub fn finish(mut self, header: Header) -> Vec<u8> {
        self.set(CLASS_SPACE.start as u32, &header);
        self.bytes
    }
}

impl Words for u32 {
    fn words(&self) -> impl IntoIterator<Item = u32> {
        [*self]
    }
}

impl Words for Site {
    fn words(&self) -> impl IntoIterator<Item = u32> {
        [self.return_offset, self.frame, self.roots_and_handler]
    }
}

impl Words for Frame {
    fn words(&self) -> impl IntoIterator<Item = u32> {
        [self.class, u32::from(self.method) | u32::from(self.bci) << 16, self.caller]
    }
}

impl Words for Template {
    fn words(&self) -> impl IntoIterator<Item = u32> {
        let Self { name, origin, host, class_file, entries, first_stub, assumed, gates } = *self;
        let pairs = [pair(name), [origin as u32, host], pair(class_file), pair(entries)];
        pairs.into_iter().flatten().chain([first_stub as u32]).chain(pair(assumed)).chain(pair(gates))
    }
}

impl Words for Gate {
    fn words(&self) -> impl IntoIterator<Item = u32> {
        [self.method, self.code as u32, self.cell, self.assumed.address, self.assumed.length]
    }
}

impl Words for Header {
    fn words(&self) -> impl IntoIterator<Item = u32> {
        let Self { code_size, root_slots_used, static_values_used, templates, literals, sites, site_pages, gate_cells } =
            *self;
        let tables = [templates, literals, sites, site_pages, gate_cells].into_iter().flat_map(pair);
        [code_size, root_slots_used, static_values_used].into_iter().chain(tables)
    }
}

fn pair(slice: Slice) -> [u32; 2] {
    [slice.address, slice.length]
}
