//! How much effort each function gets.

use jaot_frontend::Heat;

use super::{BuildEnvironment, typical};
use crate::classes::Method;
use crate::profile::Counts;

/// A method is worth compiling by its profile if some part of it ran this often.
const MIN_PEAK: u64 = 2_000;

impl BuildEnvironment {
    /// The profile that guides a function. Without one it compiles as ever, and so comes from the cache.
    pub fn guiding_counts(&self, root: Method) -> Option<&'static Counts> {
        self.profile?.of(root).filter(|counts| counts.peak >= MIN_PEAK)
    }

    pub(super) fn heat_of(&self, root: Method) -> Heat {
        // Any method of the application's may matter. How far calls are from a loop tells no more about that than a
        // method's own shape does, and the front end goes by the shape.
        let is_warm = if root.class.is_library() { typical::is_busy(root.class.name()) } else { !self.is_sparing };
        match self.guiding_counts(root) {
            _ if self.instruments => Heat::Plain,
            Some(_) => Heat::Hot,
            None if is_warm && root.info().name != "<clinit>" => Heat::Warm,
            None => Heat::Plain,
        }
    }
}
