//! The order in which other cores see accesses to memory.

use std::arch::asm;

/// Whether nothing but a load may overtake a store.
pub const KEEPS_ORDER: bool = false;

/// Keeps earlier stores before later ones. Rust has no such fence, and its next stronger one also waits for loads.
#[inline(always)]
pub fn order_stores() {
    // SAFETY: it only waits.
    unsafe { asm!("dmb ishst", options(nostack, preserves_flags)) };
}
