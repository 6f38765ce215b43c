//! Gathers code in sections, which may be written in any order and are joined at the end.
//!
//! Jumps stay symbolic until then, so that needless ones can be dropped and the rest given their shortest form.

use std::ops::{Not, Range};

use indexmap::{IndexMap, IndexSet};
use jaot_ir::{Block, Symbol};
use rustc_hash::FxBuildHasher;

use crate::layout::{MAX_HOPS, Placed};
use crate::{Field, MachineCode, Relocation};

/// What hot functions and loops start at a multiple of.
pub const HOT_ALIGNMENT: u32 = 16;

/// A processor's code for what depends on where the labels end up.
///
/// A `distance` is from the start of that code to its label. Sizes only ever grow, so code may have to be written in a
/// longer form than its final distance needs.
pub trait Encoding {
    /// What a jump can depend on.
    type Condition: Copy + Not<Output = Self::Condition>;
    /// A use of a label other than to jump there.
    type Reference: Copy;

    /// What every instruction starts at a multiple of.
    const ALIGNMENT: u32;

    fn jump_size(condition: Option<Self::Condition>, distance: i32) -> u32;
    fn write_jump(bytes: &mut Vec<u8>, condition: Option<Self::Condition>, distance: i32, size: u32);
    fn reference_size(reference: Self::Reference, distance: i32) -> u32;
    fn write_reference(bytes: &mut Vec<u8>, reference: Self::Reference, distance: i32, size: u32);
    /// Writes so many bytes of instructions that do nothing.
    fn pad(bytes: &mut Vec<u8>, size: u32);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(usize);

/// Each block has a label and a section of its own.
impl From<Block> for Label {
    fn from(block: Block) -> Self {
        Self(block.index())
    }
}

#[derive(Clone, Copy)]
pub struct Section(usize);

impl Section {
    /// It comes before the blocks, and the next two after them.
    pub const PROLOGUE: Self = Self(0);
    pub const OUT_OF_LINE: Self = Self(1);
    /// Jump tables and constants.
    pub const DATA: Self = Self(2);
    const FIRST_BLOCK: usize = 3;
}

impl From<Block> for Section {
    fn from(block: Block) -> Self {
        Self(Self::FIRST_BLOCK + block.index())
    }
}

enum Piece<E: Encoding> {
    /// A part of [`Assembler::bytes`].
    Bytes(Range<usize>),
    /// Four bytes that hold how far the second label is past the first.
    Distance(Label, Label),
    Label(Label),
    Jump(Option<E::Condition>, Label),
    Reference(E::Reference, Label),
    /// Instructions that do nothing, up to a multiple of [`HOT_ALIGNMENT`].
    Padding,
    /// Control never runs past this point.
    Stop,
}

pub struct Assembler<E: Encoding> {
    sections: Vec<Vec<Piece<E>>>,
    current: Section,
    label_count: usize,
    bytes: Vec<u8>,
    /// Their offsets are into `bytes`.
    relocations: Vec<Relocation>,
    symbols: IndexSet<Symbol, FxBuildHasher>,
    constants: IndexMap<i64, Label, FxBuildHasher>,
    next_access: Option<Label>,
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

impl<E: Encoding> Assembler<E> {
    pub fn new(blocks: usize) -> Self {
        Self {
            sections: (0..Section::FIRST_BLOCK + blocks).map(|_| Vec::new()).collect(),
            current: Section::PROLOGUE,
            label_count: blocks,
            bytes: Vec::new(),
            relocations: Vec::new(),
            symbols: IndexSet::default(),
            constants: IndexMap::default(),
            next_access: None,
        }
    }

    pub fn only_jumps(&self, block: Block) -> bool {
        self.sections[Section::from(block).0]
            .iter()
            .all(|piece| matches!(piece, Piece::Label(_) | Piece::Jump(None, _)))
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
        self.push(Piece::Label(label));
    }

    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    /// Gives the label of the next instruction that reads or writes through a register, outside the frame.
    pub fn label_next_access(&mut self) -> Label {
        let label = self.label();
        assert!(self.next_access.replace(label).is_none(), "no access has stood in for the last null check");
        label
    }

