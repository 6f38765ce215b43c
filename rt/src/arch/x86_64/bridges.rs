//! The assembly of the [bridges](crate::arch::bridges).

use std::arch::{asm, global_asm};
use std::cell::{Cell, UnsafeCell};
use std::mem::offset_of;

use jaot_abi::reflection::ProxyPlan;
use jaot_abi::thread::ThreadState;

use crate::arch::{Event, Link, Next, Registers, SLACK, Services};
use crate::{Runtime, fatal};

/// What `os.arch` is.
pub const ARCHITECTURE: &str = "amd64";

/// What compiled code and the assembly reach through `gs`.
#[repr(C)]
pub struct ThreadBlock {
    pub state: UnsafeCell<ThreadState>,
    this: Cell<*const ThreadBlock>,
    pub registers: UnsafeCell<Registers>,
}

const REGISTERS: usize = offset_of!(ThreadBlock, registers);

impl ThreadBlock {
    pub fn new(state: ThreadState) -> Self {
        // SAFETY: the registers are all integers.
        Self { state: state.into(), this: Cell::new(std::ptr::null()), registers: unsafe { std::mem::zeroed() } }
    }

    /// Makes a block the calling thread's.
    ///
    /// # Safety
    /// The block is never freed, and no other thread is using it.
    pub unsafe fn install(block: *const Self) {
        const ARCH_SET_GS: i32 = 0x1001;
        // SAFETY: the caller's promise, and nothing else in the process uses `gs`.
        let status = unsafe {
            (*block).this.set(block);
            libc::syscall(libc::SYS_arch_prctl, ARCH_SET_GS, block)
        };
        if status != 0 {
            fatal("cannot set the gs register");
        }
    }

    /// Only a thread that has [installed](Self::install) a block may call this.
    #[inline(always)]
    pub fn current() -> *const Self {
        let block;
        // SAFETY: a block holds its own address there.
        unsafe {
            asm!(
                "mov {}, gs:[{}]",
                out(reg) block,
                const offset_of!(Self, this),
                options(pure, readonly, nostack, preserves_flags),
            );
        }
        block
    }
}

/// Added to a helper's number when its arguments are in `xmm0` and `xmm1`.
pub(super) const ARGUMENTS_IN_XMM: u32 = 0x100;

/// What [`upcall`] keeps below its frame pointer: five saved registers, then the link to the Java frames beyond it.
pub const UPCALL_LINK_OFFSET: usize = 56;

