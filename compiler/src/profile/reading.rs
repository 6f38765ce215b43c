//! Reads one profile, and keeps what it says of the methods that have not changed since.

use std::fmt;

use anyhow::{Context, Result, ensure};
use indicatif::HumanCount;
use jaot_abi::profile::{HEADER, OTHER_RECEIVERS, Probe};

use super::Profile;
use crate::classes::{Catalog, Linked, Method};

/// How much of one profile still matches the program.
///
/// A method without counts is left out of this. It was interpreted, and may be of a class that the run itself made.
#[derive(Default)]
pub struct Fit {
    name: String,
    /// The application's methods. The JDK's are often many more, and would hide that the application has changed.
    methods: Tally,
    /// The sum of the counts, the JDK's included.
    counts: Tally,
}

#[derive(Default)]
struct Tally {
    matched: u128,
    all: u128,
}

/// The method that the lines being read are about.
#[derive(Default)]
struct Subject {
    /// `None` if it has changed or gone.
    method: Option<Method>,
    /// It is the application's, and none of its counts has been seen yet.
    awaits_tally: bool,
}

struct Reader<'a> {
    catalog: &'a Catalog,
    profile: Profile,
    fit: Fit,
    subject: Subject,
}

/// `name` is what the build's summary is to call it.
pub fn read(name: &str, bytes: &[u8], catalog: &Catalog) -> Result<Profile> {
    let text = str::from_utf8(bytes).context("it is not UTF-8 text")?;
    let mut lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
    ensure!(lines.next().is_some_and(|(_, line)| line == HEADER), "it does not start with `{HEADER}`");
    let fit = Fit { name: name.into(), ..Fit::default() };
    let mut reader = Reader { catalog, profile: Profile::default(), fit, subject: Subject::default() };
    for (number, line) in lines.filter(|(_, line)| !line.is_empty()) {
        let fields: Vec<_> = line.split('\t').collect();
        reader.read_line(&fields).with_context(|| format!("line {number} is malformed"))?;
    }
    Ok(Profile { fits: vec![reader.fit], ..reader.profile })
}

impl Reader<'_> {
    fn read_line(&mut self, fields: &[&str]) -> Option<()> {
        match *fields {
            ["method", class, name, descriptor, length] => {
                let length = length.parse::<usize>().ok()?;
                let is_unchanged =
                    |it: &Method| it.info().code.as_ref().is_some_and(|code| code.bytecode.len() == length);
                let method = self.catalog.class(class).and_then(|it| it.declared_method(name, descriptor));
                let awaits_tally = self.catalog.jdk.module_of_class(class).is_none();
                self.subject = Subject { method: method.filter(is_unchanged), awaits_tally };
            }
            ["interpreted"] => self.profile.interpreted.extend(self.subject.method),
            [keyword, bci, count, ref class @ ..] => {
                let probe = Probe::ALL.into_iter().find(|probe| probe.keyword() == keyword)?;
                self.add_count(probe, bci.parse().ok()?, count.parse().ok()?, class.first().copied());
            }
            _ => return None,
        }
        Some(())
    }

    fn add_count(&mut self, probe: Probe, bci: u16, count: u64, receiver: Option<&str>) {
        let Subject { method, awaits_tally } = &mut self.subject;
        self.fit.counts.add(count, method.is_some());
        self.fit.methods.add(std::mem::take(awaits_tally).into(), method.is_some());
        let Some(method) = *method else { return };
        let counts = self.profile.methods.entry(method).or_default();
        counts.add(probe, bci, count);
        if let Some(class) = receiver.filter(|&class| class != OTHER_RECEIVERS) {
            counts.receivers.entry(bci).or_default().push((class.to_owned().leak(), count));
        }
    }
}

impl Tally {
    fn add(&mut self, amount: u64, matches: bool) {
        self.all += u128::from(amount);
        self.matched += if matches { amount.into() } else { 0 };
    }
}

impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { name, methods, counts } = self;
        // Rounded down, so that 100% means all.
        let Some(percent) = (100 * counts.matched).checked_div(counts.all) else {
            return write!(f, "profile {name} has no counts");
        };
        let [matched, all] = [methods.matched, methods.all].map(|count| HumanCount(count as u64));
        write!(f, "profile {name} matches in {percent}% of its counts, and {matched} of {all} application methods")
    }
}
