//! `java.net.InetAddress`: its Rust form, which protocols there are, and host names.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, SocketAddrV6};
use std::sync::OnceLock;

use jaot_classfile::Kind;

use crate::class::{FromJava, IntoJava, JavaString};
use crate::natives::linux::marshal::PlatformString;
use crate::natives::linux::no_setup;
use crate::object::{ByteArray, Object, ObjectArray, Value};
use crate::os::address::Address;
use crate::os::{interfaces, machine, resolver, socket};
use crate::{Env, Result, class, field, method, natives};

natives! {
    "java/net/InetAddress" {
        "init" => no_setup,
        "isIPv4Available" => |_: &Env| socket::open(libc::AF_INET, libc::SOCK_STREAM, 0).is_ok(),
        "isIPv6Supported" => has_ipv6,
    }
    "java/net/Inet4Address" {
        "init" => no_setup,
    }
    "java/net/Inet6Address" {
        "init" => no_setup,
    }
    "java/net/Inet4AddressImpl" {
        "getLocalHostName" => local_host_name,
        "lookupAllHostAddr" => |env: &'s Env, this, host| look_up(env, this, host, IPV4),
        "getHostByAddr" => host_name,
    }
    "java/net/Inet6AddressImpl" {
        "getLocalHostName" => local_host_name,
        "lookupAllHostAddr" => look_up,
        "getHostByAddr" => host_name,
    }
}

const UNKNOWN_HOST: &str = "java/net/UnknownHostException";

// The bits of a `LookupPolicy`.
const IPV4: i32 = 1;
const IPV6: i32 = 2;
const IPV4_FIRST: i32 = 4;
const IPV6_FIRST: i32 = 8;

#[derive(Clone, Copy, PartialEq)]
pub struct InetAddress {
    pub ip: IpAddr,
    /// The index of an IPv6 address's interface, or 0.
    pub scope: u32,
}

impl InetAddress {
    /// From the 4 or 16 bytes of `getAddress`.
    pub fn from_bytes(bytes: &[u8], scope: u32) -> Option<Self> {
        let ip =
            <[u8; 4]>::try_from(bytes).map(IpAddr::from).or_else(|_| <[u8; 16]>::try_from(bytes).map(IpAddr::from));
        Some(Self { ip: ip.ok()?, scope })
    }

    pub fn with_port(self, port: u16) -> Address {
        match self.ip {
            IpAddr::V4(ip) => SocketAddr::from((ip, port)).into(),
            IpAddr::V6(ip) => SocketAddr::from(SocketAddrV6::new(ip, port, 0, self.scope)).into(),
        }
    }

    pub fn to_object<'s>(self, env: &'s Env, host: Option<JavaString<'s>>) -> Result<Object<'s>> {
        match self.ip {
            IpAddr::V4(ip) => method!("java/net/Inet4Address", "<init>", "(Ljava/lang/String;I)V")
                .construct(env, (host, ip.to_bits() as i32)),
            IpAddr::V6(ip) => method!("java/net/Inet6Address", "<init>", "(Ljava/lang/String;[BI)V")
                .construct(env, (host, &ip.octets()[..], if self.scope == 0 { -1 } else { self.scope as i32 })),
        }
    }
}

/// Java has no IPv4 addresses in IPv6 form.
impl From<SocketAddr> for InetAddress {
    fn from(address: SocketAddr) -> Self {
        let scope = if let SocketAddr::V6(address) = address { address.scope_id() } else { 0 };
        Self { ip: address.ip().to_canonical(), scope }
    }
}

impl<'s> FromJava<'s> for InetAddress {
    const KIND: Option<Kind> = Object::KIND;

    fn from_java(env: &'s Env, value: Value<'s>) -> Result<Self> {
        const HOLDER6: &str = "java/net/Inet6Address$Inet6AddressHolder";
        let address = Object::from_java(env, value)?;
        let read = || {
            if !address.is_instance_of(class!("java/net/Inet6Address")) {
                let holder = address.get::<Option<Object>>(field!("java/net/InetAddress", "holder"))?;
                let bits: i32 = holder.get(field!("java/net/InetAddress$InetAddressHolder", "address"));
                return Some(Self { ip: Ipv4Addr::from_bits(bits as u32).into(), scope: 0 });
            }
            let holder = address.get::<Option<Object>>(field!("java/net/Inet6Address", "holder6"))?;
            let bytes = holder.get::<Option<ByteArray>>(field!(HOLDER6, "ipaddress"))?;
            Self::from_bytes(&bytes.to_vec(), holder.get::<i32>(field!(HOLDER6, "scope_id")) as u32)
        };
        read().ok_or_else(|| env.throw_null_pointer())
    }
}

impl IntoJava for InetAddress {
    fn into_java(self, env: &Env) -> Result<Value<'_>> {
        self.to_object(env, None).into_java(env)
    }
}

/// Whether sockets use IPv6. It is decided once, when first asked.
pub fn has_ipv6(env: &Env) -> Result<bool> {
    static ANSWER: OnceLock<bool> = OnceLock::new();
    if let Some(&answer) = ANSWER.get() {
        return Ok(answer);
    }
    let get_boolean = method!("java/lang/Boolean", "getBoolean", "(Ljava/lang/String;)Z");
    let answer = !get_boolean.call::<bool>(env, ("java.net.preferIPv4Stack",))? && env.blocking(system_has_ipv6);
    Ok(*ANSWER.get_or_init(|| answer))
}

fn system_has_ipv6() -> bool {
    // A server that inetd starts must be able to treat the socket that it inherits like any other.
    let inherits_ipv4 = socket::local_address(libc::STDIN_FILENO).is_ok_and(|it| it.family() == libc::AF_INET);
    !inherits_ipv4
        && socket::open(libc::AF_INET6, libc::SOCK_STREAM, 0).is_ok()
        && !interfaces::ipv6_bindings().is_empty()
}

fn local_host_name(_: &Env) -> PlatformString {
    PlatformString::new(machine::host_name().unwrap_or_else(|_| "localhost".into()))
}

fn look_up<'s>(env: &'s Env, _this: Object<'s>, host: JavaString<'s>, policy: i32) -> Result<ObjectArray<'s>> {
    let name = PlatformString::encode(env, host)?;
    let family = match policy & (IPV4 | IPV6) {
        IPV4 => libc::AF_INET,
        IPV6 => libc::AF_INET6,
        _ => libc::AF_UNSPEC,
    };
    let found = match env.blocking(|| resolver::addresses(&name, family)) {
        Ok(found) => found,
        Err(reason) => {
            let may_name_host = method!("jdk/internal/util/Exceptions", "enhancedNonSocketExceptions", "()Z");
            let message = if may_name_host.call(env, ())? { format!("{host}: {reason}") } else { reason };
            return Err(env.throw(UNKNOWN_HOST, message));
        }
    };
    let mut addresses = Vec::new();
    for address in found.into_iter().map(InetAddress::from) {
        if !addresses.contains(&address) {
            addresses.push(address);
        }
    }
    addresses.sort_by_key(|address| policy & if address.ip.is_ipv4() { IPV6_FIRST } else { IPV4_FIRST } != 0);
    let objects = addresses.into_iter().map(|address| address.to_object(env, Some(host)));
    ObjectArray::collect(env, class!("java/net/InetAddress"), objects)
}

fn host_name(env: &Env, _this: Object, address: Vec<u8>) -> Result<PlatformString> {
    let name = env.blocking(|| resolver::host_name(&InetAddress::from_bytes(&address, 0)?.with_port(0)));
    name.map(PlatformString::new).ok_or_else(|| env.throw_plain(UNKNOWN_HOST))
}