global_asm!(
    r#"
.macro each_argument operation, integers={integers}, floats={floats}
    .set .Lplace, 0
    .irp register, r12, r13, r14, r15, rdi, rsi, rdx, rcx, r8, r9, r11, rax
        \operation mov, \register, \integers+.Lplace
        .set .Lplace, .Lplace + 8
    .endr
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
        \operation movq, xmm\number, \floats+8*\number
    .endr
.endm
.macro save move, register, place
    \move qword ptr gs:[\place], \register
.endm
.macro load move, register, place
    \move \register, qword ptr gs:[\place]
.endm

// Calls the target with the arguments in transit. The stack is aligned before, and is not restored after.
.macro call_target
    mov rcx, gs:[{stacked_count}]
    jrcxz 4f
    test cl, 1
    jz 3f
    push rax
3:  push qword ptr gs:[{stacked} + 8 * rcx - 8]
    dec rcx
    jnz 3b
4:  each_argument load
    mov r10, gs:[{method}]
    call gs:[{target}]
.endm
.macro save_result
    mov gs:[{integers}], rax
    movq qword ptr gs:[{floats}], xmm0
.endm
.macro routine name
    .p2align 4
    .globl \name
    .type \name, @function
\name:
.endm

.text
// For debuggers: each routine links its frame through rbp.
.cfi_startproc
.cfi_def_cfa rbp, 16
.cfi_offset rbp, -16
routine jaot_enter
    test r10b, {proxy_tag}
    jnz .Lenter_proxy
    push rbp
    mov rbp, rsp
    each_argument save
    mov gs:[{method}], r10
    sub rsp, {slack}
    mov eax, {enter}
.Linterpret:
    mov edi, eax
    mov rsi, rbp
    mov rdx, rsp
    call {interpret}
    mov rbp, gs:[{frame_pointer}]
    cmp eax, {leave}
    jne .Lstay
    mov rax, gs:[{integers}]
    movq xmm0, rax
    leave
    ret
.Lstay:
    cmp eax, {forward}
    je .Lforward
    mov rsp, gs:[{stack_pointer}]
    cmp eax, {call}
    jne .Linterpret
    call_target
    .globl jaot_resume
jaot_resume:
    save_result
    mov eax, [rbp - {frame_size}]
    lea rsp, [rbp - {slack}]
    sub rsp, rax
    mov eax, {resume}
    jmp .Linterpret

.Lforward:
    each_argument load
    leave
    jmp gs:[{target}]

// The proxy stays in its register, as the one argument of the compiled code.
.Lenter_proxy:
    each_argument save, {proxy_integers}, {proxy_floats}
    sub r10, {proxy_tag}
    mov gs:[{proxy_plan}], r10
    mov eax, [r10 + {plan_references}]
    mov gs:[{reference_arguments}], eax
    jmp [r10 + {plan_code}]

routine jaot_upcall
    push rbp
    mov rbp, rsp
    .irp register, rbx, r12, r13, r14, r15, rsi, rdi, rax
        push \register
    .endr
    call_target
    .globl jaot_upcall_return
jaot_upcall_return:
    save_result
    lea rsp, [rbp - 40]
    .irp register, r15, r14, r13, r12, rbx, rbp
        pop \register
    .endr
    ret

// Gives the method a frame for the duration, and then starts it again or throws from it.
routine jaot_entry_check_failed
    pop r10
    push rbp
    mov rbp, rsp
    each_argument save
    push r10
    push r10
    mov rdi, rbp
    mov rsi, r10
    call {entry_check_failed}
    test rax, rax
    jnz 2f
    each_argument load
    pop r10
    leave
    jmp r10
2:  mov rbp, rax
    leave
    ret

// With every register in it, by number, the frame is plain data. The Rust function returns the frame to leave.
routine jaot_helper
    push rbp
    mov rbp, rsp
    .irp register, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
        push \register
    .endr
    sub rsp, 256
    and rsp, -16
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        movaps [rsp + 16 * \number], xmm\number
    .endr
    test r11d, {in_xmm}
    jz 2f
    movq rdi, xmm0
    movq rsi, xmm1
2:  movzx ecx, r11b
    mov r8, rbp
    call {helper}
    test rax, rax
    jz .Lhelper_call
.Lhelper_done:
    mov r11, rax
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        movaps xmm\number, [rsp + 16 * \number]
    .endr
    lea rsp, [rbp - 128]
    .irp register, r15, r14, r13, r12, rax, r10, r9, r8, rdi, rsi, rax, rax, rbx, rdx, rcx, rax
        pop \register
    .endr
    mov rbp, r11
    mov r11, gs:[{helper_result}]
    leave
    ret
// The call has no stacked arguments, and does not throw.
.Lhelper_call:
    call_target
    .globl jaot_helper_return
jaot_helper_return:
    mov rax, rbp
    jmp .Lhelper_done
.cfi_endproc
"#,
    integers = const REGISTERS + offset_of!(Registers, integers),
    floats = const REGISTERS + offset_of!(Registers, floats),
    method = const REGISTERS + offset_of!(Registers, method),
    target = const REGISTERS + offset_of!(Registers, target),
    frame_pointer = const REGISTERS + offset_of!(Registers, frame_pointer),
    stack_pointer = const REGISTERS + offset_of!(Registers, stack_pointer),
    stacked_count = const REGISTERS + offset_of!(Registers, stacked_count),
    stacked = const REGISTERS + offset_of!(Registers, stacked),
    proxy_tag = const ProxyPlan::TAG,
    proxy_integers = const offset_of!(ThreadState, arguments.integers),
    proxy_floats = const offset_of!(ThreadState, arguments.floats),
    proxy_plan = const offset_of!(ThreadState, proxy_plan),
    reference_arguments = const offset_of!(ThreadState, reference_arguments),
    plan_references = const offset_of!(ProxyPlan, references),
    plan_code = const offset_of!(ProxyPlan, code),
    in_xmm = const ARGUMENTS_IN_XMM,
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
    fn jaot_upcall(frame_pointer: usize, return_address: usize);
}

/// Makes the call that is in transit, from Rust code that the Java frames at `beyond` called.
///
/// # Safety
/// The thread's registers hold a target and the arguments that it expects.
pub unsafe fn upcall(beyond: Link) {
    // SAFETY: the caller's promise.
    unsafe { jaot_upcall(beyond.frame_pointer, beyond.return_address) }
}

#[inline(always)]
pub fn stack_pointer() -> usize {
    let pointer;
    // SAFETY: this only reads a register.
    unsafe { asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack, preserves_flags)) };
    pointer
}
