//! What must hold for any bytes. Each function panics if it does not, and tells whether the input was accepted.
//!
//! `make fuzz` drives them with libFuzzer, and `make test` with seeded random input.

mod classes;
mod jars;
mod methods;

pub use classes::{parser, verifier};
pub use jars::jar;
pub use methods::flow;
