//! Files packed for size, of which a run reads few.
//!
//! Neighbours share a *block*, which is one zstd frame. In it each file is [split into columns](columns), and the
//! same column of all files lies together.
//!
//! ```text
//!   archive:  the offset of each frame, and of the end | frames
//!   block:    for each file the length of each column, in postcard's encoding | columns
//! ```

use jaot_classfile::columns::{self, Columns};

pub const MAX_FILES_IN_BLOCK: usize = 1 << INDEX_BITS;
const INDEX_BITS: u32 = 10;

/// Says where in an archive a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Locator(pub u32);

impl Locator {
    pub fn new(block: usize, index: usize) -> Self {
        Self((block << INDEX_BITS | index) as u32)
    }

    pub fn block(self) -> usize {
        self.0 as usize >> INDEX_BITS
    }

    pub fn index(self) -> usize {
        self.0 as usize % MAX_FILES_IN_BLOCK
    }
}

#[derive(Clone, Copy)]
pub struct Archive<'a>(pub &'a [u8]);

impl<'a> Archive<'a> {
    pub fn encode(frames: &[&[u8]]) -> Vec<u8> {
        let first = size_of::<u32>() * (frames.len() + 1);
        let ends = frames.iter().scan(first, |end, frame| Some(*end + frame.len()).inspect(|&next| *end = next));
        let offsets = [first].into_iter().chain(ends).flat_map(|offset| (offset as u32).to_le_bytes());
        [offsets.collect(), frames.concat()].concat()
    }

    pub fn frame(self, block: usize) -> Option<&'a [u8]> {
        let [start, end] = self.0.as_chunks().0.get(block..)?.first_chunk()?.map(|it| u32::from_le_bytes(it) as usize);
        self.0.get(start..end)
    }
}

/// A block, in parts that are best compressed each by itself.
pub fn block_of(files: &[Columns<Vec<u8>>]) -> impl Iterator<Item = Vec<u8>> {
    let lengths: Vec<_> = files.iter().map(|file| file.each_ref().map(Vec::len)).collect();
    let column = |column: usize| files.iter().flat_map(|file| &file[column]).copied().collect();
    [postcard::to_stdvec(&lengths).expect("plain data serialises")].into_iter().chain((0..columns::COUNT).map(column))
}

pub fn file_in(block: &[u8], index: usize) -> Option<Vec<u8>> {
    let (lengths, mut rest) = postcard::take_from_bytes::<Vec<Columns<usize>>>(block).ok()?;
    let (mut file, own) = (Columns::default(), lengths.get(index)?);
    for (column, part) in file.iter_mut().enumerate() {
        let total = |files: &[Columns<usize>]| files.iter().map(|file| file[column]).sum::<usize>();
        *part = &rest.split_off(..total(&lengths))?[total(&lengths[..index])..][..own[column]];
    }
    columns::join(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_and_frames_are_found_again() {
        let files: [&[u8]; 3] = [b"first", b"", b"\xca\xfe\xba\xbe is no class"];
        let block = block_of(&files.map(columns::split)).collect::<Vec<_>>().concat();
        assert_eq!([0, 1, 2].map(|index| file_in(&block, index).unwrap()), files);
        assert_eq!(file_in(&block, 3), None);
        let archive = Archive::encode(&files);
        assert_eq!([0, 1, 2].map(|block| Archive(&archive).frame(block).unwrap()), files);
    }
}
