//! What only a `FileChannel` does: positions, locks, transfers and mappings.

use super::{call, io_status};
use crate::natives::linux::errors::{IO_EXCEPTION, OrThrow};
use crate::natives::linux::marshal::Fd;
use crate::natives::linux::{files, no_setup, stand_in};
use crate::object::Array;
use crate::os::descriptor::{self, Lock};
use crate::os::lent::Lent;
use crate::os::{self, Errno, RawFd, machine, mapping, status};
use crate::{Env, Result, natives};

natives! {
    "sun/nio/ch/UnixFileDispatcherImpl" {
        "seek0" => seek,
        "size0" => |env: &Env, Fd(fd): Fd| call(env, || files::length(fd)),
        "available0" => available,
        "isOther0" => is_other,
        "truncate0" => |env: &Env, Fd(fd): Fd, length: i64| call(env, || descriptor::ftruncate(fd, length).map(|()| 0)),
        "force0" => force,
        "setDirect0" => set_direct,
        "lock0" => lock,
        "release0" => release,
        "allocationGranularity0" => |_: &Env| machine::page_size() as i64,
        "map0" => map,
        "unmap0" => unmap,
    }
    "sun/nio/ch/FileDispatcherImpl" {
        "init0" => no_setup,
        "transferTo0" => transfer_to,
        "transferFrom0" => transfer_from,
    }
    "sun/nio/ch/FileKey" {
        "init" => identify,
    }
    "java/nio/MappedMemoryUtils" {
        "isLoaded0" => is_loaded,
        "load0" => |env: &Env, start, length| advise(env, start, length, libc::MADV_WILLNEED, "MADV_WILLNEED"),
        "unload0" => |env: &Env, start, length| advise(env, start, length, libc::MADV_DONTNEED, "MADV_DONTNEED"),
        "force0" => force_mapping,
    }
}

/// A negative position asks for the current one.
fn seek(env: &Env, Fd(fd): Fd, position: i64) -> Result<i64> {
    let (offset, whence) = if position < 0 { (0, libc::SEEK_CUR) } else { (position, libc::SEEK_SET) };
    call(env, || descriptor::lseek(fd, offset, whence))
}

fn available(env: &Env, Fd(fd): Fd) -> i32 {
    env.blocking(|| files::available(fd)).map_or(0, |count| count.clamp(0, i32::MAX.into()) as i32)
}

fn is_other(env: &Env, Fd(fd): Fd) -> Result<bool> {
    let status = env.blocking(|| status::of_descriptor(fd)).or_throw(env, IO_EXCEPTION)?;
    Ok(!matches!(status.kind(), libc::S_IFREG | libc::S_IFDIR | libc::S_IFLNK))
}

fn identify(env: &Env, Fd(fd): Fd, identity: Array<i64>) -> Result<()> {
    let status = env.blocking(|| files::status_of_descriptor(fd)).or_throw(env, IO_EXCEPTION)?;
    identity.write_region(env, 0, &[status.device as i64, status.inode as i64])
}

fn force(env: &Env, Fd(fd): Fd, with_metadata: bool) -> Result<i32> {
    call(env, || if with_metadata { descriptor::fsync(fd) } else { descriptor::fdatasync(fd) }.map(|()| 0))
}

/// Returns the alignment that direct I/O needs.
fn set_direct(env: &Env, Fd(fd): Fd) -> Result<i32> {
    call(env, || {
        descriptor::set_status_flag(fd, libc::O_DIRECT, true)?;
        Ok(status::of_file_system_holding(fd)?.f_frsize as i32)
    })
}

fn set_lock(fd: RawFd, lock: Lock, start: i64, length: i64, wait: bool) -> os::Result<()> {
    descriptor::lock(fd, lock, start, if length == i64::MAX { 0 } else { length }, wait)
}

fn lock(env: &Env, Fd(fd): Fd, wait: bool, start: i64, length: i64, shared: bool) -> Result<i32> {
    const NO_LOCK: i32 = -1;
    const LOCKED: i32 = 0;
    const INTERRUPTED: i32 = 2;
    match env.blocking(|| set_lock(fd, if shared { Lock::Shared } else { Lock::Exclusive }, start, length, wait)) {
        Err(Errno(libc::EAGAIN | libc::EACCES)) if !wait => Ok(NO_LOCK),
        Err(Errno(libc::EINTR)) => Ok(INTERRUPTED),
        result => result.map(|()| LOCKED).or_throw(env, IO_EXCEPTION),
    }
}

