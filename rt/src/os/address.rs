//! Socket addresses in the kernel's form.

use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4, SocketAddrV6};

use libc::{c_int, sa_family_t, sockaddr, sockaddr_in, sockaddr_in6, sockaddr_storage, sockaddr_un, socklen_t};

use super::{Plain, Result, check, until_nul};

#[derive(Clone, Copy)]
pub struct Address {
    storage: sockaddr_storage,
    length: socklen_t,
}

impl Address {
    fn of<T: Plain>(address: T) -> Self {
        const { assert!(size_of::<T>() <= size_of::<sockaddr_storage>()) };
        let mut storage = sockaddr_storage::zeroed();
        // SAFETY: the storage is large enough, and aligned for any address.
        unsafe { (&raw mut storage).cast::<T>().write(address) };
        Self { storage, length: size_of::<T>() as socklen_t }
    }

    fn view<T: Plain>(&self) -> &T {
        const { assert!(size_of::<T>() <= size_of::<sockaddr_storage>()) };
        // SAFETY: the storage is large enough, and aligned for any address.
        unsafe { &*self.pointer().cast() }
    }

    /// Connecting a datagram socket to this disconnects it.
    pub fn unspecified() -> Self {
        Self::of(sockaddr_in6::zeroed())
    }

    /// A Unix domain address, unless the path is too long.
    pub fn unix(path: &[u8]) -> Option<Self> {
        let mut address = sockaddr_un { sun_family: libc::AF_UNIX as sa_family_t, ..Plain::zeroed() };
        // The JDK's limit, which is one short of the kernel's.
        if path.len() + 1 >= address.sun_path.len() {
            return None;
        }
        address.sun_path.iter_mut().zip(path).for_each(|(unit, &byte)| *unit = byte as libc::c_char);
        Some(Self::of(address))
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        let length = bytes.len().min(size_of::<sockaddr_storage>());
        let mut storage = sockaddr_storage::zeroed();
        // SAFETY: the length fits both sides.
        unsafe { (&raw mut storage).cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), length) };
        Self { storage, length: length as socklen_t }
    }

    /// The internet address that the C library points at, if it is one.
    ///
    /// # Safety
    /// `address` must be null or point at a whole address of its family.
    pub(super) unsafe fn read_internet(address: *const sockaddr) -> Option<SocketAddr> {
        // SAFETY: the family tells how much there is to read.
        unsafe {
            match address.as_ref()?.sa_family.into() {
                libc::AF_INET => Self::of(address.cast::<sockaddr_in>().read_unaligned()).internet(),
                libc::AF_INET6 => Self::of(address.cast::<sockaddr_in6>().read_unaligned()).internet(),
                _ => None,
            }
        }
    }

    /// Runs a call that writes an address and its length.
    pub(super) fn written_by<T: PartialEq + From<i8>>(
        call: impl FnOnce(*mut sockaddr, *mut socklen_t) -> T,
    ) -> Result<(T, Self)> {
        let mut address = Self::of(sockaddr_storage::zeroed());
        let result = check(call((&raw mut address.storage).cast(), &mut address.length))?;
        Ok((result, address))
    }

    pub(super) fn pointer(&self) -> *const sockaddr {
        (&raw const self.storage).cast()
    }

    pub(super) fn length(&self) -> socklen_t {
        self.length
    }

    pub fn storage(&self) -> sockaddr_storage {
        self.storage
    }

    pub fn as_bytes(&self) -> &[u8] {
        // SAFETY: the storage began as zeros, and no address is longer than it.
        unsafe { std::slice::from_raw_parts(self.pointer().cast(), self.length as usize) }
    }

    pub fn family(&self) -> c_int {
        self.storage.ss_family.into()
    }

    pub fn internet(&self) -> Option<SocketAddr> {
        match self.family() {
            libc::AF_INET => {
                let raw: &sockaddr_in = self.view();
                Some(SocketAddrV4::new(ipv4(raw.sin_addr), u16::from_be(raw.sin_port)).into())
            }
            libc::AF_INET6 => {
                let raw: &sockaddr_in6 = self.view();
                let port = u16::from_be(raw.sin6_port);
                Some(SocketAddrV6::new(raw.sin6_addr.s6_addr.into(), port, raw.sin6_flowinfo, raw.sin6_scope_id).into())
            }
            _ => None,
        }
    }

    /// Empty for a socket that has no name.
    pub fn unix_path(&self) -> Option<Vec<u8>> {
        (self.family() == libc::AF_UNIX).then(|| until_nul(&self.view::<sockaddr_un>().sun_path))
    }
}

pub fn ipv4(raw: libc::in_addr) -> Ipv4Addr {
    Ipv4Addr::from_bits(u32::from_be(raw.s_addr))
}

pub fn raw_ipv4(address: Ipv4Addr) -> libc::in_addr {
    libc::in_addr { s_addr: address.to_bits().to_be() }
}

impl From<SocketAddr> for Address {
    fn from(address: SocketAddr) -> Self {
        match address {
            SocketAddr::V4(address) => Self::of(sockaddr_in {
                sin_family: libc::AF_INET as sa_family_t,
                sin_port: address.port().to_be(),
                sin_addr: raw_ipv4(*address.ip()),
                sin_zero: [0; 8],
            }),
            SocketAddr::V6(address) => Self::of(sockaddr_in6 {
                sin6_family: libc::AF_INET6 as sa_family_t,
                sin6_port: address.port().to_be(),
                sin6_flowinfo: address.flowinfo(),
                sin6_addr: libc::in6_addr { s6_addr: address.ip().octets() },
                sin6_scope_id: address.scope_id(),
            }),
        }
    }
}
