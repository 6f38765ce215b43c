//! `sun.nio.fs.UnixNativeDispatcher`. Its paths are C strings in native memory, and its flags are Linux's own.

use std::os::unix::ffi::OsStringExt;

use libc::{AT_FDCWD, AT_SYMLINK_NOFOLLOW};

use super::call;
use crate::natives::linux::files::{self, Listing};
use crate::natives::linux::stand_in;
use crate::object::Object;
use crate::os::lent::{Kept, Lent};
use crate::os::mounts::MountTable;
use crate::os::status::{self, Status};
use crate::os::{Errno, RawFd, descriptor, path, users};
use crate::{Env, Result, field, natives};

natives! {
    "sun/nio/fs/UnixNativeDispatcher" {
        "init" => |_: &Env| SUPPORTS_OPENAT | SUPPORTS_XATTR | SUPPORTS_BIRTHTIME,
        "fchmodatNoFollowSupported0" => |_: &Env| false,
        "strerror" => |_: &Env, errno: i32| Errno(errno).text(),
        "getcwd" => |env: &Env| call(env, || Ok(std::env::current_dir()?.into_os_string().into_vec())),

        "open0" => |env: &Env, path: Lent, flags: i32, mode: i32| open_at(env, AT_FDCWD, path, flags, mode),
        "openat0" => open_at,
        "dup" => |env: &Env, fd: RawFd| call(env, || stand_in::dup(fd)),
        "close0" => |env: &Env, fd: RawFd| call(env, || descriptor::close(fd)),
        "read0" => read,
        "write0" => write,

        "mknod0" => make_node,
        "mkdir0" => |env: &Env, path: Lent, mode: i32| call(env, || path::mkdir(path.c_str(), mode as u32)),
        "link0" => |env: &Env, existing: Lent, new: Lent| call(env, || path::link(existing.c_str(), new.c_str())),
        "symlink0" => |env: &Env, target: Lent, link: Lent| call(env, || path::symlink(target.c_str(), link.c_str())),
        "unlink0" => |env: &Env, path: Lent| unlink_at(env, AT_FDCWD, path, 0),
        "rmdir0" => |env: &Env, path: Lent| unlink_at(env, AT_FDCWD, path, libc::AT_REMOVEDIR),
        "unlinkat0" => unlink_at,
        "rename0" => |env: &Env, from: Lent, to: Lent| rename_at(env, AT_FDCWD, from, AT_FDCWD, to),
        "renameat0" => rename_at,
        "readlink0" => |env: &Env, path: Lent| call(env, || files::read_link(path.c_str())),
        "realpath0" => |env: &Env, path: Lent| call(env, || files::real_path(path.c_str())),

        "access0" => access,
        "stat0" => stat,
        "lstat0" => |env: &Env, path: Lent, into: Object| stat_at(env, AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, into),
        "fstatat0" => stat_at,
        "fstat0" => stat_descriptor,
        "statvfs0" => stat_file_system,

        "chown0" => |env: &Env, path: Lent, owner: i32, group: i32| chown(env, path, owner, group, 0),
        "lchown0" => |env: &Env, path: Lent, owner: i32, group: i32| {
            chown(env, path, owner, group, AT_SYMLINK_NOFOLLOW)
        },
        "fchown0" => chown_descriptor,
        "chmod0" => |env: &Env, path: Lent, mode: i32| chmod_at(env, AT_FDCWD, path, mode, 0),
        "fchmodat0" => chmod_at,
        "fchmod0" => |env: &Env, fd: RawFd, mode: i32| call(env, || descriptor::fchmod(fd, mode as u32)),
        "utimensat0" => set_times_at,
        "futimens0" => set_times_of_descriptor,

        "fgetxattr0" => get_attribute,
        "fsetxattr0" => set_attribute,
        "flistxattr" => list_attributes,
        "fremovexattr0" => |env: &Env, fd: RawFd, name: Lent| call(env, || descriptor::fremovexattr(fd, name.c_str())),

        "opendir0" => |env: &Env, path: Lent| call(env, || Listing::open(path.c_str())).map(Kept::give),
        "fdopendir" => |env: &Env, fd: RawFd| call(env, || Listing::adopt(fd)).map(Kept::give),
        "readdir0" => |env: &Env, mut listing: Kept<Listing>| call(env, || listing.get().next().transpose()),
        "closedir" => |env: &Env, listing: Kept<Listing>| env.blocking(|| drop(listing.take())),

        // The only stream that the class library opens is the table of mounts.
        "rewind" => |_: &Env, mut table: Kept<MountTable>| table.get().rewind(),
        "getlinelen" => |_: &Env, mut table: Kept<MountTable>| table.get().next_line().map_or(-1, |it| it.len() as i32),

        "getpwuid" => |env: &Env, id: i32| call(env, || Ok(users::user(id as u32)?.ok_or(NOT_FOUND)?.name)),
        "getgrgid" => |env: &Env, id: i32| call(env, || users::group_name(id as u32)?.ok_or(NOT_FOUND)),
        "getpwnam0" => |env: &Env, name: Lent| call(env, || users::user_id(name.c_str())).map(id_or_unknown),
        "getgrnam0" => |env: &Env, name: Lent| call(env, || users::group_id(name.c_str())).map(id_or_unknown),
    }
}