fn release(env: &Env, Fd(fd): Fd, start: i64, length: i64) -> Result<()> {
    env.blocking(|| set_lock(fd, Lock::Released, start, length, false)).or_throw(env, IO_EXCEPTION)
}

fn transfer_to(env: &Env, Fd(from): Fd, position: i64, count: i64, Fd(to): Fd, append: bool) -> Result<i64> {
    transfer(env, from, append, || {
        match descriptor::copy_file_range((from, Some(position)), (to, None), count as usize) {
            Err(Errno(libc::EINVAL | libc::ENOSYS | libc::EXDEV)) => {
                descriptor::sendfile((from, Some(position)), to, count as usize)
            }
            result => result,
        }
    })
}

fn transfer_from(env: &Env, Fd(from): Fd, Fd(to): Fd, position: i64, count: i64, append: bool) -> Result<i64> {
    transfer(env, from, append, || descriptor::copy_file_range((from, None), (to, Some(position)), count as usize))
}

/// What the kernel cannot do, such as appending or reading a stand-in, the class library does by reading and writing.
fn transfer(env: &Env, from: RawFd, append: bool, body: impl FnOnce() -> os::Result<usize> + Send) -> Result<i64> {
    if append || stand_in::original(from).is_some() {
        return Ok(io_status::UNSUPPORTED_CASE.into());
    }
    call(env, || match body() {
        Err(Errno(libc::EINVAL | libc::ENOSYS | libc::EXDEV | libc::EBADF)) => Ok(io_status::UNSUPPORTED_CASE.into()),
        result => result.map(|count| count as i64),
    })
}

fn map(env: &Env, Fd(fd): Fd, mode: i32, position: i64, length: i64, is_synchronous: bool) -> Result<i64> {
    const READ_ONLY: i32 = 0;
    const PRIVATE: i32 = 2;
    // A carried file opens only for reading, which allows no other mode.
    if let Some(address) = stand_in::map(fd, position) {
        return Ok(address as i64);
    }
    let protection = if mode == READ_ONLY { libc::PROT_READ } else { libc::PROT_READ | libc::PROT_WRITE };
    let flags = match mode {
        PRIVATE => libc::MAP_PRIVATE,
        _ if is_synchronous => libc::MAP_SHARED_VALIDATE | libc::MAP_SYNC,
        _ => libc::MAP_SHARED,
    };
    match env.blocking(|| mapping::map(fd, position, length as usize, protection, flags)) {
        // The class library collects garbage, which unmaps buffers, and tries again.
        Err(Errno(libc::ENOMEM)) => Err(env.throw("java/lang/OutOfMemoryError", "Map failed")),
        result => result.map(|address| address as i64).or_throw(env, IO_EXCEPTION),
    }
}

fn unmap(env: &Env, start: Lent, length: i64) -> Result<i32> {
    if stand_in::is_mapped(start.address(), length as usize) {
        return Ok(0);
    }
    call(env, || mapping::unmap(start, length as usize).map(|()| 0))
}

fn is_loaded(env: &Env, start: Lent, length: i64) -> Result<bool> {
    env.blocking(|| mapping::is_resident(start, length as usize)).or_throw(env, IO_EXCEPTION)
}

fn advise(env: &Env, start: Lent, length: i64, advice: i32, name: &str) -> Result<()> {
    if stand_in::is_mapped(start.address(), length as usize) {
        return Ok(());
    }
    let result = env.blocking(|| mapping::advise(start, length as usize, advice));
    result.or_throw_detailed(env, IO_EXCEPTION, &format!("madvise with advise {name} failed"))
}

fn force_mapping(env: &Env, _: Fd, start: Lent, length: i64) -> Result<()> {
    let result = env.blocking(|| mapping::synchronize(start, length as usize));
    result.or_throw_detailed(env, IO_EXCEPTION, "msync with parameter MS_SYNC failed")
}
