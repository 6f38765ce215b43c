//! Socket options: the standard ones of `sun.nio.ch.Net`, and the extended ones of `jdk.net`.

use libc::{IPPROTO_IP, IPPROTO_IPV6, SOL_SOCKET, SOL_TCP, c_int};

use crate::natives::linux::errors::{OrThrow, SOCKET_EXCEPTION};
use crate::natives::linux::marshal::Fd;
use crate::os::{self, Errno, RawFd, socket};
use crate::{Env, Result, natives};

natives! {
    "sun/nio/ch/Net" {
        "getIntOption0" => get_standard,
        "setIntOption0" => set_standard,
    }
    "jdk/net/LinuxSocketOptions" {
        "keepAliveOptionsSupported0" => |_: &Env| {
            [KEEP_COUNT, KEEP_IDLE, KEEP_INTERVAL].iter().all(Extended::is_supported)
        },
        "getTcpKeepAliveProbes0" => |env: &Env, fd| KEEP_COUNT.get(env, fd),
        "setTcpKeepAliveProbes0" => |env: &Env, fd, value| KEEP_COUNT.set(env, fd, value),
        "getTcpKeepAliveTime0" => |env: &Env, fd| KEEP_IDLE.get(env, fd),
        "setTcpKeepAliveTime0" => |env: &Env, fd, value| KEEP_IDLE.set(env, fd, value),
        "getTcpKeepAliveIntvl0" => |env: &Env, fd| KEEP_INTERVAL.get(env, fd),
        "setTcpKeepAliveIntvl0" => |env: &Env, fd, value| KEEP_INTERVAL.set(env, fd, value),
        "quickAckSupported0" => |_: &Env| QUICK_ACK.is_supported(),
        "getQuickAck0" => |env: &Env, fd| QUICK_ACK.get(env, fd).map(|on| on != 0),
        "setQuickAck0" => |env: &Env, fd, on: bool| QUICK_ACK.set(env, fd, on.into()),
        "incomingNapiIdSupported0" => |_: &Env| INCOMING_NAPI_ID.is_supported(),
        "getIncomingNapiId0" => |env: &Env, fd| INCOMING_NAPI_ID.get(env, fd),
        "getIpDontFragment0" => |env: &Env, fd, ipv6| {
            path_discovery(ipv6).get(env, fd).map(|it| it == libc::IP_PMTUDISC_DO)
        },
        "setIpDontFragment0" => set_dont_fragment,
        "getSoPeerCred0" => peer_credentials,
    }
}

fn get_standard(env: &Env, Fd(fd): Fd, converts: bool, level: c_int, name: c_int) -> Result<i32> {
    let value = match (level, name) {
        (SOL_SOCKET, libc::SO_LINGER) => {
            socket::option(fd, level, name).map(|it: libc::linger| if it.l_onoff == 0 { -1 } else { it.l_linger })
        }
        // Linux doubles a buffer's size, to leave room for its own use.
        (SOL_SOCKET, libc::SO_SNDBUF | libc::SO_RCVBUF) if converts => {
            socket::option(fd, level, name).map(|size: i32| size / 2)
        }
        _ => socket::option(fd, level, name),
    };
    value.or_throw(env, SOCKET_EXCEPTION)
}

fn set_standard(env: &Env, Fd(fd): Fd, _converts: bool, level: c_int, name: c_int, value: i32) -> Result<()> {
    let result = match (level, name) {
        (SOL_SOCKET, libc::SO_LINGER) => {
            socket::set_option(fd, level, name, libc::linger { l_onoff: (value >= 0).into(), l_linger: value.max(0) })
        }
        _ => socket::set_option(fd, level, name, value),
    };
    result.or_throw(env, SOCKET_EXCEPTION)
}

/// An option's level and number.
struct Extended(c_int, c_int);

const KEEP_COUNT: Extended = Extended(SOL_TCP, libc::TCP_KEEPCNT);
const KEEP_IDLE: Extended = Extended(SOL_TCP, libc::TCP_KEEPIDLE);
const KEEP_INTERVAL: Extended = Extended(SOL_TCP, libc::TCP_KEEPINTVL);
const QUICK_ACK: Extended = Extended(SOL_TCP, libc::TCP_QUICKACK);
const INCOMING_NAPI_ID: Extended = Extended(SOL_SOCKET, libc::SO_INCOMING_NAPI_ID);

fn path_discovery(is_ipv6: bool) -> Extended {
    if is_ipv6 { Extended(IPPROTO_IPV6, libc::IPV6_MTU_DISCOVER) } else { Extended(IPPROTO_IP, libc::IP_MTU_DISCOVER) }
}

impl Extended {
    fn is_supported(&self) -> bool {
        socket::supports_option(self.0, self.1)
    }

    fn get(&self, env: &Env, fd: RawFd) -> Result<i32> {
        check_extended(env, socket::option(fd, self.0, self.1))
    }

    fn set(&self, env: &Env, fd: RawFd, value: i32) -> Result<()> {
        check_extended(env, socket::set_option(fd, self.0, self.1, value))
    }
}

fn check_extended<T>(env: &Env, result: os::Result<T>) -> Result<T> {
    match result {
        Err(Errno(libc::ENOPROTOOPT)) => {
            Err(env.throw("java/lang/UnsupportedOperationException", "unsupported socket option"))
        }
        result => result.or_throw(env, SOCKET_EXCEPTION),
    }
}

fn set_dont_fragment(env: &Env, fd: RawFd, on: bool, is_ipv6: bool) -> Result<()> {
    let value = if on { libc::IP_PMTUDISC_DO } else { libc::IP_PMTUDISC_DONT };
    // An IPv6 socket carries IPv4 as well.
    if is_ipv6 {
        path_discovery(true).set(env, fd, value)?;
    }
    path_discovery(false).set(env, fd, value)
}

/// The user is the high half, and the group the low.
fn peer_credentials(env: &Env, fd: RawFd) -> Result<i64> {
    let peer = socket::option(fd, SOL_SOCKET, libc::SO_PEERCRED)
        .and_then(|peer: libc::ucred| if peer.uid == libc::uid_t::MAX { Err(Errno(libc::ENOTCONN)) } else { Ok(peer) });
    check_extended(env, peer).map(|peer| i64::from(peer.uid) << 32 | i64::from(peer.gid))
}
