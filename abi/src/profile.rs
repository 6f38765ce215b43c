//! Profiles: what an instrumented executable counts, and the file that it writes.
//!
//! The file is UTF-8 text. After [`HEADER`] come lines of fields separated by tabs:
//!
//! ```text
//! method       class  name  descriptor  length of its bytecode
//! interpreted                                  the method above had no compiled code
//! entry        0    count
//! block        bci  count                      how often the block that starts here began
//! taken        bci  count                      how often this conditional branch jumped
//! receiver     bci  count  class               a class of `?` stands for all that are not listed
//! ```
//!
//! Users keep these files, so every later version must read this one.

use bytemuck::NoUninit;
use serde::{Deserialize, Serialize};

pub const HEADER: &str = "jaot profile 1";
pub const VARIABLE: &str = "JAOT_PROFILE";
pub const DEFAULT_PATH: &str = "jaot.profile";
pub const OTHER_RECEIVERS: &str = "?";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, NoUninit)]
#[repr(u32)]
pub enum Probe {
    Entry,
    Block,
    Taken,
    /// Its data is [`Receivers`]; that of the others is a `u64`.
    Receiver,
}

impl Probe {
    pub const ALL: [Self; 4] = [Self::Entry, Self::Block, Self::Taken, Self::Receiver];

    pub const fn keyword(self) -> &'static str {
        match self {
            Self::Entry => "entry",
            Self::Block => "block",
            Self::Taken => "taken",
            Self::Receiver => "receiver",
        }
    }

    pub const fn data_size(self) -> usize {
        if matches!(self, Self::Receiver) { size_of::<Receivers>() } else { size_of::<u64>() }
    }
}

/// A row of the image's table of probes.
#[repr(C)]
#[derive(Clone, Copy, Debug, NoUninit)]
pub struct ProbeSite {
    pub class: u32,
    pub method: u16,
    pub bci: u16,
    pub probe: Probe,
    /// Where in the static values its data is.
    pub offset: u32,
}

/// The commonest classes at a call, by record.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Receivers {
    pub classes: [u32; 6],
    pub counts: [u64; 6],
    pub others: u64,
}

impl Receivers {
    /// Counts a class, and gives its count so far.
    pub fn note(&mut self, class: u32) -> u64 {
        let Self { classes, counts, others } = self;
        let rarest = || (0..counts.len()).min_by_key(|&row| counts[row]).unwrap_or(0);
        let row = classes.iter().position(|&known| known == class).unwrap_or_else(rarest);
        if classes[row] == class || counts[row] == 0 {
            (classes[row], counts[row]) = (class, counts[row] + 1);
            return counts[row];
        }
        // Strangers wear the rarest class down, so those that come first cannot keep out a common one.
        (counts[row], *others) = (counts[row] - 1, *others + 2);
        0
    }

    /// Each class that has a count.
    pub fn rows(self) -> impl Iterator<Item = (u32, u64)> {
        self.classes.into_iter().zip(self.counts).filter(|&(_, count)| count != 0)
    }
}
