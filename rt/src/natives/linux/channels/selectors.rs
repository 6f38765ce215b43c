//! Selectors, pollers and the pipes and events that wake them.

use std::mem::offset_of;

use libc::epoll_event;

use super::{bytes_written, call};
use crate::natives::linux::errors::{IO_EXCEPTION, OrThrow};
use crate::natives::linux::marshal::Fd;
use crate::object::Object;
use crate::os::descriptor::{self, Owned};
use crate::os::lent::Lent;
use crate::os::{Errno, RawFd, machine, poll, restart};
use crate::{Env, Result, natives};

natives! {
    "sun/nio/ch/IOUtil" {
        "fdVal" => |_: &Env, Fd(fd): Fd| fd,
        "setfdVal" => |_: &Env, descriptor: Object, fd: RawFd| Fd::store(descriptor, fd),
        "fdLimit" => descriptor_limit,
        "iovMax" => |_: &Env| libc::UIO_MAXIOV,
        "writevMax" => |_: &Env| i64::from(i32::MAX),
        "configureBlocking" => configure_blocking,
        "makePipe" => make_pipe,
        "write1" => |env: &Env, fd: RawFd, byte: u8| write(env, fd, &[byte]),
        "drain" => drain,
        "drain1" => drain_one,
    }
    "sun/nio/ch/EventFD" {
        "eventfd0" => |env: &Env| poll::eventfd(0, 0).or_throw(env, IO_EXCEPTION),
        "set0" => |env: &Env, fd: RawFd| write(env, fd, &1u64.to_ne_bytes()),
    }
    "sun/nio/ch/EPoll" {
        "eventSize" => |_: &Env| size_of::<epoll_event>() as i32,
        "eventsOffset" => |_: &Env| offset_of!(epoll_event, events) as i32,
        "dataOffset" => |_: &Env| offset_of!(epoll_event, u64) as i32,
        "create" => |env: &Env| poll::epoll_create1(libc::EPOLL_CLOEXEC).or_throw(env, IO_EXCEPTION),
        "ctl" => control,
        "wait" => wait,
    }
    "sun/nio/ch/PollSelectorImpl" {
        "poll" => poll_all,
    }
}

fn descriptor_limit(env: &Env) -> Result<i32> {
    machine::descriptor_limit().map(|limit| limit.try_into().unwrap_or(i32::MAX)).or_throw(env, IO_EXCEPTION)
}

fn configure_blocking(env: &Env, Fd(fd): Fd, blocking: bool) -> Result<()> {
    descriptor::set_status_flag(fd, libc::O_NONBLOCK, !blocking).or_throw(env, IO_EXCEPTION)
}

/// The reading end is the high half.
fn make_pipe(env: &Env, blocking: bool) -> Result<i64> {
    let ends = descriptor::pipe(if blocking { 0 } else { libc::O_NONBLOCK }).or_throw(env, IO_EXCEPTION)?;
    let [reader, writer] = ends.map(Owned::release).map(i64::from);
    Ok(reader << 32 | writer)
}

fn write(env: &Env, fd: RawFd, bytes: &[u8]) -> Result<i32> {
    call(env, || descriptor::write(fd, bytes).map(bytes_written))
}

/// Empties a descriptor that does not block, and tells whether it held anything.
fn drain(env: &Env, fd: RawFd) -> Result<bool> {
    let (mut buffer, mut held_anything) = ([0; 128], false);
    loop {
        match restart(|| descriptor::read(fd, &mut buffer)) {
            Ok(count) if count == buffer.len() => held_anything = true,
            Err(Errno(libc::EAGAIN)) => return Ok(held_anything),
            result => return result.map(|count| held_anything || count > 0).or_throw(env, IO_EXCEPTION),
        }
    }
}

fn drain_one(env: &Env, fd: RawFd) -> Result<i32> {
    call(env, || match descriptor::read(fd, &mut [0]) {
        Err(Errno(libc::EAGAIN)) => Ok(0),
        result => result.map(|count| count as i32),
    })
}

/// Returns the error number, or 0.
fn control(_: &Env, epoll: RawFd, operation: i32, fd: RawFd, events: i32) -> i32 {
    let mut event = epoll_event { events: events as u32, u64: fd as u64 };
    poll::epoll_ctl(epoll, operation, fd, &mut event).err().map_or(0, |errno| errno.0)
}

fn wait(env: &Env, epoll: RawFd, mut events: Lent, room: i32, milliseconds: i32) -> Result<i32> {
    call(env, || poll::epoll_wait(epoll, events.slice_mut(room), milliseconds))
}

fn poll_all(env: &Env, mut descriptors: Lent, count: i32, milliseconds: i32) -> Result<i32> {
    call(env, || poll::poll(descriptors.slice_mut(count), milliseconds))
}
