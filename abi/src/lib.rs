//! What the compiler and the runtime must agree on, defined once.
//!
//! A class that the compiler emits and one that is defined at run time go through the same [`linking`] rules
//! and end up as the same [`record`].

#![forbid(unsafe_code)]

pub mod calls;
pub mod image;
pub mod jdk;
pub mod kernels;
pub mod linking;
pub mod loops;
pub mod memory;
pub mod object;
pub mod options;
pub mod package;
pub mod processor;
pub mod profile;
pub mod record;
pub mod reflection;
pub mod sites;
pub mod snapshot;
pub mod thread;
