//! Network interfaces and their addresses.

use std::ffi::{CStr, CString};
use std::net::{IpAddr, Ipv4Addr};

use libc::{c_int, ifaddrs, ifreq};

use super::address::Address;
use super::{Plain, Result, check, socket};

/// One address of one interface.
#[derive(Clone)]
pub struct Binding {
    /// The interface's name, or an alias such as `eth0:1`.
    pub label: CString,
    pub address: IpAddr,
    pub prefix_length: u32,
    pub broadcast: Option<Ipv4Addr>,
}

/// All IPv4 addresses, then all IPv6 addresses.
pub fn bindings() -> Result<Vec<Binding>> {
    let mut list = std::ptr::null_mut();
    // SAFETY: the list is valid until it is freed, and nothing refers to it afterwards.
    unsafe {
        check(libc::getifaddrs(&mut list))?;
        let entries = std::iter::successors(list.as_ref(), |entry| entry.ifa_next.as_ref());
        let bindings = entries.filter_map(|entry| binding(entry)).collect();
        libc::freeifaddrs(list);
        Ok(bindings)
    }
}

/// # Safety
/// `entry` must be as `getifaddrs` made it.
unsafe fn binding(entry: &ifaddrs) -> Option<Binding> {
    // SAFETY: the entry's addresses are null or whole.
    let read = |address| unsafe { Address::read_internet(address) }.map(|address| address.ip());
    let address = read(entry.ifa_addr)?;
    let prefix_length = match read(entry.ifa_netmask)? {
        IpAddr::V4(mask) => mask.to_bits().count_ones(),
        IpAddr::V6(mask) => mask.to_bits().count_ones(),
    };
    let broadcasts = address.is_ipv4() && entry.ifa_flags & libc::IFF_BROADCAST as u32 != 0;
    let broadcast = broadcasts.then(|| match read(entry.ifa_ifu) {
        // Where none is set, the C library repeats the interface's own address.
        Some(IpAddr::V4(broadcast)) if broadcast != address => broadcast,
        _ => Ipv4Addr::UNSPECIFIED,
    });
    // SAFETY: every entry has a name.
    let label = unsafe { CStr::from_ptr(entry.ifa_name) }.to_owned();
    Some(Binding { label, address, prefix_length, broadcast })
}

/// Asks the kernel one question about an interface. Any field of the answer may be read: it began as zeros.
fn query(name: &CStr, request: libc::Ioctl) -> Result<libc::__c_anonymous_ifr_ifru> {
    let socket = socket::open(libc::AF_INET, libc::SOCK_DGRAM, 0)
        .or_else(|_| socket::open(libc::AF_INET6, libc::SOCK_DGRAM, 0))?;
    let mut exchange = ifreq::zeroed();
    let room = &mut exchange.ifr_name[..libc::IFNAMSIZ - 1];
    room.iter_mut().zip(name.to_bytes()).for_each(|(unit, &byte)| *unit = byte as libc::c_char);
    // SAFETY: the requests made in this module use one `ifreq`.
    check(unsafe { libc::ioctl(socket.0, request, &mut exchange) })?;
    Ok(exchange.ifr_ifru)
}

pub fn index(name: &CStr) -> Result<c_int> {
    // SAFETY: see `query`.
    query(name, libc::SIOCGIFINDEX).map(|answer| unsafe { answer.ifru_ifindex })
}

/// A set of `IFF_` constants.
pub fn flags(name: &CStr) -> Result<c_int> {
    // SAFETY: see `query`.
    query(name, libc::SIOCGIFFLAGS).map(|answer| (unsafe { answer.ifru_flags } as u16).into())
}

pub fn maximum_transmission_unit(name: &CStr) -> Result<c_int> {
    // SAFETY: see `query`.
    query(name, libc::SIOCGIFMTU).map(|answer| unsafe { answer.ifru_mtu })
}

pub fn hardware_address(name: &CStr) -> Result<[u8; 6]> {
    // SAFETY: see `query`.
    let address = query(name, libc::SIOCGIFHWADDR).map(|answer| unsafe { answer.ifru_hwaddr })?;
    Ok(std::array::from_fn(|index| address.sa_data[index] as u8))
}
