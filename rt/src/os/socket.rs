//! Sockets.

use libc::{c_int, socklen_t};

use super::address::Address;
use super::descriptor::{Owned, count};
use super::{Plain, RawFd, Result, calls, check};

calls! {
    fn socket(family: c_int, kind: c_int, protocol: c_int) -> RawFd;
    pub fn listen(fd: RawFd, backlog: c_int);
    pub fn shutdown(fd: RawFd, how: c_int);
}

pub fn open(family: c_int, kind: c_int, protocol: c_int) -> Result<Owned> {
    socket(family, kind, protocol).map(Owned)
}

/// Two connected Unix domain stream sockets.
pub fn pair() -> Result<[Owned; 2]> {
    let mut ends = [0; 2];
    // SAFETY: there is room for two descriptors.
    check(unsafe { libc::socketpair(libc::AF_UNIX, libc::SOCK_STREAM, 0, ends.as_mut_ptr()) })?;
    Ok(ends.map(Owned))
}

pub fn bind(fd: RawFd, address: &Address) -> Result<()> {
    // SAFETY: the length is the address's.
    check(unsafe { libc::bind(fd, address.pointer(), address.length()) }).map(drop)
}

pub fn connect(fd: RawFd, address: &Address) -> Result<()> {
    // SAFETY: the length is the address's.
    check(unsafe { libc::connect(fd, address.pointer(), address.length()) }).map(drop)
}

pub fn accept(fd: RawFd) -> Result<(RawFd, Address)> {
    // SAFETY: the length tells the kernel how much room the address has.
    Address::written_by(|address, length| unsafe { libc::accept(fd, address, length) })
}

pub fn local_address(fd: RawFd) -> Result<Address> {
    // SAFETY: the length tells the kernel how much room the address has.
    Ok(Address::written_by(|address, length| unsafe { libc::getsockname(fd, address, length) })?.1)
}

pub fn peer_address(fd: RawFd) -> Result<Address> {
    // SAFETY: the length tells the kernel how much room the address has.
    Ok(Address::written_by(|address, length| unsafe { libc::getpeername(fd, address, length) })?.1)
}

pub fn receive(fd: RawFd, buffer: &mut [u8], flags: c_int) -> Result<(usize, Address)> {
    // SAFETY: the lengths tell the kernel how much room the buffer and the address have.
    let (received, sender) = Address::written_by(|address, length| unsafe {
        libc::recvfrom(fd, buffer.as_mut_ptr().cast(), buffer.len(), flags, address, length)
    })?;
    Ok((received as usize, sender))
}

/// Sends to `target`, or else to the socket's peer.
pub fn send(fd: RawFd, bytes: &[u8], flags: c_int, target: Option<&Address>) -> Result<usize> {
    let (address, length) = target.map_or((std::ptr::null(), 0), |target| (target.pointer(), target.length()));
    // SAFETY: the lengths are the slice's and the address's.
    count(unsafe { libc::sendto(fd, bytes.as_ptr().cast(), bytes.len(), flags, address, length) })
}

pub fn option<T: Plain>(fd: RawFd, level: c_int, name: c_int) -> Result<T> {
    let (mut value, mut length) = (T::zeroed(), size_of::<T>() as socklen_t);
    // SAFETY: the length is the value's, and any bytes make a value.
    check(unsafe { libc::getsockopt(fd, level, name, (&raw mut value).cast(), &mut length) })?;
    Ok(value)
}

pub fn set_option<T: Plain>(fd: RawFd, level: c_int, name: c_int, value: T) -> Result<()> {
    // SAFETY: the length is the value's.
    check(unsafe { libc::setsockopt(fd, level, name, (&raw const value).cast(), size_of::<T>() as socklen_t) })
        .map(drop)
}

/// The effective user and group of the process that has connected to a Unix domain socket.
pub fn peer_ids(fd: RawFd) -> Result<(u32, u32)> {
    option::<libc::ucred>(fd, libc::SOL_SOCKET, libc::SO_PEERCRED).map(|peer| (peer.uid, peer.gid))
}

/// The outcome of a `connect` that went on in the background.
pub fn pending_error(fd: RawFd) -> Result<()> {
    super::check_returned(option(fd, libc::SOL_SOCKET, libc::SO_ERROR)?)
}

/// Whether this kernel knows an option of TCP sockets.
pub fn supports_option(level: c_int, name: c_int) -> bool {
    let probe = open(libc::AF_INET6, libc::SOCK_STREAM, 0).or_else(|_| open(libc::AF_INET, libc::SOCK_STREAM, 0));
    probe.is_ok_and(|probe| option::<c_int>(probe.0, level, name) != Err(super::Errno(libc::ENOPROTOOPT)))
}
