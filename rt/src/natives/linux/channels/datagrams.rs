//! Datagram channels and multicast groups.

use std::mem::offset_of;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use libc::{IPPROTO_IP, IPPROTO_IPV6, c_int, sockaddr_in, sockaddr_in6};

use super::{io_status, or_status};
use crate::natives::linux::errors::{OrThrow, socket_exception_class};
use crate::natives::linux::marshal::Fd;
use crate::object::ByteArray;
use crate::os::address::{self, Address};
use crate::os::lent::Lent;
use crate::os::{self, Errno, Plain, RawFd, socket};
use crate::{Env, Result, natives};

natives! {
    "sun/nio/ch/DatagramChannelImpl" {
        "receive0" => receive,
        "send0" => send,
        "disconnect0" => |env: &Env, Fd(fd): Fd| socket::connect(fd, &Address::unspecified()).or_throw_socket(env),
    }
    "sun/nio/ch/NativeSocketAddress" {
        "AFINET" => |_: &Env| libc::AF_INET,
        "AFINET6" => |_: &Env| libc::AF_INET6,
        "sizeofSockAddr4" => |_: &Env| size_of::<sockaddr_in>() as i32,
        "sizeofSockAddr6" => |_: &Env| size_of::<sockaddr_in6>() as i32,
        "sizeofFamily" => |_: &Env| size_of::<libc::sa_family_t>() as i32,
        "offsetFamily" => |_: &Env| offset_of!(libc::sockaddr, sa_family) as i32,
        "offsetSin4Port" => |_: &Env| offset_of!(sockaddr_in, sin_port) as i32,
        "offsetSin4Addr" => |_: &Env| offset_of!(sockaddr_in, sin_addr) as i32,
        "offsetSin6Port" => |_: &Env| offset_of!(sockaddr_in6, sin6_port) as i32,
        "offsetSin6Addr" => |_: &Env| offset_of!(sockaddr_in6, sin6_addr) as i32,
        "offsetSin6ScopeId" => |_: &Env| offset_of!(sockaddr_in6, sin6_scope_id) as i32,
        "offsetSin6FlowInfo" => |_: &Env| offset_of!(sockaddr_in6, sin6_flowinfo) as i32,
    }
    "sun/nio/ch/Net" {
        "joinOrDrop4" => join_or_drop_ipv4,
        "joinOrDrop6" => join_or_drop_ipv6,
        "blockOrUnblock4" => block_or_unblock_ipv4,
        "blockOrUnblock6" => block_or_unblock_ipv6,
        "getInterface4" => interface_ipv4,
        "setInterface4" => set_interface_ipv4,
        "getInterface6" => interface_ipv6,
        "setInterface6" => set_interface_ipv6,
    }
}

/// The last datagram to this socket's peer found no one listening.
const REFUSED: Errno = Errno(libc::ECONNREFUSED);

fn outcome(env: &Env, result: os::Result<usize>) -> Result<i32> {
    match result {
        Err(REFUSED) => Err(env.throw_plain("java/net/PortUnreachableException")),
        result => or_status(result.map(|count| count as i32)).or_throw_socket(env),
    }
}

fn receive(env: &Env, Fd(fd): Fd, mut buffer: Lent, room: i32, mut sender: Lent, is_connected: bool) -> Result<i32> {
    let result = env.blocking(|| {
        loop {
            match socket::receive(fd, buffer.slice_mut(room), 0) {
                Err(REFUSED) if !is_connected => {}
                result => break result,
            }
        }
    });
    if let Ok((_, address)) = &result {
        let bytes = address.as_bytes();
        let length = bytes.len().min(size_of::<sockaddr_in6>());
        sender.slice_mut(length as i32).copy_from_slice(&bytes[..length]);
    }
    outcome(env, result.map(|(count, _)| count))
}

fn send(env: &Env, Fd(fd): Fd, buffer: Lent, length: i32, target: Lent, target_length: i32) -> Result<i32> {
    let target = Address::from_bytes(target.bytes(target_length));
    outcome(env, env.blocking(|| socket::send(fd, buffer.bytes(length), 0, Some(&target))))
}

/// Starts or ends a membership or a block. Returns 0, or a status if the system cannot start one of this kind.
fn change(
    env: &Env,
    fd: RawFd,
    level: c_int,
    starts: bool,
    [start, end]: [c_int; 2],
    request: impl Plain,
) -> Result<i32> {
    match socket::set_option(fd, level, if starts { start } else { end }, request) {
        Ok(()) => Ok(0),
        Err(Errno(libc::ENOPROTOOPT | libc::EOPNOTSUPP)) if starts => Ok(io_status::UNAVAILABLE),
        Err(errno) => Err(errno).or_throw_detailed(env, socket_exception_class(errno), "setsockopt failed"),
    }
}

