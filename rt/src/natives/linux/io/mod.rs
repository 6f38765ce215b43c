//! `java.io`.

pub mod file_system;
pub mod streams;
