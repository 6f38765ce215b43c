//! The processor: the assembly that joins compiled code, Rust and C, and all else that names a register or an
//! instruction. Each processor has a folder with the same public items, and the files here hold what they share.

#[cfg(target_arch = "aarch64")]
mod aarch64;
mod attempts;
mod bridges;
mod c_calls;
mod callbacks;
mod digests;
mod link;
mod null_checks;
pub mod patches;
mod registers;
mod services;
pub mod stubs;
mod symbols;
#[cfg(target_arch = "x86_64")]
mod x86_64;

pub use attempts::{abandon_attempt, unless_cut_short};
pub use bridges::*;
pub use c_calls::{CCall, CFrame, CPlace};
pub use callbacks::{CHandler, callback, free_callback};
pub use link::Link;
pub use null_checks::fail_null_check;
pub use processor::{
    ARCHITECTURE, ByteFinder, CArguments, Detours, FloatMode, KEEPS_ORDER, ThreadBlock, aes, ghash, has_wide_vectors,
    interrupted_at, order_stores, sha1, sha256, sha512, stack_pointer, upcall, with_wide_vectors,
};
pub use registers::{Places, Registers};
pub use services::{Downcalls, Event, Next, Services};
pub use symbols::{helper_address, symbol_address};

#[cfg(target_arch = "aarch64")]
use self::aarch64 as processor;
#[cfg(target_arch = "x86_64")]
use self::x86_64 as processor;
