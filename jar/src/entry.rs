//! One file or folder of a jar.

use std::borrow::Cow;
use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use flate2::bufread::DeflateDecoder;
use rawzip::time::DosDateTime;
use rawzip::{CompressionMethod, ZipFileHeaderRecord, ZipSliceArchive};

const MANIFEST: &str = "META-INF/MANIFEST.MF";

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub name: &'a str,
    /// Once inflated, as the jar's directory claims.
    pub size: u64,
    pub(crate) method: CompressionMethod,
    pub(crate) checksum: u32,
    pub(crate) details: Details<'a>,
    /// `None` if the directory points astray, which is an error only for whoever reads the entry.
    pub(crate) packed: Option<&'a [u8]>,
}

/// What else a program can read in a `ZipEntry`. Some go by the times to choose between a source and its class.
#[derive(Clone, Copy, Default)]
pub(crate) struct Details<'a> {
    pub modified: DosDateTime,
    pub extra_fields: &'a [u8],
    pub comment: &'a [u8],
}

impl<'a> Entry<'a> {
    /// Refuses the entries for which the JDK refuses the whole jar.
    pub(crate) fn new(archive: &ZipSliceArchive<&'a [u8]>, record: &ZipFileHeaderRecord) -> Result<Self> {
        const FIXED_PART: usize = 46;
        let (bytes, method) = (*archive.get_ref(), record.compression_method());
        // What the record lends lives only as long as `archive`.
        let rest = &bytes[record.central_directory_offset() as usize + FIXED_PART..];
        let (name, rest) = rest.split_at(record.file_path().len());
        let (extra_fields, rest) = rest.split_at(record.extra_fields().remaining_bytes().len());
        let comment = &rest[..record.comment().as_bytes().len()];
        let details = Details { modified: record.last_modified_dos(), extra_fields, comment };
        let Ok(name) = str::from_utf8(name) else { bail!("the name {:?} is not UTF-8", String::from_utf8_lossy(name)) };
        ensure!(!record.flags().is_encrypted(), "{name:?} is encrypted");
        let is_known = [CompressionMethod::STORE, CompressionMethod::DEFLATE].contains(&method);
        ensure!(is_known, "{name:?} is compressed by method {}, which Java cannot read", method.as_u16());
        let range = archive.get_entry(record.wayfinder()).ok().map(|entry| entry.compressed_data_range());
        let packed = range.and_then(|(start, end)| bytes.get(start as usize..end as usize));
        Ok(Self { name, size: record.uncompressed_size_hint(), method, checksum: record.crc32(), details, packed })
    }

    pub(crate) fn renamed(self, name: &'a str) -> Self {
        Self { name, ..self }
    }

    pub fn is_folder(&self) -> bool {
        self.name.ends_with('/')
    }

    pub(crate) fn is_manifest(&self) -> bool {
        self.name.eq_ignore_ascii_case(MANIFEST)
    }

    /// Whether reading it takes no memory.
    pub fn is_stored(&self) -> bool {
        self.method == CompressionMethod::STORE
    }

    /// Its bytes as they are in the jar.
    pub fn packed(&self) -> Result<&'a [u8]> {
        self.packed.context("it is not where the jar says")
    }

    /// Inflates no more than [`size`](Self::size) bytes. Like the JDK, it does not look at the checksum.
    pub fn read(&self) -> Result<Cow<'a, [u8]>> {
        const MAX_DEFLATE_RATIO: u64 = 1032;
        let mut contents = Cow::Borrowed(self.packed()?);
        if !self.is_stored() {
            let size = self.size.min(contents.len() as u64 * MAX_DEFLATE_RATIO);
            let mut inflated = Vec::with_capacity(size as usize);
            DeflateDecoder::new(&*contents).take(size).read_to_end(&mut inflated)?;
            contents = inflated.into();
        }
        ensure!(contents.len() as u64 == self.size, "its size is not what the jar says");
        Ok(contents)
    }
}
