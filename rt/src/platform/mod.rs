//! All that the core of the runtime needs from the processor and the operating system.

mod c_calls;
mod linux;
mod routines;
pub mod stubs;
mod unwinder;
mod x86_64;

pub use c_calls::*;
pub use linux::*;
pub use routines::*;
pub use x86_64::*;
