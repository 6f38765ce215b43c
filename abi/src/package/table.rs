//! A map from names to bytes that is searched where it lies.
//!
//! ```text
//!   size | count | rows, in order of key: key offset, key length, value offset, value length | keys | values
//! ```
//!
//! Numbers are little-endian `u32`s. The keys lie together, so that a search touches few pages.

const HEADER_SIZE: usize = 8;
const ROW_SIZE: usize = 16;
type Row = [u8; ROW_SIZE];

#[derive(Clone, Copy)]
pub struct Table<'a> {
    bytes: &'a [u8],
    rows: &'a [Row],
}

impl<'a> Table<'a> {
    /// Values start at multiples of this.
    pub const ALIGNMENT: usize = 8;

    /// Encodes entries whose keys are distinct. Fails if they do not fit in 4 GiB.
    pub fn encode<K: AsRef<str>, V: AsRef<[u8]>>(entries: impl IntoIterator<Item = (K, V)>) -> Option<Vec<u8>> {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_by(|(a, _), (b, _)| a.as_ref().cmp(b.as_ref()));
        let mut bytes = vec![0; HEADER_SIZE + entries.len() * ROW_SIZE];
        let mut append = |part: &[u8], alignment| {
            let offset = bytes.len().next_multiple_of(alignment);
            bytes.resize(offset, 0);
            bytes.extend_from_slice(part);
            [offset, part.len()]
        };
        let keys: Vec<_> = entries.iter().map(|(key, _)| append(key.as_ref().as_bytes(), 1)).collect();
        let values: Vec<_> = entries.iter().map(|(_, value)| append(value.as_ref(), Self::ALIGNMENT)).collect();
        let rows = keys.into_iter().zip(values).flat_map(|(key, value)| key.into_iter().chain(value));
        let numbers = [bytes.len(), entries.len()].into_iter().chain(rows);
        for (slot, number) in bytes.as_chunks_mut().0.iter_mut().zip(numbers) {
            *slot = u32::try_from(number).ok()?.to_le_bytes();
        }
        Some(bytes)
    }

    /// The size of the table that starts with these bytes.
    pub fn size(start: [u8; 4]) -> usize {
        u32::from_le_bytes(start) as usize
    }

    /// Reads what [`Table::encode`] wrote.
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        let (header, rest) = bytes.split_first_chunk::<HEADER_SIZE>()?;
        let rows = rest.as_chunks().0.get(..number(header, 1))?;
        (number(header, 0) == bytes.len()).then_some(Self { bytes, rows })
    }

    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    pub fn get(self, key: impl AsRef<[u8]>) -> Option<&'a [u8]> {
        let index = self.rows.binary_search_by(|row| self.key(row).cmp(key.as_ref())).ok()?;
        Some(self.value(&self.rows[index]))
    }

    /// The keys that start with `prefix`, in order.
    pub fn keys_with_prefix(self, prefix: &[u8]) -> impl Iterator<Item = &'a [u8]> {
        let first = self.rows.partition_point(|row| self.key(row) < prefix);
        self.rows[first..].iter().map(move |row| self.key(row)).take_while(move |key| key.starts_with(prefix))
    }

    fn key(self, row: &Row) -> &'a [u8] {
        &self.bytes[number(row, 0)..][..number(row, 1)]
    }

    fn value(self, row: &Row) -> &'a [u8] {
        &self.bytes[number(row, 2)..][..number(row, 3)]
    }
}

fn number(numbers: &[u8], index: usize) -> usize {
    u32::from_le_bytes(numbers.as_chunks().0[index]) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_keys_and_prefixes() {
        let bytes = Table::encode([("b/2", "two"), ("c", ""), ("b/1", "one"), ("a", "letter")]).unwrap();
        let table = Table::new(&bytes).unwrap();
        assert_eq!(table.get("b/1"), Some(&b"one"[..]));
        assert_eq!(table.get("c"), Some(&[][..]));
        assert_eq!(table.get("b"), None);
        assert_eq!(table.keys_with_prefix(b"b/").collect::<Vec<_>>(), [b"b/1", b"b/2"]);
        assert!(Table::new(&bytes[..bytes.len() - 1]).is_none());
    }
}
