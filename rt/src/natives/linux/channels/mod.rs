//! `sun.nio.ch`. Its natives never restart a call: a signal is how another thread closes a channel under them.

pub mod datagrams;
pub mod dispatchers;
pub mod file;
pub mod local;
pub mod selectors;
pub mod socket_options;
pub mod sockets;

use super::errors::{IO_EXCEPTION, OrThrow};
use crate::os::{self, Errno};
use crate::{Env, Result};

/// The outcomes that `IOStatus` names.
pub mod io_status {
    pub const EOF: i32 = -1;
    pub const UNAVAILABLE: i32 = -2;
    pub const INTERRUPTED: i32 = -3;
    pub const UNSUPPORTED_CASE: i32 = -6;
}

/// Turns the two failures that only mean "try again" into their statuses.
fn or_status<T: From<i32>>(result: os::Result<T>) -> os::Result<T> {
    match result {
        Err(Errno(libc::EAGAIN)) => Ok(io_status::UNAVAILABLE.into()),
        Err(Errno(libc::EINTR)) => Ok(io_status::INTERRUPTED.into()),
        result => result,
    }
}

/// Makes a call in a blocking region, for a result, a status or an `IOException`.
fn call<T: From<i32>>(env: &Env, body: impl FnOnce() -> os::Result<T> + Send) -> Result<T> {
    or_status(env.blocking(body)).or_throw(env, IO_EXCEPTION)
}

/// Linux moves less than 2 GB in one call, so a count of bytes is always an `int`.
fn bytes_written(count: usize) -> i32 {
    count as i32
}

fn bytes_read(count: usize) -> i32 {
    if count == 0 { io_status::EOF } else { count as i32 }
}
