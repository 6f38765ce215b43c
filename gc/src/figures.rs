//! What the heap tells of its spaces and its collections. Sizes are in bytes.

use std::time::{Duration, Instant};

use crate::vm::Extent;

/// For the whole heap and for each space, `used <= committed <= max`.
#[derive(Clone, Copy, Debug)]
pub struct Statistics {
    /// Allocation buffers count in full.
    pub used: usize,
    pub committed: usize,
    pub max: usize,
    pub eden: Usage,
    pub survivors: Usage,
    /// With the large objects, whatever their age.
    pub old: Usage,
    pub young: Pauses,
    pub full: Pauses,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub used: usize,
    pub committed: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Pauses {
    pub count: u64,
    pub total: Duration,
    pub longest: Duration,
}

impl Pauses {
    pub(crate) fn record(&mut self, pause: Duration) {
        *self = Self { count: self.count + 1, total: self.total + pause, longest: self.longest.max(pause) };
    }
}

/// One young or full collection.
#[derive(Clone, Copy, Debug)]
pub struct Report {
    pub extent: Extent,
    pub start: Instant,
    pub pause: Duration,
    pub before: Statistics,
    pub after: Statistics,
}
