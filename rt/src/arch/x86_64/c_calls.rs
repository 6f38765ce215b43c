//! [Calls to and from C](crate::arch::c_calls) under the System V convention for x86-64.

use std::arch::global_asm;
use std::mem::offset_of;

use jaot_abi::calls::downcall::Role;
use jaot_classfile::Kind;

use crate::arch::callbacks::Callback;
use crate::arch::registers::is_float;
use crate::arch::{CFrame, CPlace};
use crate::os::LARGEST_PAGE;

/// The registers of the integer arguments, by their numbers in instructions: `rdi rsi rdx rcx r8 r9`.
pub const C_INTEGERS: [i32; 6] = [7, 6, 2, 1, 8, 9];
/// `rax`, which has the result, and tells a variadic function how many floats are in registers.
pub const C_SPECIAL: i32 = 0;
pub const C_SPECIAL_ROLE: Option<Role> = Some(Role::Implied);
pub const C_INTEGER_RESULT: CPlace = CPlace::Special;
/// The type of a `VMStorage` that is on the stack, in the JDK's `X86_64Architecture`.
pub const STACK_STORAGE: i8 = 3;

/// The arguments of a call from C that have not been taken yet: a `va_list`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CArguments {
    integer_offset: u32,
    float_offset: u32,
    stack: *const u64,
    registers: *const u64,
}

impl CArguments {
    /// The frame starts as a `va_list`'s save area does.
    pub fn of(frame: &CFrame) -> Self {
        let float_offset = offset_of!(CFrame, floats) as u32;
        Self { integer_offset: 0, float_offset, stack: frame.stack, registers: std::ptr::from_ref(frame).cast() }
    }

    /// # Safety
    /// The call is still under way, and its next argument is of this kind.
    #[inline]
    pub unsafe fn take(&mut self, kind: Kind) -> u64 {
        let (offset, end, size) = match is_float(kind) {
            true => (&mut self.float_offset, offset_of!(CFrame, special), size_of::<[u64; 2]>()),
            false => (&mut self.integer_offset, offset_of!(CFrame, floats), size_of::<u64>()),
        };
        let place = if (*offset as usize) < end {
            *offset += size as u32;
            self.registers.wrapping_byte_add(*offset as usize - size)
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
.macro each_c_register operation, frame
    .set .Lplace, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9
        \operation mov, \register, \frame+.Lplace
        .set .Lplace, .Lplace + 8
    .endr
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
        \operation movq, xmm\number, \frame+{floats}+16*\number
    .endr
    \operation mov, rax, \frame+{rax}
.endm
.macro c_save move, register, place
    \move qword ptr [\place], \register
.endm
.macro c_load move, register, place
    \move \register, qword ptr [\place]
.endm
.macro c_routine name
    .p2align 4
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    push rbp
    .cfi_def_cfa_offset 16
    .cfi_offset rbp, -16
    mov rbp, rsp
    .cfi_def_cfa_register rbp
.endm
.macro c_return name
    leave
    .cfi_def_cfa rsp, 8
    ret
    .cfi_endproc
    .size \name, . - \name
.endm

.text
c_routine jaot_call_c
    push rsi
    test dl, 1
    jnz 2f
    push rsi
2:  mov r10, rsi
    mov r11, rdi
    mov rax, [r10 + {stack}]
    mov rcx, rdx
    jrcxz 4f
3:  push qword ptr [rax + 8 * rcx - 8]
    dec rcx
    jnz 3b
4:  each_c_register c_load, r10
    call r11
    mov r10, [rbp - 8]
    each_c_register c_save, r10
c_return jaot_call_c

c_routine jaot_called_from_c
    sub rsp, {size}
    each_c_register c_save, rsp
    lea rax, [rbp + 16]
    mov [rsp + {stack}], rax
    mov rdi, rsp
    mov rsi, [r10 + {word}]
    call [r10 + {handler}]
    each_c_register c_load, rsp
c_return jaot_called_from_c

.pushsection .text.jaot_callback_page, "ax"
.balign {page_size}
.globl jaot_callback_page
jaot_callback_page:
.rept {page_size} / {callback_size}
2:  lea r10, [rip + 2b + {page_size}]
    jmp [r10]
    .balign {callback_size}, 0xcc
.endr
.popsection
"#,
    floats = const offset_of!(CFrame, floats),
    rax = const offset_of!(CFrame, special),
    stack = const offset_of!(CFrame, stack),
    size = const size_of::<CFrame>().next_multiple_of(16),
    handler = const offset_of!(Callback, handler),
    word = const offset_of!(Callback, word),
    page_size = const LARGEST_PAGE,
    callback_size = const size_of::<Callback>(),
);
