//! Getting past an instruction whose operand is in a page that is gone.
//!
//! Skipping it would leave a register with a value that the code after it takes to be impossible, such as a "byte"
//! that indexes a table unchecked. So the thread runs a copy of the instruction, whose operand is scratch memory that
//! reads as zero, and jumps back.

use std::cell::Cell;

use libc::{REG_RCX, REG_RDI, REG_RIP, REG_RSI};

use super::context::registers_in;
use crate::os::faults::Fault;
use crate::os::{LARGEST_PAGE, allocate_pages, make_executable, make_writable};

/// Has room for an instruction and the jump.
type Code = [u8; 32];
const WIDEST_OPERAND: usize = 64;

/// A thread's page of copies, which the scratch memory follows. It is made at the first fault.
#[derive(Default)]
pub struct Detours(Cell<usize>);

impl Detours {
    /// Makes the thread go on once the signal's handler has returned. Fails for an instruction that no access from
    /// Java code would be.
    ///
    /// # Safety
    /// The fault is in an operand.
    pub unsafe fn take(&self, fault: &mut Fault) -> bool {
        let registers = registers_in(fault);
        let start = registers[REG_RIP as usize] as usize;
        // SAFETY: the processor has fetched the instruction, and the decoder reads no further.
        let bytes = (start..).map(|address| unsafe { *(address as *const u8) });
        let next = match decode(bytes) {
            Some(Instruction::Single(access)) => self.copy(&access, start),
            Some(Instruction::Repeated { length, element_size, has_source }) => {
                let rest = std::mem::take(&mut registers[REG_RCX as usize]) * element_size;
                registers[REG_RDI as usize] += rest;
                registers[REG_RSI as usize] += if has_source { rest } else { 0 };
                Some(start + length)
            }
            None => None,
        };
        next.map(|next| registers[REG_RIP as usize] = next as i64).is_some()
    }

    /// Returns the address of the copy.
    fn copy(&self, access: &Access, start: usize) -> Option<usize> {
        if self.0.get() == 0 {
            self.0.set(allocate_pages(2).ok()?.expose_provenance());
        }
        let (page, scratch) = (self.0.get(), self.0.get() + LARGEST_PAGE);
        // A loop faults at the same few instructions again and again, and finds their copies still there.
        let place = page + start * size_of::<Code>() % LARGEST_PAGE;
        let code = access.redirected(scratch - place, start + access.length);
        // SAFETY: both pages are this thread's, which is not running in them.
        unsafe {
            (scratch as *mut u8).write_bytes(0, WIDEST_OPERAND);
            if *(place as *const Code) != code {
                make_writable(page..scratch).ok()?;
                *(place as *mut Code) = code;
                make_executable(page..scratch).ok()?;
            }
        }
        Some(place)
    }
}

enum Instruction {
    Single(Access),
    /// `rep movs` or `rep stos`.
    Repeated {
        length: usize,
        element_size: i64,
        has_source: bool,
    },
}

/// An instruction with a ModRM byte that names memory.
struct Access {
    bytes: [u8; 15],
    /// Where that byte is, where the immediate operand is, and where the instruction ends.
    modrm: usize,
    immediate: usize,
    length: usize,
}

impl Access {
    /// The instruction with an operand that is `distance` bytes from its own start, and then a jump to `next`.
    fn redirected(&self, distance: usize, next: usize) -> Code {
        const RELATIVE_TO_RIP: u8 = 0b00_000_101;
        const JUMP_THROUGH_NEXT_WORD: [u8; 6] = [0xff, 0x25, 0, 0, 0, 0];
        let (head, immediate) = (&self.bytes[..self.modrm], &self.bytes[self.immediate..self.length]);
        let modrm = [self.bytes[self.modrm] & 0b00_111_000 | RELATIVE_TO_RIP];
        let displacement = (distance - (head.len() + modrm.len() + size_of::<u32>() + immediate.len())) as u32;
        let parts =
            [head, &modrm, &displacement.to_le_bytes(), immediate, &JUMP_THROUGH_NEXT_WORD, &next.to_le_bytes()];
        let mut bytes = parts.into_iter().flatten();
        std::array::from_fn(|_| bytes.next().copied().unwrap_or(0))
    }
}

/// The bytes that have been read of an instruction.
struct Reader<I> {
    source: I,
    bytes: [u8; 15],
    length: usize,
}

impl<I: Iterator<Item = u8>> Reader<I> {
    fn byte(&mut self) -> Option<u8> {
        let byte = self.source.next()?;
        *self.bytes.get_mut(self.length)? = byte;
        self.length += 1;
        Some(byte)
    }

    fn skip(&mut self, count: usize) -> Option<()> {
        (0..count).try_for_each(|_| self.byte().map(drop))
    }
}

