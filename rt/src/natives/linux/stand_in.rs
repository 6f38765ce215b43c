//! Descriptors for what the kernel cannot open: carried files and folders, and the random devices where they are missing.
//!
//! A *stand-in* is a descriptor of an empty file that cannot be written. The kernel keeps its position and its locks,
//! and a table here says what it stands for. So opening one copies nothing, and other files pay only a look at the table.

use std::collections::BTreeMap;
use std::sync::{Mutex, RwLock};

use libc::{AT_FDCWD, SEEK_CUR};

use crate::os::descriptor::{self, Owned};
use crate::os::{self, RawFd, Result, status};
use crate::program::embedded::files::Node;

#[derive(Clone)]
pub enum Original {
    Carried(Node),
    RandomDevice,
}

#[derive(Clone)]
struct Row {
    /// The empty file's. A row outlives its descriptor, and this tells that from a later one with the same number.
    identity: (u64, u64),
    original: Original,
}

static TABLE: RwLock<BTreeMap<RawFd, Row>> = RwLock::new(BTreeMap::new());

/// An empty file, for a carried one to be opened when descriptors have run out. `java` has its jar open from the start,
/// and a class loader that once fails to open one never tries again.
static SPARE: Mutex<Option<Owned>> = Mutex::new(None);

/// A sandbox that was made for `java` may refuse `memfd_create`, but has a place for temporary files.
fn new_memory_file() -> Result<Owned> {
    let unnamed = |folder| os::path::openat(AT_FDCWD, folder, libc::O_TMPFILE | libc::O_RDWR | libc::O_CLOEXEC, 0o600);
    let file = descriptor::memfd_create(c"jaot", libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING);
    file.or_else(|_| unnamed(c"/tmp")).map(Owned)
}

/// Call it before any file is opened. It makes the spare, and keeps files from the numbers of standard streams that the
/// process started without: `System.out` would write to them.
pub fn reserve_descriptors() {
    while let Ok(file) = new_memory_file() {
        if file.0 > libc::STDERR_FILENO {
            *SPARE.lock().unwrap() = Some(file);
            return;
        }
        drop(file);
        // Such a descriptor can be neither read nor written.
        if os::path::openat(AT_FDCWD, c"/", libc::O_PATH | libc::O_CLOEXEC, 0).is_err() {
            return;
        }
    }
}

pub fn open(original: Original) -> Result<RawFd> {
    let file = new_memory_file().or_else(|errno| SPARE.lock().unwrap().take().ok_or(errno))?;
    // Only a file in memory takes a seal. Java code cannot write to either sort.
    _ = descriptor::seal(file.0, libc::F_SEAL_GROW);
    record(file, original)
}

/// Duplicates any descriptor.
pub fn dup(fd: RawFd) -> Result<RawFd> {
    let copy = descriptor::dup(fd)?;
    original(fd).map_or(Ok(copy), |original| record(Owned(copy), original))
}

fn record(file: Owned, original: Original) -> Result<RawFd> {
    let identity = status::of_descriptor(file.0)?.identity();
    TABLE.write().unwrap().insert(file.0, Row { identity, original });
    Ok(file.release())
}

/// What a descriptor stands in for.
pub fn original(fd: RawFd) -> Option<Original> {
    let Row { identity, original } = TABLE.read().unwrap().get(&fd)?.clone();
    if status::of_descriptor(fd).ok()?.identity() == identity {
        return Some(original);
    }
    let mut table = TABLE.write().unwrap();
    if table.get(&fd).is_some_and(|row| row.identity == identity) {
        table.remove(&fd);
    }
    None
}

/// The carried file or folder that a descriptor stands in for.
pub fn node(fd: RawFd) -> Option<Node> {
    match original(fd)? {
        Original::Carried(node) => Some(node),
        Original::RandomDevice => None,
    }
}

/// The bytes of the carried file that a descriptor stands in for.
pub fn contents(fd: RawFd) -> Option<&'static [u8]> {
    node(fd)?.contents()
}

/// Reads from the descriptor's position. That moves in one step, so threads that share it get different bytes.
pub fn read(fd: RawFd, contents: &[u8], buffer: &mut [u8]) -> Result<usize> {
    let wanted = buffer.len() as i64;
    let count = read_at(contents, buffer, descriptor::lseek(fd, wanted, SEEK_CUR)? - wanted);
    if count < buffer.len() {
        descriptor::lseek(fd, count as i64 - wanted, SEEK_CUR)?;
    }
    Ok(count)
}

pub fn read_at(contents: &[u8], buffer: &mut [u8], position: i64) -> usize {
    let rest = contents.get(position as usize..).unwrap_or_default();
    let count = rest.len().min(buffer.len());
    buffer[..count].copy_from_slice(&rest[..count]);
    count
}

/// If a descriptor stands in for a carried file, a real file with the same bytes, for another process to read.
pub fn copy_for_child(fd: RawFd) -> Result<Option<Owned>> {
    let Some(contents) = contents(fd) else { return Ok(None) };
    let copy = new_memory_file()?;
    descriptor::write_all(copy.0, contents)?;
    descriptor::lseek(copy.0, 0, libc::SEEK_SET)?;
    Ok(Some(copy))
}

/// The carried files that have been mapped.
static MAPPED: RwLock<Vec<&'static [u8]>> = RwLock::new(Vec::new());

/// The address of a position in the carried file that a descriptor stands in for, which is in memory already.
pub fn map(fd: RawFd, position: i64) -> Option<usize> {
    let (contents, mut mapped) = (contents(fd)?, MAPPED.write().unwrap());
    if !mapped.iter().any(|&it| std::ptr::eq(it, contents)) {
        mapped.push(contents);
    }
    Some(contents.get(position as usize..)?.as_ptr().expose_provenance())
}

/// Whether a range of memory has a part of what [`map`] gave, and so must be neither unmapped nor discarded.
pub fn is_mapped(start: usize, length: usize) -> bool {
    let overlaps = |it: &&[u8]| start < it.as_ptr_range().end.addr() && it.as_ptr().addr() < start + length;
    MAPPED.read().unwrap().iter().any(overlaps)
}