const SUPPORTS_OPENAT: i32 = 1 << 1;
const SUPPORTS_XATTR: i32 = 1 << 3;
const SUPPORTS_BIRTHTIME: i32 = 1 << 16;

const NOT_FOUND: Errno = Errno(libc::ENOENT);

fn id_or_unknown(id: Option<u32>) -> i32 {
    id.map_or(-1, |id| id as i32)
}

fn open_at(env: &Env, directory: RawFd, path: Lent, flags: i32, mode: i32) -> Result<RawFd> {
    let flags = translate_open_flags(env, flags)?;
    call(env, || files::open(directory, path.c_str(), flags, mode as u32))
}

/// Two flags have the values of the processor that the JDK was built for, which need not be this one.
fn translate_open_flags(env: &Env, flags: i32) -> Result<i32> {
    const CONSTANTS: &str = "sun/nio/fs/UnixConstants";
    /// The bits that mean different things on different processors.
    const VARYING: i32 = 0o740_000;
    if flags & VARYING == 0 {
        return Ok(flags);
    }
    let meanings = [
        (field!(CONSTANTS, "O_DIRECT").get_static::<i32>(env)?, libc::O_DIRECT),
        (field!(CONSTANTS, "O_NOFOLLOW").get_static::<i32>(env)?, libc::O_NOFOLLOW),
    ];
    let own = meanings.iter().filter(|(given, _)| flags & given != 0).fold(0, |all, (_, own)| all | own);
    Ok(flags & !(meanings[0].0 | meanings[1].0) | own)
}

fn read(env: &Env, fd: RawFd, mut buffer: Lent, length: i32) -> Result<i32> {
    call(env, || files::read(fd, buffer.slice_mut(length))).map(|count| count as i32)
}

fn write(env: &Env, fd: RawFd, buffer: Lent, length: i32) -> Result<i32> {
    call(env, || descriptor::write(fd, buffer.bytes(length))).map(|count| count as i32)
}

fn make_node(env: &Env, path: Lent, mode: i32, device: i64) -> Result<()> {
    call(env, || path::mknod(path.c_str(), mode as u32, device as u64))
}

fn unlink_at(env: &Env, directory: RawFd, path: Lent, flags: i32) -> Result<()> {
    call(env, || path::unlinkat(directory, path.c_str(), flags))
}

fn rename_at(env: &Env, from_directory: RawFd, from: Lent, to_directory: RawFd, to: Lent) -> Result<()> {
    call(env, || path::renameat(from_directory, from.c_str(), to_directory, to.c_str()))
}

/// Returns the error number, or 0.
fn access(env: &Env, path: Lent, mode: i32) -> i32 {
    env.blocking(|| files::access(path.c_str(), mode)).err().map_or(0, |errno| errno.0)
}

/// Returns the error number, or 0.
fn stat(env: &Env, path: Lent, into: Object) -> i32 {
    env.blocking(|| files::status(path.c_str())).map(|status| store(status, into)).err().map_or(0, |errno| errno.0)
}

fn stat_at(env: &Env, directory: RawFd, path: Lent, flags: i32, into: Object) -> Result<()> {
    call(env, || files::status_at(directory, path.c_str(), flags)).map(|status| store(status, into))
}

fn stat_descriptor(env: &Env, fd: RawFd, into: Object) -> Result<()> {
    call(env, || files::status_of_descriptor(fd)).map(|status| store(status, into))
}

