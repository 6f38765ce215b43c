//! Veneers, for code that is longer than the processor's branches reach.
//!
//! Such code is cut into *zones*. After each lies an *island*, with room for a veneer to every symbol that the zone
//! branches to. A branch goes by way of its island only if it has to.

use indexmap::IndexSet;
use jaot_abi::calls::Entry;
use jaot_abi::image::CODE_SYMBOL;
use jaot_codegen::{Field, Glue, MachineCode};
use jaot_ir::Symbol;
use rustc_hash::{FxBuildHasher, FxHashSet};

/// The rest of a branch's reach is for the island or, if one zone holds all the functions, for the stubs.
const ZONE_SIZE: usize = Field::BRANCH_REACH as usize / 2;

pub struct Veneers {
    /// One that leads to the start of the code.
    pattern: MachineCode,
    padding: u8,
    zone_start: usize,
    zone_targets: FxHashSet<Symbol>,
    islands: Vec<Island>,
}

struct Island {
    start: usize,
    targets: IndexSet<Entry, FxBuildHasher>,
}

impl Veneers {
    /// `None` if functions of this size in all need none.
    pub fn for_code(size: usize, glue: &Glue) -> Option<Self> {
        let pattern = glue.veneer.filter(|_| size > ZONE_SIZE)?(Symbol::Runtime(CODE_SYMBOL));
        Some(Self {
            pattern,
            padding: glue.padding,
            zone_start: 0,
            zone_targets: FxHashSet::default(),
            islands: Vec::new(),
        })
    }

    /// Comes before a function is appended to the text.
    pub fn make_way(&mut self, function: &MachineCode, text: &mut Vec<u8>) {
        if text.len() + function.bytes.len() - self.zone_start > ZONE_SIZE {
            self.end_zone(text);
        }
        self.zone_targets.extend(function.branch_targets());
    }

    pub fn end_zone(&mut self, text: &mut Vec<u8>) {
        let start = text.len().next_multiple_of(self.pattern.alignment as usize);
        text.resize(start + self.zone_targets.drain().len() * self.pattern.bytes.len(), self.padding);
        self.islands.push(Island { start, targets: IndexSet::default() });
        self.zone_start = text.len();
    }

    /// Gives a veneer that the branch at `place` reaches.
    pub fn lead(&mut self, place: usize, target: Entry, text: &mut [u8]) -> Entry {
        let island = self.islands.iter_mut().find(|it| it.start > place).expect("each zone has an island");
        let (index, is_new) = island.targets.insert_full(target);
        let start = island.start + index * self.pattern.bytes.len();
        if is_new {
            text[start..][..self.pattern.bytes.len()].copy_from_slice(&self.pattern.bytes);
            for relocation in &self.pattern.relocations {
                let place = start + relocation.offset as usize;
                relocation.field.fill(&mut text[place..], place as i64, target.into());
            }
        }
        start as Entry
    }
}

#[cfg(test)]
mod tests {
    use jaot_abi::processor::Processor;
    use jaot_codegen::Stub;

    use super::*;

    /// Where the `adrp` and the `add` at `start` lead.
    fn destination(text: &[u8], start: usize) -> i64 {
        let [page, rest] = [start, start + 4].map(|at| u32::from_le_bytes(*text[at..].first_chunk().unwrap()));
        let pages = ((page >> 5 << 2 | page >> 29 & 3) as i32) << 11 >> 11;
        ((start as i64 >> 12) + i64::from(pages)) * 4096 + i64::from(rest >> 10 & 0xfff)
    }

    #[test]
    fn every_branch_of_a_long_text_reaches_a_veneer_to_its_target() {
        let glue = Glue::of(Processor::Aarch64);
        assert!(Veneers::for_code(ZONE_SIZE, glue).is_none());
        assert!(Veneers::for_code(4 * ZONE_SIZE, Glue::of(Processor::X86_64)).is_none());

        let (mut veneers, mut text) = (Veneers::for_code(4 * ZONE_SIZE, glue).unwrap(), Vec::new());
        let mut places = Vec::new();
        for name in ["a", "b", "c", "d", "e", "f", "g", "h"] {
            let mut function = (glue.stub)(Stub::Import(name));
            function.bytes.to_mut().resize(ZONE_SIZE * 2 / 5 / 4 * 4, 0);
            veneers.make_way(&function, &mut text);
            places.push(text.len());
            text.extend_from_slice(&function.bytes);
        }
        veneers.end_zone(&mut text);
        let targets = places.iter().rev().map(|&place| place as Entry + 4);
        let led: Vec<_> =
            places.iter().zip(targets).map(|(&it, to)| (it, to, veneers.lead(it, to, &mut text))).collect();
        for (place, target, veneer) in led {
            assert!(Field::Branch.reaches(place as i64, veneer.into()));
            assert!(!places.contains(&(veneer as usize)));
            assert_eq!(destination(&text, veneer as usize), i64::from(target));
        }
    }
}
