//! The runtime that is linked into every executable: the parts of a JVM that compiled code and the JDK rely on.

#![allow(dead_code, unused_imports)]

mod class;
mod embedded;
mod heap;
mod interpreter;
mod invoke;
mod natives;
mod object;
mod sys;
mod thread;
mod throw;

use thread::Env;
use throw::{Result, Thrown};

/// Ends the process when the runtime cannot go on.
fn fatal(message: impl std::fmt::Display) -> ! {
    eprintln!("jaot: {message}");
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(1) }
}