    pub fn bind_access(&mut self) {
        self.next_access.take().into_iter().for_each(|label| self.bind(label));
    }

    /// The label of eight bytes of data.
    pub fn constant(&mut self, bits: i64) -> Label {
        if let Some(&label) = self.constants.get(&bits) {
            return label;
        }
        let section = self.switch_to(Section::DATA);
        let label = self.here();
        self.bytes(&bits.to_le_bytes());
        self.switch_to(section);
        *self.constants.entry(bits).or_insert(label)
    }

    /// The label of sixteen.
    pub fn wide_constant(&mut self, halves: [i64; 2]) -> Label {
        let (section, label) = (self.switch_to(Section::DATA), self.here());
        self.bytes(halves.map(i64::to_le_bytes).as_flattened());
        self.switch_to(section);
        label
    }

    pub fn jump(&mut self, target: impl Into<Label>) {
        self.push(Piece::Jump(None, target.into()));
    }

    pub fn jump_if(&mut self, condition: E::Condition, target: impl Into<Label>) {
        self.push(Piece::Jump(Some(condition), target.into()));
    }

    pub fn refer(&mut self, reference: E::Reference, target: Label) {
        self.push(Piece::Reference(reference, target));
    }

    pub fn distance(&mut self, from: Label, to: Label) {
        self.push(Piece::Distance(from, to));
    }

    pub fn stop(&mut self) {
        self.push(Piece::Stop);
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(bytes);
        match self.sections[self.current.0].last_mut() {
            Some(Piece::Bytes(range)) if range.end == start => range.end += bytes.len(),
            _ => self.push(Piece::Bytes(start..self.bytes.len())),
        }
    }

    /// The bytes just written, if control cannot come from anywhere else to what follows them.
    pub fn last_bytes(&mut self) -> &mut [u8] {
        match self.sections[self.current.0].last() {
            Some(Piece::Bytes(range)) => &mut self.bytes[range.clone()],
            _ => &mut [],
        }
    }

    /// Says that the next bytes have a field for a symbol.
    pub fn relocate(&mut self, field: Field, symbol: Symbol, addend: i32) {
        let symbol = self.symbols.insert_full(symbol).0 as u32;
        self.relocations.push(Relocation { offset: self.bytes.len() as u32, symbol, addend, field });
    }

    fn push(&mut self, piece: Piece<E>) {
        self.sections[self.current.0].push(piece);
    }

    /// Ends code that has no blocks.
    pub fn finish_alone(self) -> MachineCode {
        self.finish(&[], std::iter::empty()).code
    }

    /// Joins the blocks in this order. Besides the start, control comes from outside to the `entered` labels.
    pub fn finish(mut self, blocks: &[Placed], entered: impl Iterator<Item = Label>) -> Assembled {
        let mut pieces = Vec::with_capacity(self.sections.iter().map(Vec::len).sum());
        pieces.append(&mut self.sections[Section::PROLOGUE.0]);
        for placed in blocks {
            pieces.extend(placed.is_aligned.then_some(Piece::Padding));
            pieces.append(&mut self.sections[Section::from(placed.block).0]);
        }
        [Section::OUT_OF_LINE, Section::DATA].into_iter().for_each(|it| pieces.append(&mut self.sections[it.0]));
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
        let alignment = if blocks.iter().any(|placed| placed.is_aligned) { HOT_ALIGNMENT } else { E::ALIGNMENT };
        Assembled { code: MachineCode { alignment, ..self.write(&pieces, &sizes, &offsets) }, offsets, destinations }
    }

