//! What it takes to make new code part of the running program: the runtime's symbols, and jumps from old entries.

use std::arch::global_asm;
use std::ffi::CStr;
use std::mem::offset_of;

use jaot_abi::calls::Helper;

use crate::arch::stubs;
use crate::os::PAGE_SIZE;

const HELPER_STUB_SIZE: usize = 16;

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

// Each symbol's name, and then its distance from there. An empty name ends the table.
.macro symbols names:vararg
    .irp name, \names
        .asciz "\name"
        .long \name@PLT - .
    .endr
.endm
.pushsection .rodata.jaot_symbols, "a"
.globl jaot_symbols
jaot_symbols:
symbols jaot_entry_check_failed, jaot_new, jaot_new_array_1, jaot_new_array_2, jaot_new_array_4, jaot_new_array_8
symbols jaot_mirror, jaot_initialize, jaot_link, jaot_monitor_enter, jaot_monitor_exit, jaot_register_finalizer
symbols jaot_test_storable, jaot_test_subtype, jaot_downcall, jaot_root_slots
symbols jaot_is_subtype, jaot_array_copy, jaot_pow, jaot_nano_time, jaot_current_millis, jaot_nano_adjustment
symbols jaot_remainder, jaot_identity_hash, jaot_copy_memory
symbols jaot_bytes_equal, jaot_latin1_compare, jaot_latin1_find_char, jaot_latin1_find, jaot_utf16_find_char
symbols jaot_chars_to_latin1, jaot_chars_to_ascii, jaot_count_ascii, jaot_hash_elements, jaot_big_multiply
symbols jaot_montgomery_multiply, jaot_montgomery_square, jaot_sha1_block, jaot_sha256_block, jaot_sha512_block
symbols jaot_aes_encrypt, jaot_aes_decrypt, jaot_ghash
symbols memmove, sin, cos, tan, exp, log, fma, fmaf, fmodf, floor, floorf, ceil, ceilf, rint, rintf
    .byte 0
.popsection
"#,
    page_size = const PAGE_SIZE,
    stub_size = const stubs::SIZE,
    word = const stubs::DISTANCE + offset_of!(stubs::Data, word),
    target = const stubs::DISTANCE + offset_of!(stubs::Data, target),
    helpers = const Helper::ALL.len(),
    helper_stub_size = const HELPER_STUB_SIZE,
);

unsafe extern "C" {
    static jaot_stub_page: u8;
    static jaot_helper_stubs: u8;
    static jaot_symbols: u8;
}

/// A page of the executable that is full of [`stubs`].
pub fn stub_page() -> usize {
    (&raw const jaot_stub_page).expose_provenance()
}

/// Where to call the helper that has this number.
pub fn helper_address(number: u8) -> usize {
    (&raw const jaot_helper_stubs).addr() + usize::from(number) * HELPER_STUB_SIZE
}

/// The address of a function or a variable that compiled code may name.
pub fn symbol_address(wanted: &str) -> Option<usize> {
    let mut next = &raw const jaot_symbols;
    let mut symbols = std::iter::from_fn(|| {
        // SAFETY: the table is as described above.
        unsafe {
            let name = Some(CStr::from_ptr(next.cast()).to_bytes()).filter(|name| !name.is_empty())?;
            let distance = next.add(name.len() + 1).cast::<i32>();
            next = distance.add(1).cast();
            Some((name, distance.addr().wrapping_add_signed(distance.read_unaligned() as isize)))
        }
    });
    symbols.find(|&(name, _)| name == wanted.as_bytes()).map(|(_, address)| address)
}

/// A jump. It is shorter than the first instruction of an entry check, or of a stub in the image.
pub type Patch = [u8; 5];

pub fn jump(from: usize, to: usize) -> Patch {
    let [a, b, c, d] = (to.wrapping_sub(from + size_of::<Patch>()) as i32).to_le_bytes();
    [0xe9, a, b, c, d]
}

/// Whether a function that starts so has the [entry check](jaot_abi::calls).
pub fn is_entry_check(start: Patch) -> bool {
    // cmp rsp, gs:[...]
    start == [0x65, 0x48, 0x3b, 0x24, 0x25]
}

#[cfg(test)]
mod tests {
    use jaot_abi::calls::leaf;
    use jaot_abi::kernels::KERNELS;

    use super::*;

    #[test]
    fn the_table_has_every_kernel_and_leads_to_the_functions() {
        KERNELS.iter().for_each(|kernel| assert!(symbol_address(kernel.symbol).is_some(), "{}", kernel.symbol));
        for (name, result) in [(leaf::POW, 49.0), (leaf::REMAINDER, 1.0)] {
            // SAFETY: both take two doubles, and give one.
            let function: extern "C" fn(f64, f64) -> f64 =
                unsafe { std::mem::transmute(symbol_address(name).unwrap()) };
            assert_eq!(function(7.0, 2.0), result);
        }
        assert_eq!(symbol_address("jaot"), None);
    }
}
