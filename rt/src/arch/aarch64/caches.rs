//! Bringing the instruction caches up to date.

use std::arch::asm;
use std::ops::Range;

use crate::Runtime;
use crate::os::InstructionCache;

impl InstructionCache for Runtime {
    const IS_COHERENT: bool = false;

    unsafe fn refresh(code: Range<usize>) {
        /// The bits of the cache type register that say that a step is not needed.
        const SKIPS_CLEANING: u64 = 1 << 28;
        const SKIPS_INVALIDATION: u64 = 1 << 29;

        let cache_type: u64;
        // SAFETY: Linux lets a process read the register, and gives values that suit every core.
        unsafe { asm!("mrs {}, ctr_el0", out(reg) cache_type, options(nomem, nostack, preserves_flags)) };
        let [instruction_lines, data_lines] = [0, 16].map(|field| {
            let size = 4usize << (cache_type >> field & 0xf);
            (code.start / size * size..code.end).step_by(size)
        });
        // SAFETY: the lines can be read, and what they hold stays the same.
        unsafe {
            if cache_type & SKIPS_CLEANING == 0 {
                data_lines.for_each(|line| asm!("dc cvau, {}", in(reg) line, options(nostack, preserves_flags)));
            }
            asm!("dsb ish", options(nostack, preserves_flags));
            if cache_type & SKIPS_INVALIDATION == 0 {
                instruction_lines.for_each(|line| asm!("ic ivau, {}", in(reg) line, options(nostack, preserves_flags)));
            }
            asm!("dsb ish", "isb", options(nostack, preserves_flags));
        }
    }
}
