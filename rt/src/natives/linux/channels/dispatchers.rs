//! Reading, writing and closing: the dispatchers of files, stream sockets and datagram sockets.

use std::sync::OnceLock;

use super::{bytes_read, bytes_written, call, or_status};
use crate::natives::linux::errors::{IO_EXCEPTION, OrThrow};
use crate::natives::linux::marshal::Fd;
use crate::natives::linux::{close, files, no_setup};
use crate::os::descriptor::{self, Owned};
use crate::os::lent::Lent;
use crate::os::{self, Errno, RawFd, restart, signal, socket};
use crate::{Env, Result, natives};

natives! {
    "sun/nio/ch/UnixFileDispatcherImpl" {
        "read0" => File::read,
        "readv0" => File::read_vectors,
        "write0" => File::write,
        "writev0" => File::write_vectors,
        "pread0" => read_at,
        "pwrite0" => write_at,
        "closeIntFD" => close,
    }
    "sun/nio/ch/SocketDispatcher" {
        "read0" => StreamSocket::read,
        "readv0" => StreamSocket::read_vectors,
        // A reset is only told apart when reading.
        "write0" => File::write,
        "writev0" => File::write_vectors,
    }
    "sun/nio/ch/DatagramDispatcher" {
        "read0" => DatagramSocket::read,
        "readv0" => DatagramSocket::read_vectors,
        "write0" => DatagramSocket::write,
        "writev0" => DatagramSocket::write_vectors,
        "dup0" => |env: &Env, Fd(from): Fd, Fd(to): Fd| replace(env, to, Ok(from)),
    }
    "sun/nio/ch/UnixDispatcher" {
        // Closing a channel must work when there is no descriptor to be had.
        "init" => |_: &Env| _ = dead_socket(),
        "close0" => |env: &Env, Fd(fd): Fd| close(env, fd),
        "preClose0" => |env: &Env, Fd(fd): Fd| replace(env, fd, dead_socket()),
    }
    "sun/nio/ch/NativeThread" {
        "init" => no_setup,
        "supportPendingSignals0" => |_: &Env| false,
        "current0" => |_: &Env| i64::from(signal::thread_id()),
        "signal0" => |env: &Env, thread: i64| signal::interrupt(thread as libc::pid_t).or_throw(env, IO_EXCEPTION),
    }
}

struct File;
struct StreamSocket;
struct DatagramSocket;

impl Dispatcher for File {
    fn outcome(env: &Env, result: os::Result<i32>) -> Result<i32> {
        or_status(result).or_throw(env, IO_EXCEPTION)
    }
}

impl Dispatcher for StreamSocket {
    fn outcome(env: &Env, result: os::Result<i32>) -> Result<i32> {
        match result {
            Err(Errno(libc::ECONNRESET)) => Err(env.throw("sun/net/ConnectionResetException", "Connection reset")),
            result => File::outcome(env, result),
        }
    }
}

impl Dispatcher for DatagramSocket {
    fn outcome(env: &Env, result: os::Result<i32>) -> Result<i32> {
        match result {
            Err(Errno(libc::ECONNREFUSED)) => Err(env.throw_plain("java/net/PortUnreachableException")),
            result => File::outcome(env, result),
        }
    }
}

/// The dispatchers differ only in their exceptions.
trait Dispatcher {
    fn outcome(env: &Env, result: os::Result<i32>) -> Result<i32>;

    fn read(env: &Env, Fd(fd): Fd, mut buffer: Lent, length: i32) -> Result<i32> {
        Self::outcome(env, env.blocking(|| files::read(fd, buffer.slice_mut(length))).map(bytes_read))
    }

    fn read_vectors(env: &Env, Fd(fd): Fd, vectors: Lent, length: i32) -> Result<i64> {
        let result = env.blocking(|| files::read_vectors(fd, vectors, length));
        Self::outcome(env, result.map(bytes_read)).map(i64::from)
    }

    fn write(env: &Env, Fd(fd): Fd, buffer: Lent, length: i32) -> Result<i32> {
        Self::outcome(env, env.blocking(|| descriptor::write(fd, buffer.bytes(length))).map(bytes_written))
    }

    fn write_vectors(env: &Env, Fd(fd): Fd, vectors: Lent, length: i32) -> Result<i64> {
        let result = env.blocking(|| descriptor::write_vectors(fd, vectors, length));
        Self::outcome(env, result.map(bytes_written)).map(i64::from)
    }
}

fn read_at(env: &Env, Fd(fd): Fd, mut buffer: Lent, length: i32, position: i64) -> Result<i32> {
    call(env, || files::read_at(fd, buffer.slice_mut(length), position).map(bytes_read))
}

fn write_at(env: &Env, Fd(fd): Fd, buffer: Lent, length: i32, position: i64) -> Result<i32> {
    call(env, || descriptor::write_at(fd, buffer.bytes(length), position).map(bytes_written))
}

/// Makes the number `fd` name another open file.
pub fn replace(env: &Env, fd: RawFd, replacement: os::Result<RawFd>) -> Result<()> {
    env.blocking(|| restart(|| descriptor::dup2(replacement?, fd))).or_throw(env, IO_EXCEPTION)
}

/// A socket whose peer is gone. Put in a closing channel's place, it ends the I/O that other threads are about to
/// start, without freeing the number for reuse.
fn dead_socket() -> os::Result<RawFd> {
    static SOCKET: OnceLock<Owned> = OnceLock::new();
    if let Some(socket) = SOCKET.get() {
        return Ok(socket.0);
    }
    let [kept, _] = socket::pair()?;
    Ok(SOCKET.get_or_init(|| kept).0)
}
