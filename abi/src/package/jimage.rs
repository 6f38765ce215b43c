//! The format of the JDK's `lib/modules`, in which executables carry the class library too.
//!
//! ```text
//!   header | redirect table | location offsets | locations | strings | contents
//! ```
//!
//! The two tables are a perfect hash from an entry's path, `/module/parent/base.extension`, to its [`Location`].
//! Nothing here panics on a damaged image.

use std::ffi::CStr;

const MAGIC: u32 = 0xcafe_dada;
const VERSION: u32 = 1 << 16;
const HEADER_WORDS: usize = 7;
const HASH_MULTIPLIER: u32 = 0x0100_0193;
/// The seed of the hash that leads into the redirect table.
pub const FIRST_SEED: u32 = HASH_MULTIPLIER;

type Word = [u8; 4];

#[derive(Clone, Copy)]
pub struct Jimage<'a> {
    pub entry_count: u32,
    pub redirects: &'a [Word],
    /// For each slot of the hash table, the offset of its location; zero if the slot is free.
    pub location_offsets: &'a [Word],
    pub locations: &'a [u8],
    pub strings: &'a [u8],
    pub contents: &'a [u8],
}

impl<'a> Jimage<'a> {
    pub fn parse(mut bytes: &'a [u8]) -> Option<Self> {
        let header = bytes.split_off(..4 * HEADER_WORDS)?.as_chunks().0.first_chunk::<HEADER_WORDS>()?;
        let [magic, version, _flags, entry_count, slots, locations_size, strings_size] = header.map(u32::from_le_bytes);
        if (magic, version) != (MAGIC, VERSION) || slots == 0 {
            return None;
        }
        Some(Self {
            entry_count,
            redirects: bytes.split_off(..4 * slots as usize)?.as_chunks().0,
            location_offsets: bytes.split_off(..4 * slots as usize)?.as_chunks().0,
            locations: bytes.split_off(..locations_size as usize)?,
            strings: bytes.split_off(..strings_size as usize)?,
            contents: bytes,
        })
    }

    pub fn encode(&self) -> Vec<u8> {
        let [slots, locations, strings] = [self.redirects.len(), self.locations.len(), self.strings.len()];
        let header = [MAGIC, VERSION, 0, self.entry_count, slots as u32, locations as u32, strings as u32];
        let tables = [&header.map(u32::to_le_bytes), self.redirects, self.location_offsets].concat();
        [tables.as_flattened(), self.locations, self.strings, self.contents].concat()
    }

    /// Finds a class, named in internal form.
    pub fn find_class(&self, module: &str, class: &str) -> Option<Location> {
        let location = self.location(self.location_offset(&["/", module, "/", class, ".class"])?)?;
        let (package, simple_name) = class.rsplit_once('/').unwrap_or(("", class));
        (self.name(&location)? == [module, package, simple_name, "class"]).then_some(location)
    }

    /// Where the location of the path with these parts is, if there is such an entry; otherwise perhaps another's.
    pub fn location_offset(&self, path: &[&str]) -> Option<u32> {
        let slot = |seed| hash(path, seed) % self.redirects.len();
        let slot = match i32::from_le_bytes(self.redirects[slot(FIRST_SEED)]) {
            0 => return None,
            seed @ 1.. => slot(seed as u32),
            complement => !complement as usize,
        };
        Some(u32::from_le_bytes(*self.location_offsets.get(slot)?))
    }

    /// The offset of each entry's location.
    pub fn used_location_offsets(&self) -> impl Iterator<Item = u32> + use<'a> {
        self.location_offsets.iter().map(|&word| u32::from_le_bytes(word)).filter(|&offset| offset != 0)
    }

    pub fn location(&self, offset: u32) -> Option<Location> {
        Location::parse(self.locations.get(offset as usize..)?)
    }

    /// An entry's module, parent, base and extension.
    pub fn name(&self, location: &Location) -> Option<[&'a str; 4]> {
        let [module, parent, base, extension] = location.name.map(|offset| self.string(offset));
        Some([module?, parent?, base?, extension?])
    }

    pub fn string(&self, offset: u64) -> Option<&'a str> {
        CStr::from_bytes_until_nul(self.strings.get(offset as usize..)?).ok()?.to_str().ok()
    }

    /// An entry's bytes as they are stored.
    pub fn stored(&self, location: &Location) -> Option<&'a [u8]> {
        let size = if location.is_compressed() { location.compressed_size } else { location.size };
        self.contents.get(location.offset as usize..)?.get(..size as usize)
    }
}

/// What the index says of one entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// The offsets among the strings of its module, parent, base and extension.
    pub name: [u64; 4],
    pub offset: u64,
    /// Zero if it is not compressed.
    pub compressed_size: u64,
    pub size: u64,
}

impl Location {
    /// Each attribute is a byte that holds its kind and its length less one, then its big-endian value.
    fn parse(mut bytes: &[u8]) -> Option<Self> {
        let mut attributes = [0; 7];
        loop {
            let tag = usize::from(*bytes.split_off_first()?);
            let Some(index) = (tag >> 3).checked_sub(1) else { break };
            let digits = bytes.split_off(..(tag & 7) + 1)?;
            *attributes.get_mut(index)? = digits.iter().fold(0, |value, &digit| value << 8 | u64::from(digit));
        }
        let [name @ .., offset, compressed_size, size] = attributes;
        Some(Self { name, offset, compressed_size, size })
    }

    pub fn encode_into(&self, bytes: &mut Vec<u8>) {
        let attributes = self.name.into_iter().chain([self.offset, self.compressed_size, self.size]);
        for (kind, value) in (1..).zip(attributes).filter(|&(_, value)| value != 0) {
            let digits = &value.to_be_bytes()[value.leading_zeros() as usize / 8..];
            bytes.push(kind << 3 | (digits.len() as u8 - 1));
            bytes.extend(digits);
        }
        bytes.push(0);
    }

    pub fn is_compressed(&self) -> bool {
        self.compressed_size != 0
    }
}

/// The path of the entry with this [name](Jimage::name).
pub fn path([module, parent, base, extension]: [&str; 4]) -> String {
    let parts = [["/", module, "/"], ["", parent, "/"], ["", base, ""], [".", extension, ""]];
    parts.into_iter().filter(|[_, part, _]| !part.is_empty()).flatten().collect()
}

/// The hash of a path that is given in parts.
pub fn hash(path: &[&str], seed: u32) -> usize {
    let bytes = path.iter().flat_map(|part| part.bytes());
    (bytes.fold(seed, |hash, byte| hash.wrapping_mul(HASH_MULTIPLIER) ^ u32::from(byte)) & 0x7fff_ffff) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn locations_survive_encoding() {
        let location = Location { name: [1, 0, 0x1234, 255], offset: 1 << 40, compressed_size: 0, size: 256 };
        let mut bytes = Vec::new();
        location.encode_into(&mut bytes);
        assert_eq!(Location::parse(&bytes), Some(location));
        assert_eq!(Location::parse(&bytes[..bytes.len() - 1]), None);
    }
}
