//! The file system as a program sees it: the host's, with the [carried files](crate::embedded::files) laid over it,
//! and with the random devices, from which `SecureRandom` takes its seeds, even where there is no `/dev`.
//!
//! A carried folder and a missing device have no descriptor of their own. Opening one gives a *stand-in*: a descriptor
//! of an empty file, which is recognised by its inode.

use std::ffi::CStr;
use std::sync::{Mutex, RwLock};

use libc::{AT_FDCWD, c_int, mode_t};

use crate::embedded::files::{self as carried, Node};
use crate::sys::descriptor::{self, Owned};
use crate::sys::directory::Directory;
use crate::sys::status::{self, Status};
use crate::sys::{self, Errno, RawFd, Result, machine, restart};

const RANDOM_DEVICES: [&[u8]; 2] = [b"/dev/random", b"/dev/urandom"];

struct StandIn {
    path: Vec<u8>,
    /// Stays open, so that no other file gets its inode.
    original: Owned,
    identity: (u64, u64),
}

static STAND_INS: RwLock<Vec<StandIn>> = RwLock::new(Vec::new());

/// An empty file, for a carried one to be opened when descriptors have run out. `java` has its jar open from the start,
/// and a class loader that once fails to open one never tries again.
static SPARE: Mutex<Option<Owned>> = Mutex::new(None);

fn new_memory_file() -> Result<Owned> {
    descriptor::memfd_create(c"jaot", libc::MFD_CLOEXEC).map(Owned)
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
        if sys::path::openat(AT_FDCWD, c"/", libc::O_PATH | libc::O_CLOEXEC, 0).is_err() {
            return;
        }
    }
}

/// The descriptor is of a copy, so natives that take descriptors need not know of carried files.
fn open_carried(contents: &[u8]) -> Result<RawFd> {
    let file = new_memory_file().or_else(|errno| SPARE.lock().unwrap().take().ok_or(errno))?;
    descriptor::write_all(file.0, contents)?;
    descriptor::lseek(file.0, 0, libc::SEEK_SET)?;
    Ok(file.release())
}

fn open_stand_in(path: &[u8]) -> Result<RawFd> {
    let mut stand_ins = STAND_INS.write().unwrap();
    if let Some(known) = stand_ins.iter().find(|it| it.path == path) {
        return descriptor::dup(known.original.0);
    }
    let original = new_memory_file()?;
    let identity = status::of_descriptor(original.0)?.identity();
    let fd = descriptor::dup(original.0)?;
    stand_ins.push(StandIn { path: path.to_vec(), original, identity });
    Ok(fd)
}

/// The path that a descriptor stands in for.
fn stood_in_for(fd: RawFd) -> Option<Vec<u8>> {
    if STAND_INS.read().unwrap().is_empty() {
        return None;
    }
    let identity = status::of_descriptor(fd).ok()?.identity();
    STAND_INS.read().unwrap().iter().find(|it| it.identity == identity).map(|it| it.path.clone())
}

/// The carried file at a path; `None` if the path is the host's.
fn find(directory: RawFd, path: &CStr) -> Option<Result<Node>> {
    let path = path.to_bytes();
    let node = if directory == AT_FDCWD || path.starts_with(b"/") {
        carried::find(path)
    } else {
        carried::find(&[&stood_in_for(directory)?[..], b"/", path].concat())
    };
    Some(node?.map_err(Errno::from))
}

pub fn open(directory: RawFd, path: &CStr, flags: c_int, mode: mode_t) -> Result<RawFd> {
    let only_reads = flags & libc::O_ACCMODE == libc::O_RDONLY;
    match find(directory, path).transpose()? {
        Some(node) => match (node.contents(), only_reads) {
            (Some(contents), true) => open_carried(contents),
            (Some(_), false) => Err(Errno(libc::EROFS)),
            (None, true) => open_stand_in(node.path()),
            (None, false) => Err(Errno(libc::EISDIR)),
        },
        None => match restart(|| sys::path::openat(directory, path, flags, mode)) {
            Err(Errno(libc::ENOENT)) if only_reads && RANDOM_DEVICES.contains(&path.to_bytes()) => {
                open_stand_in(path.to_bytes())
            }
            result => result,
        },
    }
}

