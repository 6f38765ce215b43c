#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    jaot_fuzz::parser(bytes);
});
