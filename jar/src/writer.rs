//! Making a jar, whose bytes depend only on its entries.

use std::io::{self, Read, Write};

use anyhow::Result;
use flate2::Compression;
use flate2::write::DeflateEncoder;
use rawzip::extra_fields::{ExtraFieldId, ExtraFields};
use rawzip::path::EntryPath;
use rawzip::time::DosDateTime;
use rawzip::{CompressionMethod, DataDescriptorOutput, Header, ZipArchive, ZipArchiveWriter};

use crate::Entry;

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
        const TIME_IN_DIRECTORY: u64 = 12;
        const TIME_IN_LOCAL_HEADER: u64 = 10;
        let mut bytes = self.archive.finish()?;
        let mut places = Vec::with_capacity(self.times.len());
        for record in ZipArchive::from_slice(&bytes)?.entries() {
            let record = record?;
            let in_directory = record.central_directory_offset() + TIME_IN_DIRECTORY;
            places.push([in_directory, record.local_header_offset() + TIME_IN_LOCAL_HEADER]);
        }
        for (places, time) in places.into_iter().zip(self.times) {
            let packed = u32::from(time.packed_date()) << 16 | u32::from(time.packed_time());
            places.into_iter().for_each(|at| bytes[at as usize..][..4].copy_from_slice(&packed.to_le_bytes()));
        }
        Ok(bytes)
    }
}
