//! The program that this process runs: what the compiler put in the executable, and the options that it was given.

pub mod code_space;
pub mod embedded;
pub mod image;
pub mod options;
pub mod run;
pub mod sites;
