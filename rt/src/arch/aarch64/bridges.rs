//! The assembly of the [bridges](crate::arch::bridges).

use std::arch::{asm, global_asm};
use std::cell::{Cell, UnsafeCell};
use std::mem::offset_of;

use jaot_abi::processor::aarch64::ROOM;
use jaot_abi::reflection::ProxyPlan;
use jaot_abi::thread::ThreadState;

use crate::Runtime;
use crate::arch::{Event, Link, Next, Registers, SLACK, Services};

/// What `os.arch` is.
pub const ARCHITECTURE: &str = "aarch64";

/// What compiled code and the assembly reach through `x28`.
#[repr(C)]
pub struct ThreadBlock {
    pub state: UnsafeCell<ThreadState>,
    pub registers: UnsafeCell<Registers>,
}

thread_local! {
    /// Rust and C use `x28` like any other register.
    static CURRENT: Cell<*const ThreadBlock> = const { Cell::new(std::ptr::null()) };
}

impl ThreadBlock {
    pub fn new(state: ThreadState) -> Self {
        // SAFETY: the registers are all integers.
        Self { state: state.into(), registers: unsafe { std::mem::zeroed() } }
    }

    /// Makes a block the calling thread's.
    ///
    /// # Safety
    /// The block is never freed, and no other thread is using it.
    pub unsafe fn install(block: *const Self) {
        CURRENT.set(block);
    }

    /// Only a thread that has [installed](Self::install) a block may call this.
    #[inline(always)]
    pub fn current() -> *const Self {
        CURRENT.get()
    }
}

/// Added to a helper's number when its arguments are in `d0` and `d1`.
pub(super) const ARGUMENTS_IN_VECTORS: u32 = 0x100;

/// What [`upcall`] keeps just below its frame pointer is the link to the Java frames beyond it.
pub const UPCALL_LINK_OFFSET: usize = size_of::<Link>();

