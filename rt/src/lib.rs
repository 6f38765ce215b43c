//! The runtime that is linked into every executable: the parts of a JVM that compiled code and the JDK rely on.

mod class;
mod crash;
mod embedded;
mod faults;
mod heap;
mod helpers;
mod image;
mod interpreter;
mod invoke;
mod jni;
mod kernels;
mod launch;
mod natives;
mod object;
mod options;
mod platform;
mod profile;
mod signals;
mod sites;
mod snapshot;
mod sys;
mod thread;
mod throw;

use thread::Env;
use throw::{Result, Thrown};

/// Ends the process when the runtime cannot go on.
fn fatal(message: impl std::fmt::Display) -> ! {
    eprintln!("jaot: {message}");
    platform::exit(1)
}
