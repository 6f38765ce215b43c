//! Reading from [archives](jaot_abi::package::archive).

use std::sync::{LazyLock, Mutex, PoisonError};

use jaot_abi::package::archive::{self, Archive, Locator};
use zstd::zstd_safe::{self, DCtx};

/// A class tends to be read along with its neighbours, so this many blocks stay expanded.
const RECENT_BLOCKS: usize = 3;

struct Reader {
    decompressor: DCtx<'static>,
    /// Each with the address of its frame, the latest first.
    recent: Vec<(usize, Vec<u8>)>,
}

pub fn read(archive: Archive<'static>, locator: Locator) -> Option<Vec<u8>> {
    // One serves all threads, since it is large.
    static READER: LazyLock<Mutex<Reader>> =
        LazyLock::new(|| Mutex::new(Reader { decompressor: DCtx::create(), recent: Vec::new() }));
    let frame = archive.frame(locator.block())?;
    let Reader { decompressor, recent } = &mut *READER.lock().unwrap_or_else(PoisonError::into_inner);
    match recent.iter().position(|&(address, _)| address == frame.as_ptr().addr()) {
        Some(position) => recent[..=position].rotate_right(1),
        None => {
            recent.truncate(RECENT_BLOCKS - 1);
            let mut block = Vec::with_capacity(zstd_safe::get_frame_content_size(frame).ok()?? as usize);
            decompressor.decompress(&mut block, frame).ok()?;
            recent.insert(0, (frame.as_ptr().addr(), block));
        }
    }
    archive::file_in(&recent[0].1, locator.index())
}
