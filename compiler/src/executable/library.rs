//! Packs the class library: the JDK's jimage, with each entry compressed by zstd with a shared dictionary.
//!
//! The names stay, and so does the perfect hash of them; only the locations and the contents are new.

use anyhow::{Context, Result};
use jaot_abi::package::jimage::{self, Jimage, Location};
use jaot_abi::package::{Library, Table};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use zstd::bulk::Compressor;
use zstd::dict::EncoderDictionary;
use zstd::zstd_safe::CParameter;

use crate::inputs::Jdk;

/// Part of the cache key: raise it when [`encode`] would give other bytes.
pub const FORMAT: u32 = 3;

const LEVEL: i32 = 7;
const DICTIONARY_SIZE: usize = 256 << 10;
/// The dictionary is trained on the start of every few entries.
const SAMPLE_STEP: usize = 8;
const SAMPLE_SIZE: usize = 8 << 10;

/// The classes that the runtime reads in every run, by package. They are not compressed, so that a short run needs
/// no decompressor.
#[rustfmt::skip]
const ALWAYS_READ: &[(&str, &[&str])] = &[
    ("java/io", &["Closeable", "File", "FileDescriptor", "FileOutputStream", "Flushable", "OutputStream", "Serializable", "UnixFileSystem"]),
    ("java/lang", &[
        "AutoCloseable", "CharSequence", "Class", "ClassLoader", "Comparable", "Module", "Object", "Runnable", "Runtime",
        "Shutdown", "String", "System", "Thread", "Thread$FieldHolder", "Thread$UncaughtExceptionHandler", "ThreadGroup",
        "Throwable", "VersionProps",
    ]),
    ("java/lang/constant", &["Constable", "ConstantDesc"]),
    ("java/lang/invoke", &["TypeDescriptor", "TypeDescriptor$OfField"]),
    ("java/lang/ref", &["Finalizer", "Reference"]),
    ("java/lang/reflect", &["AnnotatedElement", "GenericDeclaration", "Type"]),
    ("java/net", &["URL"]),
    ("jdk/internal/loader", &["BootLoader", "ClassLoaders"]),
    ("jdk/internal/misc", &["CDS", "Signal", "Unsafe", "VM"]),
    ("jdk/internal/reflect", &["Reflection"]),
    ("jdk/internal/util", &["SystemProps$Raw"]),
];

struct Entry {
    /// Where its location is in the JDK's own image.
    old_offset: u32,
    location: Location,
    kind: Kind,
    contents: &'static [u8],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    File,
    /// One of [`ALWAYS_READ`].
    BootClass,
    /// A folder of `jrt:`, which lists the offsets of its children's locations.
    Folder,
    /// Lists the modules that have a package, by offsets among the strings.
    Package,
}

pub fn encode(jdk: &Jdk) -> Result<Vec<u8>> {
    let image = jdk.image();
    let entries = entries(image).context("the JDK's lib/modules is damaged: install the JDK again")?;
    let files = entries.iter().filter(|entry| entry.kind == Kind::File);
    let samples = files.step_by(SAMPLE_STEP).map(|file| &file.contents[..file.contents.len().min(SAMPLE_SIZE)]);
    let dictionary = zstd::dict::from_samples(&samples.collect::<Vec<_>>(), DICTIONARY_SIZE)?;

    let strings = [image.strings, b"zip\0"].concat();
    let compressed = compress(&entries, &dictionary, image.strings.len() as u32)?;
    let jimage = lay_out(Jimage { strings: &strings, ..image }, &entries, &compressed);

    let encoded = Table::encode(jdk.packages()).and_then(|packages| {
        Library { jimage: &jimage, dictionary: &dictionary, packages: Table::new(&packages)? }.encode()
    });
    encoded.context("the class library is too large")
}

/// The entries in the order of their contents, which keeps those of a module together.
fn entries(image: Jimage<'static>) -> Option<Vec<Entry>> {
    let entry = |old_offset| {
        let location = image.location(old_offset)?;
        let kind = match image.name(&location)? {
            ["" | "modules", ..] => Kind::Folder,
            ["packages", ..] => Kind::Package,
            [_, package, name, "class"] if ALWAYS_READ.iter().any(|it| it.0 == package && it.1.contains(&name)) => {
                Kind::BootClass
            }
            _ => Kind::File,
        };
        Some(Entry { old_offset, location, kind, contents: image.stored(&location)? })
    };
    let mut entries = image.used_location_offsets().map(entry).collect::<Option<Vec<_>>>()?;
    entries.sort_by_key(|entry| (entry.kind != Kind::BootClass, entry.location.offset));
    Some(entries)
}

/// For each entry its compressed form, if it is a file that gains by that.
fn compress(entries: &[Entry], dictionary: &[u8], decompressor_name: u32) -> Result<Vec<Option<Vec<u8>>>> {
    let dictionary = EncoderDictionary::copy(dictionary, LEVEL);
    let compress_batch = |batch: &[Entry]| -> Result<Vec<_>> {
        let mut compressor = Compressor::with_prepared_dictionary(&dictionary)?;
        compressor.set_parameter(CParameter::DictIdFlag(false))?;
        let compress_entry = |&Entry { kind, contents, .. }: &Entry| {
            if kind != Kind::File {
                return Ok(None);
            }
            let stored = jimage::compressed_entry(&compressor.compress(contents)?, contents.len(), decompressor_name);
            Ok((stored.len() < contents.len()).then_some(stored))
        };
        batch.iter().map(compress_entry).collect()
    };
    let batches = entries.par_chunks(256).map(compress_batch).collect::<Result<Vec<_>>>()?;
    Ok(batches.into_iter().flatten().collect())
}

fn lay_out(image: Jimage, entries: &[Entry], compressed: &[Option<Vec<u8>>]) -> Vec<u8> {
    // Offset zero means no location, and holds an empty one.
    let mut locations = vec![0];
    let mut new_offsets = FxHashMap::default();
    let mut offset = 0;
    for (entry, compressed) in entries.iter().zip(compressed) {
        new_offsets.insert(entry.old_offset, locations.len() as u32);
        let compressed_size = compressed.as_ref().map(|bytes| bytes.len() as u64);
        Location { offset, compressed_size: compressed_size.unwrap_or(0), ..entry.location }
            .encode_into(&mut locations);
        offset += compressed_size.unwrap_or(entry.location.size);
    }
    let relocate = |words: &[[u8; 4]]| -> Vec<[u8; 4]> {
        words.iter().map(|&old| new_offsets.get(&u32::from_le_bytes(old)).unwrap_or(&0).to_le_bytes()).collect()
    };

    let mut contents = Vec::with_capacity(offset as usize);
    for (entry, compressed) in entries.iter().zip(compressed) {
        match entry.kind {
            Kind::Folder => contents.extend(relocate(entry.contents.as_chunks().0).as_flattened()),
            _ => contents.extend(compressed.as_deref().unwrap_or(entry.contents)),
        }
    }
    let location_offsets = &relocate(image.location_offsets);
    Jimage { location_offsets, locations: &locations, contents: &contents, ..image }.encode()
}