global_asm!(
    r#"
// Points x19 at the thread's `Registers`. Rust keeps it there, and Java code does not.
.macro find_registers
    mov x19, {registers}
    add x19, x28, x19
.endm
.macro each_argument operation, base=x19, integers={integers}, floats={floats}
    \operation x20, x21, [\base, \integers]
    \operation x22, x23, [\base, \integers + 16]
    \operation x24, x25, [\base, \integers + 32]
    \operation x26, x27, [\base, \integers + 48]
    \operation x0, x1, [\base, \integers + 64]
    \operation x2, x3, [\base, \integers + 80]
    \operation d0, d1, [\base, \floats]
    \operation d2, d3, [\base, \floats + 16]
    \operation d4, d5, [\base, \floats + 32]
    \operation d6, d7, [\base, \floats + 48]
.endm
// What C expects a call to keep. It lies below the upcall's link.
.macro each_preserved operation
    \operation x19, x20, [x29, -32]
    \operation x21, x22, [x29, -48]
    \operation x23, x24, [x29, -64]
    \operation x25, x26, [x29, -80]
    \operation x27, x28, [x29, -96]
    \operation d8, d9, [x29, -112]
    \operation d10, d11, [x29, -128]
    \operation d12, d13, [x29, -144]
    \operation d14, d15, [x29, -160]
.endm
// What a helper keeps: the general registers by number, and the vectors below them.
.macro kept_pair operation, low, high
    .if \high < 28 && \low != 16
        \operation x\high, x\low, [x29, -8 * (\high + 1)]
    .endif
    \operation q\high, q\low, [x29, -8 * 28 - 16 * (\high + 1)]
.endm
.macro kept_pairs operation, low, high, rest:vararg
    .ifnb \low
        kept_pair \operation, \low, \high
        kept_pairs \operation, \rest
    .endif
.endm
.macro each_kept operation
    kept_pairs \operation, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    kept_pairs \operation, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
.endm

// Calls the target with the arguments in transit. The stack pointer is not restored after.
.macro call_target
    ldr x9, [x19, {stacked_count}]
    cbz x9, 4f
    add x9, x9, 1
    and x9, x9, -2
    add x10, x19, {stacked}
    add x10, x10, x9, lsl 3
3:  ldp x11, x12, [x10, -16]!
    stp x11, x12, [sp, -16]!
    subs x9, x9, 2
    b.ne 3b
4:  each_argument ldp
    ldr x8, [x19, {method}]
    ldr x16, [x19, {target}]
    blr x16
.endm
.macro save_result
    find_registers
    str x0, [x19, {integers}]
    str d0, [x19, {floats}]
.endm
.macro routine name
    .p2align 4
    .globl \name
    .type \name, @function
\name:
.endm
.macro open_frame return_address=x30
    stp x29, \return_address, [sp, -16]!
    mov x29, sp
.endm
.macro leave_frame
    mov sp, x29
    ldp x29, x30, [sp], 16
.endm

.text
// For debuggers: each routine links its frame through x29.
.cfi_startproc
.cfi_def_cfa x29, 16
.cfi_offset x29, -16
.cfi_offset x30, -8
routine jaot_enter
    tbnz x8, {proxy_bit}, .Lenter_proxy
    open_frame
    find_registers
    each_argument stp
    str x8, [x19, {method}]
    sub sp, sp, {slack}
    mov w0, {enter}
.Linterpret:
    mov x1, x29
    mov x2, sp
    bl {interpret}
    ldr x29, [x19, {frame_pointer}]
    cmp w0, {leave}
    b.ne .Lstay
    ldr x0, [x19, {integers}]
    fmov d0, x0
    leave_frame
    ret
.Lstay:
    cmp w0, {forward}
    b.eq .Lforward
    ldr x9, [x19, {stack_pointer}]
    mov sp, x9
    cmp w0, {call}
    b.ne .Linterpret
    call_target
    .globl jaot_resume
jaot_resume:
    save_result
    ldur w9, [x29, -{frame_size}]
    add x9, x9, {slack}
    sub sp, x29, x9
    mov w0, {resume}
    b .Linterpret

.Lforward:
    each_argument ldp
    ldr x16, [x19, {target}]
    leave_frame
    br x16

// The proxy stays in its register, as the one argument of the compiled code.
.Lenter_proxy:
    each_argument stp, x28, {proxy_integers}, {proxy_floats}
    sub x8, x8, 1 << {proxy_bit}
    str x8, [x28, {proxy_plan}]
    ldr w9, [x8, {plan_references}]
    str w9, [x28, {reference_arguments}]
    ldr x16, [x8, {plan_code}]
    br x16

routine jaot_upcall
    open_frame
    sub sp, sp, 160
    stp x0, x1, [x29, -{upcall_link}]
    each_preserved stp
    mov x28, x2
    find_registers
    call_target
    .globl jaot_upcall_return
jaot_upcall_return:
    save_result
    each_preserved ldp
    leave_frame
    ret

// Gives the method a frame for the duration, and then starts it again or throws from it.
routine jaot_entry_check_failed
    open_frame x8
    find_registers
    each_argument stp
    add x20, x30, {room}
    mov x0, x29
    mov x1, x20
    bl {entry_check_failed}
    cbnz x0, 2f
    mov x16, x20
    each_argument ldp
    leave_frame
    ret x16
2:  mov x29, x0
    leave_frame
    ret

// With every register in it, the frame is plain data. The Rust function returns the frame to leave.
routine jaot_helper
    open_frame
    sub sp, sp, 8 * 28 + 16 * 32
    each_kept stp
    tbz w17, {in_vectors_bit}, 2f
    fmov x0, d0
    fmov x1, d1
2:  and w3, w17, 0xff
    mov x4, x29
    bl {helper}
    cbz x0, .Lhelper_call
.Lhelper_done:
    mov x16, x0
    each_kept ldp
    mov x29, x16
    ldr x17, [x28, {helper_result}]
    // The result may be a new object, which the caller is free to publish.
    dmb ishst
    leave_frame
    ret
// The call has no stacked arguments, and does not throw.
.Lhelper_call:
    find_registers
    call_target
    .globl jaot_helper_return
jaot_helper_return:
    mov x0, x29
    b .Lhelper_done
.cfi_endproc
"#,
    registers = const offset_of!(ThreadBlock, registers),
    integers = const offset_of!(Registers, integers),
    floats = const offset_of!(Registers, floats),
    method = const offset_of!(Registers, method),
    target = const offset_of!(Registers, target),
    frame_pointer = const offset_of!(Registers, frame_pointer),
    stack_pointer = const offset_of!(Registers, stack_pointer),
    stacked_count = const offset_of!(Registers, stacked_count),
    stacked = const offset_of!(Registers, stacked),
    proxy_bit = const ProxyPlan::TAG.ilog2(),
    proxy_integers = const offset_of!(ThreadState, arguments.integers),
    proxy_floats = const offset_of!(ThreadState, arguments.floats),
    proxy_plan = const offset_of!(ThreadState, proxy_plan),
    reference_arguments = const offset_of!(ThreadState, reference_arguments),
    plan_references = const offset_of!(ProxyPlan, references),
    plan_code = const offset_of!(ProxyPlan, code),
    upcall_link = const UPCALL_LINK_OFFSET,
    room = const ROOM,
    in_vectors_bit = const ARGUMENTS_IN_VECTORS.ilog2(),
    helper_result = const offset_of!(ThreadState, helper_result),
    slack = const SLACK,
    frame_size = const <Runtime as Services>::FRAME_SIZE_OFFSET,
    enter = const Event::Enter as u32,
    resume = const Event::Resume as u32,
    call = const Next::Call as u32,
    leave = const Next::Leave as u32,
    forward = const Next::Forward as u32,
    interpret = sym <Runtime as Services>::interpret,
    helper = sym <Runtime as Services>::help,
    entry_check_failed = sym <Runtime as Services>::entry_check_failed,
);

unsafe extern "C" {
    fn jaot_upcall(frame_pointer: usize, return_address: usize, block: usize);
}

/// Makes the call that is in transit, from Rust code that the Java frames at `beyond` called.
///
/// # Safety
/// The thread's registers hold a target and the arguments that it expects.
pub unsafe fn upcall(beyond: Link) {
    // SAFETY: the caller's promise.
    unsafe { jaot_upcall(beyond.frame_pointer, beyond.return_address, ThreadBlock::current().expose_provenance()) }
}

#[inline(always)]
pub fn stack_pointer() -> usize {
    let pointer;
    // SAFETY: this only reads a register.
    unsafe { asm!("mov {}, sp", out(reg) pointer, options(nomem, nostack, preserves_flags)) };
    pointer
}
