//! `jaot build` itself: what it refuses and what it says then, and the file that it makes.

#[path = "../support/mod.rs"]
mod support;

mod bad_input;
mod cache;
mod commands;
mod executable;
mod isolation;
mod limits;
mod project;