fn ipv4(bits: i32) -> libc::in_addr {
    address::raw_ipv4(Ipv4Addr::from_bits(bits as u32))
}

fn ipv6(bytes: ByteArray) -> Ipv6Addr {
    Ipv6Addr::from_octets(std::array::from_fn(|index| bytes.get(index)))
}

fn source_request_ipv4(group: i32, interface: i32, source: i32) -> libc::ip_mreq_source {
    libc::ip_mreq_source { imr_multiaddr: ipv4(group), imr_interface: ipv4(interface), imr_sourceaddr: ipv4(source) }
}

fn source_request_ipv6(group: ByteArray, interface: i32, source: ByteArray) -> libc::group_source_req {
    let storage = |bytes| Address::from(SocketAddr::from((ipv6(bytes), 0))).storage();
    libc::group_source_req { gsr_interface: interface as u32, gsr_group: storage(group), gsr_source: storage(source) }
}

fn join_or_drop_ipv4(env: &Env, joins: bool, Fd(fd): Fd, group: i32, interface: i32, source: i32) -> Result<i32> {
    if source == 0 {
        let request = libc::ip_mreqn { imr_multiaddr: ipv4(group), imr_address: ipv4(interface), imr_ifindex: 0 };
        return change(env, fd, IPPROTO_IP, joins, [libc::IP_ADD_MEMBERSHIP, libc::IP_DROP_MEMBERSHIP], request);
    }
    let options = [libc::IP_ADD_SOURCE_MEMBERSHIP, libc::IP_DROP_SOURCE_MEMBERSHIP];
    change(env, fd, IPPROTO_IP, joins, options, source_request_ipv4(group, interface, source))
}

fn join_or_drop_ipv6(
    env: &Env,
    joins: bool,
    Fd(fd): Fd,
    group: ByteArray,
    interface: i32,
    source: Option<ByteArray>,
) -> Result<i32> {
    let Some(source) = source else {
        let ipv6mr_multiaddr = libc::in6_addr { s6_addr: ipv6(group).octets() };
        let request = libc::ipv6_mreq { ipv6mr_multiaddr, ipv6mr_interface: interface as u32 };
        return change(env, fd, IPPROTO_IPV6, joins, [libc::IPV6_ADD_MEMBERSHIP, libc::IPV6_DROP_MEMBERSHIP], request);
    };
    let options = [libc::MCAST_JOIN_SOURCE_GROUP, libc::MCAST_LEAVE_SOURCE_GROUP];
    change(env, fd, IPPROTO_IPV6, joins, options, source_request_ipv6(group, interface, source))
}

fn block_or_unblock_ipv4(env: &Env, blocks: bool, Fd(fd): Fd, group: i32, interface: i32, source: i32) -> Result<i32> {
    let options = [libc::IP_BLOCK_SOURCE, libc::IP_UNBLOCK_SOURCE];
    change(env, fd, IPPROTO_IP, blocks, options, source_request_ipv4(group, interface, source))
}

fn block_or_unblock_ipv6(
    env: &Env,
    blocks: bool,
    Fd(fd): Fd,
    group: ByteArray,
    interface: i32,
    source: ByteArray,
) -> Result<i32> {
    let options = [libc::MCAST_BLOCK_SOURCE, libc::MCAST_UNBLOCK_SOURCE];
    change(env, fd, IPPROTO_IPV6, blocks, options, source_request_ipv6(group, interface, source))
}

fn interface_ipv4(env: &Env, Fd(fd): Fd) -> Result<i32> {
    let interface = socket::option(fd, IPPROTO_IP, libc::IP_MULTICAST_IF).or_throw_socket(env)?;
    Ok(address::ipv4(interface).to_bits() as i32)
}

fn set_interface_ipv4(env: &Env, Fd(fd): Fd, interface: i32) -> Result<()> {
    socket::set_option(fd, IPPROTO_IP, libc::IP_MULTICAST_IF, ipv4(interface)).or_throw_socket(env)
}

fn interface_ipv6(env: &Env, Fd(fd): Fd) -> Result<i32> {
    socket::option(fd, IPPROTO_IPV6, libc::IPV6_MULTICAST_IF).or_throw_socket(env)
}

fn set_interface_ipv6(env: &Env, Fd(fd): Fd, index: i32) -> Result<()> {
    socket::set_option(fd, IPPROTO_IPV6, libc::IPV6_MULTICAST_IF, index).or_throw_socket(env)
}
