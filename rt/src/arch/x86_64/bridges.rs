//! The bridges between compiled code, the interpreter and Rust, under the [calling convention](jaot_abi::calls).
//!
//! Arguments and results cross in the thread's [`Registers`]. The interpreter is a Rust function that *returns* to a
//! small loop here whenever it wants compiled code called, so no Rust frame is live across a call from Java to Java.

use std::arch::{asm, global_asm};
use std::mem::offset_of;

use jaot_abi::calls::{FLOAT_ARGUMENT_REGISTERS, INTEGER_ARGUMENT_REGISTERS};
use jaot_abi::reflection::ProxyPlan;
use jaot_abi::thread::ThreadState;
use jaot_classfile::Kind;

use crate::fatal;
use crate::interpreter::{self, Event, FRAME_SIZE_OFFSET, Next, helpers};
use crate::thread::{Env, Link};

/// What `os.arch` is.
pub const ARCHITECTURE: &str = "amd64";

/// How much stack the loop sets aside below the interpreter's frame, for it to push more frames without returning.
pub const SLACK: usize = 1024;

/// A call or a result in transit. References here are not roots.
#[repr(C)]
pub struct Registers {
    /// The first is also a result.
    integers: [u64; INTEGER_ARGUMENT_REGISTERS],
    floats: [u64; FLOAT_ARGUMENT_REGISTERS],
    /// `r10`: the method that `jaot_enter` is to run.
    pub method: u64,
    /// The code to call.
    pub target: usize,
    /// What the interpreter wants the loop to put in `rbp` and, unless it is leaving the frame, in `rsp`.
    pub frame_pointer: usize,
    pub stack_pointer: usize,
    stacked_count: usize,
    stacked: [u64; 256],
}

/// Deals out the places of a call's arguments, in order.
pub struct Places {
    registers: *mut Registers,
    stack: *mut u64,
    integers: usize,
    floats: usize,
    stacked: usize,
}

impl Places {
    /// The arguments that arrived for the frame at `frame_pointer`.
    #[inline(always)]
    pub fn incoming(registers: *mut Registers, frame_pointer: usize) -> Self {
        Self { registers, stack: (frame_pointer + size_of::<Link>()) as *mut u64, integers: 0, floats: 0, stacked: 0 }
    }

    /// The arguments of a call about to be made. [`Places::finish`] must follow them.
    #[inline(always)]
    pub fn outgoing(registers: *mut Registers) -> Self {
        let stack = registers.wrapping_byte_add(offset_of!(Registers, stacked)).cast();
        Self { registers, stack, integers: 0, floats: 0, stacked: 0 }
    }

    #[inline(always)]
    pub fn next(&mut self, kind: Kind) -> *mut u64 {
        let take = |first: *mut u64, used: &mut usize| {
            *used += 1;
            first.wrapping_add(*used - 1)
        };
        let array = |offset| self.registers.wrapping_byte_add(offset).cast();
        match is_float(kind) {
            true if self.floats < FLOAT_ARGUMENT_REGISTERS => {
                take(array(offset_of!(Registers, floats)), &mut self.floats)
            }
            false if self.integers < INTEGER_ARGUMENT_REGISTERS => {
                take(array(offset_of!(Registers, integers)), &mut self.integers)
            }
            _ => take(self.stack, &mut self.stacked),
        }
    }

    /// # Safety
    /// The registers are the current thread's.
    #[inline(always)]
    pub unsafe fn finish(self, target: usize) {
        // SAFETY: the caller's promise.
        unsafe { ((*self.registers).target, (*self.registers).stacked_count) = (target, self.stacked) };
    }
}

#[inline(always)]
fn is_float(kind: Kind) -> bool {
    matches!(kind, Kind::Float | Kind::Double)
}

impl Registers {
    #[inline(always)]
    pub fn result(&self, kind: Kind) -> u64 {
        if is_float(kind) { self.floats[0] } else { self.integers[0] }
    }

    #[inline(always)]
    pub fn set_result(&mut self, bits: u64) {
        (self.integers[0], self.floats[0]) = (bits, bits);
    }
}

/// Added to a helper's number when its arguments are in `xmm0` and `xmm1`.
pub(super) const ARGUMENTS_IN_XMM: u32 = 0x100;

