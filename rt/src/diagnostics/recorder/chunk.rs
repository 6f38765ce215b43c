//! One file of a recording. It has a header, and then events in any order. Two sorts of event describe the others:
//! *metadata* has their types, and *checkpoints*, each of which leads to the one before, have their constants.
//!
//! A chunk may be read while it grows, as far as its header says.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use super::constants::Pools;
use super::encoding::Encode;
use super::types;

const METADATA: i64 = 0;
const CHECKPOINT: i64 = 1;
const HEADER_SIZE: usize = 68;
/// The header has a generation here, by which a reader tells that it has not been changed under its eyes.
const STATE_POSITION: usize = 64;
const FINISHED: u8 = 0;
const CHANGING: u8 = 255;
/// The header's flags.
const HAS_SHORT_NUMBERS: u8 = 1;
const IS_FINAL: u8 = 2;
/// A checkpoint's.
const IS_FLUSH: u8 = 1;
const HAS_HEADER: u8 = 2;

/// Events, and the constants that are new with them.
pub struct Batch {
    pub events: Vec<u8>,
    pub pools: Pools,
}

/// The JDK writes the descriptor. Each version has a higher id.
#[derive(Default)]
pub struct Metadata {
    pub id: i64,
    pub descriptor: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    None,
    OfChunk,
    OfAll,
}

pub struct Chunk {
    file: File,
    size: i64,
    /// Where the last of each is, or zero.
    checkpoint: i64,
    metadata: i64,
    metadata_id: i64,
    start_ticks: i64,
    start_nanos: i64,
    generation: u8,
}

impl Chunk {
    pub fn create(path: &str, start_ticks: i64, start_nanos: i64) -> io::Result<Self> {
        let (file, size) = (File::create(path)?, HEADER_SIZE as i64);
        let chunk =
            Self { file, size, checkpoint: 0, metadata: 0, metadata_id: 0, start_ticks, start_nanos, generation: 1 };
        chunk.file.write_all_at(&chunk.header(size, 0, start_ticks, Ending::None), 0).map(|()| chunk)
    }

    pub fn size(&self) -> usize {
        self.size as usize
    }

    /// Gives where the bytes start.
    fn append(&mut self, bytes: &[u8]) -> io::Result<i64> {
        self.file.write_all_at(bytes, self.size as u64)?;
        self.size += bytes.len() as i64;
        Ok(self.size - bytes.len() as i64)
    }

    fn begin_checkpoint<'a>(&self, bytes: &'a mut Vec<u8>, now: i64, flags: u8) -> &'a mut Vec<u8> {
        let to_previous = if self.checkpoint == 0 { 0 } else { self.checkpoint - self.size };
        bytes.number(now).number(0).number(to_previous).byte(flags)
    }

    pub fn add(&mut self, Batch { events, pools }: Batch, now: i64) -> io::Result<()> {
        if !pools.is_empty() {
            let mut checkpoint = Vec::new();
            checkpoint.event(CHECKPOINT, |bytes| {
                self.begin_checkpoint(bytes, now, 0).number(pools.len() as i64);
                for (name, (count, entries)) in pools {
                    bytes.number(types::id(name)).number(count).extend(entries);
                }
            });
            self.checkpoint = self.append(&checkpoint)?;
        }
        self.append(&events).map(drop)
    }

    /// Makes all that has been added a part of the chunk.
    pub fn publish(&mut self, metadata: &Metadata, now: i64, ending: Ending) -> io::Result<()> {
        if self.metadata_id != metadata.id {
            let mut event = Vec::new();
            event.event(METADATA, |bytes| bytes.number(now).number(0).number(metadata.id).extend(&metadata.descriptor));
            (self.metadata, self.metadata_id) = (self.append(&event)?, metadata.id);
        }
        self.generation = self.generation % (CHANGING - 1) + 1;

        // Who gets the chunk as a stream of bytes finds the header's changes in a checkpoint, which ends with it.
        let (mut checkpoint, flags) =
            (Vec::new(), if ending == Ending::None { HAS_HEADER | IS_FLUSH } else { HAS_HEADER });
        checkpoint.event(CHECKPOINT, |bytes| {
            let pool = self.begin_checkpoint(bytes, now, flags).number(1).number(types::id("jdk.types.ChunkHeader"));
            pool.number(1).number(1).number(HEADER_SIZE as i64).extend([0; HEADER_SIZE]);
        });
        let mut header = self.header(self.size + checkpoint.len() as i64, self.size, now, ending);
        checkpoint.splice(checkpoint.len() - HEADER_SIZE.., header.clone());
        self.checkpoint = self.append(&checkpoint)?;
        if ending != Ending::None {
            // A write that failed may have left more.
            self.file.set_len(self.size as u64)?;
        }

        let state = std::mem::replace(&mut header[STATE_POSITION], CHANGING);
        self.file.write_all_at(&[CHANGING], STATE_POSITION as u64)?;
        self.file.write_all_at(&header, 0)?;
        self.file.write_all_at(&[state], STATE_POSITION as u64)
    }

    fn header(&self, size: i64, checkpoint: i64, now: i64, ending: Ending) -> Vec<u8> {
        const TICKS_PER_SECOND: i64 = 1_000_000_000;
        let duration = now - self.start_ticks;
        let numbers = [size, checkpoint, self.metadata, self.start_nanos, duration, self.start_ticks, TICKS_PER_SECOND];
        let state = if ending == Ending::None { self.generation } else { FINISHED };
        let flags = HAS_SHORT_NUMBERS | if ending == Ending::OfAll { IS_FINAL } else { 0 };
        // It is version 2.1.
        [b"FLR\0\0\x02\0\x01", numbers.map(i64::to_be_bytes).as_flattened(), &[state, 0, 0, flags]].concat()
    }
}
