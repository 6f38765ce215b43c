//! Flight Recorder.

mod events;
mod vm;

use crate::interpreter::Native;

pub fn find(class: &str, name: &str, descriptor: &str) -> Option<Native> {
    vm::find(class, name, descriptor).or_else(|| events::find(class, name, descriptor))
}
