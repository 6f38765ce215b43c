//! The processor: the assembly that joins compiled code, Rust and C, and all else that names a register or an
//! instruction. A port adds a folder with the same public items as `x86_64`.

mod link;
pub mod patches;
mod services;
pub mod stubs;
#[cfg(target_arch = "x86_64")]
mod x86_64;

pub use link::Link;
pub use services::{Downcalls, Event, Next, Services};
#[cfg(target_arch = "x86_64")]
pub use x86_64::*;
