//! Packs the selected part of the class library: an [archive](super::archive) of its files, and a jimage that leads to them.

mod index;

use std::borrow::Cow;

use anyhow::{Context, Result};
use index::Entry;
use jaot_abi::package::{Library, Table, left_out_hash};

use super::archive::Blocks;
use crate::cache::{self, Key};
use crate::inputs::Jdk;
use crate::trim::Selection;

/// Part of the cache's key: raise it when the same files would be packed into other bytes.
const FORMAT: u32 = 4;
const LEVEL: i32 = 12;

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

/// The less often a module's files are read, the larger their blocks can be. Reading takes about 2 µs a kilobyte.
fn block_size(module: &str) -> usize {
    match module {
        "java.base" => 40 << 10,
        "jdk.localedata" => 512 << 10,
        _ => 128 << 10,
    }
}

struct File {
    /// Where its location is in the JDK's own image.
    origin: u32,
    /// Its module, folder, base and extension.
    name: [&'static str; 4],
    contents: Cow<'static, [u8]>,
}

impl File {
    fn is_always_read(&self) -> bool {
        let [_, package, name, extension] = self.name;
        extension == "class" && ALWAYS_READ.iter().any(|it| it.0 == package && it.1.contains(&name))
    }
}

pub fn pack_library(jdk: &Jdk, selection: &Selection) -> Result<Vec<u8>> {
    const DAMAGED: &str = "the JDK's lib/modules is damaged: install the JDK again";
    let (plain, mut packed): (Vec<_>, Vec<_>) =
        selected_files(jdk, selection).context(DAMAGED)?.into_iter().partition(File::is_always_read);
    packed.sort_unstable_by_key(|file| file.name);
    let mut blocks = Blocks::default();
    for files in packed.chunk_by(|one, next| one.name[0] == next.name[0]) {
        blocks.append(pack_module(jdk, files)?);
    }

    let entry = |file: &File, stored, is_packed| (file.origin, Entry { size: file.contents.len(), stored, is_packed });
    let plain = plain.iter().map(|file| entry(file, file.contents.to_vec(), false));
    let packed = packed.iter().zip(blocks.locators()).map(|(file, it)| entry(file, it.0.to_le_bytes().into(), true));
    let jimage = index::encode(jdk.image(), plain.chain(packed).collect()).context(DAMAGED)?;
    let mut left_out: Vec<_> = selection.left_out().map(left_out_hash).collect();
    left_out.sort_unstable();
    let encoded = Table::encode(jdk.packages()).and_then(|packages| {
        Library { jimage: &jimage, archive: &blocks.encode(), packages: Table::new(&packages)?, left_out: &left_out }
            .encode()
    });
    encoded.context("the class library is too large")
}

fn selected_files(jdk: &Jdk, selection: &Selection) -> Option<Vec<File>> {
    let (image, mut files) = (jdk.image(), Vec::new());
    for origin in image.used_location_offsets() {
        let location = image.location(origin)?;
        let name = image.name(&location)?;
        files.extend(selection.library_file(name, image.stored(&location)?).map(|contents| File {
            origin,
            name,
            contents,
        }));
    }
    Some(files)
}

/// Most programs carry the same files of a module, so this is cached.
fn pack_module(jdk: &Jdk, files: &[File]) -> Result<Blocks> {
    let module = files[0].name[0];
    let identities =
        files.iter().map(|file| (file.origin, matches!(file.contents, Cow::Owned(_)).then_some(&file.contents)));
    let key = Key::of(&(FORMAT, jdk.fingerprint(), identities.collect::<Vec<_>>()));
    let bytes = cache::get_or_make(&format!("library/{key}"), || {
        let contents: Vec<_> = files.iter().map(|file| &file.contents).collect();
        Ok(postcard::to_stdvec(&Blocks::pack(&contents, block_size(module), LEVEL)?)?)
    })?;
    Ok(postcard::from_bytes(bytes)?)
}
