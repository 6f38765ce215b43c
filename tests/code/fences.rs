//! The [fences](../../docs/memory-order.md) in LLVM's code for arm64, which no emulator would miss.

use jaot::llvm::{self, Machine};
use jaot_abi::processor::Processor;

use crate::compiled_form;

/// The instructions that order memory: each one's name, the bits that tell it, and their values.
const ORDERING: [(&str, u32, u32); 7] = [
    ("ldar", 0x3fff_fc00, 0x08df_fc00),
    ("stlr", 0x3fff_fc00, 0x089f_fc00),
    ("ldaxr", 0x3fff_fc00, 0x085f_fc00),
    ("stlxr", 0x3fe0_fc00, 0x0800_fc00),
    ("dmb ish", u32::MAX, 0xd503_3bbf),
    ("dmb ishld", u32::MAX, 0xd503_39bf),
    ("dmb ishst", u32::MAX, 0xd503_3abf),
];

/// Those of a method, in order of address.
fn ordering_instructions(method: &str) -> Vec<&'static str> {
    let function = compiled_form(&format!("Ordered.{method}"), "ssa").parse().unwrap();
    let code = llvm::compile(vec![function], Machine::portable(Processor::Aarch64)).unwrap().remove(0);
    assert!(code.is_from_llvm);
    let words = code.bytes.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes));
    words.filter_map(|word| Some(ORDERING.iter().find(|(_, mask, bits)| word & mask == *bits)?.0)).collect()
}

#[test]
fn each_access_and_fence_has_the_instruction_for_its_mode() {
    let expected: [(&str, &[&str]); 9] = [
        ("plain", &[]),
        ("storeThenLoad", &["stlr", "dmb ish", "ldar"]),
        ("acquire", &["ldar"]),
        ("release", &["stlr"]),
        ("add", &["ldaxr", "stlxr"]),
        ("swap", &["ldaxr", "stlxr"]),
        // These first check that `VarHandle` is initialised.
        ("acquireFence", &["ldar", "dmb ishld"]),
        ("releaseFence", &["ldar", "dmb ish"]),
        ("fullFence", &["ldar", "dmb ish"]),
    ];
    for (method, instructions) in expected {
        assert_eq!(ordering_instructions(method), instructions, "{method}");
    }
}

#[test]
fn a_header_and_final_fields_are_each_followed_by_a_fence() {
    for (method, count) in [("share", 1), ("shareArray", 1), ("shareFrozen", 2)] {
        assert_eq!(ordering_instructions(method), vec!["dmb ishst"; count], "{method}");
    }
}

#[test]
fn locks_acquire_and_release_and_what_the_runtime_sets_once_is_acquired() {
    assert!(ordering_instructions("lock").starts_with(&["ldaxr", "stlxr", "ldaxr", "stlxr"]));
    for method in ["initialize", "mirror"] {
        assert_eq!(ordering_instructions(method), ["ldar"], "{method}");
    }
}
