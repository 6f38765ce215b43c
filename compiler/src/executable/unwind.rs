//! Tells debuggers how to walk the frames of compiled code.
//!
//! Every method links its frame through the frame pointer, so one rule serves all the code. Until a method has done so, which it
//! may put off until it makes a call, the rule skips its caller.

use anyhow::Result;
use gimli::write::{
    Address, CallFrameInstruction, CommonInformationEntry, EhFrame, EndianVec, FrameDescriptionEntry, FrameTable,
};
use gimli::{Encoding, Format, LittleEndian, Register, constants};
use jaot_abi::processor::Processor;

use super::debug_info::Section;

pub const SECTION: &str = ".eh_frame";

/// The table for this many bytes of code, and where in it the code's address goes, less that field's own.
pub fn table(code_size: u32, processor: Processor) -> Result<(Vec<u8>, u64)> {
    let encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 1 };
    let [frame_pointer, return_address] = processor.link_registers().map(Register);
    let mut rule = CommonInformationEntry::new(encoding, 1, -8, return_address);
    rule.fde_address_encoding = constants::DW_EH_PE_pcrel | constants::DW_EH_PE_sdata4;
    rule.add_instruction(CallFrameInstruction::Cfa(frame_pointer, 16));
    rule.add_instruction(CallFrameInstruction::Offset(return_address, -8));
    rule.add_instruction(CallFrameInstruction::Offset(frame_pointer, -16));

    let mut table = FrameTable::default();
    let rule = table.add_cie(rule);
    table.add_fde(rule, FrameDescriptionEntry::new(Address::Symbol { symbol: 0, addend: 0 }, code_size));
    let mut section = EhFrame(Section { writer: EndianVec::new(LittleEndian), relocations: Vec::new() });
    table.write_eh_frame(&mut section)?;
    let Section { writer, relocations } = section.0;
    Ok((writer.into_vec(), relocations[0].offset as u64))
}
