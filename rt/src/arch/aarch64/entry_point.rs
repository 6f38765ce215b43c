//! Where a dynamic executable starts. It has no caller, which a frame pointer of zero tells profilers and an undefined
//! return address tells debuggers. A static executable starts in its glibc.

use std::arch::naked_asm;

use crate::os::glibc::start;

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn jaot_start() -> ! {
    naked_asm!(
        ".cfi_startproc",
        ".cfi_undefined x30",
        "mov x29, xzr",
        "mov x1, x0",
        "mov x0, sp",
        "bl {start}",
        "udf #0",
        ".cfi_endproc",
        start = sym start,
    )
}
