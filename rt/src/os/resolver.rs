//! The C library's host name resolver.

use std::ffi::CStr;
use std::net::SocketAddr;

use libc::{addrinfo, c_int};

use super::address::Address;
use super::{Errno, Plain, until_nul};

/// The addresses of `host` in the resolver's order, or the resolver's explanation.
pub fn addresses(host: &CStr, family: c_int) -> Result<Vec<SocketAddr>, String> {
    let hints =
        addrinfo { ai_flags: libc::AI_CANONNAME, ai_family: family, ai_socktype: libc::SOCK_STREAM, ..Plain::zeroed() };
    let mut list = std::ptr::null_mut();
    // SAFETY: the host is a C string, and the other pointers are to locals.
    match unsafe { libc::getaddrinfo(host.as_ptr(), std::ptr::null(), &hints, &mut list) } {
        0 => {}
        libc::EAI_SYSTEM => return Err(Errno::last().to_string()),
        // SAFETY: the result is a static C string.
        error => return Err(unsafe { CStr::from_ptr(libc::gai_strerror(error)) }.to_string_lossy().into_owned()),
    }
    // SAFETY: the list and its addresses are valid until it is freed, and nothing refers to them afterwards.
    unsafe {
        let entries = std::iter::successors(list.as_ref(), |entry| entry.ai_next.as_ref());
        let addresses = entries.filter_map(|entry| Address::read_internet(entry.ai_addr)).collect();
        libc::freeaddrinfo(list);
        Ok(addresses)
    }
}

pub fn host_name(address: &Address) -> Option<Vec<u8>> {
    let mut name = [0; libc::NI_MAXHOST as usize];
    let (buffer, no_service) = (name.as_mut_ptr(), std::ptr::null_mut());
    // SAFETY: the lengths are the address's and the buffer's.
    let error = unsafe {
        libc::getnameinfo(
            address.pointer(),
            address.length(),
            buffer,
            libc::NI_MAXHOST,
            no_service,
            0,
            libc::NI_NAMEREQD,
        )
    };
    (error == 0).then(|| until_nul(&name))
}