    fn write(self, pieces: &[Piece<E>], sizes: &[u32], offsets: &[u32]) -> MachineCode {
        let (mut bytes, mut relocations) = (Vec::new(), Vec::new());
        for (piece, &size) in pieces.iter().zip(sizes) {
            let start = bytes.len() as u32;
            let distance = |target: Label| offsets[target.0].wrapping_sub(start) as i32;
            match *piece {
                Piece::Bytes(ref range) => {
                    let first = self.relocations.partition_point(|it| (it.offset as usize) < range.start);
                    let own = self.relocations[first..].iter().take_while(|it| (it.offset as usize) < range.end);
                    relocations
                        .extend(own.map(|it| Relocation { offset: it.offset - range.start as u32 + start, ..*it }));
                    bytes.extend(&self.bytes[range.clone()]);
                }
                Piece::Distance(from, to) => bytes.extend(offsets[to.0].wrapping_sub(offsets[from.0]).to_le_bytes()),
                Piece::Jump(condition, target) => E::write_jump(&mut bytes, condition, distance(target), size),
                Piece::Reference(it, target) => E::write_reference(&mut bytes, it, distance(target), size),
                Piece::Padding => E::pad(&mut bytes, size),
                Piece::Label(_) | Piece::Stop => {}
            }
        }
        MachineCode::new(bytes, 1, self.symbols.into_iter().collect(), relocations)
    }
}

/// For each label, where control first does something other than jump.
fn destinations<E: Encoding>(pieces: &[Piece<E>], label_count: usize) -> Vec<Label> {
    let mut onward = vec![None; label_count];
    let mut next_jump = None;
    for piece in pieces.iter().rev() {
        match *piece {
            Piece::Label(label) => onward[label.0] = next_jump,
            Piece::Jump(None, target) => next_jump = Some(target),
            Piece::Padding => {}
            _ => next_jump = None,
        }
    }
    let follow = |label| std::iter::successors(Some(Label(label)), |it| onward[it.0]).take(MAX_HOPS).last();
    (0..label_count).flat_map(follow).collect()
}

/// Drops the jumps that nothing reaches or that go nowhere, and merges a branch with the one jump that it skips.
fn without_needless_jumps<E: Encoding>(mut pieces: Vec<Piece<E>>, mut is_target: Vec<bool>) -> Vec<Piece<E>> {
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
            Piece::Jump(..) | Piece::Padding => is_reached,
            Piece::Bytes(_) | Piece::Distance(..) | Piece::Reference(..) => true,
        };
        !is_dead
    });

    // From the end, so that what follows a jump is final. `kept` is backwards too.
    let mut kept: Vec<Piece<E>> = Vec::with_capacity(pieces.len());
    let starts_at = |kept: &[Piece<E>], target: Label| {
        let mut start = kept.iter().rev().take_while(|it| matches!(it, Piece::Label(_) | Piece::Padding));
        start.any(|it| matches!(*it, Piece::Label(label) if label == target))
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

/// The size of each piece and the offset of each label. Jumps start short, and grow until all of them reach.
fn measure<E: Encoding>(pieces: &[Piece<E>], label_count: usize) -> (Vec<u32>, Vec<u32>) {
    let least_size = |piece: &Piece<E>| match *piece {
        Piece::Bytes(ref range) => range.len() as u32,
        Piece::Distance(..) => 4,
        Piece::Jump(condition, _) => E::jump_size(condition, 0),
        Piece::Reference(reference, _) => E::reference_size(reference, 0),
        Piece::Label(_) | Piece::Padding | Piece::Stop => 0,
    };
    let (mut sizes, mut offsets) = (pieces.iter().map(least_size).collect::<Vec<_>>(), vec![0; label_count]);
    loop {
        let mut end = 0;
        for (piece, size) in pieces.iter().zip(&mut sizes) {
            match piece {
                Piece::Label(label) => offsets[label.0] = end,
                Piece::Padding => *size = u32::next_multiple_of(end, HOT_ALIGNMENT) - end,
                _ => {}
            }
            end += *size;
        }
        let (mut start, mut has_grown) = (0, false);
        for (piece, size) in pieces.iter().zip(&mut sizes) {
            let distance = |target: Label| offsets[target.0].wrapping_sub(start) as i32;
            let needed = match *piece {
                Piece::Jump(condition, target) => E::jump_size(condition, distance(target)),
                Piece::Reference(reference, target) => E::reference_size(reference, distance(target)),
                _ => 0,
            };
            start += *size;
            if needed > *size {
                (*size, has_grown) = (needed, true);
            }
        }
        if !has_grown {
            return (sizes, offsets);
        }
    }
}
