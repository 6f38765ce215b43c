//! Packs the selected part of the class library: an [archive](super::archive) of its files, and a jimage that leads to them.

mod index;

use std::borrow::Cow;
use std::collections::BTreeMap;

use anyhow::{Context, Result};
use index::Entry;
use jaot_abi::package::archive::Locator;
use jaot_abi::package::{Library, Table, left_out_hash};

use super::archive::Blocks;
use crate::cache::{self, Key};
use crate::inputs::Jdk;
use crate::trim::Selection;

/// Part of the cache's key: raise it when the same files would be packed into other bytes.
const FORMAT: u32 = 6;
const LEVEL: i32 = 16;

/// The classes that the runtime reads in every run, or in every run of a program that was built with module options.
#[rustfmt::skip]
const BOOT_CLASSES: &[&str] = &[
    "java/io/Closeable", "java/io/File", "java/io/FileDescriptor", "java/io/FileOutputStream", "java/io/Flushable",
    "java/io/OutputStream", "java/io/Serializable", "java/io/UnixFileSystem", "java/lang/AutoCloseable",
    "java/lang/CharSequence", "java/lang/Class", "java/lang/ClassLoader", "java/lang/Comparable", "java/lang/Module",
    "java/lang/Object", "java/lang/Runnable", "java/lang/Runtime", "java/lang/Shutdown", "java/lang/String",
    "java/lang/System", "java/lang/Thread", "java/lang/Thread$FieldHolder", "java/lang/Thread$UncaughtExceptionHandler",
    "java/lang/ThreadGroup", "java/lang/Throwable", "java/lang/VersionProps", "java/lang/constant/Constable",
    "java/lang/constant/ConstantDesc", "java/lang/invoke/TypeDescriptor", "java/lang/invoke/TypeDescriptor$OfField",
    "java/lang/ref/Finalizer", "java/lang/ref/Reference", "java/lang/reflect/AnnotatedElement",
    "java/lang/reflect/GenericDeclaration", "java/lang/reflect/Type", "java/net/URL", "jdk/internal/loader/BootLoader",
    "jdk/internal/loader/ClassLoaders", "jdk/internal/misc/CDS", "jdk/internal/misc/Signal", "jdk/internal/misc/Unsafe",
    "jdk/internal/misc/VM", "jdk/internal/reflect/Reflection", "jdk/internal/util/SystemProps$Raw",
    "java/lang/ModuleLayer", "java/lang/module/ModuleDescriptor", "jdk/internal/module/ModuleBootstrap",
];

/// The less often a module's files are read, the larger their blocks can be. Reading takes about 2 µs a kilobyte.
fn block_size(module: &str) -> usize {
    match module {
        "java.base" => 48 << 10,
        "java.desktop" | "jdk.charsets" | "jdk.localedata" => 512 << 10,
        _ => 256 << 10,
    }
}

struct File {
    /// Where its location is in the JDK's own image.
    origin: u32,
    /// Its module, folder, base and extension.
    name: [&'static str; 4],
    contents: Cow<'static, [u8]>,
}

pub fn pack_library(jdk: &Jdk, selection: &Selection) -> Result<Vec<u8>> {
    const DAMAGED: &str = "the JDK's lib/modules is damaged: install the JDK again";
    let mut files = selected_files(jdk, selection).context(DAMAGED)?;
    files.sort_unstable_by_key(|file| file.name);
    let mut blocks = Blocks::default();
    for files in files.chunk_by(|one, next| one.name[0] == next.name[0]) {
        blocks.append(pack_module(jdk, files)?);
    }

    let entry = |(file, locator): (&File, Locator)| (file.origin, Entry::of_file(file.contents.len(), locator));
    let jimage =
        index::encode(jdk.image(), files.iter().zip(blocks.locators()).map(entry).collect()).context(DAMAGED)?;
    let mut left_out: Vec<_> = selection.left_out().map(left_out_hash).collect();
    left_out.sort_unstable();
    let encode = || {
        let boot_classes = BOOT_CLASSES.iter().filter_map(|&name| Some((name, jdk.class_file(name)?)));
        let boot_classes = Table::encode(boot_classes.chain(jdk.overlaid_classes()).collect::<BTreeMap<_, _>>())?;
        let (packages, archive) = (Table::encode(jdk.packages())?, &blocks.encode());
        let (boot_classes, packages) = (Table::new(&boot_classes)?, Table::new(&packages)?);
        Library { jimage: &jimage, archive, boot_classes, packages, left_out: &left_out }.encode()
    };
    encode().context("the class library is too large")
}

fn selected_files(jdk: &Jdk, selection: &Selection) -> Option<Vec<File>> {
    let (image, mut files) = (jdk.image(), Vec::new());
    for origin in image.used_location_offsets() {
        let location = image.location(origin)?;
        let name = image.name(&location)?;
        if jdk.is_upgraded(name[0]) && !name[1].is_empty() {
            continue;
        }
        files.extend(selection.library_file(name, jdk.contents(&location)?).map(|contents| File {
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
