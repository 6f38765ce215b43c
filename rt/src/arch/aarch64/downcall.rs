//! The [downcall](jaot_abi::calls::downcall). It passes on every register that may hold an argument, and both that may hold
//! the result.

use std::arch::{asm, global_asm};

use crate::Runtime;
use crate::arch::{Downcalls, Link};

global_asm!(
    r#"
.pushsection .text.jaot_downcall, "ax"
.p2align 4
.globl jaot_downcall
.type jaot_downcall, @function
jaot_downcall:
    stp x29, x30, [sp, -16]!
    mov x29, sp
    stp x20, x21, [sp, -32]!
    str x29, [sp, 16]
    mov x7, x1
    mov x6, x0
    mov x5, x27
    mov x4, x26
    mov x3, x25
    mov x2, x24
    mov x1, x23
    mov x0, x22
    bl {call}
    fmov d0, x1
    mov sp, x29
    ldp x29, x30, [sp], 16
    ret
.size jaot_downcall, . - jaot_downcall
.popsection
"#,
    call = sym call,
);

/// What the function has left in `x0` and `d0`. No type of C's comes back in those two, so this does in `x0` and `x1`.
#[repr(C)]
struct Results(u64, u64);

#[rustfmt::skip]
extern "C" fn call(
    a: u64, b: u64, c: u64, d: u64, e: u64, f: u64, g: u64, h: u64,
    s: f64, t: f64, u: f64, v: f64, w: f64, x: f64, y: f64, z: f64,
    function: usize, errno: usize, frame_pointer: usize,
) -> Results {
    Runtime::around_c(Link::of_frame(frame_pointer), errno, || {
        let (integer, float): (u64, f64);
        // SAFETY: linking is a restricted operation, whose user answers for the function. It ignores the other registers.
        unsafe {
            asm!(
                "blr {}",
                in(reg) function,
                inlateout("x0") a => integer, in("x1") b, in("x2") c, in("x3") d,
                in("x4") e, in("x5") f, in("x6") g, in("x7") h,
                inlateout("d0") s => float, in("d1") t, in("d2") u, in("d3") v,
                in("d4") w, in("d5") x, in("d6") y, in("d7") z,
                clobber_abi("C"),
            );
        }
        Results(integer, float.to_bits())
    })
}