pub fn read(fd: RawFd, buffer: &mut [u8]) -> Result<usize> {
    match descriptor::read(fd, buffer)? {
        0 => match stood_in_for(fd) {
            Some(path) if RANDOM_DEVICES.contains(&&path[..]) => machine::random_bytes(buffer),
            Some(_) => Err(Errno(libc::EISDIR)),
            None => Ok(0),
        },
        count => Ok(count),
    }
}

pub fn status(path: &CStr) -> Result<Status> {
    status_at(AT_FDCWD, path, 0)
}

pub fn status_at(directory: RawFd, path: &CStr, flags: c_int) -> Result<Status> {
    match find(directory, path) {
        Some(node) => Ok(node?.stat().into()),
        None => status::at(directory, path, flags),
    }
}

pub fn status_of_descriptor(fd: RawFd) -> Result<Status> {
    match stood_in_for(fd).and_then(|path| carried::find(&path)) {
        Some(node) => Ok(node?.stat().into()),
        None => status::of_descriptor(fd),
    }
}

pub fn access(path: &CStr, mode: c_int) -> Result<()> {
    match find(AT_FDCWD, path).transpose()? {
        Some(_) if mode & libc::W_OK != 0 => Err(Errno(libc::EROFS)),
        Some(node) if mode & libc::X_OK != 0 && !node.is_folder() => Err(Errno(libc::EACCES)),
        Some(_) => Ok(()),
        None => match restart(|| sys::path::access(path, mode)) {
            Err(Errno(libc::ENOENT)) if mode == libc::R_OK && RANDOM_DEVICES.contains(&path.to_bytes()) => Ok(()),
            result => result,
        },
    }
}

pub fn real_path(path: &CStr) -> Result<Vec<u8>> {
    match find(AT_FDCWD, path) {
        Some(node) => Ok(node?.path().to_vec()),
        None => sys::path::real_path(path),
    }
}

pub fn read_link(path: &CStr) -> Result<Vec<u8>> {
    match find(AT_FDCWD, path) {
        Some(node) => node.and(Err(Errno(libc::EINVAL))),
        None => sys::path::read_link(path),
    }
}

/// The names in a folder, which may include `.` and `..`.
pub enum Listing {
    Host(Directory),
    Carried { names: std::vec::IntoIter<&'static [u8]>, _descriptor: Owned },
}

impl Listing {
    pub fn open(path: &CStr) -> Result<Self> {
        let fd = Owned(open(AT_FDCWD, path, libc::O_RDONLY | libc::O_DIRECTORY, 0)?);
        Self::adopt(fd.0).inspect(|_| _ = fd.release())
    }

    /// Takes over `fd`, unless it fails.
    pub fn adopt(fd: RawFd) -> Result<Self> {
        match stood_in_for(fd).and_then(|path| carried::find(&path)) {
            Some(node) => Ok(Self::Carried { names: node?.list()?.into_iter(), _descriptor: Owned(fd) }),
            None => Directory::adopt(fd).map(Self::Host),
        }
    }
}

impl Iterator for Listing {
    type Item = Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        match self {
            Self::Host(directory) => directory.next(),
            Self::Carried { names, .. } => names.next().map(|name| Ok(name.to_vec())),
        }
    }
}

/// An absolute path without its empty names, `.` and `..`, found without asking the file system.
pub fn collapse(path: &[u8]) -> Vec<u8> {
    let mut names = Vec::new();
    for name in path.split(|&byte| byte == b'/') {
        match name {
            b"" | b"." => {}
            b".." => _ = names.pop(),
            name => names.push(name),
        }
    }
    [b"/", &names.join(&b'/')[..]].concat()
}
