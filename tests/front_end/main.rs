//! The front end, from a class file to its blocks and frames.

#[path = "../support/mod.rs"]
mod support;

mod call_sites;
mod inspect;
mod jdk_names;
mod library;
