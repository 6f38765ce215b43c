//! arm64, under Linux.

mod accesses;
mod attempts;
mod bridges;
mod c_calls;
mod caches;
mod context;
mod crypto;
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
pub use crypto::*;
pub use detours::Detours;
pub use float_mode::FloatMode;
pub use linkage::*;
pub use order::*;
pub use routines::*;
pub use vectors::*;
