//! Making a jar, whose bytes depend only on its entries.

use std::io::{self, Read, Write};
use std::ops::Range;

use anyhow::Result;
use flate2::Compression;
use flate2::write::DeflateEncoder;
use rawzip::extra_fields::{ExtraFieldId, ExtraFields};
use rawzip::path::EntryPath;
use rawzip::time::DosDateTime;
use rawzip::{CompressionMethod, DataDescriptorOutput, Header, ZipArchive, ZipArchiveWriter};

use crate::Entry;

/// Places in an entry's two headers (APPNOTE 4.3.7 and 4.3.12).
const LOCAL_FLAGS: usize = 6;
const LOCAL_TIME: Range<usize> = 10..14;
const LOCAL_CHECKSUM_AND_SIZES: Range<usize> = 14..26;
const LOCAL_EXTRA_SIZE: usize = 28;
const LOCAL_HEADER_SIZE: usize = 30;
const CENTRAL_FLAGS: usize = 8;
const CENTRAL_TIME: Range<usize> = 12..16;
const HAS_DESCRIPTOR: u8 = 1 << 3;

/// Names are written as they are given. The JDK takes them for UTF-8.
pub struct JarWriter {
    archive: ZipArchiveWriter<Vec<u8>>,
    /// One for each entry. They are in no time zone, which `archive` cannot say, so they are filled in last.
    times: Vec<DosDateTime>,
}

impl Default for JarWriter {
    fn default() -> Self {
        Self { archive: ZipArchiveWriter::new(Vec::new()), times: Vec::new() }
    }
}

impl JarWriter {
    /// `name` ends in a slash.
    pub fn add_folder(&mut self, name: &str) -> Result<()> {
        self.archive.new_dir(EntryPath::verbatim(name.as_bytes())).create()?;
        self.times.push(DosDateTime::default());
        Ok(())
    }

    pub fn add_file(&mut self, name: &str, contents: impl Read) -> Result<()> {
        self.add_dated_file(name, DosDateTime::default(), contents)
    }

    pub(crate) fn add_dated_file(&mut self, name: &str, time: DosDateTime, mut contents: impl Read) -> Result<()> {
        let file = self.archive.new_file(EntryPath::verbatim(name.as_bytes()));
        let (mut entry, measure) = file.compression_method(CompressionMethod::DEFLATE).start()?;
        let mut writer = measure.wrap(DeflateEncoder::new(&mut entry, Compression::default()));
        io::copy(&mut contents, &mut writer)?;
        let (encoder, descriptor) = writer.finish()?;
        encoder.finish()?;
        entry.finish(descriptor)?;
        self.times.push(time);
        Ok(())
    }

    /// Copies an entry without inflating it.
    pub(crate) fn copy(&mut self, original: &Entry) -> Result<()> {
        let (name, details) = (EntryPath::verbatim(original.name.as_bytes()), original.details);
        let mut fields = ExtraFields::new(details.extra_fields).filter(|&(id, _)| id != ExtraFieldId::ZIP64);
        if original.is_folder() {
            let folder = self.archive.new_dir(name).comment(details.comment);
            fields.try_fold(folder, |it, (id, field)| it.extra_field(id, field, Header::CENTRAL))?.create()?;
        } else {
            let file = self.archive.new_file(name).compression_method(original.method).comment(details.comment);
            let file = fields.try_fold(file, |it, (id, field)| it.extra_field(id, field, Header::CENTRAL))?;
            let (mut entry, _) = file.start()?;
            entry.write_all(original.packed()?)?;
            entry.finish(DataDescriptorOutput::new(original.checksum, original.size))?;
        }
        self.times.push(details.modified);
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<u8>> {
        let mut bytes = self.archive.finish()?;
        let mut places = Vec::with_capacity(self.times.len());
        for record in ZipArchive::from_slice(&bytes)?.entries() {
            let record = record?;
            let is_stored_file = record.compression_method() == CompressionMethod::STORE && !record.is_dir();
            let stored = is_stored_file.then(|| (record.file_path().len(), record.compressed_size_hint() as usize));
            places.push((record.central_directory_offset() as usize, record.local_header_offset() as usize, stored));
        }
        for ((central, local, stored), time) in places.into_iter().zip(self.times) {
            let time = (u32::from(time.packed_date()) << 16 | u32::from(time.packed_time())).to_le_bytes();
            bytes[central..][CENTRAL_TIME].copy_from_slice(&time);
            bytes[local..][LOCAL_TIME].copy_from_slice(&time);
            if let Some((name_size, size)) = stored {
                bytes[central + CENTRAL_FLAGS] &= !HAS_DESCRIPTOR;
                put_sizes_first(&mut bytes[local..], name_size, size);
            }
        }
        Ok(bytes)
    }
}

/// `ZipInputStream` refuses a stored entry whose checksum and sizes follow it in a descriptor. This moves them into the
/// header, and makes the descriptor's bytes an extra field of padding, so that no other entry moves.
fn put_sizes_first(entry: &mut [u8], name_size: usize, size: usize) {
    const DESCRIPTOR_SIZE: usize = 16;
    const PADDING_FIELD: [u8; 4] = [0x35, 0xd9, DESCRIPTOR_SIZE as u8 - 4, 0];
    let (header, rest) = entry.split_at_mut(LOCAL_HEADER_SIZE + name_size);
    rest[..size + DESCRIPTOR_SIZE].rotate_right(DESCRIPTOR_SIZE);
    header[LOCAL_FLAGS] &= !HAS_DESCRIPTOR;
    header[LOCAL_CHECKSUM_AND_SIZES].copy_from_slice(&rest[4..DESCRIPTOR_SIZE]);
    header[LOCAL_EXTRA_SIZE] = DESCRIPTOR_SIZE as u8;
    rest[..4].copy_from_slice(&PADDING_FIELD);
}
