//! A *pack* is a file of many values: the number of its slots, the slots, and the values.
//!
//! The slots are a hash table with linear probing, which is searched where it lies. So opening a pack costs the same
//! whatever its size, and damage loses only the values that it touches.

use std::hash::{Hash, Hasher};

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::checksum;

/// Part of every pack's name: raise it when the layout changes.
pub const FORMAT: u32 = 1;

/// A hash of all that a value depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Key([u8; 16]);

impl Key {
    pub fn of(inputs: &impl Hash) -> Self {
        let mut bytes = Bytes(Vec::with_capacity(1 << 12));
        inputs.hash(&mut bytes);
        Self(*blake3::hash(&bytes.0).as_bytes().first_chunk().expect("a hash has 32 bytes"))
    }

    /// The slots where it may be, in a table of `count`.
    fn places(self, count: usize) -> impl Iterator<Item = usize> {
        let first = (u128::from_le_bytes(self.0) as usize).checked_rem(count).unwrap_or(0);
        (first..count).chain(0..first)
    }
}

impl std::fmt::Display for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:032x}", u128::from_le_bytes(self.0))
    }
}

/// Collects what a `Hash` implementation writes, for a stronger hash than 64 bits.
struct Bytes(Vec<u8>);

impl Hasher for Bytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("only the bytes are used")
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Slot {
    key: Key,
    /// From the start of the pack, so it is zero only in an empty slot.
    offset: u64,
    length: u32,
    checksum: u32,
}

#[derive(Clone, Copy)]
pub struct Pack<'a> {
    bytes: &'a [u8],
    slots: &'a [Slot],
}

impl<'a> Pack<'a> {
    pub fn encode(values: &[(Key, &[u8])]) -> Vec<u8> {
        let mut slots = vec![Slot::zeroed(); 2 * values.len()];
        let mut offset = (size_of::<u64>() + size_of_val(&slots[..])) as u64;
        for &(key, value) in values {
            let place = key.places(slots.len()).find(|&place| slots[place].offset == 0).expect("half are empty");
            slots[place] = Slot { key, offset, length: value.len() as u32, checksum: checksum(&key.0, value) };
            offset += value.len() as u64;
        }
        let mut bytes = Vec::with_capacity(offset as usize);
        bytes.extend((slots.len() as u64).to_le_bytes());
        bytes.extend(bytemuck::cast_slice::<_, u8>(&slots));
        values.iter().for_each(|(_, value)| bytes.extend(*value));
        bytes
    }

    /// The bytes must be aligned, as a mapping is.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (count, rest) = bytes.split_first_chunk()?;
        let table = rest.get(..(u64::from_le_bytes(*count) as usize).checked_mul(size_of::<Slot>())?)?;
        Some(Self { bytes, slots: bytemuck::try_cast_slice(table).ok()? })
    }

    pub fn size(self) -> usize {
        self.bytes.len()
    }

    pub fn get(self, key: Key) -> Option<&'a [u8]> {
        let slots = key.places(self.slots.len()).map(|place| &self.slots[place]);
        self.value(slots.take_while(|slot| slot.offset != 0).find(|slot| slot.key == key)?)
    }

    /// All that is undamaged.
    pub fn values(self) -> impl Iterator<Item = (Key, &'a [u8])> {
        self.slots.iter().filter(|slot| slot.offset != 0).filter_map(move |slot| Some((slot.key, self.value(slot)?)))
    }

    fn value(self, slot: &Slot) -> Option<&'a [u8]> {
        let value = self.bytes.get(slot.offset as usize..)?.get(..slot.length as usize)?;
        (checksum(&slot.key.0, value) == slot.checksum).then_some(value)
    }
}
