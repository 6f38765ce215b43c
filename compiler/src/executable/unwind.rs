//! Tells debuggers how to walk the frames of compiled code, in the `.eh_frame` format of the x86-64 psABI.
//!
//! Every method links its frame through `rbp`, so one rule serves all the code. Within the few instructions before a
//! method has done so, the rule skips its caller.

pub const SECTION: &str = ".eh_frame";

/// Where the table is to hold the code's address, less that field's own.
pub const CODE_FIELD: u64 = COMMON.len() as u64 + 8;

const RBP: u8 = 6;
const RETURN_ADDRESS: u8 = 16;
const DW_CFA_DEF_CFA: u8 = 0x0c;
const DW_CFA_OFFSET: u8 = 0x80;
const DW_EH_PE_PCREL_SDATA4: u8 = 0x1b;

/// The common information entry, which has the rule.
#[rustfmt::skip]
const COMMON: [u8; 24] = [
    20, 0, 0, 0,                        // The length of the rest.
    0, 0, 0, 0,                         // The kind of entry.
    1, b'z', b'R', 0,                   // The version, and that the form of addresses follows.
    1, 0x78, RETURN_ADDRESS,            // Code is counted in bytes, and the stack in steps of -8.
    1, DW_EH_PE_PCREL_SDATA4,
    DW_CFA_DEF_CFA, RBP, 16,
    DW_CFA_OFFSET | RETURN_ADDRESS, 1,
    DW_CFA_OFFSET | RBP, 2,
];

/// The common entry, and one frame description entry for this many bytes of code.
pub fn table(code_size: u32) -> Vec<u8> {
    let (length, distance_to_common, code, no_instructions) = (20, COMMON.len() as u32 + 4, 0, 0);
    let description = [length, distance_to_common, code, code_size, no_instructions, no_instructions];
    [&COMMON, description.map(u32::to_le_bytes).as_flattened()].concat()
}
