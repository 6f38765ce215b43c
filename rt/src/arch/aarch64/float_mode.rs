//! How the processor rounds, which exceptions trap, and whether it takes subnormal numbers for zero.

use std::arch::asm;

/// The value of `fpcr`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct FloatMode(u64);

impl FloatMode {
    /// IEEE 754's, with which a process starts.
    pub const JAVA: Self = Self(0);

    /// Puts the thread in this mode, and returns the one that it was in.
    #[inline]
    pub fn exchange(self) -> Self {
        let old;
        // SAFETY: this only reads a register.
        unsafe { asm!("mrs {}, fpcr", out(reg) old, options(nomem, nostack, preserves_flags)) };
        if old != self.0 {
            // SAFETY: a mode has no reserved bit set, and Rust computes nothing in any but Java's.
            unsafe { asm!("msr fpcr, {}", in(reg) self.0, options(nostack, readonly)) };
        }
        Self(old)
    }
}
