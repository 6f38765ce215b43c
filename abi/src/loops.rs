//! How an interpreted frame runs one of its loops as compiled code.
//!
//! The frame stays on the stack and calls the loop's function, which has no parameters and no entry check. The locals
//! and operands that the loop needs travel in [`ThreadState::loop_values`](crate::thread::ThreadState::loop_values). Wherever control
//! leaves the loop, the function puts there what the rest of the method needs, and returns the number of that exit.

use jaot_classfile::Kind;

/// The most values that one [`Handover`] can have.
pub const MAX_VALUES: usize = 128;

/// A word for each value, as a register would have it. References are no roots, so no safepoint may come between writing
/// and reading them.
#[derive(Debug)]
#[repr(transparent)]
pub struct LoopValues(pub [u64; MAX_VALUES]);

impl Default for LoopValues {
    fn default() -> Self {
        Self([0; _])
    }
}

/// The state of a frame at the start of a block.
#[derive(Clone, Debug)]
pub struct Handover {
    pub bci: u16,
    /// How many slots the locals and the operands take.
    pub depth: usize,
    /// The first slot of each value that is still of use.
    pub values: Vec<(usize, Kind)>,
    /// Whether the block is part of the loop, and was left out because it had never run.
    pub is_surprise: bool,
}

#[derive(Clone, Debug)]
pub struct Handovers {
    pub entry: Handover,
    pub exits: Vec<Handover>,
}
