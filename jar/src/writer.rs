//! Making a jar, whose bytes depend only on its entries. The records are those of APPNOTE 4.3.
//!
//! An entry's checksum and sizes come before its data, since `ZipInputStream` refuses a stored entry otherwise.

use std::io::Read;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use flate2::read::DeflateEncoder;
use flate2::{Compression, CrcReader};
use rawzip::CompressionMethod;
use rawzip::extra_fields::{ExtraFieldId, ExtraFields};

use crate::Entry;
use crate::entry::Details;

const VERSION: u16 = 20;
const ZIP64_VERSION: u16 = 45;
const NAME_IS_UTF8: u16 = 1 << 11;

/// Appends numbers in little-endian order.
macro_rules! put {
    ($bytes:expr, $($number:expr),+) => {{ $($bytes.extend($number.to_le_bytes());)+ }};
}

#[derive(Default)]
pub struct JarWriter {
    entries: Vec<u8>,
    directory: Vec<u8>,
    count: u64,
}

impl JarWriter {
    /// `name` ends in a slash.
    pub fn add_folder(&mut self, name: &str) -> Result<()> {
        let (method, details) = (CompressionMethod::STORE, Details::default());
        self.add(&Entry { name, size: 0, method, checksum: 0, details, packed: Some(&[]) })
    }

    pub fn add_file(&mut self, name: &str, contents: impl Read, modified: Option<SystemTime>) -> Result<()> {
        let (mut encoder, mut packed) = (DeflateEncoder::new(CrcReader::new(contents), Compression::default()), vec![]);
        encoder.read_to_end(&mut packed)?;
        let (size, checksum) = (encoder.total_in(), encoder.get_ref().crc().sum());
        let extra_fields = &modified.and_then(time_field).unwrap_or_default();
        let (method, details) = (CompressionMethod::DEFLATE, Details { extra_fields, ..Details::default() });
        self.add(&Entry { name, size, method, checksum, details, packed: Some(&packed) })
    }

    /// Adds an entry as it is once inflated.
    pub fn add_inflated(&mut self, entry: &Entry) -> Result<()> {
        self.add(&Entry { method: CompressionMethod::STORE, packed: Some(&entry.read()?), ..*entry })
    }

    /// Adds an entry without inflating it.
    pub(crate) fn add(&mut self, entry: &Entry) -> Result<()> {
        let (packed, Details { modified, extra_fields, comment }) = (entry.packed()?, entry.details);
        let (offset, mut sizes) = (narrow::<u32>(self.entries.len())?, [narrow(packed.len())?, entry.size as u32]);
        let (mut version, mut extra) = (VERSION, Vec::new());
        if entry.size >= u32::MAX.into() {
            put!(extra, ExtraFieldId::ZIP64.as_u16(), 16u16, entry.size, packed.len() as u64);
            (version, sizes) = (ZIP64_VERSION, [u32::MAX; 2]);
        }
        for (id, field) in ExtraFields::new(extra_fields).filter(|&(id, _)| id != ExtraFieldId::ZIP64) {
            put!(extra, id.as_u16(), field.len() as u16);
            extra.extend(field);
        }
        // What the two headers have in common.
        let mut shared = Vec::new();
        put!(shared, version, NAME_IS_UTF8, entry.method.as_u16(), modified.packed_time(), modified.packed_date());
        put!(shared, entry.checksum, sizes[0], sizes[1], narrow::<u16>(entry.name.len())?, narrow::<u16>(extra.len())?);

        for part in [b"PK\x03\x04", &shared[..], entry.name.as_bytes(), &extra, packed] {
            self.entries.extend_from_slice(part);
        }
        self.directory.extend([&b"PK\x01\x02"[..], &version.to_le_bytes(), &shared].concat());
        let (disk, attributes) = (0u16, (0u16, 0u32));
        put!(self.directory, comment.len() as u16, disk, attributes.0, attributes.1, offset);
        self.directory.extend([entry.name.as_bytes(), &extra, comment].concat());
        self.count += 1;
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<u8>> {
        let Self { entries: mut bytes, directory, count } = self;
        let (offset, size) = (narrow::<u32>(bytes.len())?, narrow::<u32>(directory.len())?);
        bytes.extend(directory);
        let short_count = u16::try_from(count).unwrap_or(u16::MAX);
        if short_count == u16::MAX {
            let (start, rest_of_record, disks) = (bytes.len() as u64, 44u64, 1u32);
            bytes.extend(b"PK\x06\x06");
            put!(bytes, rest_of_record, ZIP64_VERSION, ZIP64_VERSION, 0u32, 0u32);
            put!(bytes, count, count, u64::from(size), u64::from(offset));
            bytes.extend(b"PK\x06\x07");
            put!(bytes, 0u32, start, disks);
        }
        bytes.extend(b"PK\x05\x06");
        put!(bytes, 0u16, 0u16, short_count, short_count, size, offset, 0u16);
        Ok(bytes)
    }
}

/// The extra field of APPNOTE 4.5.5. No other has parts of a second, and a class may be only that much newer than its source.
fn time_field(modified: SystemTime) -> Option<Vec<u8>> {
    const SECONDS_FROM_1601_TO_1970: u128 = 11_644_473_600;
    let nanoseconds = SECONDS_FROM_1601_TO_1970 * 1_000_000_000 + modified.duration_since(UNIX_EPOCH).ok()?.as_nanos();
    let (ticks, mut field) = (u64::try_from(nanoseconds / 100).ok()?, Vec::new());
    let (size, reserved, times_tag, times_size) = (32u16, 0u32, 1u16, 24u16);
    put!(field, ExtraFieldId::NTFS.as_u16(), size, reserved, times_tag, times_size, ticks, ticks, ticks);
    Some(field)
}

fn narrow<T: TryFrom<usize>>(size: usize) -> Result<T> {
    T::try_from(size).ok().context("it is too large for a jar")
}
