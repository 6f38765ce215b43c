//! What the file system knows about a file, and about itself.

use std::ffi::CStr;

use libc::c_int;

use super::{Errno, RawFd, Result, calls, filled, restart};

calls! {
    fn statx(directory: RawFd, path: &CStr, flags: c_int, mask: u32, status: &mut libc::statx);
    fn fstatat(directory: RawFd, path: &CStr, status: &mut libc::stat, flags: c_int);
    fn statvfs(path: &CStr, status: &mut libc::statvfs);
    fn fstatvfs(fd: RawFd, status: &mut libc::statvfs);
}

#[derive(Clone, Copy, Default)]
pub struct Time {
    pub seconds: i64,
    pub nanoseconds: i64,
}

#[derive(Clone, Copy, Default)]
pub struct Status {
    pub mode: u32,
    pub device: u64,
    pub inode: u64,
    /// The device that a special file stands for.
    pub special_device: u64,
    pub links: u32,
    pub owner: u32,
    pub group: u32,
    pub size: i64,
    pub accessed: Time,
    pub modified: Time,
    pub changed: Time,
    pub created: Option<Time>,
}

impl Status {
    /// That of a file or a folder with the usual mode, which no device holds.
    pub fn imaginary(is_folder: bool, is_executable: bool, inode: u64, size: i64, time: Time) -> Self {
        let mode = if is_folder { libc::S_IFDIR } else { libc::S_IFREG } | if is_executable { 0o755 } else { 0o644 };
        Self { mode, inode, links: 1, size, accessed: time, modified: time, changed: time, ..Self::default() }
    }

    /// One of the `S_IF` constants.
    pub fn kind(&self) -> u32 {
        self.mode & libc::S_IFMT
    }

    pub fn identity(&self) -> (u64, u64) {
        (self.device, self.inode)
    }
}

impl From<libc::statx> for Status {
    fn from(raw: libc::statx) -> Self {
        let time = |time: libc::statx_timestamp| Time { seconds: time.tv_sec, nanoseconds: time.tv_nsec.into() };
        Self {
            mode: raw.stx_mode.into(),
            device: libc::makedev(raw.stx_dev_major, raw.stx_dev_minor),
            inode: raw.stx_ino,
            special_device: libc::makedev(raw.stx_rdev_major, raw.stx_rdev_minor),
            links: raw.stx_nlink,
            owner: raw.stx_uid,
            group: raw.stx_gid,
            size: raw.stx_size as i64,
            accessed: time(raw.stx_atime),
            modified: time(raw.stx_mtime),
            changed: time(raw.stx_ctime),
            created: (raw.stx_mask & libc::STATX_BTIME != 0).then(|| time(raw.stx_btime)),
        }
    }
}

impl From<libc::stat> for Status {
    fn from(raw: libc::stat) -> Self {
        Self {
            mode: raw.st_mode,
            device: raw.st_dev,
            inode: raw.st_ino,
            special_device: raw.st_rdev,
            links: raw.st_nlink as _,
            owner: raw.st_uid,
            group: raw.st_gid,
            size: raw.st_size,
            accessed: Time { seconds: raw.st_atime, nanoseconds: raw.st_atime_nsec },
            modified: Time { seconds: raw.st_mtime, nanoseconds: raw.st_mtime_nsec },
            changed: Time { seconds: raw.st_ctime, nanoseconds: raw.st_ctime_nsec },
            created: None,
        }
    }
}

/// Whether anything has this path, if only a broken link.
pub fn exists(path: &CStr) -> bool {
    at(libc::AT_FDCWD, path, libc::AT_SYMLINK_NOFOLLOW).is_ok()
}

pub fn of_path(path: &CStr) -> Result<Status> {
    at(libc::AT_FDCWD, path, 0)
}

pub fn at(directory: RawFd, path: &CStr, flags: c_int) -> Result<Status> {
    let wanted = libc::STATX_BASIC_STATS | libc::STATX_BTIME;
    match restart(|| filled(|status| statx(directory, path, flags, wanted, status))) {
        // Some containers' system call filters are older than `statx`.
        Err(Errno(libc::EPERM)) => restart(|| filled(|status| fstatat(directory, path, status, flags))).map(Into::into),
        result => result.map(Into::into),
    }
}

pub fn of_descriptor(fd: RawFd) -> Result<Status> {
    at(fd, c"", libc::AT_EMPTY_PATH)
}

pub fn of_file_system(path: &CStr) -> Result<libc::statvfs> {
    restart(|| filled(|status| statvfs(path, status)))
}

pub fn of_file_system_holding(fd: RawFd) -> Result<libc::statvfs> {
    restart(|| filled(|status| fstatvfs(fd, status)))
}
