//! The JDK's classes and resources.

use std::sync::{LazyLock, Mutex, PoisonError};

use jaot_abi::package::Library;
use jaot_abi::package::jimage::{COMPRESSED_HEADER_SIZE, Jimage};
use zstd::zstd_safe::DCtx;

unsafe extern "C" {
    static jaot_library: u8;
}

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    // SAFETY: the compiler puts a table at this symbol.
    let table = unsafe { super::table_at(&raw const jaot_library) };
    table.and_then(Library::decode).expect("the executable carries a class library")
});

/// One serves all threads: it is large, and a class takes it some ten microseconds.
static DECOMPRESSOR: LazyLock<Mutex<DCtx>> = LazyLock::new(|| Mutex::new(DCtx::create()));

/// The class is named in internal form. What this decompresses is never freed.
pub fn class_file(name: &str) -> Option<&'static [u8]> {
    let module = module_of_package(name.rsplit_once('/')?.0)?;
    let image = Jimage::parse(LIBRARY.jimage)?;
    let location = image.find_class(module, name)?;
    let stored = image.stored(&location)?;
    if !location.is_compressed() {
        return Some(stored);
    }
    Some(decompress(&stored[COMPRESSED_HEADER_SIZE..], location.size as usize)?.leak())
}

/// The package is named in internal form.
pub fn module_of_package(package: &str) -> Option<&'static str> {
    str::from_utf8(LIBRARY.packages.get(package)?).ok()
}

/// What `lib/modules` holds, for the JDK's own reader.
pub fn jimage() -> &'static [u8] {
    LIBRARY.jimage
}

/// Expands a zstd frame that was made without the dictionary.
pub fn expand(frame: &[u8]) -> Option<Vec<u8>> {
    let size = zstd::zstd_safe::get_frame_content_size(frame).ok()??;
    decompress_with(frame, size as usize, &[])
}

/// Expands the data of one of the jimage's compressed entries.
pub fn decompress(data: &[u8], size: usize) -> Option<Vec<u8>> {
    decompress_with(data, size, LIBRARY.dictionary)
}

fn decompress_with(data: &[u8], size: usize, dictionary: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size);
    // Loading the dictionary once would copy it.
    let mut decompressor = DECOMPRESSOR.lock().unwrap_or_else(PoisonError::into_inner);
    decompressor.decompress_using_dict(&mut bytes, data, dictionary).ok().map(|_| bytes)
}
