//! Writes [archives](jaot_abi::package::archive).

use std::io::Write;

use anyhow::Result;
use jaot_abi::package::archive::{self, Archive, Locator, MAX_FILES_IN_BLOCK};
use jaot_classfile::columns::{self, Columns};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// Files that have been compressed, in their order.
#[derive(Default, Serialize, Deserialize)]
pub struct Blocks {
    /// Each block's frame, and how many files it has.
    blocks: Vec<(Vec<u8>, usize)>,
}

impl Blocks {
    /// Larger blocks compress better, and make reading one file slower.
    pub fn pack(files: &[impl AsRef<[u8]> + Sync], block_size: usize, level: i32) -> Result<Self> {
        let files: Vec<_> = files.par_iter().map(|file| columns::split(file.as_ref())).collect();
        let (mut blocks, mut rest) = (Vec::new(), &files[..]);
        while !rest.is_empty() {
            let mut size = 0;
            let has_room = |file: &&Columns<Vec<u8>>| {
                let before = size;
                size += file.iter().map(Vec::len).sum::<usize>();
                before < block_size
            };
            blocks.extend(rest.split_off(..rest.iter().take(MAX_FILES_IN_BLOCK).take_while(has_room).count()));
        }
        let blocks = blocks.into_par_iter().map(|files| Ok((compress(files, level)?, files.len())));
        Ok(Self { blocks: blocks.collect::<Result<_>>()? })
    }

    pub fn append(&mut self, more: Self) {
        self.blocks.extend(more.blocks);
    }

    pub fn locators(&self) -> impl Iterator<Item = Locator> {
        let blocks = self.blocks.iter().enumerate();
        blocks.flat_map(|(block, &(_, count))| (0..count).map(move |index| Locator::new(block, index)))
    }

    pub fn encode(&self) -> Vec<u8> {
        Archive::encode(&self.blocks.iter().map(|(frame, _)| &frame[..]).collect::<Vec<_>>())
    }
}

fn compress(files: &[Columns<Vec<u8>>], level: i32) -> Result<Vec<u8>> {
    let parts: Vec<_> = archive::block_of(files).collect();
    let mut encoder = zstd::Encoder::new(Vec::new(), level)?;
    encoder.set_pledged_src_size(Some(parts.iter().map(|part| part.len() as u64).sum()))?;
    for part in parts {
        encoder.write_all(&part)?;
        // This gives the next column statistics of its own.
        encoder.flush()?;
    }
    Ok(encoder.finish()?)
}
