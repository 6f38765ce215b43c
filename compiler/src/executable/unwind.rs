//! Tells debuggers how to walk the frames of compiled code.
//!
//! Every method links its frame through `rbp`, so one rule serves all the code. Until a method has done so, which it
//! may put off until it makes a call, the rule skips its caller.

use anyhow::Result;
use gimli::write::{
    Address, CallFrameInstruction, CommonInformationEntry, EhFrame, EndianVec, FrameDescriptionEntry, FrameTable,
};
use gimli::{Encoding, Format, LittleEndian, X86_64, constants};

use super::debug_info::Section;

pub const SECTION: &str = ".eh_frame";

/// The table for this many bytes of code, and where in it the code's address goes, less that field's own.
pub fn table(code_size: u32) -> Result<(Vec<u8>, u64)> {
    let encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 1 };
    let mut rule = CommonInformationEntry::new(encoding, 1, -8, X86_64::RA);
    rule.fde_address_encoding = constants::DW_EH_PE_pcrel | constants::DW_EH_PE_sdata4;
    rule.add_instruction(CallFrameInstruction::Cfa(X86_64::RBP, 16));
    rule.add_instruction(CallFrameInstruction::Offset(X86_64::RA, -8));
    rule.add_instruction(CallFrameInstruction::Offset(X86_64::RBP, -16));

    let mut table = FrameTable::default();
    let rule = table.add_cie(rule);
    table.add_fde(rule, FrameDescriptionEntry::new(Address::Symbol { symbol: 0, addend: 0 }, code_size));
    let mut section = EhFrame(Section { writer: EndianVec::new(LittleEndian), relocations: Vec::new() });
    table.write_eh_frame(&mut section)?;
    let Section { writer, relocations } = section.0;
    Ok((writer.into_vec(), relocations[0].offset as u64))
}
