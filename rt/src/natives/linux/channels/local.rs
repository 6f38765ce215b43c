//! Unix domain sockets, and the socket that a process may inherit as its standard input.

use super::{dispatchers, sockets};
use crate::natives::linux::close;
use crate::natives::linux::errors::{IO_EXCEPTION, OrThrow, SOCKET_EXCEPTION};
use crate::natives::linux::marshal::{Fd, PlatformString};
use crate::natives::linux::net::inet_address::InetAddress;
use crate::object::{ByteArray, Handle, Object, ObjectArray};
use crate::os::address::Address;
use crate::os::descriptor::{self, Owned};
use crate::os::{RawFd, path, socket};
use crate::{Env, Result, natives};

natives! {
    "sun/nio/ch/UnixDomainSockets" {
        // Whether they are supported.
        "init" => |_: &Env| true,
        "socket0" => |env: &Env| {
            socket::open(libc::AF_UNIX, libc::SOCK_STREAM, 0).map(Owned::release).or_throw_socket(env)
        },
        "bind0" => bind,
        "connect0" => |env: &Env, Fd(fd): Fd, path: Vec<u8>| sockets::connect(env, fd, &address(env, &path)?),
        "accept0" => accept,
        "localAddress0" => |env: &Env, Fd(fd): Fd| {
            socket::local_address(fd).map(|it| it.unix_path()).or_throw_socket(env)
        },
    }
    "sun/nio/ch/InheritedChannel" {
        "dup" => |env: &Env, fd: RawFd| descriptor::dup(fd).or_throw(env, IO_EXCEPTION),
        "dup2" => |env: &Env, from: RawFd, to: RawFd| dispatchers::replace(env, to, Ok(from)),
        "open0" => open,
        "close0" => close,
        "soType0" => socket_type,
        "addressFamily" => address_family,
        "isConnected" => |_: &Env, fd: RawFd| socket::peer_address(fd).is_ok(),
        "inetPeerAddress0" => |_: &Env, fd: RawFd| internet_peer(fd).map(InetAddress::from),
        "peerPort0" => |_: &Env, fd: RawFd| internet_peer(fd).map_or(-1, |peer| i32::from(peer.port())),
        "unixPeerAddress0" => |_: &Env, fd: RawFd| socket::peer_address(fd).ok()?.unix_path(),
    }
}

fn address(env: &Env, path: &[u8]) -> Result<Address> {
    Address::unix(path).ok_or_else(|| env.throw(SOCKET_EXCEPTION, "Unix domain path too long"))
}

fn bind(env: &Env, Fd(fd): Fd, path: Vec<u8>) -> Result<()> {
    let address = address(env, &path)?;
    env.blocking(|| socket::bind(fd, &address)).or_throw_socket(env)
}

fn accept(env: &Env, Fd(listener): Fd, descriptor: Object, peer: ObjectArray) -> Result<i32> {
    sockets::accept(env, listener, descriptor, peer, |address| {
        ByteArray::from_slice(env, &address.unix_path().unwrap_or_default()).map(Handle::object)
    })
}

/// `InheritedChannel`'s three modes have the system's numbers.
fn open(env: &Env, file: PlatformString, mode: i32) -> Result<RawFd> {
    env.blocking(|| path::openat(libc::AT_FDCWD, &file, mode, 0)).or_throw(env, IO_EXCEPTION)
}

fn internet_peer(fd: RawFd) -> Option<std::net::SocketAddr> {
    socket::peer_address(fd).ok()?.internet()
}

/// As `InheritedChannel` numbers them.
fn socket_type(_: &Env, fd: RawFd) -> i32 {
    match socket::option(fd, libc::SOL_SOCKET, libc::SO_TYPE) {
        Ok(libc::SOCK_STREAM) => 1,
        Ok(libc::SOCK_DGRAM) => 2,
        _ => -1,
    }
}

/// As `InheritedChannel` numbers them.
fn address_family(_: &Env, fd: RawFd) -> i32 {
    match socket::local_address(fd).map(|address| address.family()) {
        Ok(libc::AF_INET) => 1,
        Ok(libc::AF_INET6) => 2,
        Ok(libc::AF_UNIX) => 3,
        _ => -1,
    }
}
