//! The exceptions that failed system calls become.

use crate::os::{self, Errno};
use crate::{Env, Result, Thrown};

pub const IO_EXCEPTION: &str = "java/io/IOException";
pub const SOCKET_EXCEPTION: &str = "java/net/SocketException";

pub trait OrThrow<T> {
    /// Throws an exception whose message is the system's.
    fn or_throw(self, env: &Env, class: &str) -> Result<T>;
    /// The same, with what failed in parentheses after it.
    fn or_throw_detailed(self, env: &Env, class: &str, detail: &str) -> Result<T>;
    /// Throws the kind of `SocketException` that the error calls for.
    fn or_throw_socket(self, env: &Env) -> Result<T>;
}

impl<T> OrThrow<T> for os::Result<T> {
    fn or_throw(self, env: &Env, class: &str) -> Result<T> {
        self.map_err(|errno| env.throw(class, errno.to_string()))
    }

    fn or_throw_detailed(self, env: &Env, class: &str, detail: &str) -> Result<T> {
        self.map_err(|errno| env.throw(class, format!("{errno} ({detail})")))
    }

    fn or_throw_socket(self, env: &Env) -> Result<T> {
        self.map_err(|errno| throw_socket(env, errno))
    }
}

pub fn throw_socket(env: &Env, errno: Errno) -> Thrown {
    env.throw(socket_exception_class(errno), errno.to_string())
}

pub fn socket_exception_class(errno: Errno) -> &'static str {
    match errno.0 {
        libc::EPROTO => "java/net/ProtocolException",
        libc::ECONNREFUSED | libc::ETIMEDOUT | libc::ENOTCONN => "java/net/ConnectException",
        libc::EHOSTUNREACH => "java/net/NoRouteToHostException",
        libc::EADDRINUSE | libc::EADDRNOTAVAIL | libc::EACCES => "java/net/BindException",
        _ => SOCKET_EXCEPTION,
    }
}
