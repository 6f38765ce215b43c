//! The assembly of an [attempt](crate::arch::attempts).

use std::arch::global_asm;

global_asm!(
    r#"
.text
    .p2align 4
    .globl jaot_attempt
    .type jaot_attempt, @function
jaot_attempt:
    .cfi_startproc
    .cfi_def_cfa rbp, 16
    .cfi_offset rbp, -16
    push rbp
    mov rbp, rsp
    .irp register, rbx, r12, r13, r14, r15, rax
        push \register
    .endr
    mov [rdx], rsp
    call rsi
    .globl jaot_attempt_end
jaot_attempt_end:
    .irp register, rax, r15, r14, r13, r12, rbx, rbp
        pop \register
    .endr
    ret
    .cfi_endproc
"#
);
