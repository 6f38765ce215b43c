//! The natives that the JDK has for Linux, which they reach only through [`crate::os`].
//!
//! Whatever may block runs in a blocking region, on copies of any array's bytes. State is made on first use, so most
//! of the JDK's `init` natives have nothing to do.

mod channels;
mod errors;
mod files;
mod fs;
mod io;
mod marshal;
mod net;
mod platform;
mod process;
mod stand_in;
mod time_zone;
mod zip;

pub use stand_in::reserve_descriptors;

use self::errors::{IO_EXCEPTION, OrThrow};
use self::marshal::Fd;
use super::Table;
use crate::interpreter::Native;
use crate::os::{RawFd, descriptor};
use crate::{Env, Result};

const TABLES: &[Table] = &[
    io::streams::find,
    io::file_system::find,
    fs::dispatcher::find,
    fs::linux::find,
    zip::find,
    channels::dispatchers::find,
    channels::file::find,
    channels::selectors::find,
    channels::sockets::find,
    channels::socket_options::find,
    channels::datagrams::find,
    channels::local::find,
    net::inet_address::find,
    net::network_interface::find,
    net::reachability::find,
    process::find,
    time_zone::find,
    platform::find,
];

pub fn find(class: &str, name: &str, descriptor: &str) -> Option<Native> {
    TABLES.iter().find_map(|table| table(class, name, descriptor))
}

fn no_setup(_: &Env) {}

fn close(env: &Env, fd: RawFd) -> Result<()> {
    if fd == Fd::CLOSED { Ok(()) } else { env.blocking(|| descriptor::close(fd)).or_throw(env, IO_EXCEPTION) }
}