/// What [`upcall`] keeps below its frame pointer: five saved registers, then the link to the Java frames beyond it.
const UPCALL_LINK_OFFSET: usize = 56;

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
    integers = const Env::REGISTERS_OFFSET + offset_of!(Registers, integers),
    floats = const Env::REGISTERS_OFFSET + offset_of!(Registers, floats),
    method = const Env::REGISTERS_OFFSET + offset_of!(Registers, method),
    target = const Env::REGISTERS_OFFSET + offset_of!(Registers, target),
    frame_pointer = const Env::REGISTERS_OFFSET + offset_of!(Registers, frame_pointer),
    stack_pointer = const Env::REGISTERS_OFFSET + offset_of!(Registers, stack_pointer),
    stacked_count = const Env::REGISTERS_OFFSET + offset_of!(Registers, stacked_count),
    stacked = const Env::REGISTERS_OFFSET + offset_of!(Registers, stacked),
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
    frame_size = const FRAME_SIZE_OFFSET,
    enter = const Event::Enter as u32,
    resume = const Event::Resume as u32,
    call = const Next::Call as u32,
    leave = const Next::Leave as u32,
    interpret = sym interpreter::run,
    helper = sym helpers::run,
    entry_check_failed = sym helpers::entry_check_failed,
);

unsafe extern "C" {
    static jaot_enter: u8;
    static jaot_resume: u8;
    static jaot_upcall_return: u8;
    static jaot_helper_return: u8;
    fn jaot_upcall(frame_pointer: usize, return_address: usize);
}

/// Whether the processor has all that LLVM takes x86-64-v3 to mean.
pub fn has_wide_vectors() -> bool {
    macro_rules! has_all {
        ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
    }
    has_all!("avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe" "popcnt")
}

pub fn enter_address() -> usize {
    (&raw const jaot_enter).addr()
}

/// The return address of every call that an interpreted frame makes.
#[inline(always)]
pub fn resume_address() -> usize {
    (&raw const jaot_resume).addr()
}

/// Makes the call that is in transit, from Rust code that the Java frames at `beyond` called.
///
/// # Safety
/// The thread's registers hold a target and the arguments that it expects.
pub unsafe fn upcall(beyond: Link) {
    // SAFETY: the caller's promise.
    unsafe { jaot_upcall(beyond.frame_pointer, beyond.return_address) }
}

/// If `link` returns into an [`upcall`], the link that the upcall was given.
#[inline]
pub fn beyond_upcall(link: Link) -> Option<Link> {
    // SAFETY: the frame is `jaot_upcall`'s.
    (link.return_address == (&raw const jaot_upcall_return).addr())
        .then(|| unsafe { *((link.frame_pointer - UPCALL_LINK_OFFSET) as *const Link) })
}

/// Whether `link` returns into the frame of a helper, which has no references and is no method's.
#[inline]
pub fn is_in_helper(link: Link) -> bool {
    link.return_address == (&raw const jaot_helper_return).addr()
}

/// The registers with which a thread will go on after a signal, by their `REG_` numbers.
///
/// # Safety
/// `context` is the third argument of the signal's handler.
pub(super) unsafe fn registers_in<'a>(context: *mut std::ffi::c_void) -> &'a mut [libc::greg_t] {
    // SAFETY: the caller's promise.
    unsafe { &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs }
}

/// The frame pointer and the instruction at which a signal arrived.
///
/// # Safety
/// `context` is the third argument of the signal's handler.
pub unsafe fn interrupted_at(context: *const std::ffi::c_void) -> Link {
    // SAFETY: the caller's promise.
    let register = |name| unsafe { (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs[name as usize] } as usize;
    Link { frame_pointer: register(libc::REG_RBP), return_address: register(libc::REG_RIP) }
}

/// Points `gs` at the thread's `Env`.
pub fn set_current_env(env: &'static Env) {
    const ARCH_SET_GS: i32 = 0x1001;
    // SAFETY: nothing else in the process uses `gs`.
    if unsafe { libc::syscall(libc::SYS_arch_prctl, ARCH_SET_GS, std::ptr::from_ref(env)) } != 0 {
        fatal("cannot set the gs register");
    }
}

#[inline(always)]
pub fn current_env() -> *const Env {
    let env;
    // SAFETY: an `Env` holds its own address there.
    unsafe {
        asm!("mov {}, gs:[{}]", out(reg) env, const Env::SELF_OFFSET, options(pure, readonly, nostack, preserves_flags));
    }
    env
}

#[inline(always)]
pub fn stack_pointer() -> usize {
    let pointer;
    // SAFETY: this only reads a register.
    unsafe { asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack, preserves_flags)) };
    pointer
}
