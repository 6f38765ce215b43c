//! The [profile](jaot_abi::profile) that guides a build: those that the user names and those that jars bring, merged.
//!
//! It only ever guides guesses, so a stale one cannot make code wrong.

mod merge;
mod reading;
mod sources;

use std::path::PathBuf;

use anyhow::Result;
use jaot_abi::profile::Probe;
pub use reading::Fit;
use rustc_hash::FxHashMap;

use crate::classes::{Catalog, Method};
use crate::inputs::ClassPath;

#[derive(Default)]
pub struct Profile {
    methods: FxHashMap<Method, Counts>,
    /// The methods that had no compiled code.
    pub interpreted: Vec<Method>,
    /// One for each file that went into it.
    pub fits: Vec<Fit>,
}

/// What one method did, wherever it was inlined.
#[derive(Default)]
pub struct Counts {
    counts: FxHashMap<(Probe, u16), u64>,
    /// By bytecode index, the commonest first. Their total is among the counts.
    receivers: FxHashMap<u16, Vec<(&'static str, u64)>>,
    /// The greatest count of all.
    pub peak: u64,
}

impl Profile {
    /// Merges these files, and the profiles in these jars. `None` if there are none.
    pub fn gather(files: &[PathBuf], jars: Option<&ClassPath>, catalog: &Catalog) -> Result<Option<Self>> {
        let mut profiles = files.iter().map(|path| sources::in_file(path, catalog)).collect::<Result<Vec<_>>>()?;
        profiles.extend(jars.into_iter().flat_map(|jars| sources::in_jars(jars, catalog)));
        Ok((!profiles.is_empty()).then(|| merge::profiles(profiles)))
    }

    pub fn of(&self, method: Method) -> Option<&Counts> {
        self.methods.get(&method)
    }
}

impl Counts {
    fn add(&mut self, probe: Probe, bci: u16, count: u64) {
        let total = self.counts.entry((probe, bci)).or_default();
        *total = total.saturating_add(count);
        self.peak = self.peak.max(*total);
    }

    pub fn get(&self, probe: Probe, bci: u16) -> u64 {
        self.counts.get(&(probe, bci)).copied().unwrap_or(0)
    }

    /// The classes of a call's receivers, each with its share of the calls.
    pub fn receivers(&self, bci: u16) -> impl Iterator<Item = (&'static str, f64)> {
        let total = self.get(Probe::Receiver, bci).max(1) as f64;
        self.receivers.get(&bci).into_iter().flatten().map(move |&(class, count)| (class, count as f64 / total))
    }
}
