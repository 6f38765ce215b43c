//! The [downcall](jaot_abi::calls::downcall). It passes on every register that may hold an argument, and both that may hold
//! the result.

use std::arch::global_asm;

use crate::Runtime;
use crate::arch::{Downcalls, Link};

global_asm!(
    r#"
.pushsection .text.jaot_downcall, "ax"
.p2align 4
.globl jaot_downcall
.type jaot_downcall, @function
jaot_downcall:
    push rbp
    mov rbp, rsp
    .irp register, rbp, rbp, r13, r12
        push \register
    .endr
    mov r9, rcx
    mov r8, rdx
    mov rcx, rsi
    mov rdx, rdi
    mov rsi, r15
    mov rdi, r14
    call {call}
    leave
    ret
.size jaot_downcall, . - jaot_downcall
.popsection
"#,
    call = sym call,
);

/// In `rax` and `xmm0`.
#[repr(C)]
struct Results(u64, f64);

/// Being variadic, it is told in `al` how many of the floats' registers may be in use.
type Function = unsafe extern "C" fn(u64, ...) -> Results;

#[rustfmt::skip]
extern "C" fn call(
    a: u64, b: u64, c: u64, d: u64, e: u64, f: u64,
    s: f64, t: f64, u: f64, v: f64, w: f64, x: f64, y: f64, z: f64,
    function: Function, errno: usize, frame_pointer: usize,
) -> Results {
    // SAFETY: linking is a restricted operation, whose user answers for the function. It ignores the other registers.
    Runtime::around_c(Link::of_frame(frame_pointer), errno, || unsafe { function(a, b, c, d, e, f, s, t, u, v, w, x, y, z) })
}
