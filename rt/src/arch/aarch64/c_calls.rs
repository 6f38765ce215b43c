//! [Calls to and from C](crate::arch::c_calls) under AAPCS64, as Linux has it.

use std::arch::global_asm;
use std::mem::offset_of;

use jaot_abi::calls::downcall::Role;
use jaot_classfile::Kind;

use crate::arch::callbacks::Callback;
use crate::arch::registers::is_float;
use crate::arch::{CFrame, CPlace};
use crate::os::LARGEST_PAGE;

/// The registers of the integer arguments, by their numbers.
pub const C_INTEGERS: [i32; 8] = [0, 1, 2, 3, 4, 5, 6, 7];
/// `x8`, which has the address for a result that does not fit in registers. A direct call cannot pass it.
pub const C_SPECIAL: i32 = 8;
pub const C_SPECIAL_ROLE: Option<Role> = None;
pub const C_INTEGER_RESULT: CPlace = CPlace::Integer(0);
/// The type of a `VMStorage` that is on the stack, in the JDK's `AArch64Architecture`.
pub const STACK_STORAGE: i8 = 2;

/// The arguments of a call from C that have not been taken yet: a `va_list`. C passes one by the address of a copy.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CArguments {
    stack: *const u64,
    integers_end: *const u64,
    floats_end: *const u64,
    /// From those ends, and so negative while any register is left.
    integer_offset: i32,
    float_offset: i32,
}

impl CArguments {
    pub fn of(frame: &CFrame) -> Self {
        Self {
            stack: frame.stack,
            integers_end: frame.integers.as_ptr_range().end,
            floats_end: frame.floats.as_ptr_range().end.cast(),
            integer_offset: -(size_of_val(&frame.integers) as i32),
            float_offset: -(size_of_val(&frame.floats) as i32),
        }
    }

    /// # Safety
    /// The call is still under way, and its next argument is of this kind.
    #[inline]
    pub unsafe fn take(&mut self, kind: Kind) -> u64 {
        let (offset, end, size) = match is_float(kind) {
            true => (&mut self.float_offset, self.floats_end, size_of::<[u64; 2]>()),
            false => (&mut self.integer_offset, self.integers_end, size_of::<u64>()),
        };
        let place = if *offset < 0 {
            end.wrapping_byte_offset(std::mem::replace(offset, *offset + size as i32) as isize)
        } else {
            self.stack = self.stack.wrapping_add(1);
            self.stack.wrapping_sub(1)
        };
        // SAFETY: the caller's promise.
        unsafe { *place }
    }
}

global_asm!(
    r#"
.macro each_c_register one, pair, frame
    \pair x0, x1, [\frame, {integers}]
    \pair x2, x3, [\frame, {integers} + 16]
    \pair x4, x5, [\frame, {integers} + 32]
    \pair x6, x7, [\frame, {integers} + 48]
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
        \one d\number, [\frame, {floats} + 16 * \number]
    .endr
    \one x8, [\frame, {special}]
.endm
.macro c_routine name
    .p2align 4
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    .cfi_def_cfa_register x29
.endm
.macro c_return name
    mov sp, x29
    ldp x29, x30, [sp], 16
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    ret
    .cfi_endproc
    .size \name, . - \name
.endm

.text
c_routine jaot_call_c
    str x1, [sp, -16]!
    mov x16, x0
    mov x17, x1
    sub x9, sp, x2, lsl 3
    and sp, x9, -16
    ldr x9, [x17, {stack}]
    cbz x2, 4f
3:  sub x2, x2, 1
    ldr x10, [x9, x2, lsl 3]
    str x10, [sp, x2, lsl 3]
    cbnz x2, 3b
4:  each_c_register ldr, ldp, x17
    blr x16
    ldur x17, [x29, -16]
    each_c_register str, stp, x17
c_return jaot_call_c

c_routine jaot_called_from_c
    sub sp, sp, {size}
    each_c_register str, stp, sp
    add x9, x29, 16
    str x9, [sp, {stack}]
    mov x0, sp
    ldr x1, [x17, {word}]
    ldr x16, [x17, {handler}]
    blr x16
    each_c_register ldr, ldp, sp
c_return jaot_called_from_c

.pushsection .text.jaot_callback_page, "ax"
.balign {page_size}
.globl jaot_callback_page
jaot_callback_page:
.rept {page_size} / {callback_size}
    adr x17, {page_size}
    ldr x16, [x17]
    br x16
    .balign {callback_size}
.endr
.popsection
"#,
    integers = const offset_of!(CFrame, integers),
    floats = const offset_of!(CFrame, floats),
    special = const offset_of!(CFrame, special),
    stack = const offset_of!(CFrame, stack),
    size = const size_of::<CFrame>().next_multiple_of(16),
    handler = const offset_of!(Callback, handler),
    word = const offset_of!(Callback, word),
    page_size = const LARGEST_PAGE,
    callback_size = const size_of::<Callback>(),
);
