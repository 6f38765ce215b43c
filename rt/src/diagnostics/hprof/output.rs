//! The framing of an HPROF file. It is a series of records, and the heap is in the parts of some of them.

use std::fs::File;
use std::io::{self, Write};

use jaot_abi::memory::{Address, decompress};
use jaot_abi::object::size_shift;
use jaot_classfile::Storage;
use rustc_hash::FxHashMap;

use crate::os;

const BUFFER_SIZE: usize = 1 << 20;
const ID_SIZE: usize = size_of::<u64>();

#[derive(Clone, Copy)]
pub enum Record {
    Text = 0x01,
    LoadClass = 0x02,
    Frame = 0x04,
    Trace = 0x05,
    Segment = 0x1c,
    End = 0x2c,
}

#[derive(Clone, Copy)]
pub enum Part {
    GlobalRoot = 0x01,
    FrameRoot = 0x03,
    NativeStackRoot = 0x04,
    ClassRoot = 0x05,
    ThreadRoot = 0x08,
    Class = 0x20,
    Instance = 0x21,
    Objects = 0x22,
    Primitives = 0x23,
    OtherRoot = 0xff,
}

pub fn type_code(storage: Storage) -> u8 {
    use Storage::*;
    let codes = [(Boolean, 4), (Char, 5), (Float, 6), (Double, 7), (Byte, 8), (Short, 9), (Int, 10), (Long, 11)];
    codes.iter().find(|it| it.0 == storage).map_or(2, |it| it.1)
}

/// The bytes that a value takes in the file.
pub fn width(storage: Storage) -> usize {
    if storage == Storage::Reference { ID_SIZE } else { 1 << size_shift(storage) }
}

pub struct Output {
    file: File,
    buffer: Vec<u8>,
    written: u64,
    /// Where the buffer has the length of a segment that more parts may join.
    open_segment: Option<usize>,
    texts: FxHashMap<String, usize>,
}

impl Output {
    pub fn new(file: File) -> Self {
        let buffer = b"JAVA PROFILE 1.0.2\0".to_vec();
        let mut output = Self { file, buffer, written: 0, open_segment: None, texts: FxHashMap::default() };
        output.u32(ID_SIZE as u32).id((os::wall_clock_nanos() / 1_000_000) as usize);
        output
    }

    pub fn u8(&mut self, number: u8) -> &mut Self {
        self.buffer.push(number);
        self
    }

    pub fn u16(&mut self, number: u16) -> &mut Self {
        self.buffer.extend(number.to_be_bytes());
        self
    }

    pub fn u32(&mut self, number: u32) -> &mut Self {
        self.buffer.extend(number.to_be_bytes());
        self
    }

    pub fn id(&mut self, id: Address) -> &mut Self {
        self.buffer.extend((id as u64).to_be_bytes());
        self
    }

    /// The one that the bytes start with, as it lies in memory.
    #[inline]
    pub fn value(&mut self, storage: Storage, bytes: &[u8]) -> &mut Self {
        let bytes = &bytes[..1 << size_shift(storage)];
        if storage == Storage::Reference {
            return self.id(decompress(bytemuck::pod_read_unaligned(bytes)));
        }
        self.buffer.extend(bytes.iter().rev());
        self
    }

    /// The elements of an array, which end its part.
    pub fn values(&mut self, storage: Storage, bytes: &[u8]) -> io::Result<()> {
        for piece in bytes.chunks(BUFFER_SIZE) {
            match size_shift(storage) {
                0 => self.buffer.extend(piece),
                shift => piece.chunks(1 << shift).for_each(|element| _ = self.value(storage, element)),
            }
            if self.open_segment.is_none() {
                self.flush()?;
            }
        }
        Ok(())
    }

    /// Begins one that has this many bytes.
    pub fn record(&mut self, record: Record, size: usize) -> io::Result<&mut Self> {
        self.close_segment();
        if self.buffer.len() >= BUFFER_SIZE {
            self.flush()?;
        }
        Ok(self.u8(record as u8).u32(0).u32(size as u32))
    }

    /// Begins one that has this many bytes after its tag. A large one gets a segment to itself, so that it can be streamed.
    pub fn part(&mut self, part: Part, size: usize) -> io::Result<&mut Self> {
        if size >= BUFFER_SIZE {
            self.record(Record::Segment, 1 + size)?;
        } else if self.open_segment.is_none() || self.buffer.len() >= BUFFER_SIZE {
            self.record(Record::Segment, 0)?;
            self.open_segment = Some(self.buffer.len() - size_of::<u32>());
        }
        Ok(self.u8(part as u8))
    }

    fn close_segment(&mut self) {
        if let Some(place) = self.open_segment.take() {
            let (length, parts) = self.buffer[place..].split_at_mut(size_of::<u32>());
            length.copy_from_slice(&(parts.len() as u32).to_be_bytes());
        }
    }

    /// Gives the text's id. Readers want each before the heap, so this is called for each before the first part too.
    pub fn text(&mut self, text: &str) -> io::Result<usize> {
        if let Some(&id) = self.texts.get(text) {
            return Ok(id);
        }
        let id = self.texts.len() + 1;
        self.texts.insert(text.into(), id);
        self.record(Record::Text, ID_SIZE + text.len())?.id(id).buffer.extend(text.as_bytes());
        Ok(id)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.written += self.buffer.len() as u64;
        self.file.write_all(&self.buffer).map(|()| self.buffer.clear())
    }

    /// Gives the file's size.
    pub fn finish(mut self) -> io::Result<u64> {
        self.record(Record::End, 0)?.flush().map(|()| self.written)
    }
}
