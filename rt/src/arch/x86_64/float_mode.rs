//! How the processor rounds, which exceptions trap, and whether it takes subnormal numbers for zero.

use std::arch::asm;

/// The control bits of `mxcsr`. Java code and the runtime do not use the x87 unit, which has its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FloatMode(u32);

impl Default for FloatMode {
    fn default() -> Self {
        Self::JAVA
    }
}

impl FloatMode {
    /// IEEE 754's, with which a process starts.
    pub const JAVA: Self = Self(0x1f80);
    /// The bits that record which exceptions there have been.
    const STATUS: u32 = 0x3f;

    /// Puts the thread in this mode, and returns the one that it was in.
    #[inline]
    pub fn exchange(self) -> Self {
        let mut register = 0u32;
        // SAFETY: this writes one word.
        unsafe { asm!("stmxcsr [{}]", in(reg) &mut register, options(nostack, preserves_flags)) };
        let old = Self(register & !Self::STATUS);
        if old != self {
            // SAFETY: a mode has no reserved bit set, and Rust computes nothing in any but Java's.
            unsafe { asm!("ldmxcsr [{}]", in(reg) &(self.0 | register & Self::STATUS), options(nostack, readonly)) };
        }
        old
    }
}
