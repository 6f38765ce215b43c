//! Network interfaces and their addresses.
//!
//! These come from where the JDK gets them. `getifaddrs` would need a netlink socket, which sandboxes often refuse.

use std::ffi::{CStr, CString};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use libc::{c_int, ifaddrs, ifreq, sockaddr};

use super::address::Address;
use super::descriptor::Owned;
use super::{Errno, Plain, Result, check, socket, until_nul};

/// One address of one interface.
#[derive(Clone)]
pub struct Binding {
    /// The interface's name, or an alias such as `eth0:1`.
    pub label: CString,
    pub address: IpAddr,
    pub prefix_length: u32,
    pub broadcast: Option<Ipv4Addr>,
}

pub fn ipv4_bindings() -> Result<Vec<Binding>> {
    let socket = match socket::open(libc::AF_INET, libc::SOCK_DGRAM, 0) {
        Err(Errno(libc::EAFNOSUPPORT | libc::EPROTONOSUPPORT)) => return Ok(Vec::new()),
        socket => socket?,
    };
    let mut entries = vec![ifreq::zeroed(); list(&socket, &mut [])?];
    let count = list(&socket, &mut entries)?;
    Ok(entries.into_iter().take(count).filter_map(|entry| ipv4_binding(&socket, entry)).collect())
}

/// Fills in a name and an address for each IPv4 binding, and returns how many. Given no room, it only counts.
fn list(socket: &Owned, entries: &mut [ifreq]) -> Result<usize> {
    let ifcu_req = if entries.is_empty() { std::ptr::null_mut() } else { entries.as_mut_ptr() };
    let ifc_ifcu = libc::__c_anonymous_ifc_ifcu { ifcu_req };
    let mut exchange = libc::ifconf { ifc_len: size_of_val(entries) as c_int, ifc_ifcu };
    // SAFETY: the length is the buffer's.
    check(unsafe { libc::ioctl(socket.0, libc::SIOCGIFCONF, &mut exchange) })?;
    Ok(exchange.ifc_len as usize / size_of::<ifreq>())
}

/// A question that comes with an address is about that one among the interface's.
fn ipv4_binding(socket: &Owned, entry: ifreq) -> Option<Binding> {
    let ipv4 = |answer: Answer| {
        // SAFETY: see `ask`; and the answer has room for any internet address that the kernel puts there.
        match unsafe { Address::read_internet(&raw const answer.ifru_addr) }?.ip() {
            IpAddr::V4(address) => Some(address),
            IpAddr::V6(_) => None,
        }
    };
    let ask_address = |request| ipv4(ask(socket, entry, request).ok()?);
    let broadcasts = ask(socket, entry, libc::SIOCGIFFLAGS).is_ok_and(|it| flags_in(it) & libc::IFF_BROADCAST != 0);
    Some(Binding {
        label: CString::new(until_nul(&entry.ifr_name)).ok()?,
        address: ipv4(entry.ifr_ifru)?.into(),
        prefix_length: ask_address(libc::SIOCGIFNETMASK).map_or(0, |mask| mask.to_bits().count_ones()),
        broadcast: if broadcasts { ask_address(libc::SIOCGIFBRDADDR) } else { None },
    })
}

pub fn ipv6_bindings() -> Vec<Binding> {
    let binding = |line: &[u8]| {
        let mut fields = line.split(|&byte| byte == b' ').filter(|field| !field.is_empty());
        let mut number = || u128::from_str_radix(str::from_utf8(fields.next()?).ok()?, 16).ok();
        let [address, _index, prefix_length, _scope, _flags] = [number()?, number()?, number()?, number()?, number()?];
        let (label, address) = (CString::new(fields.next()?).ok()?, Ipv6Addr::from_bits(address).into());
        Some(Binding { label, address, prefix_length: prefix_length as u32, broadcast: None })
    };
    match std::fs::read("/proc/net/if_inet6") {
        Ok(table) => table.split(|&byte| byte == b'\n').filter_map(binding).collect(),
        Err(_) if std::fs::exists("/proc/self").is_ok_and(|is_mounted| !is_mounted) => ipv6_bindings_by_netlink(),
        Err(_) => Vec::new(),
    }
}

/// For an executable that is alone in its root, where `java` could not run.
fn ipv6_bindings_by_netlink() -> Vec<Binding> {
    let mut list = std::ptr::null_mut();
    // SAFETY: the list is valid until it is freed. Each entry has a name, and its addresses are null or whole.
    unsafe {
        if libc::getifaddrs(&mut list) != 0 {
            return Vec::new();
        }
        let read = |address: *mut sockaddr| Address::read_internet(address).map(|address| address.ip());
        let binding = |entry: &ifaddrs| {
            let (address, IpAddr::V6(mask)) = (read(entry.ifa_addr)?, read(entry.ifa_netmask)?) else { return None };
            let label = CStr::from_ptr(entry.ifa_name).to_owned();
            Some(Binding { label, address, prefix_length: mask.to_bits().count_ones(), broadcast: None })
        };
        let bindings = std::iter::successors(list.as_ref(), |it| it.ifa_next.as_ref()).filter_map(binding).collect();
        libc::freeifaddrs(list);
        bindings
    }
}

type Answer = libc::__c_anonymous_ifr_ifru;

/// Asks the kernel one question about an interface. Any field of the answer may be read: it began as zeros.
fn ask(socket: &Owned, mut exchange: ifreq, request: libc::Ioctl) -> Result<Answer> {
    // SAFETY: the requests made in this module use one `ifreq`.
    check(unsafe { libc::ioctl(socket.0, request, &mut exchange) })?;
    Ok(exchange.ifr_ifru)
}

fn query(name: &CStr, request: libc::Ioctl) -> Result<Answer> {
    let socket = socket::open(libc::AF_INET, libc::SOCK_DGRAM, 0)
        .or_else(|_| socket::open(libc::AF_INET6, libc::SOCK_DGRAM, 0))?;
    let mut exchange = ifreq::zeroed();
    let room = &mut exchange.ifr_name[..libc::IFNAMSIZ - 1];
    room.iter_mut().zip(name.to_bytes()).for_each(|(unit, &byte)| *unit = byte as libc::c_char);
    ask(&socket, exchange, request)
}

pub fn index(name: &CStr) -> Result<c_int> {
    // SAFETY: see `ask`.
    query(name, libc::SIOCGIFINDEX).map(|answer| unsafe { answer.ifru_ifindex })
}

/// A set of `IFF_` constants.
pub fn flags(name: &CStr) -> Result<c_int> {
    query(name, libc::SIOCGIFFLAGS).map(flags_in)
}

fn flags_in(answer: Answer) -> c_int {
    // SAFETY: see `ask`.
    (unsafe { answer.ifru_flags } as u16).into()
}

pub fn maximum_transmission_unit(name: &CStr) -> Result<c_int> {
    // SAFETY: see `ask`.
    query(name, libc::SIOCGIFMTU).map(|answer| unsafe { answer.ifru_mtu })
}

pub fn hardware_address(name: &CStr) -> Result<[u8; 6]> {
    // SAFETY: see `ask`.
    let address = query(name, libc::SIOCGIFHWADDR).map(|answer| unsafe { answer.ifru_hwaddr })?;
    Ok(std::array::from_fn(|index| address.sa_data[index] as u8))
}
