//! Code for arm64.

mod glue;

pub use glue::GLUE;