/// Takes apart an instruction that is known to access memory, by the opcode maps of Intel's manual.
fn decode(source: impl Iterator<Item = u8>) -> Option<Instruction> {
    let mut reader = Reader { source, bytes: [0; _], length: 0 };
    let (mut operand_size, mut is_repeated) = (4, false);
    let first = loop {
        match reader.byte()? {
            0x66 => operand_size = 2,
            0x48..=0x4f => operand_size = 8,
            0xf3 => is_repeated = true,
            0x26 | 0x2e | 0x36 | 0x3e | 0x40..=0x47 | 0xf0 | 0xf2 => {}
            // These prefixes would change the copy's address too.
            0x64 | 0x65 | 0x67 => return None,
            first => break first,
        }
    };
    // The prefixes of vector instructions, VEX and EVEX, hold the number of the map.
    let (map, opcode) = match first {
        0xc5 => (reader.skip(1).and(Some(1))?, reader.byte()?),
        0xc4 => (reader.byte()? & 0x1f, reader.skip(1).and(reader.byte())?),
        0x62 => (reader.byte()? & 7, reader.skip(2).and(reader.byte())?),
        0x0f => match reader.byte()? {
            0x38 => (2, reader.byte()?),
            0x3a => (3, reader.byte()?),
            opcode => (1, opcode),
        },
        opcode => (0, opcode),
    };
    match (map, opcode) {
        (0, 0xa4 | 0xa5 | 0xaa | 0xab) if is_repeated => {
            let element_size = if opcode & 1 == 0 { 1 } else { operand_size };
            return Some(Instruction::Repeated { length: reader.length, element_size, has_source: opcode < 0xaa });
        }
        // Other string instructions have no ModRM byte, and gathers and scatters have many addresses.
        (0, 0xa0..=0xaf) | (2, 0x90..=0x93 | 0xa0..=0xa3) => return None,
        _ => {}
    }
    let (modrm, fields) = (reader.length, reader.byte()?);
    let (mode, extension, has_index) = (fields >> 6, fields >> 3 & 7, fields & 7 == 4);
    let base = if has_index { reader.byte()? & 7 } else { fields & 7 };
    reader.skip(match (mode, base) {
        (0, 5) if has_index => 4,
        (0, 5) | (3, _) => return None,
        (0, _) => 0,
        (1, _) => 1,
        _ => 4,
    })?;
    let immediate = reader.length;
    reader.skip(match (map, opcode, extension) {
        // Calls and jumps.
        (0, 0xff, 2..=5) => return None,
        (0, 0x69 | 0x81 | 0xc7, _) | (0, 0xf7, 0 | 1) => operand_size.min(4) as usize,
        (0, 0x6b | 0x80 | 0x83 | 0xc0 | 0xc1 | 0xc6, _) | (0, 0xf6, 0 | 1) => 1,
        (1, 0x70..=0x73 | 0xa4 | 0xac | 0xba | 0xc2 | 0xc4..=0xc6, _) | (3, _, _) => 1,
        _ => 0,
    })?;
    Some(Instruction::Single(Access { bytes: reader.bytes, modrm, immediate, length: reader.length }))
}

#[cfg(test)]
mod tests {
    use std::arch::global_asm;

    use super::*;

    // For each instruction, the assembler's own encoding of it and of what its copy should be, each after its length.
    global_asm!(
        r#"
.macro encoded text:vararg
    .byte 3f - 2f
2:  \text
3:
.endm
.macro sample before, after
    .irp address, [rax], [rbp], [rsp+8], [rcx+4*rdx+4096], [8*rsi+16]
        encoded \before \address \after
        encoded \before [rip+64] \after
    .endr
.endm
.pushsection .rodata
.globl detour_samples
detour_samples:
    sample "movzx r9d, byte ptr"
    sample "movsxd rax, dword ptr"
    sample "mov word ptr", ", 300"
    sample "mov qword ptr", ", 300"
    sample "mov byte ptr", ", 3"
    sample "cmp dword ptr", ", 3"
    sample "lock add qword ptr", ", 70000"
    sample "lock cmpxchg qword ptr", ", r10"
    sample "lock bts dword ptr", ", 3"
    sample "test byte ptr", ", 1"
    sample "test dword ptr", ", 70000"
    sample "neg dword ptr"
    sample "inc dword ptr"
    sample "shl dword ptr", ", 3"
    sample "imul eax, dword ptr", ", 70000"
    sample "popcnt rax, qword ptr"
    sample "movbe eax, dword ptr"
    sample "rorx eax, dword ptr", ", 3"
    sample "movsd xmm9, qword ptr"
    sample "pshufd xmm1, xmmword ptr", ", 27"
    sample "pinsrb xmm1, byte ptr", ", 2"
    sample "vmovdqu ymm1, ymmword ptr"
    sample "vpmovzxbd ymm1, qword ptr"
    sample "vcmpps ymm1, ymm2, ymmword ptr", ", 1"
    sample "vextracti128 xmmword ptr", ", ymm1, 1"
    sample "vmovdqu64 zmm17, zmmword ptr"
    .byte 0
.popsection
"#
    );

    unsafe extern "C" {
        static detour_samples: u8;
    }

    #[test]
    fn a_copy_is_what_the_assembler_makes_of_the_same_instruction() {
        let mut next = &raw const detour_samples;
        // SAFETY: the table is as described above, and ends in a zero.
        let samples = std::iter::from_fn(|| unsafe {
            let bytes = std::slice::from_raw_parts(next.add(1), usize::from(*next));
            next = bytes.as_ptr_range().end;
            Some(bytes).filter(|bytes| !bytes.is_empty())
        });
        let samples: Vec<_> = samples.collect();
        assert!(samples.len() > 200);
        for [original, expected] in samples.as_chunks().0 {
            let Some(Instruction::Single(access)) = decode(original.iter().copied()) else { panic!("{original:x?}") };
            assert_eq!(access.length, original.len(), "{original:x?}");
            assert_eq!(&access.redirected(expected.len() + 64, 0)[..expected.len()], *expected, "{original:x?}");
            assert!(decode(expected.iter().copied()).is_none());
        }
    }
}
