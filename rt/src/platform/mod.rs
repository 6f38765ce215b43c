//! All that the core of the runtime needs from the processor and the operating system.

mod attempts;
mod c_calls;
mod clocks;
mod detours;
mod float_mode;
mod memory;
mod process;
mod routines;
pub mod stubs;
mod threads;
mod unwinder;
mod x86_64;

pub use attempts::*;
pub use c_calls::*;
pub use clocks::*;
pub use detours::Detours;
pub use float_mode::FloatMode;
pub use memory::*;
pub use process::*;
pub use routines::*;
pub use threads::*;
pub use x86_64::*;
