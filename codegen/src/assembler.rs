//! Gathers code in sections, which may be written in any order and are joined at the end.
//!
//! Jumps stay symbolic until then, so that needless ones can be dropped and the rest given their shortest form.

use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::x86::Condition;
use crate::machine_code::{MachineCode, Relocation};
use jaot_ir::{Block, Symbol};

/// How far a jump is followed through others. A chain can be a cycle.
const MAX_HOPS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(usize);

/// Each block has a label and a section of its own.
impl From<Block> for Label {
    fn from(block: Block) -> Self {
        Self(block.index())
    }
}

#[derive(Clone, Copy)]
pub struct Section(usize);

impl From<Block> for Section {
    fn from(block: Block) -> Self {
        Self(block.index())
    }
}

enum Piece {
    /// A part of [`Assembler::bytes`].
    Bytes(Range<usize>),
    /// Four bytes that hold how far the second label is past the first.
    Distance(Label, Label),
    Label(Label),
    Jump(Option<Condition>, Label),
    /// Control never runs past this point.
    Stop,
}

pub struct Assembler {
    /// After those of the blocks comes one for slow paths and tables.
    sections: Vec<Vec<Piece>>,
    current: Section,
    label_count: usize,
    bytes: Vec<u8>,
    /// Their offsets are into `bytes`.
    relocations: Vec<Relocation>,
    symbols: IndexSet<Symbol, FxBuildHasher>,
}

pub struct Assembled {
    pub code: MachineCode,
    offsets: Vec<u32>,
    destinations: Vec<Label>,
}

impl Assembled {
    pub fn offset(&self, label: Label) -> u32 {
        self.offsets[label.0]
    }

    /// Where to jump for a label that [`Assembler::finish`] was told of.
    pub fn destination(&self, label: Label) -> u32 {
        self.offset(self.destinations[label.0])
    }
}

impl Assembler {
    pub fn new(blocks: usize) -> Self {
        Self {
            sections: (0..=blocks).map(|_| Vec::new()).collect(),
            current: Section(0),
            label_count: blocks,
            bytes: Vec::new(),
            relocations: Vec::new(),
            symbols: IndexSet::default(),
        }
    }

    pub fn out_of_line(&self) -> Section {
        Section(self.sections.len() - 1)
    }

    /// Goes on at the end of another section, and gives the one that it leaves.
    pub fn switch_to(&mut self, section: impl Into<Section>) -> Section {
        std::mem::replace(&mut self.current, section.into())
    }

    pub fn label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.add(Piece::Label(label));
    }

    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    pub fn jump(&mut self, target: impl Into<Label>) {
        self.add(Piece::Jump(None, target.into()));
    }

    pub fn jump_if(&mut self, condition: Condition, target: impl Into<Label>) {
        self.add(Piece::Jump(Some(condition), target.into()));
    }

    pub fn distance(&mut self, from: Label, to: Label) {
        self.add(Piece::Distance(from, to));
    }

    pub fn stop(&mut self) {
        self.add(Piece::Stop);
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(bytes);
        match self.sections[self.current.0].last_mut() {
            Some(Piece::Bytes(range)) if range.end == start => range.end += bytes.len(),
            _ => self.add(Piece::Bytes(start..self.bytes.len())),
        }
    }

    /// Writes the field of a [`Relocation`].
    pub fn symbol(&mut self, symbol: Symbol, addend: i32) {
        let symbol = self.symbols.insert_full(symbol).0 as u32;
        self.relocations.push(Relocation { offset: self.bytes.len() as u32, symbol, addend });
        self.bytes(&[0; 4]);
    }

    fn add(&mut self, piece: Piece) {
        self.sections[self.current.0].push(piece);
    }

    /// Joins the blocks in this order. Besides the first, control comes from outside to the `entered` labels.
    pub fn finish(mut self, blocks: Vec<Block>, entered: impl Iterator<Item = Label>) -> Assembled {
        let sections = blocks.into_iter().map(Section::from).chain([self.out_of_line()]);
        let mut pieces: Vec<_> = sections.flat_map(|it| std::mem::take(&mut self.sections[it.0])).collect();
        let destinations = destinations(&pieces, self.label_count);
        let mut is_target = vec![false; self.label_count];
        entered.for_each(|label| is_target[destinations[label.0].0] = true);
        for piece in &mut pieces {
            match piece {
                Piece::Jump(_, target) => *target = destinations[target.0],
                Piece::Distance(_, target) => is_target[target.0] = true,
                _ => {}
            }
        }
        let pieces = without_needless_jumps(pieces, is_target);
        let (sizes, offsets) = measure(&pieces, self.label_count);
        Assembled { code: self.write(&pieces, &sizes, &offsets), offsets, destinations }
    }

    fn write(self, pieces: &[Piece], sizes: &[u32], offsets: &[u32]) -> MachineCode {
        let (mut bytes, mut relocations) = (Vec::new(), Vec::new());
        for (piece, &size) in pieces.iter().zip(sizes) {
            let start = bytes.len() as u32;
            match *piece {
                Piece::Bytes(ref range) => {
                    let first = self.relocations.partition_point(|it| (it.offset as usize) < range.start);
                    let own = self.relocations[first..].iter().take_while(|it| (it.offset as usize) < range.end);
                    relocations
                        .extend(own.map(|it| Relocation { offset: it.offset - range.start as u32 + start, ..*it }));
                    bytes.extend(&self.bytes[range.clone()]);
                }
                Piece::Distance(from, to) => bytes.extend(offsets[to.0].wrapping_sub(offsets[from.0]).to_le_bytes()),
                Piece::Jump(condition, target) => {
                    let distance = offsets[target.0].wrapping_sub(start + size).to_le_bytes();
                    match (condition, size == SHORT_JUMP_SIZE) {
                        (None, true) => bytes.extend([0xeb, distance[0]]),
                        (Some(Condition(code)), true) => bytes.extend([0x70 | code, distance[0]]),
                        (None, false) => bytes.extend([0xe9].into_iter().chain(distance)),
                        (Some(Condition(code)), false) => bytes.extend([0x0f, 0x80 | code].into_iter().chain(distance)),
                    }
                }
                Piece::Label(_) | Piece::Stop => {}
            }
        }
        MachineCode::new(bytes, 1, self.symbols.into_iter().collect(), relocations)
    }
}

