//! Making a jar, whose bytes depend only on the entries' names and contents.

use std::io::{self, Read, Write};

use anyhow::Result;
use flate2::Compression;
use flate2::write::DeflateEncoder;
use rawzip::path::EntryPath;
use rawzip::{CompressionMethod, DataDescriptorOutput, ZipArchiveWriter};

use crate::Entry;

/// Names are written as they are given. The JDK takes them for UTF-8.
pub struct JarWriter(ZipArchiveWriter<Vec<u8>>);

impl Default for JarWriter {
    fn default() -> Self {
        Self(ZipArchiveWriter::new(Vec::new()))
    }
}

impl JarWriter {
    /// `name` ends in a slash.
    pub fn add_folder(&mut self, name: &str) -> Result<()> {
        self.0.new_dir(EntryPath::verbatim(name.as_bytes())).create()?;
        Ok(())
    }

    pub fn add_file(&mut self, name: &str, mut contents: impl Read) -> Result<()> {
        let file = self.0.new_file(EntryPath::verbatim(name.as_bytes()));
        let (mut entry, measure) = file.compression_method(CompressionMethod::DEFLATE).start()?;
        let mut writer = measure.wrap(DeflateEncoder::new(&mut entry, Compression::default()));
        io::copy(&mut contents, &mut writer)?;
        let (encoder, descriptor) = writer.finish()?;
        encoder.finish()?;
        entry.finish(descriptor)?;
        Ok(())
    }

    /// Copies an entry without inflating it.
    pub(crate) fn copy(&mut self, original: &Entry) -> Result<()> {
        if original.is_folder() {
            return self.add_folder(original.name);
        }
        let file = self.0.new_file(EntryPath::verbatim(original.name.as_bytes()));
        let (mut entry, _) = file.compression_method(original.method).start()?;
        entry.write_all(original.packed()?)?;
        entry.finish(DataDescriptorOutput::new(original.checksum, original.size))?;
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<u8>> {
        Ok(self.0.finish()?)
    }
}
