//! The passes over the [SSA form](jaot_ir). Inlining and devirtualisation happen earlier, during translation.
//!
//! [`schedule`] lists the passes and orders them. Each has its tests in `tests/files`, in the SSA form's own text.
//! A pass must take little more than linear time, and next to none on a function that has nothing for it.

mod algebra;
mod allocation;
mod boxes;
mod branches;
mod builder;
mod dead_code;
mod duplication;
mod escape;
mod fold;
mod induction;
mod knowledge;
mod loops;
mod memory;
mod merges;
mod redundancy;
pub mod schedule;
mod simplify;
mod sinking;
mod substitution;
mod threading;

pub use fold::{Folded, fold};
pub use schedule::{Observer, Optimizer, Pass, Stage};
