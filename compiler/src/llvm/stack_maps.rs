//! Reads LLVM's `.llvm_stackmaps` section, version 3.

use anyhow::{Context, Result, ensure};
use jaot_abi::processor::Processor;

/// The number that ties a record to what it describes.
#[derive(Clone, Copy)]
pub struct RecordId {
    pub function: u32,
    pub site: u32,
}

impl RecordId {
    /// The `site` of the record that locates the function's root array.
    pub const ROOT_ARRAY: u32 = u32::MAX;

    pub fn to_bits(self) -> i64 {
        i64::from(self.function) << 32 | i64::from(self.site)
    }
}

pub struct Record {
    pub id: RecordId,
    /// From the function's entry.
    pub offset: u32,
    /// For the root array, how far below the frame pointer it starts.
    pub below_frame_pointer: u32,
}

pub fn parse(section: &[u8], processor: Processor) -> Result<Vec<Record>> {
    const FUNCTION_SIZE: usize = 24;
    const LOCATION_SIZE: usize = 12;
    // The first eight bytes of a location that is an 8-byte address relative to the frame pointer.
    let in_frame = [2 | 8 << 16, processor.link_registers()[0].into()];
    let word = |at: usize| {
        let bytes = section.get(at..).and_then(<[u8]>::first_chunk).context("LLVM's stack map is cut short")?;
        anyhow::Ok(u32::from_le_bytes(*bytes))
    };
    let count_after_padding = |at: usize| anyhow::Ok((word(at)? >> 16) as usize);
    ensure!(word(0)? == 3, "LLVM's stack map has an unknown version");
    let mut at = 16 + FUNCTION_SIZE * word(4)? as usize + 8 * word(8)? as usize;
    let mut records = Vec::new();
    for _ in 0..word(12)? {
        let id = RecordId { site: word(at)?, function: word(at + 4)? };
        let mut record = Record { id, offset: word(at + 8)?, below_frame_pointer: 0 };
        if id.site == RecordId::ROOT_ARRAY {
            ensure!(
                [word(at + 16)?, word(at + 20)?] == in_frame,
                "LLVM did not place the roots relative to the frame pointer"
            );
            record.below_frame_pointer = word(at + 24)?.wrapping_neg();
        }
        records.push(record);
        at = (at + 16 + LOCATION_SIZE * count_after_padding(at + 12)?).next_multiple_of(8);
        at = (at + 4 + 4 * count_after_padding(at)?).next_multiple_of(8);
    }
    Ok(records)
}
