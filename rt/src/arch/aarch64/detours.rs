//! Getting past an instruction whose operand is in a page that is gone.
//!
//! Skipping it would leave a register with a value that the code after it takes to be impossible, such as a "byte"
//! that indexes a table unchecked. So the registers get what they would if the page read as zero.

use std::cell::Cell;

use jaot_abi::processor::aarch64::INSTRUCTION_SIZE;
use libc::mcontext_t;

use super::accesses::{Access, Exclusive, Instruction, NO_REGISTER, Step};
use super::context::{registers_in, zero_vector};
use crate::os::faults::Fault;

/// No atomic operation has more instructions between its load and its store.
const LONGEST_ATOMIC: u32 = 12;

/// The address of the exclusive load that the thread has just been got past, or else zero.
#[derive(Default)]
pub struct Detours(Cell<u64>);

impl Detours {
    /// Makes the thread go on once the signal's handler has returned. Fails for an instruction that no access from
    /// Java code would be.
    ///
    /// # Safety
    /// The fault is in an operand.
    pub unsafe fn take(&self, fault: &mut Fault) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.pass(registers_in(fault)) }
    }

    /// # Safety
    /// The registers are those of a fault in an operand.
    unsafe fn pass(&self, registers: &mut mcontext_t) -> bool {
        let (address, last_load) = (registers.pc, self.0.take());
        // SAFETY: the processor has fetched the instruction.
        let Some(access) = unsafe { instruction_at(address) }.access() else { return false };
        complete(&access, address, registers);
        // An exclusive store may fail without a fault, and its loop would then never end. When the load comes round again,
        // all up to the store has been done with zero for the value, and only the store is left to succeed.
        if access.exclusive == Some(Exclusive::Load) {
            // SAFETY: the code goes on after the load.
            match (last_load == address).then(|| unsafe { next_store(registers.pc, LONGEST_ATOMIC) }).flatten() {
                Some((address, store)) => complete(&store, address, registers),
                None => self.0.set(address),
            }
        }
        true
    }
}

/// # Safety
/// There is code at the address.
unsafe fn instruction_at(address: u64) -> Instruction {
    // SAFETY: the caller's promise.
    Instruction(unsafe { *(address as *const u32) })
}

/// Leaves the registers as they are after the access at this address.
fn complete(access: &Access, address: u64, registers: &mut mcontext_t) {
    if let Some(step) = access.write_back {
        let step = match step {
            Step::Constant(bytes) => bytes as u64,
            Step::Register(number) => registers.regs[number],
        };
        let base = if access.base == NO_REGISTER { &mut registers.sp } else { &mut registers.regs[access.base] };
        *base = base.wrapping_add(step);
    }
    let numbers = |set: u32| (0..32).filter(move |number| set >> number & 1 != 0);
    numbers(access.zeroed).filter(|&number| number != NO_REGISTER).for_each(|number| registers.regs[number] = 0);
    numbers(access.zeroed_vectors).for_each(|it| zero_vector(registers, it, access.lane.clone().unwrap_or(0..16)));
    registers.pc = address + INSTRUCTION_SIZE as u64;
}

/// The exclusive store that the code at this address can come to within so many instructions, and with no other access.
///
/// # Safety
/// A thread could run the code.
unsafe fn next_store(address: u64, within: u32) -> Option<(u64, Access)> {
    // SAFETY: the caller's promise.
    let (instruction, within) = (unsafe { instruction_at(address) }, within.checked_sub(1)?);
    if let Some(access) = instruction.access() {
        return (access.exclusive == Some(Exclusive::Store)).then_some((address, access));
    }
    // SAFETY: the thread could go on there.
    let follow =
        |count: i64| unsafe { next_store(address.wrapping_add_signed(count * INSTRUCTION_SIZE as i64), within) };
    let (is_jump, is_call_or_return) = (
        instruction.is(0xfc00_0000, 0x1400_0000),
        instruction.is(0xfc00_0000, 0x9400_0000) || instruction.is(0xfe00_0000, 0xd600_0000),
    );
    // `b.cond`, `cbz` and `cbnz`.
    let is_conditional = instruction.is(0xff00_0000, 0x5400_0000) || instruction.is(0x7e00_0000, 0x3400_0000);
    match () {
        () if is_jump => follow(instruction.signed_field(0, 26)),
        () if is_conditional => follow(1).or_else(|| follow(instruction.signed_field(5, 19))),
        () if is_call_or_return => None,
        () => follow(1),
    }
}

#[cfg(test)]
mod tests {
    use std::arch::{asm, global_asm};
    use std::ffi::c_void;

    use super::*;
    use crate::os::{LARGEST_PAGE, mapping};

    const SAMPLE_SIZE: usize = 32;

