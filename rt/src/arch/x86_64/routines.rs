//! The [routines](jaot_abi::calls::routine) that code calls in place of an inline fast path, where it is to be small.

use std::arch::global_asm;
use std::mem::offset_of;

use jaot_abi::calls::Helper;
use jaot_abi::memory::REFERENCE_SHIFT;
use jaot_abi::object::{ALIGNMENT, CLASS_OFFSET, ELEMENTS_OFFSET, LENGTH_OFFSET, STATUS_OFFSET};
use jaot_abi::record::{ClassRecord, DISPLAY_LENGTH, RecordFlags, Secondary};
use jaot_abi::thread::{ALLOCATION_STEP, ThreadState};

use super::bridges::ARGUMENTS_IN_XMM;
use super::context::registers_in;
use crate::os::faults::Fault;

global_asm!(
    r#"
.macro quick_routine name
    .p2align 5
    .globl \name
    .type \name, @function
\name:
.endm
.macro give_up helper
9:  mov r11d, \helper + {in_xmm}
    jmp jaot_helper
.endm
// Takes the memory from r11 up to r10, for an object of the class in xmm0.
.macro bump
    cmp r10, gs:[{allocation_end}]
    ja 9f
    mov gs:[{allocation_top}], r10
    prefetcht1 [r10 + {allocation_step}]
    movd dword ptr [r11 + {class}], xmm0
.endm

.text
quick_routine jaot_new
    movd xmm0, r10d
    mov r10d, [r10 + {instance_size}]
    mov r11, gs:[{allocation_top}]
    add r10, r11
    bump
    ret
    give_up {new}

// A negative length becomes too large for any buffer.
.irp size, 1, 2, 4, 8
quick_routine jaot_new_array_\size
    movd xmm0, r10d
    movd xmm1, r11d
    mov r10d, r11d
    mov r11, gs:[{allocation_top}]
    lea r10, [r11 + \size * r10 + {elements} + {alignment} - 1]
    and r10, -{alignment}
    bump
    movd dword ptr [r11 + {length}], xmm1
    ret
    give_up {new_array}
.endr

quick_routine jaot_mirror
    movd xmm0, r10d
    mov r10d, [r10 + {mirror_slot}]
    lea r11, [rip + jaot_root_slots]
    mov r11d, [r11 + r10]
    shl r11, {reference_shift}
    jz 9f
    ret
    give_up {mirror}

quick_routine jaot_initialize
    movq xmm0, r10
    give_up {initialize}

quick_routine jaot_register_finalizer
    mov r11d, [r10 + {class}]
    test byte ptr [r11 + {flags}], {finalizable}
    jnz 8f
    ret
8:  movq xmm0, r10
    give_up {register_finalizer}

quick_routine jaot_link
    movq xmm0, r10
    give_up {link}

.macro swap_status name, from, to, helper
quick_routine \name
    push rax
    mov eax, \from
    mov r11d, \to
    lock cmpxchg [r10 + {status}], r11d
    pop rax
    jne 8f
    ret
8:  movq xmm0, r10
    give_up \helper
.endm
swap_status jaot_monitor_enter, 0, gs:[{lock_word}], {monitor_enter}
swap_status jaot_monitor_exit, gs:[{lock_word}], 0, {monitor_exit}

quick_routine jaot_test_storable
    test r11, r11
    jz 2f
    mov r10d, [r10 + {class}]
    mov r10d, [r10 + {component}]
    cmp word ptr [r10 + {depth}], 0
    jz 2f
    mov r11d, [r11 + {class}]
    xchg r10, r11
    .globl jaot_test_subtype
jaot_test_subtype:
    cmp r10d, r11d
    jne 3f
2:  ret
// The display and the secondary table hold every supertype that is not an array of references, and nothing else.
3:  push rax
    movzx eax, word ptr [r11 + {depth}]
    and eax, {display_length} - 1
    cmp [r10 + 4 * rax + {display}], r11d
    je 4f
    mov eax, r11d
    imul rax, [r10 + {secondary_seed}]
    shr rax, 32
    and eax, [r10 + {secondary_mask}]
    add eax, [r10 + {secondaries}]
    cmp [rax + {listed_class}], r11d
    je 4f
    cmp dword ptr [r11 + {component}], 1
    jae 5f
4:  pop rax
    ret
5:  pop rax
    push rbp
    mov rbp, rsp
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9
        push \register
    .endr
    and rsp, -16
    mov edi, r10d
    mov esi, r11d
    call jaot_is_subtype
    cmp eax, 1
    lea rsp, [rbp - 56]
    .irp register, r9, r8, rdi, rsi, rdx, rcx, rax, rbp
        pop \register
    .endr
    ret

// The signal handler comes here with the site in r10, so that the faulting instruction seems to have made a call.
quick_routine jaot_null_fault
    push r10
    give_up {throw_null_pointer}
"#,
    in_xmm = const ARGUMENTS_IN_XMM,
    allocation_top = const offset_of!(ThreadState, allocation_top),
    allocation_end = const offset_of!(ThreadState, allocation_end),
    allocation_step = const ALLOCATION_STEP,
    lock_word = const offset_of!(ThreadState, lock_word),
    instance_size = const offset_of!(ClassRecord, instance_size),
    mirror_slot = const offset_of!(ClassRecord, mirror),
    component = const offset_of!(ClassRecord, component),
    depth = const offset_of!(ClassRecord, depth),
    display = const offset_of!(ClassRecord, display),
    display_length = const DISPLAY_LENGTH,
    secondaries = const offset_of!(ClassRecord, secondaries),
    secondary_mask = const offset_of!(ClassRecord, secondary_mask),
    secondary_seed = const offset_of!(ClassRecord, secondary_seed),
    listed_class = const offset_of!(Secondary, class),
    flags = const offset_of!(ClassRecord, flags),
    finalizable = const RecordFlags::FINALIZABLE.bits(),
    class = const CLASS_OFFSET,
    status = const STATUS_OFFSET,
    length = const LENGTH_OFFSET,
    elements = const ELEMENTS_OFFSET,
    alignment = const ALIGNMENT,
    reference_shift = const REFERENCE_SHIFT,
    new = const Helper::New as u8,
    new_array = const Helper::NewArray as u8,
    mirror = const Helper::Mirror as u8,
    initialize = const Helper::Initialize as u8,
    register_finalizer = const Helper::RegisterFinalizer as u8,
    link = const Helper::Link as u8,
    monitor_enter = const Helper::MonitorEnter as u8,
    monitor_exit = const Helper::MonitorExit as u8,
    throw_null_pointer = const Helper::ThrowNullPointer as u8,
);

unsafe extern "C" {
    static jaot_null_fault: u8;
}

/// Makes the thread throw `NullPointerException`, as if it had called the helper from this site.
pub fn throw_null_pointer_from(fault: &mut Fault, site: usize) {
    let registers = registers_in(fault);
    registers[libc::REG_R10 as usize] = site as i64;
    registers[libc::REG_RIP as usize] = (&raw const jaot_null_fault).addr() as i64;
}
