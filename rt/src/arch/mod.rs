//! What is particular to the processor.

pub mod stubs;
mod x86_64;

pub use x86_64::*;
