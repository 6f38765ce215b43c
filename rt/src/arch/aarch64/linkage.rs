//! What it takes to make new code part of the running program: stubs, the runtime's symbols, and jumps from old entries.

use std::arch::global_asm;
use std::io;
use std::mem::offset_of;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use jaot_abi::calls::Helper;
use jaot_abi::processor::aarch64::{ADRP_X16, BR_X16, ENTRY_CHECK, INSTRUCTION_SIZE, LDR_X16_X16, ROOM};
use jaot_codegen::Field;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::arch::symbols::{HELPER_STUB_SIZE, symbol_table};
use crate::arch::{patches, stubs};
use crate::os::LARGEST_PAGE;

global_asm!(
    r#"
.pushsection .text.jaot_stub_page, "ax"
.balign {page_size}
.globl jaot_stub_page
jaot_stub_page:
.set .Loffset, 0
.rept {page_size} / {stub_size}
    adrp x16, {distance}
    ldr x8, [x16, .Loffset + {word}]
    ldr x16, [x16, .Loffset + {target}]
    br x16
    .set .Loffset, (.Loffset + {stub_size}) % {adrp_page}
.endr
.popsection

.pushsection .text.jaot_helper_stubs, "ax"
.balign {helper_stub_size}
.globl jaot_helper_stubs
jaot_helper_stubs:
.set .Lnumber, 0
.rept {helpers}
    mov w17, .Lnumber
    b jaot_helper
    .balign {helper_stub_size}
    .set .Lnumber, .Lnumber + 1
.endr
.popsection
"#,
    page_size = const LARGEST_PAGE,
    adrp_page = const Field::PAGE_SIZE,
    stub_size = const stubs::SIZE,
    distance = const stubs::DISTANCE,
    word = const offset_of!(stubs::Data, word),
    target = const offset_of!(stubs::Data, target),
    helpers = const Helper::ALL.len(),
    helper_stub_size = const HELPER_STUB_SIZE,
);

// Not every linker can put the distance of an imported function in data, so each gets a branch to stand for it.
symbol_table!(
    r#"
.pushsection .text.jaot_imports, "ax"
.balign 4
2:  b \name
.popsection
.long 2b - .
"#
);

/// One instruction.
pub type Patch = [u8; INSTRUCTION_SIZE];

/// The word that each filled room jumps through, by its entry's address. A thread may be in a room at any time, so its
/// instructions never change again.
static TARGETS: Mutex<FxHashMap<usize, &AtomicUsize>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

/// For each entry, the patch that leads from it to an address. The entries are in order, and each has
/// [room](jaot_abi::processor::aarch64). The caller has the right to patch.
pub fn jumps(detours: &[(usize, usize)]) -> io::Result<Vec<Patch>> {
    const BRANCH_TO_ROOM: u32 = 0x1400_0000 | ((ROOM / INSTRUCTION_SIZE) as u32).wrapping_neg() & 0x3ff_ffff;
    // A stub's word is within reach of the code.
    let new_word = || stubs::target_at(stubs::new(0)).expect("it is a stub");

    let mut targets = TARGETS.lock().unwrap();
    let unfilled = detours.iter().filter(|(entry, _)| !targets.contains_key(entry));
    let new: Vec<_> = unfilled.map(|&(entry, _)| (entry, new_word())).collect();
    let rooms: Vec<_> = new.iter().map(|&(entry, word)| (entry - ROOM, jump_through(entry - ROOM, word))).collect();
    // This is a step of its own, so that no core can fetch the branch from the new code and the room from the old.
    // SAFETY: nothing leads to these rooms yet.
    unsafe { patches::write(&rooms)? };
    targets.extend(new);
    // Writing the patches makes these visible too.
    detours.iter().for_each(|(entry, to)| targets[entry].store(*to, Ordering::Release));
    Ok(vec![BRANCH_TO_ROOM.to_le_bytes(); detours.len()])
}

/// The code that, at `from`, jumps to the address in the word.
fn jump_through(from: usize, word: &AtomicUsize) -> [u8; ROOM] {
    let mut code: [u8; ROOM] = bytemuck::cast([ADRP_X16, LDR_X16_X16, BR_X16]);
    let word = word.as_ptr().expose_provenance() as i64;
    for (offset, field) in [(0, Field::Page), (INSTRUCTION_SIZE, Field::PageOffset(3))] {
        field.fill(&mut code[offset..], (from + offset) as i64, word);
    }
    code
}

/// Whether a function that starts so has the [entry check](jaot_abi::calls).
pub fn is_entry_check(start: Patch) -> bool {
    start == ENTRY_CHECK[0].to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    global_asm!(
        r#"
.pushsection .text.patched_sample, "ax"
    .space {room}
.globl patched_sample
patched_sample:
    mov w0, 1
    ret
.popsection
"#,
        room = const ROOM,
    );

    unsafe extern "C" {
        safe fn patched_sample() -> u32;
    }

    #[test]
    fn an_entry_can_be_led_through_its_room_to_one_place_after_another() {
        extern "C" fn answer<const NUMBER: u32>() -> u32 {
            NUMBER
        }
        let entry = patched_sample as *const () as usize;
        assert_eq!(patched_sample(), 1);
        for target in [answer::<2>, answer::<3>] {
            let patch = jumps(&[(entry, target as usize)]).unwrap()[0];
            // SAFETY: it is one instruction, and no other test patches.
            unsafe { patches::write(&[(entry, patch)]) }.unwrap();
            assert_eq!(patched_sample(), target());
        }
    }
}
