//! The file system as a program sees it: the host's, with the [carried files](crate::program::embedded::files) laid over it,
//! and with the random devices, from which `SecureRandom` takes its seeds, even where there is no `/dev`.
//!
//! Opening one of those gives a [stand-in](stand_in), so a native that reads a descriptor or asks its size comes here.

use std::ffi::CStr;

use libc::{AT_FDCWD, c_int, mode_t};

use super::stand_in::{self, Original};
use crate::os::descriptor::{self, Owned};
use crate::os::directory::Directory;
use crate::os::lent::Lent;
use crate::os::status::{self, Status};
use crate::os::{self, Errno, RawFd, Result, machine, restart};
use crate::program::embedded::files::{self as carried, Node};

const RANDOM_DEVICES: [&[u8]; 2] = [b"/dev/random", b"/dev/urandom"];

/// The carried file at a path; `None` if the path is the host's.
fn find(directory: RawFd, path: &CStr) -> Option<Result<Node>> {
    let path = path.to_bytes();
    let node = if directory == AT_FDCWD || path.starts_with(b"/") {
        carried::find(path)
    } else {
        carried::find(&[stand_in::node(directory)?.path(), b"/", path].concat())
    };
    Some(node?.map_err(Errno::from))
}

pub fn open(directory: RawFd, path: &CStr, flags: c_int, mode: mode_t) -> Result<RawFd> {
    let only_reads = flags & libc::O_ACCMODE == libc::O_RDONLY;
    match find(directory, path).transpose()? {
        Some(node) if only_reads => stand_in::open(Original::Carried(node)),
        Some(node) => Err(Errno(if node.is_folder() { libc::EISDIR } else { libc::EROFS })),
        None => match restart(|| os::path::openat(directory, path, flags, mode)) {
            Err(Errno(libc::ENOENT)) if only_reads && RANDOM_DEVICES.contains(&path.to_bytes()) => {
                stand_in::open(Original::RandomDevice)
            }
            result => result,
        },
    }
}

pub fn read(fd: RawFd, buffer: &mut [u8]) -> Result<usize> {
    match descriptor::read(fd, buffer)? {
        0 => match stand_in::original(fd) {
            Some(Original::Carried(node)) => stand_in::read(fd, node.contents().ok_or(Errno(libc::EISDIR))?, buffer),
            Some(Original::RandomDevice) => machine::random_bytes(buffer),
            None => Ok(0),
        },
        count => Ok(count),
    }
}

pub fn read_at(fd: RawFd, buffer: &mut [u8], position: i64) -> Result<usize> {
    match descriptor::read_at(fd, buffer, position)? {
        0 => Ok(stand_in::contents(fd).map_or(0, |contents| stand_in::read_at(contents, buffer, position))),
        count => Ok(count),
    }
}

pub fn read_vectors(fd: RawFd, vectors: Lent, length: c_int) -> Result<usize> {
    match descriptor::read_vectors(fd, vectors, length)? {
        0 if stand_in::original(fd).is_some() => {
            vectors.vectors(length).map(|(mut buffer, size)| read(fd, buffer.slice_mut(size))).sum()
        }
        count => Ok(count),
    }
}

pub fn length(fd: RawFd) -> Result<i64> {
    stand_in::contents(fd).map_or_else(|| descriptor::length(fd), |contents| Ok(contents.len() as i64))
}

/// How many bytes can be read without blocking; negative if the position is past the end.
pub fn available(fd: RawFd) -> Result<i64> {
    match stand_in::contents(fd) {
        Some(contents) => Ok(contents.len() as i64 - descriptor::lseek(fd, 0, libc::SEEK_CUR)?),
        None => descriptor::available(fd),
    }
}

pub fn status(path: &CStr) -> Result<Status> {
    status_at(AT_FDCWD, path, 0)
}

pub fn status_at(directory: RawFd, path: &CStr, flags: c_int) -> Result<Status> {
    match find(directory, path) {
        Some(node) => Ok(node?.status()),
        None => status::at(directory, path, flags),
    }
}

pub fn status_of_descriptor(fd: RawFd) -> Result<Status> {
    match stand_in::node(fd) {
        Some(node) => Ok(node.status()),
        None => status::of_descriptor(fd),
    }
}

pub fn access(path: &CStr, mode: c_int) -> Result<()> {
    match find(AT_FDCWD, path).transpose()? {
        Some(_) if mode & libc::W_OK != 0 => Err(Errno(libc::EROFS)),
        Some(node) if mode & libc::X_OK != 0 && !node.is_executable() => Err(Errno(libc::EACCES)),
        Some(_) => Ok(()),
        None => match restart(|| os::path::access(path, mode)) {
            Err(Errno(libc::ENOENT)) if mode == libc::R_OK && RANDOM_DEVICES.contains(&path.to_bytes()) => Ok(()),
            result => result,
        },
    }
}

pub fn real_path(path: &CStr) -> Result<Vec<u8>> {
    match find(AT_FDCWD, path) {
        Some(node) => Ok(node?.path().to_vec()),
        None => os::path::real_path(path),
    }
}

pub fn read_link(path: &CStr) -> Result<Vec<u8>> {
    match find(AT_FDCWD, path) {
        Some(node) => node.and(Err(Errno(libc::EINVAL))),
        None => os::path::read_link(path),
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
        match stand_in::node(fd) {
            Some(node) => Ok(Self::Carried { names: node.list()?.into_iter(), _descriptor: Owned(fd) }),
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
