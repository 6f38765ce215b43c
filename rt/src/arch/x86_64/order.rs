//! The order in which other cores see accesses to memory.

use std::sync::atomic::{Ordering, compiler_fence};

/// Whether nothing but a load may overtake a store.
pub const KEEPS_ORDER: bool = true;

/// Keeps earlier stores before later ones.
#[inline(always)]
pub fn order_stores() {
    compiler_fence(Ordering::Release);
}
