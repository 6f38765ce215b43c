//! All that the core of the runtime needs from the processor and the operating system.

mod c_calls;
mod clocks;
mod memory;
mod process;
mod routines;
pub mod stubs;
mod threads;
mod unwinder;
mod x86_64;

pub use c_calls::*;
pub use clocks::*;
pub use memory::*;
pub use process::*;
pub use routines::*;
pub use threads::*;
pub use x86_64::*;
