//! The rest of `sun.nio.fs`: mounts, copying and the watch service.

use std::mem::offset_of;

use libc::inotify_event;

use super::call;
use crate::natives::linux::channels::io_status;
use crate::natives::linux::{files, no_setup, stand_in};
use crate::object::{Array, ByteArray, Object};
use crate::os::descriptor::{self, Owned};
use crate::os::lent::{Kept, Lent};
use crate::os::mounts::MountTable;
use crate::os::{self, Errno, RawFd, poll, restart, socket};
use crate::{Env, Result, field, natives};

natives! {
    "sun/nio/fs/LinuxNativeDispatcher" {
        "init" => no_setup,
        "setmntent0" => |env: &Env, path: Lent| call(env, || MountTable::read(path.c_str())).map(Kept::give),
        "getmntent0" => next_mount,
        "endmntent" => |_: &Env, table: Kept<MountTable>| drop(table.take()),
        "posix_fadvise" => advise,
        "directCopy0" => copy_in_kernel,
    }
    "sun/nio/fs/UnixFileSystem" {
        "bufferedCopy0" => copy_through_buffer,
    }
    "sun/nio/fs/LinuxWatchService" {
        "eventSize" => |_: &Env| size_of::<inotify_event>() as i32,
        "eventOffsets" => event_offsets,
        "inotifyInit" => |env: &Env| call(env, || poll::inotify_init1(0)),
        "inotifyAddWatch" => add_watch,
        "inotifyRmWatch" => |env: &Env, fd: RawFd, watch: i32| call(env, || poll::inotify_rm_watch(fd, watch)),
        "configureBlocking" => configure_blocking,
        "socketpair" => |env: &Env, ends: Array<i32>| {
            ends.write_region(env, 0, &call(env, socket::pair)?.map(Owned::release))
        },
        "poll" => wait_for_either,
    }
}

fn next_mount(env: &Env, mut table: Kept<MountTable>, entry: Object) -> Result<i32> {
    const CLASS: &str = "sun/nio/fs/UnixMountEntry";
    let Some(values) = table.get().next_entry() else { return Ok(-1) };
    let fields = [field!(CLASS, "name"), field!(CLASS, "dir"), field!(CLASS, "fstype"), field!(CLASS, "opts")];
    for (field, value) in fields.into_iter().zip(values) {
        entry.set(field, Some(ByteArray::from_slice(env, &value)?));
    }
    Ok(0)
}

fn advise(env: &Env, fd: RawFd, offset: i64, length: i64, advice: i32) -> i32 {
    env.blocking(|| descriptor::advise(fd, offset, length, advice))
}

/// Repeats `step` until it copies nothing, or until another thread sets the `int` at `cancelled`, if there is one.
fn copy(cancelled: Lent, mut step: impl FnMut() -> os::Result<usize>) -> os::Result<()> {
    while restart(&mut step)? != 0 {
        if !cancelled.is_null() && cancelled.volatile_int() != 0 {
            return Err(Errno(libc::ECANCELED));
        }
    }
    Ok(())
}

fn copy_in_kernel(env: &Env, to: RawFd, from: RawFd, cancelled: Lent) -> Result<i32> {
    let step = if cancelled.is_null() { 1 << 30 } else { 1 << 20 };
    call(env, || {
        if stand_in::original(from).is_some() {
            return Ok(io_status::UNSUPPORTED_CASE);
        }
        let copied = match copy(cancelled, || descriptor::copy_file_range((from, None), (to, None), step)) {
            Err(Errno(libc::EINVAL | libc::ENOSYS | libc::EXDEV)) => {
                copy(cancelled, || descriptor::sendfile((from, None), to, step))
            }
            result => result,
        };
        match copied {
            Err(Errno(libc::EAGAIN)) => Ok(io_status::UNAVAILABLE),
            Err(Errno(libc::EINVAL | libc::ENOSYS)) => Ok(io_status::UNSUPPORTED_CASE),
            result => result.map(|()| 0),
        }
    })
}

fn copy_through_buffer(env: &Env, to: RawFd, from: RawFd, mut buffer: Lent, size: i32, cancelled: Lent) -> Result<()> {
    let buffer = buffer.slice_mut(size);
    call(env, || {
        copy(cancelled, || {
            let count = files::read(from, buffer)?;
            descriptor::write_all(to, &buffer[..count]).map(|()| count)
        })
    })
}

fn event_offsets(_: &Env) -> Vec<i32> {
    let name = size_of::<inotify_event>();
    let offsets = [
        offset_of!(inotify_event, wd),
        offset_of!(inotify_event, mask),
        offset_of!(inotify_event, cookie),
        offset_of!(inotify_event, len),
        name,
    ];
    offsets.map(|offset| offset as i32).to_vec()
}

fn add_watch(env: &Env, fd: RawFd, path: Lent, mask: i32) -> Result<i32> {
    call(env, || poll::inotify_add_watch(fd, path.c_str(), mask as u32))
}

fn configure_blocking(env: &Env, fd: RawFd, blocking: bool) -> Result<()> {
    call(env, || descriptor::set_status_flag(fd, libc::O_NONBLOCK, !blocking))
}

fn wait_for_either(env: &Env, first: RawFd, second: RawFd) -> Result<i32> {
    call(env, || poll::poll(&mut [first, second].map(|fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 }), -1))
}
