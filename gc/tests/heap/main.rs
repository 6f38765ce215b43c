//! Drives the collector as a virtual machine would, with made-up classes.

mod limits;
mod machine;
mod model;
mod references;
mod verification;
