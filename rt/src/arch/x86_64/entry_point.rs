//! Where a dynamic executable starts. It has no caller, which a frame pointer of zero tells profilers and an undefined
//! return address tells debuggers. A static executable starts in its glibc.

use std::arch::naked_asm;

use crate::os::glibc::start;

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn jaot_start() -> ! {
    naked_asm!(
        ".cfi_startproc",
        ".cfi_undefined rip",
        "xor ebp, ebp",
        "mov rdi, rsp",
        "mov rsi, rdx",
        "and rsp, -16",
        "call {start}",
        "ud2",
        ".cfi_endproc",
        start = sym start,
    )
}
