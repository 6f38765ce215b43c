//! `sun.nio.ch.Net`: making, binding and connecting internet sockets, and waiting on them.

use std::net::{IpAddr, Ipv6Addr, SocketAddr, SocketAddrV6};

use libc::{AF_INET, AF_INET6, IPPROTO_IP, IPPROTO_IPV6, SOL_SOCKET};

use super::{bytes_written, call, io_status, or_status};
use crate::natives::linux::errors::{IO_EXCEPTION, OrThrow, SOCKET_EXCEPTION};
use crate::natives::linux::marshal::Fd;
use crate::natives::linux::net::inet_address::{InetAddress, has_ipv6};
use crate::object::{Object, ObjectArray};
use crate::os::address::Address;
use crate::os::{self, Errno, RawFd, descriptor, poll, restart, socket};
use crate::{Env, Result, method, natives};

natives! {
    "sun/nio/ch/Net" {
        "isIPv6Available0" => has_ipv6,
        "isReusePortAvailable0" => |_: &Env| socket::supports_option(SOL_SOCKET, libc::SO_REUSEPORT),
        // How Linux differs from the JDK's other systems.
        "isExclusiveBindAvailable" => |_: &Env| -1,
        "shouldShutdownWriteBeforeClose0" => |_: &Env| false,
        "shouldSetBothIPv4AndIPv6Options0" => |_: &Env| true,
        "canIPv6SocketJoinIPv4Group0" => |_: &Env| true,
        "canJoin6WithIPv4Group0" => |_: &Env| false,
        "canUseIPv6OptionsWithIPv4LocalAddress0" => |_: &Env| true,

        "socket0" => open,
        "bind0" => bind,
        "listen" => |env: &Env, Fd(fd): Fd, backlog: i32| socket::listen(fd, backlog).or_throw_socket(env),
        "connect0" => |env: &Env, ipv6: bool, Fd(fd): Fd, host, port| {
            connect(env, fd, &endpoint(env, host, port, ipv6)?)
        },
        "accept" => accept_internet,
        "shutdown" => shut_down,
        "localPort" => |env: &Env, Fd(fd): Fd| internet(env, socket::local_address(fd)).map(|it| i32::from(it.port())),
        "remotePort" => |env: &Env, Fd(fd): Fd| internet(env, socket::peer_address(fd)).map(|it| i32::from(it.port())),
        "localInetAddress" => |env: &Env, Fd(fd): Fd| internet(env, socket::local_address(fd)).map(InetAddress::from),
        "remoteInetAddress" => |env: &Env, Fd(fd): Fd| internet(env, socket::peer_address(fd)).map(InetAddress::from),

        "available" => |env: &Env, Fd(fd): Fd| restart(|| descriptor::queued_bytes(fd)).or_throw_socket(env),
        "sendOOB" => send_urgent,

        "poll" => |env: &Env, Fd(fd): Fd, events: i16, timeout: i64| wait(env, fd, events, timeout).map(i32::from),
        "pollConnect" => wait_for_connection,
        "pollinValue" => |_: &Env| libc::POLLIN,
        "polloutValue" => |_: &Env| libc::POLLOUT,
        "pollerrValue" => |_: &Env| libc::POLLERR,
        "pollhupValue" => |_: &Env| libc::POLLHUP,
        "pollnvalValue" => |_: &Env| libc::POLLNVAL,
        "pollconnValue" => |_: &Env| libc::POLLOUT,
    }
    "sun/nio/ch/UnixAsynchronousSocketChannelImpl" {
        "checkConnect" => |env: &Env, fd: RawFd| socket::pending_error(fd).or_throw_socket(env),
    }
}

fn open(env: &Env, prefer_ipv6: bool, is_stream: bool, reuse_address: bool) -> Result<RawFd> {
    let is_ipv6 = prefer_ipv6 && has_ipv6(env)?;
    let kind = if is_stream { libc::SOCK_STREAM } else { libc::SOCK_DGRAM };
    let socket = socket::open(if is_ipv6 { AF_INET6 } else { AF_INET }, kind, 0).or_throw_socket(env)?;
    let options = [
        (is_ipv6, IPPROTO_IPV6, libc::IPV6_V6ONLY, 0),
        (reuse_address, SOL_SOCKET, libc::SO_REUSEADDR, 1),
        // Java's sockets hear only the groups that they joined themselves, and multicast no further than one hop.
        (!is_stream, IPPROTO_IP, libc::IP_MULTICAST_ALL, 0),
        (!is_stream && is_ipv6, IPPROTO_IPV6, libc::IPV6_MULTICAST_ALL, 0),
        (!is_stream && is_ipv6, IPPROTO_IPV6, libc::IPV6_MULTICAST_HOPS, 1),
    ];
    for (_, level, name, value) in options.into_iter().filter(|option| option.0) {
        match socket::set_option::<i32>(socket.0, level, name, value) {
            Err(Errno(libc::ENOPROTOOPT)) => {}
            result => result.or_throw(env, SOCKET_EXCEPTION)?,
        }
    }
    Ok(socket.release())
}