/// For each label, where control first does something other than jump.
fn destinations(pieces: &[Piece], label_count: usize) -> Vec<Label> {
    let mut onward = vec![None; label_count];
    let mut next_jump = None;
    for piece in pieces.iter().rev() {
        match *piece {
            Piece::Label(label) => onward[label.0] = next_jump,
            Piece::Jump(None, target) => next_jump = Some(target),
            _ => next_jump = None,
        }
    }
    let follow = |label| std::iter::successors(Some(Label(label)), |it| onward[it.0]).take(MAX_HOPS).last();
    (0..label_count).flat_map(follow).collect()
}

/// Drops the jumps that nothing reaches or that go nowhere, and merges a branch with the one jump that it skips.
fn without_needless_jumps(mut pieces: Vec<Piece>, mut is_target: Vec<bool>) -> Vec<Piece> {
    for piece in &pieces {
        if let Piece::Jump(_, target) = piece {
            is_target[target.0] = true;
        }
    }
    let mut is_reached = true;
    pieces.retain(|piece| {
        let is_dead = !is_reached && matches!(piece, Piece::Jump(..));
        is_reached = match piece {
            Piece::Label(label) => is_reached || is_target[label.0],
            Piece::Jump(None, _) | Piece::Stop => false,
            Piece::Jump(..) => is_reached,
            Piece::Bytes(_) | Piece::Distance(..) => true,
        };
        !is_dead
    });

    // From the end, so that what follows a jump is final. `kept` is backwards too.
    let mut kept: Vec<Piece> = Vec::with_capacity(pieces.len());
    let starts_at = |kept: &[Piece], target: Label| {
        let mut labels =
            kept.iter().rev().map_while(|it| if let Piece::Label(label) = it { Some(*label) } else { None });
        labels.any(|label| label == target)
    };
    for piece in pieces.into_iter().rev() {
        if let Piece::Jump(condition, target) = piece {
            if starts_at(&kept, target) {
                continue;
            }
            let next = kept.iter().rposition(|it| !matches!(it, Piece::Label(label) if !is_target[label.0]));
            if let (Some(condition), Some(next)) = (condition, next)
                && let Piece::Jump(None, other) = kept[next]
                && starts_at(&kept[..next], target)
            {
                kept[next] = Piece::Jump(Some(!condition), other);
                continue;
            }
        }
        kept.push(piece);
    }
    kept.reverse();
    kept
}

const SHORT_JUMP_SIZE: u32 = 2;

/// The size of each piece and the offset of each label. Jumps start short, and grow until all of them reach.
fn measure(pieces: &[Piece], label_count: usize) -> (Vec<u32>, Vec<u32>) {
    let least_size = |piece: &Piece| match piece {
        Piece::Bytes(range) => range.len() as u32,
        Piece::Distance(..) => 4,
        Piece::Jump(..) => SHORT_JUMP_SIZE,
        Piece::Label(_) | Piece::Stop => 0,
    };
    let (mut sizes, mut offsets) = (pieces.iter().map(least_size).collect::<Vec<_>>(), vec![0; label_count]);
    loop {
        let mut end = 0;
        for (piece, size) in pieces.iter().zip(&sizes) {
            end += size;
            if let Piece::Label(label) = piece {
                offsets[label.0] = end;
            }
        }
        let (mut end, mut has_grown) = (0, false);
        for (piece, size) in pieces.iter().zip(&mut sizes) {
            end += *size;
            if let Piece::Jump(condition, target) = piece
                && *size == SHORT_JUMP_SIZE
                && i8::try_from(offsets[target.0] as i32 - end as i32).is_err()
            {
                (*size, has_grown) = (if condition.is_some() { 6 } else { 5 }, true);
            }
        }
        if !has_grown {
            return (sizes, offsets);
        }
    }
}
