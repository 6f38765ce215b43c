//! The vector instructions that kernels use.

pub use memchr::arch::aarch64::neon::memchr::One as ByteFinder;

/// NEON's vectors have 128 bits.
pub fn has_wide_vectors() -> bool {
    false
}

/// Runs `body`, which needs no other compilation here: every processor has NEON, with registers enough to work on two
/// vectors in place of each wide one.
#[inline(always)]
pub fn with_wide_vectors<R>(body: impl FnOnce() -> R) -> Option<R> {
    Some(body())
}