/// The address by which a socket of the given family knows a host and port.
fn endpoint(env: &Env, host: InetAddress, port: i32, prefer_ipv6: bool) -> Result<Address> {
    let ipv6 = |ip| Address::from(SocketAddr::from(SocketAddrV6::new(ip, port as u16, 0, host.scope)));
    match (host.ip, has_ipv6(env)?) {
        (IpAddr::V6(ip), true) => Ok(ipv6(ip)),
        (IpAddr::V6(_), false) => Err(env.throw(SOCKET_EXCEPTION, "IPv6 protocol family unavailable")),
        (IpAddr::V4(ip), true) if prefer_ipv6 => {
            Ok(ipv6(if ip.is_unspecified() { Ipv6Addr::UNSPECIFIED } else { ip.to_ipv6_mapped() }))
        }
        (ip, _) => Ok(SocketAddr::new(ip, port as u16).into()),
    }
}

fn internet(env: &Env, address: os::Result<Address>) -> Result<SocketAddr> {
    address.and_then(|address| address.internet().ok_or(Errno(libc::EAFNOSUPPORT))).or_throw_socket(env)
}

fn bind(env: &Env, Fd(fd): Fd, prefer_ipv6: bool, _exclusive: bool, host: InetAddress, port: i32) -> Result<()> {
    socket::bind(fd, &endpoint(env, host, port, prefer_ipv6)?).or_throw_socket(env)
}

/// Returns 1 once connected, or a status.
pub fn connect(env: &Env, fd: RawFd, address: &Address) -> Result<i32> {
    match env.blocking(|| socket::connect(fd, address)) {
        Err(Errno(libc::EINPROGRESS)) => Ok(io_status::UNAVAILABLE),
        Err(Errno(libc::EINTR)) => Ok(io_status::INTERRUPTED),
        result => result.map(|()| 1).or_throw_socket(env),
    }
}

/// Stores a new connection in `descriptor`, and what `describe` makes of its peer in `peer`. Returns 1, or a status.
pub fn accept<'s>(
    env: &'s Env,
    listener: RawFd,
    descriptor: Object,
    peer: ObjectArray,
    describe: impl FnOnce(Address) -> Result<Object<'s>>,
) -> Result<i32> {
    loop {
        match env.blocking(|| socket::accept(listener)) {
            Ok((fd, address)) => {
                Fd::store(descriptor, fd);
                peer.set(0, Some(describe(address)?));
                return Ok(1);
            }
            Err(Errno(libc::ECONNABORTED)) => {}
            Err(errno) => return or_status(Err(errno)).or_throw(env, IO_EXCEPTION),
        }
    }
}

fn accept_internet(env: &Env, Fd(listener): Fd, descriptor: Object, peer: ObjectArray) -> Result<i32> {
    accept(env, listener, descriptor, peer, |address| {
        let address = internet(env, Ok(address))?;
        let new = method!("java/net/InetSocketAddress", "<init>", "(Ljava/net/InetAddress;I)V");
        new.construct(env, (InetAddress::from(address), i32::from(address.port())))
    })
}

/// `Net`'s three directions have the system's numbers.
fn shut_down(env: &Env, Fd(fd): Fd, direction: i32) -> Result<()> {
    match socket::shutdown(fd, direction) {
        Err(Errno(libc::ENOTCONN)) => Ok(()),
        result => result.or_throw_socket(env),
    }
}

fn send_urgent(env: &Env, Fd(fd): Fd, byte: u8) -> Result<i32> {
    call(env, || socket::send(fd, &[byte], libc::MSG_OOB, None).map(bytes_written))
}

/// Returns the events that happened: none if the time ran out or a signal came.
fn wait(env: &Env, fd: RawFd, events: i16, milliseconds: i64) -> Result<i16> {
    match env.blocking(|| poll::poll_one(fd, events, milliseconds.clamp(-1, i32::MAX.into()) as i32)) {
        Err(Errno(libc::EINTR)) => Ok(0),
        result => result.or_throw_socket(env),
    }
}

fn wait_for_connection(env: &Env, Fd(fd): Fd, milliseconds: i64) -> Result<bool> {
    let events = wait(env, fd, libc::POLLOUT, milliseconds)?;
    if events == 0 {
        return Ok(false);
    }
    let outcome = if events & libc::POLLHUP == 0 { Ok(true) } else { Err(Errno(libc::ENOTCONN)) };
    socket::pending_error(fd).and(outcome).or_throw_socket(env)
}
