//! The registers of a thread that has faulted, as Linux lays them out.

use std::mem::offset_of;
use std::ops::Range;

use libc::mcontext_t;

use crate::arch::Link;
use crate::os::faults::Fault;

/// The registers with which the thread will go on.
pub(super) fn registers_in(fault: &mut Fault) -> &mut mcontext_t {
    // SAFETY: the context lasts as long as the fault, through which alone it is reached.
    unsafe { &mut *fault.context() }
}

/// The frame pointer and the instruction at which the signal arrived.
pub fn interrupted_at(fault: &Fault) -> Link {
    // SAFETY: as in `registers_in`.
    let registers = unsafe { &*fault.context() };
    Link { frame_pointer: registers.regs[29] as usize, return_address: registers.pc as usize }
}

/// Moves the thread to other code, with another stack pointer.
pub fn go_on_at(fault: &mut Fault, code: usize, stack_pointer: usize) {
    let registers = registers_in(fault);
    (registers.pc, registers.sp) = (code as u64, stack_pointer as u64);
}

/// Zeroes some of the 16 bytes of a vector register.
///
/// The vectors are among the records that follow the general registers (`asm/sigcontext.h`). A processor with SVE has them
/// in two. Linux restores these bytes from the first, and qemu from the second.
pub(super) fn zero_vector(registers: &mut mcontext_t, number: usize, bytes: Range<usize>) {
    const RECORDS: usize = (offset_of!(mcontext_t, pstate) + size_of::<u64>()).next_multiple_of(16);
    const FPSIMD: u32 = 0x4650_8001;
    const SVE: u32 = 0x5356_4501;
    /// In both, what comes before the vectors.
    const HEADER: usize = 16;
    #[repr(C)]
    struct Head {
        magic: u32,
        size: u32,
        /// Only in SVE's record.
        vector_size: u16,
    }

    let (context, mut offset) = (std::ptr::from_mut(registers).cast::<u8>(), RECORDS);
    while offset + HEADER <= size_of::<mcontext_t>() {
        // SAFETY: a record starts here, or the empty one that ends them.
        let Head { magic, size, vector_size } = unsafe { context.add(offset).cast::<Head>().read() };
        let stride = match magic {
            0 => break,
            FPSIMD => Some(16),
            SVE if size as usize > HEADER => Some(usize::from(vector_size)),
            _ => None,
        };
        if let Some(stride) = stride {
            // SAFETY: the record has 32 vectors.
            unsafe { context.add(offset + HEADER + number * stride + bytes.start).write_bytes(0, bytes.len()) };
        }
        offset += size as usize;
    }
}
