//! Reads a [profile](jaot_abi::profile). It only ever guides guesses, so a stale one cannot make code wrong.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use jaot_abi::profile::{HEADER, OTHER_RECEIVERS, Probe};
use rustc_hash::FxHashMap;

use crate::classes::{Catalog, Linked, Method};

#[derive(Default)]
pub struct Profile {
    methods: FxHashMap<Method, Counts>,
    /// The methods that had no compiled code.
    pub interpreted: Vec<Method>,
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
    pub fn read(path: &Path, catalog: &Catalog) -> Result<Self> {
        let text =
            fs::read_to_string(path).map_err(|error| anyhow!("cannot read the profile {} ({error})", path.display()));
        let cure = || {
            format!("{} is not a usable profile: run an executable built with --instrument to make one", path.display())
        };
        Self::parse(text?.leak(), catalog).with_context(cure)
    }

    fn parse(text: &'static str, catalog: &Catalog) -> Result<Self> {
        let mut lines = (1..).zip(text.lines());
        ensure!(lines.next().is_some_and(|(_, line)| line == HEADER), "it does not start with `{HEADER}`");
        let (mut profile, mut current) = (Self::default(), None);
        for (number, line) in lines.filter(|(_, line)| !line.is_empty()) {
            let fields: Vec<_> = line.split('\t').collect();
            profile.add_line(&fields, &mut current, catalog).with_context(|| format!("line {number} is malformed"))?;
        }
        for receivers in profile.methods.values_mut().flat_map(|counts| counts.receivers.values_mut()) {
            receivers.sort_unstable_by_key(|&(class, count)| (std::cmp::Reverse(count), class));
        }
        Ok(profile)
    }

    /// `current` is the method that the lines are about, unless it has changed or gone since.
    fn add_line(&mut self, fields: &[&'static str], current: &mut Option<Method>, catalog: &Catalog) -> Option<()> {
        match *fields {
            ["method", class, name, descriptor, length] => {
                let length = length.parse::<usize>().ok()?;
                let is_unchanged =
                    |it: &Method| it.info().code.as_ref().is_some_and(|code| code.bytecode.len() == length);
                let class = catalog.class(class);
                *current = class.and_then(|it| it.declared_method(name, descriptor)).filter(is_unchanged);
            }
            ["interpreted"] => self.interpreted.extend(*current),
            [keyword, bci, count, ref class @ ..] => {
                let probe = Probe::ALL.into_iter().find(|probe| probe.keyword() == keyword)?;
                let (bci, count) = (bci.parse().ok()?, count.parse().ok()?);
                if let Some(method) = *current {
                    self.methods.entry(method).or_default().add(probe, bci, count, class.first().copied());
                }
            }
            _ => return None,
        }
        Some(())
    }

    pub fn of(&self, method: Method) -> Option<&Counts> {
        self.methods.get(&method)
    }
}

impl Counts {
    fn add(&mut self, probe: Probe, bci: u16, count: u64, class: Option<&'static str>) {
        let total = self.counts.entry((probe, bci)).or_default();
        *total = total.saturating_add(count);
        self.peak = self.peak.max(*total);
        if let Some(class) = class.filter(|&class| class != OTHER_RECEIVERS) {
            self.receivers.entry(bci).or_default().push((class, count));
        }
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
