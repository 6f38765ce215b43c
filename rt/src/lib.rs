//! The runtime that is linked into every executable: the parts of a JVM that compiled code and the JDK rely on.

mod arch;
mod class;
mod heap;
mod interpreter;
mod jni;
mod launch;
mod natives;
mod object;
mod os;
mod program;
mod thread;

use class::throw::{Result, Thrown};
use thread::Env;

/// Ends the process when the runtime cannot go on.
fn fatal(message: impl std::fmt::Display) -> ! {
    eprintln!("jaot: {message}");
    os::exit(1)
}
