//! The assembly of an [attempt](crate::arch::attempts).

use std::arch::global_asm;

global_asm!(
    r#"
.macro each_attempt_register operation
    \operation x19, x20, [sp, 0]
    \operation x21, x22, [sp, 16]
    \operation x23, x24, [sp, 32]
    \operation x25, x26, [sp, 48]
    \operation x27, x28, [sp, 64]
    \operation d8, d9, [sp, 80]
    \operation d10, d11, [sp, 96]
    \operation d12, d13, [sp, 112]
    \operation d14, d15, [sp, 128]
    \operation x29, x30, [sp, 144]
.endm

.text
    .p2align 4
    .globl jaot_attempt
    .type jaot_attempt, @function
jaot_attempt:
    .cfi_startproc
    .cfi_def_cfa x29, 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    sub sp, sp, 160
    each_attempt_register stp
    add x29, sp, 144
    mov x9, sp
    str x9, [x2]
    blr x1
    .globl jaot_attempt_end
jaot_attempt_end:
    each_attempt_register ldp
    add sp, sp, 160
    ret
    .cfi_endproc
"#
);
