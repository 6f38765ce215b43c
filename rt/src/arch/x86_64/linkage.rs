//! What it takes to make new code part of the running program: stubs, the runtime's symbols, and jumps from old entries.

use std::arch::global_asm;
use std::io;
use std::mem::offset_of;
use std::ops::Range;

use jaot_abi::calls::Helper;

use crate::Runtime;
use crate::arch::stubs;
use crate::arch::symbols::{HELPER_STUB_SIZE, symbol_table};
use crate::os::{InstructionCache, LARGEST_PAGE};

global_asm!(
    r#"
.pushsection .text.jaot_stub_page, "ax"
.balign {page_size}
.globl jaot_stub_page
jaot_stub_page:
.rept {page_size} / {stub_size}
2:  mov r10, [rip + 2b + {word}]
    jmp [rip + 2b + {target}]
    .balign {stub_size}, 0xcc
.endr
.popsection

.pushsection .text.jaot_helper_stubs, "ax"
.balign {helper_stub_size}
.globl jaot_helper_stubs
jaot_helper_stubs:
.set .Lnumber, 0
.rept {helpers}
    mov r11d, .Lnumber
    jmp jaot_helper
    .balign {helper_stub_size}, 0xcc
    .set .Lnumber, .Lnumber + 1
.endr
.popsection
"#,
    page_size = const LARGEST_PAGE,
    stub_size = const stubs::SIZE,
    word = const stubs::DISTANCE + offset_of!(stubs::Data, word),
    target = const stubs::DISTANCE + offset_of!(stubs::Data, target),
    helpers = const Helper::ALL.len(),
    helper_stub_size = const HELPER_STUB_SIZE,
);

symbol_table!(r".long \name@PLT - .");

/// The processor sees its stores when it fetches, and Linux interrupts the other cores when it unmaps a page.
impl InstructionCache for Runtime {
    const IS_COHERENT: bool = true;

    unsafe fn refresh(_: Range<usize>) {}
}

/// A jump. It is shorter than the first instruction of an entry check, or of a stub in the image.
pub type Patch = [u8; 5];

/// For each entry, the patch that leads from it to an address.
pub fn jumps(detours: &[(usize, usize)]) -> io::Result<Vec<Patch>> {
    let jump = |&(from, to): &(usize, usize)| {
        let [a, b, c, d] = (to.wrapping_sub(from + size_of::<Patch>()) as i32).to_le_bytes();
        [0xe9, a, b, c, d]
    };
    Ok(detours.iter().map(jump).collect())
}

/// Whether a function that starts so has the [entry check](jaot_abi::calls).
pub fn is_entry_check(start: Patch) -> bool {
    // cmp rsp, gs:[...]
    start == [0x65, 0x48, 0x3b, 0x24, 0x25]
}
