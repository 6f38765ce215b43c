//! Reading class files, from their bytes to their blocks and frames.

#[path = "../support/mod.rs"]
mod support;

mod call_sites;
mod inspect;
mod jdk_names;
mod library;
mod targets;