    // Each sample is a function that accesses the memory around x0. The first three need Armv8.1.
    global_asm!(
        r#"
.arch_extension lse
.macro sample text:vararg
    \text
    ret
    .balign {size}
.endm
.macro each_addressing text:vararg
    sample \text, [x0, 16]
    sample \text, [x0, -16]!
    sample \text, [x0], 32
.endm
.macro each_step size, text:vararg
    sample \text, [x0]
    sample \text, [x0], \size
    sample \text, [x0], x4
.endm
.pushsection .text.detour_samples, "ax"
.balign {size}
.globl detour_samples, detour_samples_end
detour_samples:
    sample casal x1, x2, [x0]
    sample ldaddal w1, w2, [x0]
    sample swp x1, x2, [x0]
    .irp operation, ldrb, ldrsb, ldrh, ldrsh, ldr, strb, strh, str
        each_addressing \operation w1
        sample \operation w1, [x0, w4, uxtw]
        sample \operation w1, [x0, -3]
    .endr
    .irp register, x1, xzr, b1, h1, s1, d1, q1
        each_addressing ldr \register
        each_addressing str \register
    .endr
    .irp sort, w, x, s, d, q
        each_addressing ldp \sort\()1, \sort\()3
        each_addressing stp \sort\()1, \sort\()3
    .endr
    each_addressing ldrsw x1
    each_addressing ldpsw x2, x1
    sample ldnp q1, q2, [x0]
    sample ldarb w1, [x0]
    sample stlr x1, [x0]
    each_step 8, ld1 {{v1.8b}}
    each_step 32, ld2 {{v1.4s, v2.4s}}
    each_step 48, ld3 {{v31.16b, v0.16b, v1.16b}}
    each_step 64, st1 {{v0.2d, v1.2d, v2.2d, v3.2d}}
    each_step 1, ld1 {{v1.b}}[13]
    each_step 4, ld2 {{v1.h, v2.h}}[3]
    each_step 12, ld3 {{v1.s, v2.s, v3.s}}[2]
    each_step 8, ld1 {{v1.d}}[1]
    each_step 32, st4 {{v0.d, v1.d, v2.d, v3.d}}[0]
    each_step 2, ld1r {{v1.4h}}

2:  ldaxr w1, [x0]
    add w2, w1, 5
    stlxr w3, w2, [x0]
    sample cbnz w3, 2b

    b 3f
2:  stlxr w3, x2, [x0]
    cbz w3, 4f
3:  ldaxr x1, [x0]
    cbz x1, 2b
4:  sample nop

2:  ldaxr x1, [x0]
    cmp x1, x4
    b.ne 4f
    stlxr w3, x2, [x0]
    cbnz w3, 2b
4:  sample nop
detour_samples_end:
.popsection
"#,
        size = const SAMPLE_SIZE,
    );

    unsafe extern "C" {
        static detour_samples: u8;
        static detour_samples_end: u8;
    }

    /// How far the sample has moved its base, and what it has left in the other registers.
    fn run(sample: usize, base: usize) -> (usize, [u64; 3], [u128; 4]) {
        let (mut moved, mut integers, mut vectors) = (base, [u64::MAX; 3], [u128::MAX; 4]);
        // SAFETY: a sample uses only these registers, and the memory near its base.
        unsafe {
            asm!(
                "ld1 {{v0.2d-v3.2d}}, [{vectors}]",
                "blr {sample}",
                "st1 {{v0.2d-v3.2d}}, [{vectors}]",
                sample = in(reg) sample,
                vectors = in(reg) &mut vectors,
                inout("x0") moved, inout("x1") integers[0], inout("x2") integers[1], inout("x3") integers[2], in("x4") 24,
                out("x30") _, out("v0") _, out("v1") _, out("v2") _, out("v3") _, out("v31") _,
            );
        }
        (moved.wrapping_sub(base), integers, vectors)
    }

    #[test]
    fn an_access_to_a_missing_page_leaves_the_registers_as_one_to_zeros_does() {
        extern "C" fn handle(_: i32, _: *mut c_void, context: &mut libc::ucontext_t) {
            thread_local!(static DETOURS: Detours = const { Detours(Cell::new(0)) });
            // SAFETY: only the samples fault.
            assert!(DETOURS.with(|it| unsafe { it.pass(&mut context.uc_mcontext) }));
        }
        // SAFETY: the function is fit to be a handler, and the name is terminated.
        let empty_file = unsafe {
            let (sa_sigaction, sa_flags) = (handle as *const () as usize, libc::SA_SIGINFO);
            let action = libc::sigaction { sa_sigaction, sa_flags, ..std::mem::zeroed() };
            libc::sigaction(libc::SIGBUS, &action, std::ptr::null_mut());
            libc::memfd_create(c"empty".as_ptr(), 0)
        };
        let missing = mapping::map(empty_file, 0, LARGEST_PAGE, libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED);
        let samples = ((&raw const detour_samples).addr()..(&raw const detour_samples_end).addr()).step_by(SAMPLE_SIZE);
        let unsupported = if std::arch::is_aarch64_feature_detected!("lse") { 0 } else { 3 };
        assert!(samples.len() > 150);
        for (index, sample) in samples.enumerate().skip(unsupported) {
            let mut zeros = [0u128; 16];
            let expected = run(sample, zeros.as_mut_ptr().expose_provenance() + 64);
            assert_eq!(run(sample, missing.unwrap() + 64), expected, "sample {index}");
        }
    }
}