fn store(status: Status, attributes: Object) {
    const CLASS: &str = "sun/nio/fs/UnixFileAttributes";
    attributes.set(field!(CLASS, "st_mode"), status.mode as i32);
    attributes.set(field!(CLASS, "st_ino"), status.inode as i64);
    attributes.set(field!(CLASS, "st_dev"), status.device as i64);
    attributes.set(field!(CLASS, "st_rdev"), status.special_device as i64);
    attributes.set(field!(CLASS, "st_nlink"), status.links as i32);
    attributes.set(field!(CLASS, "st_uid"), status.owner as i32);
    attributes.set(field!(CLASS, "st_gid"), status.group as i32);
    attributes.set(field!(CLASS, "st_size"), status.size);
    attributes.set(field!(CLASS, "birthtime_available"), status.created.is_some());
    for (time, seconds, nanoseconds) in [
        (status.accessed, field!(CLASS, "st_atime_sec"), field!(CLASS, "st_atime_nsec")),
        (status.modified, field!(CLASS, "st_mtime_sec"), field!(CLASS, "st_mtime_nsec")),
        (status.changed, field!(CLASS, "st_ctime_sec"), field!(CLASS, "st_ctime_nsec")),
        (status.created.unwrap_or_default(), field!(CLASS, "st_birthtime_sec"), field!(CLASS, "st_birthtime_nsec")),
    ] {
        attributes.set(seconds, time.seconds);
        attributes.set(nanoseconds, time.nanoseconds);
    }
}

fn stat_file_system(env: &Env, path: Lent, attributes: Object) -> Result<()> {
    const CLASS: &str = "sun/nio/fs/UnixFileStoreAttributes";
    let store = call(env, || status::of_file_system(path.c_str()))?;
    attributes.set(field!(CLASS, "f_frsize"), store.f_frsize as i64);
    attributes.set(field!(CLASS, "f_blocks"), store.f_blocks as i64);
    attributes.set(field!(CLASS, "f_bfree"), store.f_bfree as i64);
    attributes.set(field!(CLASS, "f_bavail"), store.f_bavail as i64);
    Ok(())
}

fn chown(env: &Env, path: Lent, owner: i32, group: i32, flags: i32) -> Result<()> {
    call(env, || path::fchownat(AT_FDCWD, path.c_str(), owner as u32, group as u32, flags))
}

fn chown_descriptor(env: &Env, fd: RawFd, owner: i32, group: i32) -> Result<()> {
    call(env, || descriptor::fchown(fd, owner as u32, group as u32))
}

fn chmod_at(env: &Env, directory: RawFd, path: Lent, mode: i32, flags: i32) -> Result<()> {
    call(env, || path::fchmodat(directory, path.c_str(), mode as u32, flags))
}

/// As in the JDK, a fraction of a second before 1970 is invalid, and the class library then settles for 1970.
fn times(nanoseconds: [i64; 2]) -> [libc::timespec; 2] {
    nanoseconds.map(|time| libc::timespec { tv_sec: time / 1_000_000_000, tv_nsec: time % 1_000_000_000 })
}

fn set_times_at(env: &Env, directory: RawFd, path: Lent, accessed: i64, modified: i64, flags: i32) -> Result<()> {
    call(env, || path::set_times(directory, path.c_str(), times([accessed, modified]), flags))
}

fn set_times_of_descriptor(env: &Env, fd: RawFd, accessed: i64, modified: i64) -> Result<()> {
    call(env, || descriptor::set_times(fd, times([accessed, modified])))
}

fn get_attribute(env: &Env, fd: RawFd, name: Lent, mut value: Lent, length: i32) -> Result<i32> {
    call(env, || descriptor::get_attribute(fd, name.c_str(), value.slice_mut(length))).map(|count| count as i32)
}

fn set_attribute(env: &Env, fd: RawFd, name: Lent, value: Lent, length: i32) -> Result<()> {
    call(env, || descriptor::set_attribute(fd, name.c_str(), value.bytes(length)))
}

fn list_attributes(env: &Env, fd: RawFd, mut names: Lent, length: i32) -> Result<i32> {
    call(env, || descriptor::list_attributes(fd, names.slice_mut(length))).map(|count| count as i32)
}
