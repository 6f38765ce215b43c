//! What code that is compiled at run time may refer to in the runtime.

use std::ffi::CStr;

pub(super) const HELPER_STUB_SIZE: usize = 16;

/// Defines the table: each symbol's name, and then its distance from there. An empty name ends it. The argument is the
/// assembly that gives the distance of the C library's function `\name`.
macro_rules! symbol_table {
    ($imported_distance:literal) => {
        std::arch::global_asm!(
            r#"
.macro symbols names:vararg
    .irp name, \names
        .asciz "\name"
        .long \name - .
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
.irp name, memmove, sin, cos, tan, exp, log, fma, fmaf, fmodf, floor, floorf, ceil, ceilf, rint, rintf
    .asciz "\name"
"#,
            $imported_distance,
            ".endr",
            ".byte 0",
            ".popsection",
        );
    };
}
pub(super) use symbol_table;

unsafe extern "C" {
    static jaot_helper_stubs: u8;
    static jaot_symbols: u8;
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
