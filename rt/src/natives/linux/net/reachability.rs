//! `InetAddress.isReachable`: an ICMP echo where the process may send one, and otherwise a connection to the echo port.

use std::time::{Duration, Instant};

use libc::c_int;

use super::inet_address::InetAddress;
use crate::natives::linux::errors::OrThrow;
use crate::object::Object;
use crate::os::descriptor::Owned;
use crate::os::{self, Errno, RawFd, poll, restart, signal, socket};
use crate::{Env, Result, natives};

natives! {
    "java/net/Inet4AddressImpl" {
        "isReachable0" => |env: &Env, this, host, timeout, source, hops| {
            is_reachable(env, this, host, 0, timeout, source, hops, 0)
        },
    }
    "java/net/Inet6AddressImpl" {
        "isReachable0" => is_reachable,
    }
}

#[expect(clippy::too_many_arguments, reason = "the JDK's signature")]
fn is_reachable(
    env: &Env,
    _this: Object,
    host: Vec<u8>,
    scope: i32,
    milliseconds: i32,
    source: Option<Vec<u8>>,
    hops: i32,
    source_scope: i32,
) -> Result<bool> {
    let Some(host) = InetAddress::from_bytes(&host, scope.max(0) as u32) else { return Ok(false) };
    let source = source.and_then(|source| InetAddress::from_bytes(&source, source_scope.max(0) as u32));
    let probe = Probe { host, source, hops, deadline: Instant::now() + Duration::from_millis(milliseconds as u64) };
    match env.blocking(|| probe.run()) {
        Err(Errno(
            libc::ENETUNREACH | libc::EHOSTUNREACH | libc::EAFNOSUPPORT | libc::EADDRNOTAVAIL | libc::EINVAL,
        )) => Ok(false),
        result => result.or_throw_socket(env),
    }
}

struct Probe {
    host: InetAddress,
    source: Option<InetAddress>,
    /// 0 for the default.
    hops: i32,
    deadline: Instant,
}

impl Probe {
    fn run(&self) -> os::Result<bool> {
        let icmp = if self.host.ip.is_ipv4() { libc::IPPROTO_ICMP } else { libc::IPPROTO_ICMPV6 };
        match self.open(libc::SOCK_RAW, icmp) {
            Ok(socket) => self.ping(socket.0),
            Err(_) => self.connect(self.open(libc::SOCK_STREAM, 0)?.0),
        }
    }

    fn open(&self, kind: c_int, protocol: c_int) -> os::Result<Owned> {
        let (family, level, hop_limit) = match self.host.ip.is_ipv4() {
            true => (libc::AF_INET, libc::IPPROTO_IP, libc::IP_TTL),
            false => (libc::AF_INET6, libc::IPPROTO_IPV6, libc::IPV6_UNICAST_HOPS),
        };
        let socket = socket::open(family, kind | libc::SOCK_NONBLOCK, protocol)?;
        if self.hops > 0 {
            socket::set_option(socket.0, level, hop_limit, self.hops)?;
        }
        if let Some(source) = self.source {
            socket::bind(socket.0, &source.with_port(0))?;
        }
        Ok(socket)
    }

    fn connect(&self, fd: RawFd) -> os::Result<bool> {
        const ECHO_PORT: u16 = 7;
        let outcome = match socket::connect(fd, &self.host.with_port(ECHO_PORT)) {
            Err(Errno(libc::EINPROGRESS)) if !wait(fd, libc::POLLOUT, self.deadline)? => return Ok(false),
            Err(Errno(libc::EINPROGRESS)) => socket::pending_error(fd),
            outcome => outcome,
        };
        // A refusal is an answer too.
        Ok(matches!(outcome, Ok(()) | Err(Errno(libc::ECONNREFUSED))))
    }

    /// Asks once a second until there is a reply.
    fn ping(&self, fd: RawFd) -> os::Result<bool> {
        let is_ipv4 = self.host.ip.is_ipv4();
        let (request_type, reply_type) = if is_ipv4 { (8, 0) } else { (128, 129) };
        let identifier = signal::thread_id() as u16;
        // The type and code, the checksum (which the kernel redoes for IPv6), the identifier and a sequence number.
        let (sum, carry) = u16::from_be_bytes([request_type, 0]).overflowing_add(identifier);
        let request =
            [u16::from_be_bytes([request_type, 0]), !(sum + u16::from(carry)), identifier, 0].map(u16::to_be_bytes);
        loop {
            socket::send(fd, request.as_flattened(), 0, Some(&self.host.with_port(0)))?;
            let next_request = self.deadline.min(Instant::now() + Duration::from_secs(1));
            while wait(fd, libc::POLLIN, next_request)? {
                let mut packet = [0; 128];
                socket::receive(fd, &mut packet, 0)?;
                // IPv4 hands over its own header too, which counts its length in words.
                let reply = &packet[if is_ipv4 { usize::from(packet[0] & 0xf) * 4 } else { 0 }..];
                if reply[0] == reply_type && reply[4..6] == identifier.to_be_bytes() {
                    return Ok(true);
                }
                if Instant::now() >= next_request {
                    break;
                }
            }
            if next_request == self.deadline {
                return Ok(false);
            }
        }
    }
}

/// Whether an event came in time.
fn wait(fd: RawFd, events: i16, deadline: Instant) -> os::Result<bool> {
    let milliseconds = || deadline.saturating_duration_since(Instant::now()).as_millis() as c_int;
    restart(|| poll::poll_one(fd, events, milliseconds())).map(|events| events != 0)
}
