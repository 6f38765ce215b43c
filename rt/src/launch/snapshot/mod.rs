//! The runtime's two sides of the [boot snapshot](jaot_abi::snapshot): taking it, and starting from it.

pub mod restore;
pub mod take;
