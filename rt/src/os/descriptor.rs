//! Calls on open files of any kind.

use std::ffi::CStr;

use libc::{c_int, gid_t, mode_t, off_t, uid_t};

use super::lent::Lent;
use super::{Errno, Plain, RawFd, Result, calls, check, filled, restart, status};

calls! {
    pub fn dup(fd: RawFd) -> RawFd;
    pub fn dup2(from: RawFd, to: RawFd);
    pub fn lseek(fd: RawFd, offset: off_t, whence: c_int) -> off_t;
    pub fn ftruncate(fd: RawFd, length: off_t);
    pub fn fsync(fd: RawFd);
    pub fn fdatasync(fd: RawFd);
    pub fn fchmod(fd: RawFd, mode: mode_t);
    pub fn fchown(fd: RawFd, owner: uid_t, group: gid_t);
    pub fn fremovexattr(fd: RawFd, name: &CStr);
    pub fn memfd_create(name: &CStr, flags: u32) -> RawFd;
    fn tcgetattr(fd: RawFd, settings: &mut libc::termios);
    fn tcsetattr(fd: RawFd, when: c_int, settings: &libc::termios);
}

pub fn close(fd: RawFd) -> Result<()> {
    // SAFETY: touches no memory.
    match check(unsafe { libc::close(fd) }) {
        // Linux has released the descriptor even so.
        Ok(_) | Err(Errno(libc::EINTR)) => Ok(()),
        Err(error) => Err(error),
    }
}

/// A descriptor that is closed when dropped.
pub struct Owned(pub RawFd);

impl Owned {
    pub fn release(self) -> RawFd {
        std::mem::ManuallyDrop::new(self).0
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        let _ = close(self.0);
    }
}

/// The reading end and the writing end.
pub fn pipe(flags: c_int) -> Result<[Owned; 2]> {
    let mut ends = [0; 2];
    // SAFETY: there is room for two descriptors.
    check(unsafe { libc::pipe2(ends.as_mut_ptr(), flags) })?;
    Ok(ends.map(Owned))
}

pub(super) fn count(result: isize) -> Result<usize> {
    check(result).map(|count| count as usize)
}

pub fn read(fd: RawFd, buffer: &mut [u8]) -> Result<usize> {
    // SAFETY: the length is the buffer's.
    count(unsafe { libc::read(fd, buffer.as_mut_ptr().cast(), buffer.len()) })
}

pub fn read_at(fd: RawFd, buffer: &mut [u8], position: off_t) -> Result<usize> {
    // SAFETY: the length is the buffer's.
    count(unsafe { libc::pread(fd, buffer.as_mut_ptr().cast(), buffer.len(), position) })
}

pub fn read_vectors(fd: RawFd, vectors: Lent, length: c_int) -> Result<usize> {
    // SAFETY: the lender vouches for the `iovec`s and their buffers.
    count(unsafe { libc::readv(fd, vectors.pointer(), length) })
}

pub fn write(fd: RawFd, bytes: &[u8]) -> Result<usize> {
    // SAFETY: the length is the slice's.
    count(unsafe { libc::write(fd, bytes.as_ptr().cast(), bytes.len()) })
}

pub fn write_all(fd: RawFd, mut bytes: &[u8]) -> Result<()> {
    while !bytes.is_empty() {
        bytes = &bytes[restart(|| write(fd, bytes))?..];
    }
    Ok(())
}

pub fn write_at(fd: RawFd, bytes: &[u8], position: off_t) -> Result<usize> {
    // SAFETY: the length is the slice's.
    count(unsafe { libc::pwrite(fd, bytes.as_ptr().cast(), bytes.len(), position) })
}

pub fn write_vectors(fd: RawFd, vectors: Lent, length: c_int) -> Result<usize> {
    // SAFETY: the lender vouches for the `iovec`s and their buffers.
    count(unsafe { libc::writev(fd, vectors.pointer(), length) })
}

/// A file and where to use it: at a position, or else at the file's own, which advances.
pub type Cursor = (RawFd, Option<off_t>);

fn position_pointer(position: &mut Option<off_t>) -> *mut off_t {
    position.as_mut().map_or(std::ptr::null_mut(), std::ptr::from_mut)
}

pub fn copy_file_range(mut from: Cursor, mut to: Cursor, length: usize) -> Result<usize> {
    let (from_position, to_position) = (position_pointer(&mut from.1), position_pointer(&mut to.1));
    // SAFETY: each position is null or a local.
    count(unsafe { libc::copy_file_range(from.0, from_position, to.0, to_position, length, 0) })
}

pub fn sendfile(mut from: Cursor, to: RawFd, length: usize) -> Result<usize> {
    // SAFETY: the position is null or a local.
    count(unsafe { libc::sendfile(to, from.0, position_pointer(&mut from.1), length) })
}

/// Returns the error number, or 0.
pub fn advise(fd: RawFd, offset: off_t, length: off_t, advice: c_int) -> c_int {
    // SAFETY: touches no memory.
    unsafe { libc::posix_fadvise(fd, offset, length, advice) }
}

