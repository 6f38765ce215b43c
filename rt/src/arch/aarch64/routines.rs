//! The [routines](jaot_abi::calls::routine) that code calls in place of an inline fast path, where it is to be small.

use std::arch::global_asm;
use std::mem::offset_of;

use jaot_abi::calls::Helper;
use jaot_abi::memory::REFERENCE_SHIFT;
use jaot_abi::object::{ALIGNMENT, CLASS_OFFSET, ELEMENTS_OFFSET, LENGTH_OFFSET, STATUS_OFFSET};
use jaot_abi::record::{ClassRecord, DISPLAY_LENGTH, RecordFlags, Secondary};
use jaot_abi::thread::{ALLOCATION_STEP, ThreadState};

use super::bridges::ARGUMENTS_IN_VECTORS;
use super::context::registers_in;
use crate::arch::helper_address;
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
9:  mov w17, \helper + {in_vectors}
    b jaot_helper
.endm
// Takes the memory from x17 up to x16, for an object of the class in s0.
.macro bump
    ldr x8, [x28, {allocation_end}]
    cmp x16, x8
    b.hi 9f
    str x16, [x28, {allocation_top}]
    prfm pstl2keep, [x16, {allocation_step}]
    str s0, [x17, {class}]
.endm

.text
quick_routine jaot_new
    fmov s0, w8
    mov w8, w8
    ldr w16, [x8, {instance_size}]
    ldr x17, [x28, {allocation_top}]
    add x16, x17, x16
    bump
    dmb ishst
    ret
    give_up {new}

// A negative length becomes too large for any buffer.
.macro new_array size, shift
quick_routine jaot_new_array_\size
    fmov s0, w8
    fmov s1, w17
    mov w16, w17
    ldr x17, [x28, {allocation_top}]
    add x16, x17, x16, lsl \shift
    add x16, x16, {elements} + {alignment} - 1
    and x16, x16, -{alignment}
    bump
    str s1, [x17, {length}]
    dmb ishst
    ret
    give_up {new_array}
.endm
new_array 1, 0
new_array 2, 1
new_array 4, 2
new_array 8, 3

quick_routine jaot_mirror
    mov w8, w8
    ldr w16, [x8, {mirror_slot}]
    adrp x17, jaot_root_slots
    add x17, x17, :lo12:jaot_root_slots
    ldr w17, [x17, x16]
    cbz w17, 8f
    lsl x17, x17, {reference_shift}
    ret
8:  fmov d0, x8
    give_up {mirror}

quick_routine jaot_initialize
    fmov d0, x8
    give_up {initialize}

quick_routine jaot_register_finalizer
    ldr w17, [x8, {class}]
    ldr w17, [x17, {flags}]
    tbnz w17, {finalizable_bit}, 8f
    ret
8:  fmov d0, x8
    give_up {register_finalizer}

quick_routine jaot_link
    fmov d0, x8
    give_up {link}

.macro swap_status name, from, to, helper
quick_routine \name
    fmov d0, x8
    add x16, x8, {status}
    ldr w17, [x28, {lock_word}]
2:  ldaxr w8, [x16]
    cmp w8, \from
    b.ne 9f
    stlxr w8, \to, [x16]
    cbnz w8, 2b
    ret
    give_up \helper
.endm
swap_status jaot_monitor_enter, wzr, w17, {monitor_enter}
swap_status jaot_monitor_exit, w17, wzr, {monitor_exit}

// Those that Rust may overwrite and a routine may not.
.macro each_volatile operation
    \operation x0, x1, [sp, 0]
    \operation x2, x3, [sp, 16]
    \operation x4, x5, [sp, 32]
    \operation x6, x7, [sp, 48]
    \operation x9, x10, [sp, 64]
    \operation x11, x12, [sp, 80]
    \operation x13, x14, [sp, 96]
    \operation x15, x18, [sp, 112]
.endm

quick_routine jaot_test_storable
    cmp x17, 0
    b.eq 2f
    ldr w16, [x8, {class}]
    ldr w8, [x17, {class}]
    ldr w17, [x16, {component}]
    ldrh w16, [x17, {depth}]
    cmp w16, 0
    b.eq 2f
    .globl jaot_test_subtype
jaot_test_subtype:
    cmp w8, w17
    b.ne 3f
2:  ret
// The display and the secondary table hold every supertype that is not an array of references, and nothing else.
3:  mov w8, w8
    mov w17, w17
    ldrh w16, [x17, {depth}]
    and w16, w16, {display_length} - 1
    add x16, x8, x16, lsl 2
    ldr w16, [x16, {display}]
    cmp w16, w17
    b.eq 2b
    fmov d0, x0
    ldr x16, [x8, {secondary_seed}]
    mul x16, x16, x17
    ldr w0, [x8, {secondary_mask}]
    and x16, x0, x16, lsr 32
    ldr w0, [x8, {secondaries}]
    add w16, w16, w0
    fmov x0, d0
    ldr w16, [x16, {listed_class}]
    cmp w16, w17
    b.eq 2b
    ldr w16, [x17, {component}]
    cbz w16, 2b
    stp x29, x30, [sp, -16]!
    mov x29, sp
    sub sp, sp, 128
    each_volatile stp
    mov w0, w8
    mov w1, w17
    bl jaot_is_subtype
    cmp w0, 1
    each_volatile ldp
    mov sp, x29
    ldp x29, x30, [sp], 16
    ret
"#,
    in_vectors = const ARGUMENTS_IN_VECTORS,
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
    finalizable_bit = const RecordFlags::FINALIZABLE.bits().ilog2(),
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
);

/// Makes the thread throw `NullPointerException`, as if it had called the helper from this site.
pub fn throw_null_pointer_from(fault: &mut Fault, site: usize) {
    let registers = registers_in(fault);
    (registers.regs[30], registers.pc) = (site as u64, helper_address(Helper::ThrowNullPointer as u8) as u64);
}
