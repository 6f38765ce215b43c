//! x86-64, under Linux.

mod attempts;
mod bridges;
mod c_calls;
mod context;
mod detours;
mod downcall;
mod entry_point;
mod float_mode;
mod linkage;
mod order;
mod routines;
mod vectors;

pub use bridges::*;
pub use c_calls::*;
pub use context::{go_on_at, interrupted_at};
pub use detours::Detours;
pub use float_mode::FloatMode;
pub use linkage::*;
pub use order::*;
pub use routines::*;
pub use vectors::*;

pub use super::digests::*;