pub fn status_flags(fd: RawFd) -> Result<c_int> {
    // SAFETY: the command takes no argument.
    check(unsafe { libc::fcntl(fd, libc::F_GETFL) })
}

pub fn set_status_flag(fd: RawFd, flag: c_int, on: bool) -> Result<()> {
    let old = status_flags(fd)?;
    let new = if on { old | flag } else { old & !flag };
    if new != old {
        // SAFETY: the command takes an integer.
        check(unsafe { libc::fcntl(fd, libc::F_SETFL, new) })?;
    }
    Ok(())
}

/// Forbids some changes to a file in memory.
pub fn seal(fd: RawFd, seals: c_int) -> Result<()> {
    // SAFETY: the command takes an integer.
    check(unsafe { libc::fcntl(fd, libc::F_ADD_SEALS, seals) }).map(drop)
}

#[derive(Clone, Copy)]
pub enum Lock {
    Shared = libc::F_RDLCK as isize,
    Exclusive = libc::F_WRLCK as isize,
    Released = libc::F_UNLCK as isize,
}

/// Sets the process's record lock on a range of a file. A length of 0 reaches to any future end.
pub fn lock(fd: RawFd, lock: Lock, start: off_t, length: off_t, wait: bool) -> Result<()> {
    let range = libc::flock { l_type: lock as i16, l_start: start, l_len: length, ..Plain::zeroed() };
    // SAFETY: both commands read one `flock`.
    check(unsafe { libc::fcntl(fd, if wait { libc::F_SETLKW } else { libc::F_SETLK }, &range) }).map(drop)
}

/// How many bytes wait in a pipe, socket or terminal.
pub fn queued_bytes(fd: RawFd) -> Result<c_int> {
    // SAFETY: the request writes one `int`.
    filled(|queued: &mut c_int| check(unsafe { libc::ioctl(fd, libc::FIONREAD, queued) }).map(drop))
}

/// The length of a file or a block device.
pub fn length(fd: RawFd) -> Result<i64> {
    const BLKGETSIZE64: libc::Ioctl = libc::_IOR::<usize>(0x12, 114);
    let status = status::of_descriptor(fd)?;
    if status.kind() != libc::S_IFBLK {
        return Ok(status.size);
    }
    // SAFETY: the request writes one 64-bit size.
    filled(|size: &mut u64| check(unsafe { libc::ioctl(fd, BLKGETSIZE64, size) }).map(drop)).map(|size| size as i64)
}

/// How many bytes can be read without blocking; negative if the position is past the end.
pub fn available(fd: RawFd) -> Result<i64> {
    let status = status::of_descriptor(fd)?;
    if matches!(status.kind(), libc::S_IFCHR | libc::S_IFIFO | libc::S_IFSOCK)
        && let Ok(queued) = restart(|| queued_bytes(fd))
    {
        return Ok(queued.into());
    }
    let position = lseek(fd, 0, libc::SEEK_CUR)?;
    if status.kind() == libc::S_IFREG && status.size >= position {
        return Ok(status.size - position);
    }
    let end = lseek(fd, 0, libc::SEEK_END)?;
    lseek(fd, position, libc::SEEK_SET)?;
    Ok(end - position)
}

pub fn set_times(fd: RawFd, accessed_and_modified: [libc::timespec; 2]) -> Result<()> {
    // SAFETY: the call reads two times.
    check(unsafe { libc::futimens(fd, accessed_and_modified.as_ptr()) }).map(drop)
}

pub fn get_attribute(fd: RawFd, name: &CStr, value: &mut [u8]) -> Result<usize> {
    // SAFETY: the length is the buffer's.
    count(unsafe { libc::fgetxattr(fd, name.as_ptr(), value.as_mut_ptr().cast(), value.len()) })
}

pub fn set_attribute(fd: RawFd, name: &CStr, value: &[u8]) -> Result<()> {
    // SAFETY: the length is the slice's.
    check(unsafe { libc::fsetxattr(fd, name.as_ptr(), value.as_ptr().cast(), value.len(), 0) }).map(drop)
}

pub fn list_attributes(fd: RawFd, names: &mut [u8]) -> Result<usize> {
    // SAFETY: the length is the buffer's.
    count(unsafe { libc::flistxattr(fd, names.as_mut_ptr().cast(), names.len()) })
}

pub fn is_terminal(fd: RawFd) -> bool {
    filled(|settings| tcgetattr(fd, settings)).is_ok()
}

/// Turns a terminal's echo on or off, and tells whether it was on.
pub fn set_echo(fd: RawFd, on: bool) -> Result<bool> {
    let mut settings = filled(|settings| tcgetattr(fd, settings))?;
    let was_on = settings.c_lflag & libc::ECHO != 0;
    settings.c_lflag = if on { settings.c_lflag | libc::ECHO } else { settings.c_lflag & !libc::ECHO };
    tcsetattr(fd, libc::TCSANOW, &settings).map(|()| was_on)
}
