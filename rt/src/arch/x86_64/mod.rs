//! x86-64.

mod attempts;
mod bridges;
mod c_calls;
mod detours;
mod float_mode;
mod routines;

pub use attempts::*;
pub use bridges::*;
pub use c_calls::*;
pub use detours::Detours;
pub use float_mode::FloatMode;
pub use routines::*;
