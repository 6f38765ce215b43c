//! The bridges between compiled code, the interpreter and Rust, under the [calling convention](jaot_abi::calls).
//!
//! Arguments and results cross in the thread's [`Registers`](super::Registers). The interpreter is a Rust function that
//! *returns* to a small loop in assembly whenever it wants compiled code called, so no Rust frame is live across a call
//! from Java to Java.

use super::Link;
use super::processor::UPCALL_LINK_OFFSET;

/// How much stack the loop sets aside below the interpreter's frame, for it to push more frames without returning.
pub const SLACK: usize = 1024;

unsafe extern "C" {
    static jaot_enter: u8;
    static jaot_resume: u8;
    static jaot_upcall_return: u8;
    static jaot_helper_return: u8;
}

pub fn enter_address() -> usize {
    (&raw const jaot_enter).addr()
}

/// The return address of every call that an interpreted frame makes.
#[inline(always)]
pub fn resume_address() -> usize {
    (&raw const jaot_resume).addr()
}

/// If `link` returns into an [`upcall`](super::upcall), the link that the upcall was given.
#[inline]
pub fn beyond_upcall(link: Link) -> Option<Link> {
    // SAFETY: the frame is `jaot_upcall`'s.
    (link.return_address == (&raw const jaot_upcall_return).addr())
        .then(|| unsafe { *((link.frame_pointer - UPCALL_LINK_OFFSET) as *const Link) })
}

/// Whether `link` returns into the frame of a helper, which has no references and is no method's.
#[inline]
pub fn is_in_helper(link: Link) -> bool {
    link.return_address == (&raw const jaot_helper_return).addr()
}
